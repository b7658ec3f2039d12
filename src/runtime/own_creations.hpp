// Pipelines that the engine makes from its own create infos, and owns. All that it takes from us is a driver cache.
#pragma once

#include "runtime/draws.hpp"

namespace pso::runtime {

/// The engine's side of one such creation.
struct OwnCall {
    /// Calls the driver with this cache, or as the engine has asked if that is null. It is called exactly once.
    FunctionRef<Result<Created>(DriverCache*)> make;
    /// It only asks whether the pipeline can be had without a compile, or defers that, so it must not wait for one.
    bool never_waits = false;
    /// The engine has a cache with contents of its own, which is the better bet unless ours has the PSO.
    bool has_filled_cache = false;
};

/// Chooses the cache for each creation, and records and counts it. Any thread may call any function.
class OwnCreations {
public:
    struct Context {
        Attempts& attempts;
        Builder& builder;
        Draws& draws;
        Recorder& recorder;
        SlotTable& slots;
        key::Interner& interner;
        store::Store& store;
        Failures& failures;
        WaitGraph& graph;
        Counters& counters;
        Trace& trace;
        const Clock& clock;
    };

    explicit OwnCreations(const Context& context) : context_(context) {}

    // Each answers the program under which the cache that it used can be found again, or none if it used the engine's.
    /// `desc` has its stages in order, and its ids are the hashes of their content.
    Digest create(const PsoDesc& desc, const OwnCall& call);
    /// For what no description holds. `likeness` is the same in every launch, and tells creations apart as far as it
    /// can.
    Digest pass_through(Digest likeness, const Error& reason, const OwnCall& call);

    /// Calls `use` with the cache of such a program, unless there is none or earlier launches have died in this call.
    void with_cache(Digest program, FunctionRef<void(DriverCache&)> use);

private:
    struct Made {
        bool succeeded = false;
        bool used_ours = false;
        bool hit = false;
        bool found_in_engines = false;
        Nanoseconds duration{};
    };

    /// `expected` says that our cache should have it.
    [[nodiscard]] Made make(const Order& order, const OwnCall& call, bool expected);
    void record(Slot& slot, Digest pso, const Made& made, bool was_ready);

    const Context context_;
};

} // namespace pso::runtime
