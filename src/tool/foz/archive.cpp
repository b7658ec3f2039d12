#include "tool/foz/archive.hpp"

#include "tool/failure.hpp"

#include <nlohmann/json.hpp>
#include <zlib.h>

#include <array>
#include <charconv>
#include <optional>

namespace pso::tool::foz {
namespace {

constexpr std::string_view signature{"\x81"
                                     "FOSSILIZEDB\0\0\0",
                                     15};
constexpr std::size_t signature_size = 16; ///< With the version.
constexpr std::size_t header_size = 56;
constexpr std::uint32_t method_plain = 1;
constexpr std::uint32_t method_zlib = 2;
/// Deflate cannot shrink anything further, so a header that claims more is refused before its size is allocated.
constexpr std::uint64_t best_deflate_ratio = 1032;

struct Header {
    std::uint64_t kind = 0;
    std::uint64_t id = 0;
    std::uint32_t method = 0;
    std::uint32_t checksum = 0;
    std::uint32_t size = 0;
    ByteView stored{};
};

bool read_hex(Reader& reader, std::uint64_t& value) {
    const std::string_view digits = as_text(reader.raw(16));
    const char* const first = digits.data();
    const char* const last = first + digits.size();
    return reader.ok() && std::from_chars(first, last, value, 16).ptr == last;
}

/// Nothing unless a whole record starts here.
std::optional<Header> read_header(ByteView bytes) {
    Reader reader(bytes);
    Header header;
    (void)reader.raw(8);
    if (!read_hex(reader, header.kind) || !read_hex(reader, header.id)) {
        return std::nullopt;
    }
    const auto stored_size = reader.fixed<std::uint32_t>();
    header.method = reader.fixed<std::uint32_t>();
    header.checksum = reader.fixed<std::uint32_t>();
    header.size = reader.fixed<std::uint32_t>();
    header.stored = reader.raw(stored_size);
    const bool known_method = header.method == method_plain || header.method == method_zlib;
    return reader.ok() && known_method ? std::optional(header) : std::nullopt;
}

/// A file that ends inside its signature is an empty archive, like one of no bytes.
void check_signature(std::string_view file) {
    if (!signature.starts_with(file.substr(0, signature.size()))) {
        fail(Errc::invalid, "not a Fossilize archive");
    }
    const int version = file.size() < signature_size ? 6 : static_cast<unsigned char>(file[signature.size()]);
    if (version != 5 && version != 6) {
        fail(version > 6 ? Errc::newer_format : Errc::unsupported,
             "a Fossilize archive of version {}; only 5 and 6 can be read", version);
    }
}

const Bytef* zlib_bytes(ByteView bytes) {
    return reinterpret_cast<const Bytef*>(bytes.data());
}

bool is_wanted(std::uint64_t kind) {
    return kind <= static_cast<std::uint64_t>(Kind::ray_tracing_pipeline) &&
           kind != static_cast<std::uint64_t>(Kind::application_link);
}

/// What a record says of its file. The bodies of a side file are empty or binary.
enum class Sign : std::uint8_t { none, of_side_file, of_archive };

Sign sign_of(const Record& record) {
    const Result<Bytes> body = attempt([&] { return record.unpack(); });
    if (!body) {
        return Sign::none;
    }
    const std::string_view text = as_text(*body).substr(0, as_text(*body).find('\0'));
    // A timestamp or an identifier has at most 32 bytes, and can start like anything.
    const bool is_json = text.starts_with('{') && (text.size() > 32 || nlohmann::json::accept(text));
    return is_json ? Sign::of_archive : Sign::of_side_file;
}

} // namespace

std::optional<Key> key_of_file(std::string_view name) {
    std::uint64_t kind = 0;
    std::uint64_t id = 0;
    Reader digits(as_bytes(name.substr(std::min<std::size_t>(name.size(), 3))));
    if (name.size() != 24 || name[2] != '.' || !name.ends_with(".json") || !read_hex(digits, id) ||
        std::from_chars(&name[0], &name[2], kind, 16).ptr != &name[2] || !is_wanted(kind)) {
        return std::nullopt;
    }
    return Key{static_cast<Kind>(kind), id};
}

std::string to_string(Key key) {
    constexpr std::array<std::string_view, 10> names{
        "application", "sampler",           "set layout",       "pipeline layout",  "shader module",
        "render pass", "graphics pipeline", "compute pipeline", "application link", "ray tracing pipeline"};
    return fmt::format("{} {:016x}", names[static_cast<std::size_t>(key.kind)], key.id);
}

Bytes Record::unpack() const {
    if (!intact) {
        fail(Errc::damaged, "its checksum is wrong");
    }
    if (compressed ? size > stored.size() * best_deflate_ratio : size != stored.size()) {
        fail(Errc::damaged, "its two lengths disagree");
    }
    if (const std::uint32_t limit = key.kind == Kind::shader ? max_shader_record : max_other_record; size > limit) {
        fail(Errc::too_large, "it unpacks to more than the limit of {} MiB", limit >> 20);
    }
    if (!compressed) {
        return {stored.begin(), stored.end()};
    }
    Bytes body(size);
    uLongf written = size;
    const int result = uncompress(reinterpret_cast<Bytef*>(body.data()), &written, zlib_bytes(stored),
                                  static_cast<uLong>(stored.size()));
    if (result != Z_OK || written != size) {
        fail(Errc::damaged, "it does not inflate to its stated length");
    }
    return body;
}

Losses Archives::add(Bytes file) {
    check_signature(as_text(file));
    const ByteView bytes = files_.emplace_back(std::move(file));
    Losses losses;
    std::vector<Record> found;
    // After damage it looks for the next header, byte by byte, so that one bad length does not cost the rest.
    for (std::size_t offset = signature_size; offset < bytes.size();) {
        const std::optional<Header> header = read_header(bytes.subspan(offset));
        if (!header) {
            ++losses.cut;
            ++offset;
            continue;
        }
        losses.damaged += std::exchange(losses.cut, 0);
        offset += header_size + header->stored.size();
        if (is_wanted(header->kind)) {
            const ByteView stored = header->stored;
            found.push_back(
                {.key = {static_cast<Kind>(header->kind), header->id},
                 .compressed = header->method == method_zlib,
                 .intact = header->checksum == 0 || header->checksum == crc32_z(0, zlib_bytes(stored), stored.size()),
                 .size = header->size,
                 .stored = stored});
        }
    }
    Sign sign = Sign::none;
    for (auto record = found.begin(); record != found.end() && sign != Sign::of_archive; ++record) {
        sign = std::max(sign, sign_of(*record));
    }
    if (sign == Sign::of_side_file) {
        files_.pop_back();
        return {.side_file = true};
    }
    std::ranges::for_each(found, [this](const Record& record) { index(record); });
    return losses;
}

void Archives::add(Key key, Bytes body) {
    const ByteView stored = files_.emplace_back(std::move(body));
    index({.key = key, .intact = true, .size = static_cast<std::uint32_t>(stored.size()), .stored = stored});
}

void Archives::index(const Record& record) {
    const auto [position, fresh] = positions_.try_emplace(record.key, records_.size());
    if (fresh && records_.size() == max_records) {
        fail(Errc::too_large, "more than the limit of {} records", max_records);
    }
    Record& kept = fresh ? records_.emplace_back() : records_[position->second];
    if (!kept.intact || kept.size == 0) {
        kept = record;
    }
}

const Record& Archives::at(Key key) const {
    const auto position = positions_.find(key);
    if (position == positions_.end()) {
        fail(Errc::not_found, "it is in none of the archives");
    }
    return records_[position->second];
}

} // namespace pso::tool::foz
