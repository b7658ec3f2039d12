// What the two benchmark programs share: their arguments, checks on results, and the table of targets.
#pragma once

#include "support/targets.hpp"

#include <psocache/result.hpp>

#include <benchmark/benchmark.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

struct Settings {
    bool quick = false; ///< Small sizes and few repetitions: the results are checked, and the times mean nothing.
    std::uint32_t pipelines = 10'000;
    std::vector<std::uint32_t> workers{};
    std::string fossilize_replay{};
    std::string fossilize_layer{};
    std::string tool{};
    std::string archives{};
    std::string summary{};
    std::string keep{};
};

/// What one measurement found. "ms" is its time.
using Figures = std::map<std::string, double>;

class Suite {
public:
    explicit Suite(Settings suite_settings);
    ~Suite();
    Suite(const Suite&) = delete;
    Suite& operator=(const Suite&) = delete;

    /// A benchmark that runs Google Benchmark's loop. If `body` throws, it and the program fail.
    benchmark::internal::Benchmark* add_loop(const std::string& name, std::function<void(benchmark::State&)> body);
    /// A benchmark that is too long to loop, and times itself.
    void add(const std::string& name, int repetitions, std::function<Figures()> measure);
    void add(Target target) { targets_.push_back(std::move(target)); }

    /// Runs what the filter selects and prints the targets under `heading`. False if a result was wrong.
    [[nodiscard]] bool run(const std::string& heading);

    /// A path in a folder that is removed with the suite, unless the settings keep it.
    [[nodiscard]] std::string scratch(std::string_view name) const { return scratch_ + "/" + std::string(name); }

    const Settings settings;

private:
    std::string scratch_;
    std::vector<Target> targets_;
    std::atomic<bool> failed_{false}; ///< Read once every thread has been joined: it orders nothing.
};

/// A program's `main`. `fill` adds the benchmarks and targets, and returns their heading.
[[nodiscard]] int run_program(int argc, char** argv, std::string (*fill)(Suite&));

/// Fails the benchmark unless `holds`.
inline void require(bool holds, const char* otherwise) {
    if (!holds) {
        throw std::runtime_error(otherwise);
    }
}

void require_count(std::string_view what, std::uint64_t found, std::uint64_t expected);

template <class T>
T must(pso::Result<T> result) { // NOLINT(performance-unnecessary-value-param): moved from, unless T is void
    if (!result) {
        throw std::runtime_error(result.error().message);
    }
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

class Stopwatch {
public:
    [[nodiscard]] double ms() const {
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace bench
