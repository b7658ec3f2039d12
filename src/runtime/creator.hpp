#pragma once

#include "base/function_ref.hpp"
#include "runtime/assets.hpp"
#include "runtime/caller.hpp"
#include "runtime/graveyard.hpp"
#include "runtime/telemetry.hpp"
#include "schedule/gate.hpp"
#include "schedule/watchdog.hpp"
#include "store/saver.hpp"
#include "store/store.hpp"

#include <optional>
#include <string_view>

namespace pso::runtime {

enum class Call : std::uint8_t {
    whole,
    quick,
    shader_part,
    interface_part,
    link,
};

/// One thing for the driver to make.
struct Order {
    Call call;
    const PsoDesc& desc;
    const Content& content;
    store::Item item; ///< The Creator fills in its ancestry, and which shortcut it is.
    Digest digest;    ///< This names the PSO that it is made for.
    std::string_view label;
    Caller caller;
};

/// Surrounds every call that creates a pipeline with its inputs, the disk cache, what earlier deaths ask for, the
/// gate, the watchdog, a retry when memory runs out, and the accounts. Any thread may call it.
class Creator {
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
        schedule::Watchdog& watchdog;
        std::uint32_t workers;
        schedule::Pool* pool = nullptr; ///< It lends workers to a creation that can use them.
    };
    using Make = FunctionRef<Result<Created>(const CreateInfo&)>;

    explicit Creator(const Context& context) : context_(context) {}

    /// False if launch after launch has died in precaching, or if so many calls are stuck that it only loses threads.
    [[nodiscard]] bool allows_precaching() const;

    /// Nothing is created once the caller's errand has been stopped.
    [[nodiscard]] Expected<NativePtr> create(const Order& order, Make make);
    /// For a pipeline that the engine makes and owns. Whatever earlier deaths say, `make` is called exactly once,
    /// because the game would have made that call without us.
    [[nodiscard]] store::Creation create_own(const Order& order, FunctionRef<Result<Created>(DriverCache*)> make);

private:
    struct Timed {
        store::Creation creation;
        Nanoseconds start{};
        Nanoseconds duration{};
    };

    /// The company in which the item may be created now.
    [[nodiscard]] Expected<schedule::Company> admit(const store::Item& item, const Caller& caller) const;
    void watch(const Caller& caller, FunctionRef<void()> call) const;
    /// Nothing if the gate did not let it in.
    [[nodiscard]] std::optional<Timed> call(const Order& order, const store::Item& item, const Inputs& inputs,
                                            schedule::Company company, Make make);
    void account(const Order& order, const Timed& timed, Native& native) const;

    Context context_;
    schedule::Gate gate_;
};

} // namespace pso::runtime
