// From Vulkan's structs to the bytes of a `VulkanState`; docs/key.md specifies them.
#pragma once

#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "registry/schema.hpp"

#include <psocache/result.hpp>

#include <map>
#include <optional>

namespace pso::registry {

inline constexpr std::size_t max_state_size = 65536;
inline constexpr std::size_t max_elements = 4096; ///< In one array.

/// What the meaning of a struct depends on, apart from its members.
struct Surroundings {
    /// Takes a `VkDynamicState`. Without it, no state is dynamic.
    std::optional<FunctionRef<bool(std::uint32_t)>> is_dynamic{};
    /// The create info of a Y'CbCr conversion, or null if it is not known.
    std::optional<FunctionRef<const void*(Handle)>> conversion{};

    [[nodiscard]] bool ignores(const Struct& owner, const Member& member, const std::byte* object) const;
};

/// Collects structs, at most one of each type. One thread at a time.
class StateWriter {
public:
    /// Adds one struct that is chained to a create info of the type `base`, or is its remainder, in place of any
    /// earlier one of its type. Hints and structs that change nothing are left out. What cannot be stored is
    /// `unsupported`, by name.
    [[nodiscard]] Result<> add(const void* object, std::uint32_t base, const Surroundings& surroundings = {});
    /// Like `add`, but it keeps a struct that is all zeros, because that overrides another.
    [[nodiscard]] Result<> add_even_if_zero(const void* object, std::uint32_t base, const Surroundings& surroundings);

    /// `too_large` past `max_state_size`.
    [[nodiscard]] Result<Bytes> bytes() const;

private:
    std::map<std::uint32_t, Bytes> entries_;
};

/// Calls `visit(type, members)` for each struct in `state`. False if the bytes are not such a sequence.
bool each_entry(ByteView state, FunctionRef<void(std::uint32_t, ByteView)> visit);
/// The structs of `state` that `keep` accepts. It is given null for one that this version does not know.
[[nodiscard]] Bytes filtered(ByteView state, FunctionRef<bool(const Struct*)> keep);
/// The structs of both, which must be well formed. Where they have the same type, that of `later` stays.
[[nodiscard]] Bytes merged(ByteView earlier, ByteView later);

} // namespace pso::registry
