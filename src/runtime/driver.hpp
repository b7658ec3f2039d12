#pragma once

#include "base/function_ref.hpp"
#include "runtime/assets.hpp"
#include "runtime/caller.hpp"
#include "runtime/native.hpp"
#include "runtime/telemetry.hpp"
#include "schedule/gate.hpp"
#include "store/saver.hpp"
#include "store/store.hpp"

#include <atomic>
#include <string_view>

namespace pso::runtime {

// Codes with a meaning of their own on the way up from an attempt. Neither a Source nor a driver gets to use them.
inline constexpr Errc banned_code = Errc::denied;
inline constexpr Errc outdated_code = Errc::newer_format;

enum class Call : std::uint8_t {
    whole,
    quick,
    shader_part,
    interface_part, ///< Holds no code, so it goes to no shard and never waits for one to load.
    link,           ///< Likewise.
};

/// One thing for the driver to make.
struct Order {
    Call call;
    const PsoDesc& desc;
    const Content& content;
    store::Item item;
    Digest digest; ///< Of the PSO that it is made for.
    std::string_view label;
    Caller caller;
};

/// What surrounds every call that creates a pipeline: inputs, shard, journal, exclusion, retry, and the accounts.
/// Any thread may call it.
class Driver {
public:
    struct Context {
        const Options& options;
        const Clock& clock;
        Assets& assets;
        store::Store& store;
        store::Saver& saver;
        Graveyard& graveyard;
        Counters& counters;
        Timings& timings;
        Trace& trace;
    };
    using Make = FunctionRef<Result<Created>(const CreateInfo&)>;

    explicit Driver(const Context& context) : context_(context) {}

    [[nodiscard]] Result<NativePtr> create(const Order& order, Make make);

    /// No creation starts after this.
    void stop() { stopped_.store(true, std::memory_order_relaxed); }

private:
    struct Timed {
        store::Creation creation;
        Nanoseconds start{};
        Nanoseconds duration{};
    };

    [[nodiscard]] Timed attempt(const Order& order, const Inputs& inputs, bool alone, Make make);
    void account(const Order& order, const Timed& timed, Native& native) const;

    Context context_;
    schedule::Gate gate_;
    std::atomic<bool> stopped_{false}; ///< Orders nothing: the runtime waits for creations that just missed it.
};

} // namespace pso::runtime
