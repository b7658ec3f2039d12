#pragma once

#include "runtime/attempts.hpp"
#include "runtime/generics.hpp"

#include <psocache/traced.hpp>

namespace pso::runtime {

/// What a draw does when the Cache's inline lookup has nothing for it. Any thread may call any function.
class Draws {
public:
    struct Context {
        Attempts& attempts;
        WaitGraph& graph;
        SlotKeeper& keeper;
        schedule::Pool& pool;
        const Builder& builder;
        Generics& generics;
        Recorder& recorder;
        Counters& counters;
        const Clock& clock;
    };

    explicit Draws(const Context& context) : context_(context) {}

    [[nodiscard]] Lookup get(Slot& slot, OnMiss on_miss);
    /// Like `get`, but it never answers with a generic pipeline.
    [[nodiscard]] Lookup get_exact(Slot& slot, OnMiss on_miss);
    /// A fallback that is not ready is queued too.
    [[nodiscard]] Pipeline get_fallback(Slot& slot);
    /// Counts a draw that names no PSO.
    Lookup refuse();
    /// Does nothing if the slot has had its first draw.
    void count_first_draw(Slot& slot, FirstDraw found);
    [[nodiscard]] Pin pin(Slot& slot);
    /// The slot's present pipeline and its group handles, read in one step. It has no pipeline if the slot lacks
    /// either.
    [[nodiscard]] Traced traced(Slot& slot, Status status);

private:
    /// Stamps the slot, and returns its pipeline if it has one.
    [[nodiscard]] Pipeline use(Slot& slot);
    /// Does what the draw can on its own thread, and leaves the rest to a worker.
    [[nodiscard]] Lookup serve_miss(Slot& slot, OnMiss on_miss);
    /// Answers with the slot's own pipeline if that takes no compile, or else with the generic one if that takes none.
    [[nodiscard]] Lookup serve_generic(Slot& slot, Slot& generic);
    /// The slot's pipeline, if it has one or can be linked or shared now.
    [[nodiscard]] Lookup without_compiling(Slot& slot);
    void compile_in_background(Slot& slot);

    const Context context_;
};

} // namespace pso::runtime
