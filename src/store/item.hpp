#pragma once

#include <psocache/id.hpp>

#include <array>
#include <cstdint>

namespace pso::store {

/// A short name for something that a death can be held against. Tags are stored, so they never change.
enum class Tag : std::uint64_t { none = 0 };

/// What an item has in common with others, so that suspicion can spread to them. Each tag covers content.
struct Ancestry {
    Tag program = Tag::none;
    Tag layout = Tag::none;
    std::array<Tag, 5> shaders{};
    friend bool operator==(const Ancestry&, const Ancestry&) = default;
};

/// A way to a drawable pipeline that can be done without. The numbers are stored.
enum class Shortcut : std::uint8_t {
    none, ///< The whole pipeline.
    part,
    quick,
    link,
    interface_part, ///< A part without shaders.
};

/// What holds no code of its own does not use the driver's cache, and never waits for that to load.
[[nodiscard]] constexpr bool holds_code(Shortcut shortcut) {
    return shortcut != Shortcut::link && shortcut != Shortcut::interface_part;
}

/// One thing that the driver creates: a pipeline, or a part of one.
struct Item {
    Digest program{}; ///< Items with the same program are kept together.
    Digest pso{};     ///< It stays the same when the shaders are edited.
    Digest content{}; ///< Covers `pso` and the content of every input.
    Ancestry ancestry{};
    Shortcut shortcut = Shortcut::none;
    /// Its digests may not cover all that the driver is given, so anything but a hit may have added to the cache.
    bool may_vary = false;
    bool cacheable = true; ///< The driver's cache can hold such a thing.

    [[nodiscard]] bool uses_cache() const { return cacheable && holds_code(shortcut); }
};

/// What the cache, as it was loaded from disk, says of an item.
enum class Listed : std::uint8_t { no, stale, yes };

/// What the deaths of earlier processes say of an item, from best to worst.
enum class Standing : std::uint8_t {
    clear,
    // These three are created alone, and in this order: each that goes well clears something for the next.
    related, ///< It shares a shader with a suspect, or creations must not overlap at all.
    kin,     ///< It shares a whole program with one.
    suspect, ///< A process died while creating it.
    shunned, ///< Only a drawing thread creates it, so that one more death is telling. A shortcut is not taken at all.
    banned,
};

} // namespace pso::store
