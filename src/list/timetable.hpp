// When a list's PSOs are needed, and how much has to be compiled before play so that none comes late. It is only
// arithmetic: the runtime and `predict_start` share it.
#pragma once

#include <psocache/list.hpp>

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

namespace pso::list {

using Seconds = std::chrono::duration<double>;

/// For each row, the time of play in milliseconds by which it has to be ready. A row that nobody has drawn with has
/// `Usage::never`, unless all are such: then nothing says what can wait, and all have 0.
[[nodiscard]] std::vector<std::uint32_t> deadlines(std::span<const Usage> rows);

/// Rounds a deadline down, by at most 64 ms or a 64th, so that any list has only some hundreds of distinct ones.
[[nodiscard]] std::uint32_t step_of(std::uint32_t deadline_ms);

/// The work that is left for one step.
struct Need {
    Seconds due{};     ///< From now.
    Seconds work{};    ///< Of one worker. More than zero.
    Seconds longest{}; ///< Of one compile, which more workers do not shorten.
    Seconds priming{};
};

/// What there is to compile with during play.
struct Means {
    std::uint32_t workers = 0;
    Seconds to_spare{}; ///< Everything is to be ready this much sooner.
};

/// How much of the work has to be done first, in order, for `means` to meet every deadline of the rest. Zero if they
/// can already. `needs` are in order of `due`.
[[nodiscard]] Seconds head_start(std::span<const Need> needs, const Means& means);

} // namespace pso::list
