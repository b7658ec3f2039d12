// Stable 128-bit names: the same on every machine, compiler and launch. Any thread may call anything here.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pso {

namespace detail {
struct Bits128 {
    std::uint64_t high = 0;
    std::uint64_t low = 0;
};
[[nodiscard]] Bits128 hash128(std::span<const std::byte> bytes);
[[nodiscard]] std::string to_hex(Bits128 bits);
[[nodiscard]] std::optional<Bits128> from_hex(std::string_view text);
} // namespace detail

/// All zeros means "none". The tag keeps one kind of id from being passed as another.
template <class Tag>
struct Id {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    /// The XXH3-128 hash of `bytes`.
    [[nodiscard]] static Id of(std::span<const std::byte> bytes) {
        const detail::Bits128 bits = detail::hash128(bytes);
        return {bits.high, bits.low};
    }

    /// The XXH3-128 hash of a name, for engines that name their variants with text.
    [[nodiscard]] static Id of(std::string_view name) { return of(std::as_bytes(std::span(name))); }

    /// Reads exactly 32 hexadecimal digits, as `to_string` writes them.
    [[nodiscard]] static std::optional<Id> parse(std::string_view text) {
        const std::optional<detail::Bits128> bits = detail::from_hex(text);
        return bits ? std::optional(Id{bits->high, bits->low}) : std::nullopt;
    }

    explicit operator bool() const { return (high | low) != 0; }
    friend auto operator<=>(const Id&, const Id&) = default;
};

template <class Tag>
[[nodiscard]] std::string to_string(const Id<Tag>& id) {
    return detail::to_hex({id.high, id.low});
}

/// The engine's name for a shader variant. It survives edits to the shader; never a path, pointer or native handle.
using ShaderId = Id<struct ShaderTag>;
/// The engine's name for a pipeline layout or root signature.
using LayoutId = Id<struct LayoutTag>;
/// The engine's name for a classic Vulkan render pass.
using PassId = Id<struct PassTag>;
/// Changes whenever the bytes behind an id do. It decides whether a driver binary is stale.
using ContentHash = Id<struct ContentTag>;
/// Names a PSO in files and tools: the hash of its canonical encoding.
using Digest = Id<struct DigestTag>;

/// Changes when a shader's inputs, outputs or bindings do, and is the same for every API.
enum class InterfaceHash : std::uint64_t { unknown = 0 };

} // namespace pso
