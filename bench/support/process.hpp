// Measuring in other processes. Call these while this one has no other thread.
#pragma once

#include "support/harness.hpp"

#include <functional>
#include <string>
#include <vector>

namespace bench {

/// Runs `measure` in a copy of this process, so that nothing that a driver or the allocator keeps reaches the next run.
/// What it throws is thrown here.
Figures in_child(const std::function<Figures()>& measure);

/// What the program wrote to standard output and error. Throws unless it succeeds.
[[nodiscard]] std::string run_command(std::vector<std::string> arguments);

/// The number that follows `label` in a program's output.
[[nodiscard]] double number_after(const std::string& output, const std::string& label);

/// The memory that this process occupies, once the allocator has given back what is free.
[[nodiscard]] double resident_bytes();

} // namespace bench
