#pragma once

#include <psocache/backend.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace pso {

namespace detail {
/// The time that a Cache's draws leave on slots.
struct alignas(8) Stamp {
    std::uint32_t now = 1;
    std::uint32_t scope_start = 1; ///< The value of `now` when `record_as` last changed the group or the usage bits.
};

/// The part of a slot that a draw touches.
struct HotSlot {
    /// Stored with release once the driver has made it, so that a thread which acquires it may bind it.
    std::atomic<Pipeline> pipeline{Pipeline::none};
    /// `Stamp::now` at its last draw, or 0 before the first. It is only a statistic, and orders nothing.
    std::atomic<std::uint32_t> last_used{0};
};
} // namespace detail

/// A declared PSO. It stays valid as long as its Cache, whatever happens to the pipeline behind it.
class Handle {
public:
    Handle() = default;
    explicit Handle(detail::HotSlot* slot) : slot_(slot) {}

    explicit operator bool() const { return slot_ != nullptr; }
    friend bool operator==(Handle, Handle) = default;

    /// For the library's own use.
    [[nodiscard]] detail::HotSlot* slot() const { return slot_; }

private:
    detail::HotSlot* slot_ = nullptr;
};

/// What a draw does when its pipeline is not ready. In every case the PSO goes to the front of the queue.
enum class OnMiss : std::uint8_t {
    block, ///< Waits for it, or compiles it on this thread.
    skip,  ///< Returns at once with no pipeline. A PSO that is left out of precaching after crashes blocks instead.
};

// Xlib defines `Status` as a macro, so where that header may be included, write `LookupStatus`.
#pragma push_macro("Status")
#undef Status
enum class Status : std::uint8_t {
    ready,     ///< No wait.
    waited,    ///< Made, or waited for, during this call.
    fallback,  ///< The pipeline is the fallback's.
    pending,   ///< No pipeline yet; ask again.
    failed,    ///< No pipeline: refused, unsupported, gone, banned or, for now, out of memory. See the report.
    cancelled, ///< No pipeline: the device is lost or the Cache is shutting down.
    generic,   ///< The pipeline is the generic one of `Cache::declare_generic`: pass it the constants' values.
};
using LookupStatus = Status;
#pragma pop_macro("Status")

/// The pipeline may be recorded into the commands of the frame that the next `Cache::end_frame` submits, and of the
/// `Options::frames_ahead` after that one.
struct Lookup {
    Pipeline pipeline = Pipeline::none;
    LookupStatus status = LookupStatus::pending;

    explicit operator bool() const { return pipeline != Pipeline::none; }
};

/// Keeps a pipeline alive for a command buffer that is submitted again and again. It must not outlive its Cache.
using Pin = std::shared_ptr<const Pipeline>;

} // namespace pso

template <>
struct std::hash<pso::Handle> {
    [[nodiscard]] std::size_t operator()(pso::Handle handle) const noexcept {
        return std::hash<const void*>()(handle.slot());
    }
};
