// What an entry point needs from the rest of a pipeline, and what it gives the next stage.
#pragma once

#include "vulkan/spirv_module.hpp"

#include <vulkan/vulkan_core.h>

namespace pso::vulkan::spirv {

/// How many types the reader looks at for one entry point, with one for each element of an input or output array.
inline constexpr std::uint32_t max_type_visits = 65'536;

struct Descriptor {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;
    /// The plainest type that serves; nothing for a kind of resource that the reader does not know.
    std::optional<VkDescriptorType> type{};
    /// 0 for an array that has no length, or whose length can be specialised.
    std::uint32_t count = 1;
    friend auto operator<=>(const Descriptor&, const Descriptor&) = default;
};

/// A member of the push constant block. Of an array whose length can be specialised, only the first element counts.
struct PushRange {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    friend auto operator<=>(const PushRange&, const PushRange&) = default;
};

enum class Number : std::uint8_t { floating, signed_integer, unsigned_integer };

/// The part of an input or output that lies in one location.
struct Varying {
    std::uint32_t location = 0;
    std::uint8_t components = 0; ///< A bit for each of the location's four.
    Number number = Number::floating;
    std::uint8_t bits = 32; ///< Of one number. One of 64 takes two components.
    friend auto operator<=>(const Varying&, const Varying&) = default;
};

/// Each list is sorted, and has no duplicates. Built-in variables are left out, and so are inputs and outputs whose
/// locations depend on a specialisation constant.
struct Interface {
    /// Several may share a binding.
    std::vector<Descriptor> descriptors{};
    bool has_push_constants = false;
    /// May be empty all the same, since loading the whole block does not say which members matter.
    std::vector<PushRange> push_constants{};
    std::vector<Varying> inputs{};
    /// Those that are declared, whether or not they are written.
    std::vector<Varying> outputs{};
    /// False if there may be further outputs.
    bool outputs_complete = true;
};

// Any thread may call these, with any bytes. `too_large` past a limit.

/// What the stage is certain to use with its constants, down to the members of blocks and the elements of input arrays.
/// It fails as `Module::parse` does, or with `not_found` if there is no such entry point.
[[nodiscard]] Result<Interface> read_interface(ByteView code, const ShaderStage& stage);

/// The whole of each variable that the entry point uses anywhere, whatever the constants.
[[nodiscard]] Result<Interface> read_whole_interface(const Module& code, const EntryPoint& entry);

} // namespace pso::vulkan::spirv
