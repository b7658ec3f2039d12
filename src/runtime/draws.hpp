#pragma once

#include "runtime/attempts.hpp"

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
        Recorder& recorder;
        Counters& counters;
        const Clock& clock;
    };

    explicit Draws(const Context& context) : context_(context) {}

    [[nodiscard]] Lookup get(Slot& slot, OnMiss on_miss);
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

    const Context context_;
};

} // namespace pso::runtime
