#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace pso {

enum class LogLevel : std::uint8_t { debug, info, warning, error };

/// Receives the library's messages, from any thread. It may be called with locks held, so it must not call the
/// library. Where none is set, warnings and errors go to standard error.
using LogSink = std::function<void(LogLevel, std::string_view)>;

/// A sink that writes to a pointer (shared or plain) to the engine's `spdlog::logger`.
template <class LoggerPointer>
[[nodiscard]] LogSink log_to(LoggerPointer logger) {
    return [logger = std::move(logger)](LogLevel level, std::string_view text) {
        switch (level) {
        case LogLevel::debug: return logger->debug("{}", text);
        case LogLevel::info: return logger->info("{}", text);
        case LogLevel::warning: return logger->warn("{}", text);
        case LogLevel::error: return logger->error("{}", text);
        }
    };
}

} // namespace pso
