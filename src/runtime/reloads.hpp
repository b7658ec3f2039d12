#pragma once

#include "base/hash.hpp"

#include <psocache/desc.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace pso::runtime {

/// Tells apart what was made before a shader was reloaded from what was made after. Anything that is found by the ids
/// of its shaders, and not by their content, has a generation in its key. Any thread may call any function.
class Reloads {
public:
    void note(ShaderId shader) {
        const std::lock_guard lock(mutex_);
        last_[shader] = ++count_;
    }

    /// For all programs that have no shader to be known by, such as a library that holds only the output state.
    void note_stageless() {
        const std::lock_guard lock(mutex_);
        stageless_ = ++count_;
    }

    [[nodiscard]] std::uint32_t count() const { return count_.load(); }

    /// `seen` is what `count` answered before any content was fetched. An attempt that a reload has overtaken gets a
    /// generation that no later attempt looks for.
    [[nodiscard]] std::uint32_t generation(const Program& program, std::uint32_t seen) const {
        std::uint32_t latest = 0;
        if (seen != 0) {
            const std::lock_guard lock(mutex_);
            latest = program.stages.empty() ? stageless_ : 0;
            for (const ShaderStage& stage : program.stages) {
                const auto reload = last_.find(stage.shader);
                latest = reload != last_.end() ? std::max(latest, reload->second) : latest;
            }
        }
        return std::min(latest, seen);
    }

private:
    mutable std::mutex mutex_;
    std::unordered_map<ShaderId, std::uint32_t, IdHash> last_;
    std::uint32_t stageless_ = 0;
    /// It is written under the mutex. Whoever reads the new count also fetches the new content.
    std::atomic<std::uint32_t> count_{0};
};

} // namespace pso::runtime
