#pragma once

#include <atomic>
#include <cstdint>

namespace pso::runtime {

/// How far precaching got with a slot before its first draw.
enum class Foresight : std::uint8_t { none, asked, made };

/// What a slot's first draw found.
enum class FirstDraw : std::uint8_t {
    none,
    hit,
    late,
    missed,
    hopeless, ///< It had failed for good, so the draw cost nothing. Libraries and generic PSOs have this too.
};

/// What statistics and reports know of a slot's past. Draws change it without a lock. It orders nothing.
class History {
public:
    struct Value {
        Foresight foresight : 4 = Foresight::none;
        FirstDraw first_draw : 4 = FirstDraw::none;
    };

    [[nodiscard]] Value get() const { return value_.load(std::memory_order_relaxed); }
    [[nodiscard]] bool drawn() const { return get().first_draw != FirstDraw::none; }

    void note_asked() { move(Foresight::none, Foresight::asked); }
    /// Whatever asked for it has gone away empty-handed.
    void forget_asked() { move(Foresight::asked, Foresight::none); }
    /// True if the slot has not been made or drawn with before.
    [[nodiscard]] bool note_made() {
        const auto fresh = [](Value value) {
            return value.foresight != Foresight::made && value.first_draw == FirstDraw::none;
        };
        return fresh(update([&](Value value) { return fresh(value) ? Value{Foresight::made} : value; }));
    }
    /// Does nothing after the first call. Returns the value from before.
    [[nodiscard]] Value note_first_draw(FirstDraw found) {
        return update(
            [&](Value value) { return value.first_draw == FirstDraw::none ? Value{value.foresight, found} : value; });
    }

private:
    void move(Foresight from, Foresight to) {
        if (get().foresight == from) {
            (void)update([&](Value value) { return value.foresight == from ? Value{to, value.first_draw} : value; });
        }
    }

    template <class Change>
    [[nodiscard]] Value update(const Change& change) {
        Value before = get();
        while (!value_.compare_exchange_weak(before, change(before), std::memory_order_relaxed)) {
        }
        return before;
    }

    std::atomic<Value> value_{Value{}};
};

} // namespace pso::runtime
