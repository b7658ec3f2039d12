#pragma once

#include "base/hash.hpp"
#include "runtime/partitioned.hpp"

#include <bit>
#include <cstdint>
#include <memory>

namespace pso::attaching {

/// What is known of each living Vulkan object of one kind. A driver may give equal objects one handle, so each handle
/// is counted. Any thread may call any function.
template <class VulkanHandle, class Value>
class HandleMap {
public:
    void add(VulkanHandle handle, Value value) {
        auto shared = std::make_shared<Value>(std::move(value));
        auto& piece = pieces_.piece_of(bits(handle));
        const std::lock_guard lock(piece.mutex);
        Entry& entry = piece.entries[bits(handle)];
        entry = {std::move(shared), entry.objects + 1};
    }

    /// Call it before the driver destroys the object, because another thread may get the same handle at once.
    void remove(VulkanHandle handle) {
        auto& piece = pieces_.piece_of(bits(handle));
        const std::lock_guard lock(piece.mutex);
        if (const auto found = piece.entries.find(bits(handle));
            found != piece.entries.end() && --found->second.objects == 0) {
            piece.entries.erase(found);
        }
    }

    /// Null if the object was not made through us.
    [[nodiscard]] std::shared_ptr<Value> find(VulkanHandle handle) const {
        auto& piece = pieces_.piece_of(bits(handle));
        const std::lock_guard lock(piece.mutex);
        const auto found = piece.entries.find(bits(handle));
        return found != piece.entries.end() ? found->second.value : nullptr;
    }

private:
    struct Entry {
        std::shared_ptr<Value> value;
        std::uint32_t objects = 0;
    };
    struct Hash {
        std::size_t operator()(std::uint64_t handle) const noexcept { return static_cast<std::size_t>(mix(handle, 0)); }
    };

    [[nodiscard]] static std::uint64_t bits(VulkanHandle handle) { return std::bit_cast<std::uint64_t>(handle); }

    mutable runtime::Partitioned<std::uint64_t, Entry, Hash> pieces_;
};

} // namespace pso::attaching
