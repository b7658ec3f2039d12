#pragma once

#include <psocache/cache.hpp>

#include <cstddef>
#include <cstdint>

namespace pso {

struct BinderStats {
    std::uint64_t binds = 0;
    std::uint64_t binds_saved = 0; ///< Draws that kept the bound pipeline.
    std::uint64_t states = 0;      ///< Dynamic states set.
    std::uint64_t states_saved = 0;
};

/// Tracks one command buffer. The engine sets state piece by piece; `bind` finds the pipeline and records only the bind
/// and the dynamic state that changed. States in `RenderState::dynamic` stay the engine's to set, best after `bind` has
/// succeeded: to undo them after a skipped draw the Binder can only bind the last pipeline again, which Vulkan drivers
/// of a conformance version below 1.3.8 may ignore.
///
/// One thread at a time. It must not outlive its Cache.
class Binder {
public:
    explicit Binder(Cache& cache) : cache_(&cache) {}

    /// Starts on a command buffer in which nothing is bound.
    void begin(CommandBuffer commands);
    /// Says that the command buffer has lost its pipeline and state. Call it after binding a pipeline some other way,
    /// after `vkCmdExecuteCommands` or `ExecuteBundle`, and at the start of each multiview subpass. From `begin` until
    /// the first call, any multiview draw may be the first of its subpass, so each one records everything.
    void invalidate();

    void set(Handle handle);
    void set(const PsoKey& key);
    void set(ProgramKey program);
    void set(LayoutKey layout);
    void set(VertexInputKey input);
    void set(RenderStateKey state);
    void set(TargetsKey targets);

    void set(const VertexInput& input);
    void set(const RenderState& state);

    // These change one piece of the vertex input or render state that was last set. One that was set by key or handle
    // is canonical: what it ignored, such as blend constants that no factor used, is back at its default.
    void set(Topology topology);
    void set(const Raster& raster);
    void set(const DepthStencil& depth_stencil);
    void set(const Multisample& multisample);
    void set(std::size_t target, const TargetBlend& blend);

    /// Call it before each draw, and draw only if the result has a pipeline. An invalid combination is `failed`.
    [[nodiscard]] Lookup bind(OnMiss on_miss);
    /// Like `OnMiss::skip`, but answers a miss by binding `fallback`, with its own state, if that is ready.
    [[nodiscard]] Lookup bind(Handle fallback);
    /// Binds a pipeline for its priming draw, which does not count as use.
    void bind(const Primer& primer);

    /// Keeps the bound pipeline alive; null if there is none. Call it between `bind` and the draw: if the pipeline has
    /// just been replaced it binds the replacement, and if it has just been evicted it waits for that to be made.
    [[nodiscard]] Pin pin();

    /// For the present state. Sorting draws by it groups them by what costs most to switch: targets, then layout,
    /// program, native pipeline, and dynamic state last.
    [[nodiscard]] std::uint64_t sort_key();

    [[nodiscard]] const BinderStats& stats() const { return stats_; }

private:
    [[nodiscard]] Handle resolve();
    [[nodiscard]] VertexInput& edit_input();
    [[nodiscard]] RenderState& edit_state();
    void leave_to_engine(const RenderState& state);
    void forget_bound();
    void emit(Handle handle, Pipeline pipeline);

    Cache* cache_;
    CommandBuffer commands_ = CommandBuffer::none;

    // What the engine has set.
    PsoKey key_;
    VertexInput input_;
    RenderState state_;
    bool input_edited_ = false;
    bool state_edited_ = false;
    Handle handle_; ///< For the above; empty after a change.

    // What the command buffer holds.
    Pipeline bound_ = Pipeline::none;
    Handle bound_by_;
    Handle emitted_; ///< The last graphics PSO, whose values the states in `valid_` have.
    DynamicSet valid_;
    bool told_of_losses_ = false; ///< The engine has called `invalidate` on this command buffer.
    BinderStats stats_;
};

} // namespace pso
