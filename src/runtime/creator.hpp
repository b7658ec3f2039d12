#pragma once

#include "base/function_ref.hpp"
#include "runtime/assets.hpp"
#include "runtime/caller.hpp"
#include "runtime/graveyard.hpp"
#include "runtime/telemetry.hpp"
#include "schedule/gate.hpp"
#include "store/saver.hpp"
#include "store/store.hpp"

#include <optional>
#include <string_view>

namespace pso::runtime {

enum class Call : std::uint8_t {
    whole,
    quick,
    shader_part,
    interface_part, ///< It holds no code, so it does not go to the disk cache, and never waits for that to load.
    link,           ///< The same holds for this.
};

/// One thing for the driver to make.
struct Order {
    Call call;
    const PsoDesc& desc;
    const Content& content;
    store::Item item;
    Digest digest; ///< This names the PSO that it is made for.
    std::string_view label;
    Caller caller;
};

/// Surrounds every call that creates a pipeline with its inputs, the disk cache, the gate, a retry when memory runs
/// out, and the accounts. Any thread may call it.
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
    };
    using Make = FunctionRef<Result<Created>(const CreateInfo&)>;

    explicit Creator(const Context& context) : context_(context) {}

    /// Nothing is created once the caller's errand has been stopped.
    [[nodiscard]] Expected<NativePtr> create(const Order& order, Make make);

private:
    struct Timed {
        store::Creation creation;
        Nanoseconds start{};
        Nanoseconds duration{};
    };

    /// Nothing if the gate did not let it in.
    [[nodiscard]] std::optional<Timed> call(const Order& order, const Inputs& inputs, schedule::Company company,
                                            Make make);
    void account(const Order& order, const Timed& timed, Native& native) const;

    Context context_;
    schedule::Gate gate_;
};

} // namespace pso::runtime
