#pragma once

#include "runtime/batches.hpp"
#include "runtime/builder.hpp"
#include "runtime/failures.hpp"
#include "runtime/late_content.hpp"
#include "runtime/recorder.hpp"

namespace pso::runtime {

/// Takes in the result of an attempt: it changes the slot's state, gives the members their outcomes, and tells the
/// recording, the report and the log. Any thread may call any function.
class Settler {
public:
    struct Context {
        SlotKeeper& keeper;
        Batches& batches;
        LateContent& late_content;
        Builder& builder;
        Recorder& recorder;
        Failures& failures;
        const SlotTable& slots;
        const key::Interner& interner;
        WaitGraph& graph;
        const Log& log;
    };

    /// What is known of an attempt when it has ended.
    struct Ending {
        Goal goal = Goal::none;
        std::uint32_t mounts = 0; ///< What `mounts` answered before it started.
        Batches::Work work{};
        InterfaceHash interface_hash = InterfaceHash::unknown; ///< It is known if the shaders were fetched.
        bool for_draw = false;
        bool voided = false;
        /// What `Libraries::landings` answered before it started. Without it, the slot is not parked.
        std::optional<std::uint32_t> landings{};
    };

    Settler(const Context& context, bool primes) : context_(context), primes_(primes) {}

    [[nodiscard]] std::uint32_t mounts() const { return context_.late_content.mounts(); }
    /// True if the attempt has failed, and that is now the slot's setback. Whatever is left to do is queued again.
    bool take_in(SlotLock& lock, const Ending& ending, const Expected<Product>& made);
    /// The same for an attempt that is stuck in the driver, which is reported whatever else has happened.
    void give_up(SlotLock& lock, const Ending& ending, const Obstacle& obstacle);
    /// Queues again the slots whose libraries have landed. Call it with no lock held.
    void resume_parked();

private:
    [[nodiscard]] Circumstances circumstances(const Slot& slot, const Ending& ending) const;
    void succeed(SlotLock& lock, const Ending& ending, const Product& made);
    [[nodiscard]] bool fail(SlotLock& lock, const Ending& ending, const Obstacle& obstacle);
    [[nodiscard]] bool postpone(Slot& slot, const Ending& ending);
    void report(SlotLock& lock, const Ending& ending, const Obstacle& obstacle);

    const Context context_;
    const bool primes_;
};

} // namespace pso::runtime
