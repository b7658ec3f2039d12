// The container in which D3D12's shaders and root signatures travel, and what its parts tell. DXIL uses it too.
// Nothing here allocates more than a few times the size of its input, and any thread may call anything.
#pragma once

#include "base/bytes.hpp"

#include <psocache/desc.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pso::dxbc {

/// A table with more rows than this, or a name with more characters, counts as unreadable.
inline constexpr std::size_t most_rows = 16384;
inline constexpr std::size_t longest_name = 4096;

/// Whether `bytes` start with a whole container.
[[nodiscard]] bool is_container(ByteView bytes);
/// The first part that has this four-letter name.
[[nodiscard]] std::optional<ByteView> find_part(ByteView container, std::string_view name);

/// Reads a part whose records point to each other by offset. A read outside it gives zeros, and fails it for good.
class PartReader {
public:
    explicit PartReader(ByteView part) : part_(part) {}

    /// The 32-bit word that is `index` words after the byte `offset`.
    [[nodiscard]] std::uint32_t word(std::uint64_t offset, std::uint64_t index = 0);
    /// Such a word, as a number of rows that each take at least a word.
    [[nodiscard]] std::uint32_t count(std::uint64_t offset, std::uint64_t index = 0);
    /// The text that ends at the first null character from `offset` on.
    [[nodiscard]] std::string_view name(std::uint64_t offset);
    [[nodiscard]] ByteView bytes(std::uint64_t offset, std::uint64_t size);

    [[nodiscard]] bool ok() const { return ok_; }

private:
    ByteView part_;
    bool ok_ = true;
};

/// The numbers are those of `D3D12_DESCRIPTOR_RANGE_TYPE`.
enum class RegisterKind : std::uint8_t { srv, uav, cbv, sampler };

struct Register {
    RegisterKind kind = RegisterKind::srv;
    std::uint32_t space = 0;
    std::uint32_t number = 0;
    friend bool operator==(const Register&, const Register&) = default;
};

/// As HLSL writes it: "t3, space1".
[[nodiscard]] std::string to_string(const Register& slot);

/// The stage that has this number in a container, if there is one.
[[nodiscard]] std::optional<Stage> stage_numbered(std::uint32_t number);

} // namespace pso::dxbc
