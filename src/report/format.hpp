#pragma once

#include "base/envelope.hpp"

#include <psocache/report.hpp>

#include <cstddef>

namespace pso::report {

inline constexpr FileFormat run_format{
    .magic = "PSORUN\r\n", .name = "run", .version = 2, .max_size = std::uint64_t{256} << 20};

/// Over all tables together: more than a day of frames at 60 a second.
inline constexpr std::size_t max_records = 8'000'000;

} // namespace pso::report
