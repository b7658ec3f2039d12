#pragma once

#include <psocache/backend.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace pso::runtime {

class Graveyard;
struct Native;
struct Slot;

using NativePtr = std::shared_ptr<Native>;
/// The parts of one pipeline, indexed by `Part`. A part lives for as long as some kit has it.
using Kit = std::array<NativePtr, 4>;
using KitPtr = std::shared_ptr<const Kit>;

enum class Grade : std::uint8_t {
    optimized,
    provisional, ///< It was fast-linked or quickly compiled.
    part,
};

/// What only libraries, their links and ray tracing pipelines have.
struct Linkage {
    std::vector<NativePtr> libraries{}; ///< They must outlive the pipeline.
    Digest content{};                   ///< It covers theirs too.
    std::uint32_t group_count = 0;      ///< So does this.
    std::shared_ptr<const GroupHandles> handles{};
    std::uint64_t generation = 0;
};

struct Tenancy {
    Native* native = nullptr;
    std::vector<Slot*> holders{};
};
/// The pipelines that slots hold, in the order in which Residency looks at them for eviction.
using Roll = std::multimap<std::uint64_t, Tenancy>;

/// A pipeline or a part that the driver has made. The slots, pins and kits that need it share it.
struct Native {
    Native(Graveyard& owner, Pipeline made, Grade made_grade);
    /// Hands the pipeline to the Graveyard. That may run the engine's deleters, so no lock may be held.
    ~Native();
    Native(const Native&) = delete;
    Native& operator=(const Native&) = delete;

    // These are set before it is shared.
    Graveyard* graveyard;
    Pipeline pipeline;
    std::shared_ptr<const void> layout; ///< It must outlive the pipeline.
    KitPtr parts;                       ///< What it was linked from, which must outlive it too.
    std::unique_ptr<const Linkage> linkage;
    InterfaceHash interface_hash = InterfaceHash::unknown;
    std::uint32_t compile_us = 0; ///< 0 unless it really was compiled.
    Grade grade;

    /// The engine may have recorded it. Only the destructor reads this, so the count of owners orders it.
    std::atomic<bool> exposed{false};
    /// Belongs to Residency.
    std::optional<Roll::iterator> place;
};

/// What an attempt has made. A linked pipeline comes with its parts.
struct Product {
    NativePtr pipeline{};
    KitPtr parts{};
};

} // namespace pso::runtime
