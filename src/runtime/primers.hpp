#pragma once

#include "runtime/batches.hpp"
#include "runtime/slot_table.hpp"

#include <functional>

namespace pso::runtime {

/// Hands the engine the pipelines that wait for a priming draw, and lets their slots and batches go on afterwards.
class Primers {
public:
    struct Context {
        SlotKeeper& keeper;
        Batches& batches;
        SlotTable& slots;
        const key::Interner& interner;
        const WaitGraph& graph;
        Timings& timings;
        Trace& trace;
        const Clock& clock;
    };
    using Draw = std::function<Primed(const Primer&)>;

    explicit Primers(const Context& context) : context_(context) {}

    /// See `Cache::prime`.
    std::uint32_t prime(Nanoseconds budget, const Draw& draw);

private:
    [[nodiscard]] Span draw_with(Slot& slot, Pipeline pipeline, const Draw& draw);

    const Context context_;
};

} // namespace pso::runtime
