#pragma once

#include <psocache/log.hpp>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pso::test {

/// Keeps what the library logs. Any thread may call any function.
class LogCollector {
public:
    /// For `Options::log`. It must not outlive this object.
    [[nodiscard]] LogSink sink() {
        return [this](LogLevel level, std::string_view text) {
            const std::lock_guard lock(mutex_);
            lines_.emplace_back(level, text);
        };
    }

    /// The messages of level `least` or worse that contain `mentions`.
    [[nodiscard]] std::vector<std::string> lines(LogLevel least, std::string_view mentions = {}) const {
        const std::lock_guard lock(mutex_);
        std::vector<std::string> found;
        for (const auto& [level, text] : lines_) {
            if (level >= least && text.find(mentions) != std::string::npos) {
                found.push_back(text);
            }
        }
        return found;
    }

    /// Warnings and errors.
    [[nodiscard]] std::vector<std::string> warnings(std::string_view mentions = {}) const {
        return lines(LogLevel::warning, mentions);
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::pair<LogLevel, std::string>> lines_;
};

} // namespace pso::test
