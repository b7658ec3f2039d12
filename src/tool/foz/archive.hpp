// The container of Fossilize archives: a signature, then records of a kind and an id, each packed on its own.
#pragma once

#include "base/bytes.hpp"
#include "base/hash.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace pso::tool::foz {

inline constexpr std::uint64_t max_archive_size = std::uint64_t{16} << 30;
inline constexpr std::size_t max_records = 16'000'000;       ///< Distinct ones, in all archives together.
inline constexpr std::uint32_t max_shader_record = 64 << 20; ///< Unpacked.
inline constexpr std::uint32_t max_other_record = 4 << 20;

/// The values are the archive's.
enum class Kind : std::uint8_t {
    application,
    sampler,
    set_layout,
    pipeline_layout,
    shader,
    render_pass,
    graphics_pipeline,
    compute_pipeline,
    application_link,
    ray_tracing_pipeline,
};

struct Key {
    Kind kind = Kind::application;
    std::uint64_t id = 0;
    friend bool operator==(const Key&, const Key&) = default;
};

struct KeyHash {
    [[nodiscard]] std::size_t operator()(const Key& key) const noexcept {
        return static_cast<std::size_t>(mix(key.id, static_cast<std::uint64_t>(key.kind)));
    }
};

/// "shader module 8ce5710db9397a7f".
[[nodiscard]] std::string to_string(Key key);

struct Record {
    Key key{};
    bool compressed = false;
    bool intact = false;    ///< Its checksum is right, or it has none.
    std::uint32_t size = 0; ///< Unpacked, as the header claims.
    ByteView stored{};

    /// Throws a Failure if the record is damaged or past the limits.
    [[nodiscard]] Bytes unpack() const;
};

/// The bytes of an archive that are not part of any record.
struct Losses {
    std::size_t damaged = 0; ///< Between records.
    std::size_t cut = 0;     ///< At the end, as when the recording process died.
    /// It holds Fossilize's notes on other archives' records, under their ids, so all of it was left out.
    bool side_file = false;
};

/// The key of the record in a directory database's file, such as "06.913ad1c9da9c87ef.json"; nothing for other names.
[[nodiscard]] std::optional<Key> key_of_file(std::string_view name);

/// Any number of archives as one, since a record may refer to one in a sibling file.
class Archives {
public:
    /// Of records with one key, the first intact one stays. Throws a Failure if `file` is no archive.
    Losses add(Bytes file);
    /// A file of a directory database, which is one record's body.
    void add(Key key, Bytes body);

    /// In the order of the files. Links and kinds that are unknown are left out.
    [[nodiscard]] const std::vector<Record>& records() const { return records_; }
    /// Throws a Failure if no archive has it.
    [[nodiscard]] const Record& at(Key key) const;

private:
    void index(const Record& record);

    std::vector<Bytes> files_;
    std::vector<Record> records_;
    std::unordered_map<Key, std::size_t, KeyHash> positions_;
};

} // namespace pso::tool::foz
