#pragma once

#include "base/text.hpp"

#include <psocache/log.hpp>

#include <utility>

namespace pso {

/// Formats messages for a LogSink. Any thread may call it.
class Log {
public:
    /// Without a sink, warnings and errors go to standard error.
    explicit Log(LogSink sink = {});

    template <class... Args>
    void info(fmt::format_string<Args...> format, Args&&... args) const {
        sink_(LogLevel::info, fmt::format(format, std::forward<Args>(args)...));
    }

    template <class... Args>
    void warn(fmt::format_string<Args...> format, Args&&... args) const {
        sink_(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
    }

    template <class... Args>
    void error(fmt::format_string<Args...> format, Args&&... args) const {
        sink_(LogLevel::error, fmt::format(format, std::forward<Args>(args)...));
    }

private:
    LogSink sink_;
};

} // namespace pso
