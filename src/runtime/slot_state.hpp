// Every state that a slot can be in, and every move between them. These functions are pure: they know nothing of
// threads, drivers or memory. docs/architecture.md has the diagram.
#pragma once

#include <psocache/flags.hpp>

#include <cstdint>
#include <optional>

namespace pso::runtime {

/// The pipeline that a draw gets from the slot.
enum class Supply : std::uint8_t {
    absent,
    provisional, ///< It was fast-linked or quickly compiled.
    optimized,
};

/// Why the slot's pipeline is to be replaced.
enum class Renewal : std::uint8_t { none, optimize, reload };

/// What kept the last attempt from giving the slot a pipeline, or from replacing the one that it has.
enum class Setback : std::uint8_t {
    none,
    not_yet,     ///< `content_mounted` will ask again.
    outdated,    ///< Only rows for other shaders asked for it. Anyone else may still do so.
    spared,      ///< Precaching has been given up for this launch. A draw may still ask for it.
    shunned,     ///< Only a drawing thread may make it.
    shortage,    ///< Memory ran out. Anyone may try again.
    resting,     ///< Memory ran out, and only a batch may try again before the rest is over.
    failed_once, ///< A draw gets one more try.
    failed,
    unsupported,
    banned,
};

/// Which of the slot's pipelines is waiting for its priming draw.
enum class Priming : std::uint8_t {
    none,
    own,    ///< The one that draws get.
    staged, ///< An optimised replacement, which draws get once it has been primed.
};

/// Whether the slot holds the compiled shaders from which its relatives can be linked.
enum class Parts : std::uint8_t { none, wanted, compiled };

struct alignas(2) SlotState {
    Supply supply : 2 = Supply::absent;
    Renewal renewal : 2 = Renewal::none;
    Setback setback : 4 = Setback::none;
    Priming priming : 4 = Priming::none;
    Parts parts : 4 = Parts::none;

    [[nodiscard]] bool resident() const { return supply != Supply::absent; }
    friend bool operator==(const SlotState&, const SlotState&) = default;
};

/// What a batch wants of a slot.
enum class Want : std::uint8_t {
    pipeline,
    replacement, ///< A pipeline made from the shaders as they are now.
    warm,        ///< An entry in the disk cache.
    parts,
};

/// Who makes the pipelines that are drawn with, and destroys them.
enum class Owner : std::uint8_t {
    library,
    engine, ///< Precaching then only warms the driver's caches, and every id is the hash of its content.
};

/// How a batch has finished with a slot. `Progress` counts these.
enum class Outcome : std::uint8_t { ready, failed, skipped, not_yet, cancelled };

/// What an attempt sets out to make.
enum class Goal : std::uint8_t {
    none,
    drawable,  ///< Any pipeline, by the quickest way.
    optimized, ///< A pipeline that replaces the present one.
    warm,      ///< An entry in the disk cache. The pipeline is dropped.
    parts,     ///< Compiled shaders, for later links.
};

/// Who is waiting for a slot.
struct Demand {
    bool draw = false;
    bool request = false;
    Flags<Want> batches{};
};

enum class Event : std::uint8_t {
    // An attempt has succeeded.
    made_provisional,
    made_optimized,
    made_parts,
    warmed,
    // An attempt has failed.
    not_yet,
    outdated,
    shortage,
    spared,
    shunned,
    refused,
    stuck,
    unsupported,
    banned,
    // Something else has happened.
    primed,
    reloaded,
    mounted,
    rested,
    released, ///< By the engine or by eviction.
};

/// What the end of an attempt depends on besides the state. The other events ignore it.
struct Circumstances {
    Goal goal = Goal::none;
    bool for_draw = false; ///< A draw is waiting for this attempt, or is being skipped.
    bool drawn = false;    ///< The slot has been drawn with.
    bool primes = false;   ///< The engine primes new pipelines.
    bool links = false;    ///< The slot's relatives are linked from parts.
};

/// What has to be done with the slot's pipelines to match its new state.
enum class Action : std::uint8_t {
    none,    ///< A pipeline that the attempt made is dropped.
    publish, ///< Draws get the pipeline that the attempt made.
    stage,   ///< That pipeline waits for priming, in place of any that was waiting.
    promote, ///< Draws get the staged pipeline.
    clear,   ///< The slot lets go of its pipelines.
};

struct Transition {
    SlotState state{};
    Action action = Action::none;
};

[[nodiscard]] Transition next(SlotState state, Event event, const Circumstances& circumstances = {});
/// The invariants, which `next` preserves.
[[nodiscard]] bool is_valid(SlotState state);

/// What the next attempt should make.
[[nodiscard]] Goal goal_for(SlotState state, Demand demand);
/// False if another attempt or a release has made `goal` pointless. Failing to reach it then means nothing.
[[nodiscard]] bool still_applies(SlotState state, Goal goal);
/// What a batch can be told without an attempt.
[[nodiscard]] std::optional<Outcome> known_outcome(SlotState state, Want want);
/// Whether a batch whose outcome is `ready` still has to wait for a priming draw.
[[nodiscard]] bool awaits_priming(SlotState state, Want want);
/// Whether a draw that finds no pipeline may have one made.
[[nodiscard]] bool draw_may_try(SlotState state);
/// Whether `Cache::unoptimized` counts the slot.
[[nodiscard]] bool awaits_optimizing(SlotState state);

} // namespace pso::runtime
