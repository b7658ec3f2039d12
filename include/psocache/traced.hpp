#pragma once

#include <psocache/assert.hpp>
#include <psocache/handle.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace pso {

/// A ray tracing pipeline together with the group handles that belong to it, and to no other. The pipeline may be
/// recorded for as long as a `Lookup`'s may; the handles stay readable for as long as this object lives.
struct Traced {
    Pipeline pipeline = Pipeline::none;
    LookupStatus status = LookupStatus::pending;
    /// No two pipelines of a Cache have the same, and 0 is for none. Rebuild the shader binding table when it changes,
    /// as it does after a reload or an eviction, and when a fallback gives way.
    std::uint64_t generation = 0;
    std::shared_ptr<const GroupHandles> groups{}; ///< Null without a pipeline.

    explicit operator bool() const { return pipeline != Pipeline::none; }

    /// The pipeline's own groups come first, and then those of each library in order.
    [[nodiscard]] std::uint32_t group_count() const {
        return groups != nullptr && groups->size != 0 ? static_cast<std::uint32_t>(groups->bytes.size() / groups->size)
                                                      : 0;
    }

    /// `group` must be below `group_count`.
    [[nodiscard]] std::span<const std::byte> handle(std::uint32_t group) const {
        PSOCACHE_ASSERT(group < group_count());
        return std::span(groups->bytes).subspan(std::size_t{group} * groups->size, groups->size);
    }

    /// The handle of `stand_in` if this pipeline does not have `group`, as an earlier link lacks the newest library's.
    [[nodiscard]] std::span<const std::byte> handle(std::uint32_t group, std::uint32_t stand_in) const {
        return handle(group < group_count() ? group : stand_in);
    }
};

} // namespace pso
