// spdlog's headers use `try` unless told otherwise.
#if !defined(__cpp_exceptions) && !defined(SPDLOG_NO_EXCEPTIONS)
#define SPDLOG_NO_EXCEPTIONS
#endif

#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>

namespace pso {
namespace {

/// Never registered with spdlog, whose registry belongs to the engine.
LogSink standard_error_sink() {
    auto logger = std::make_shared<spdlog::logger>("psocache", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_level(spdlog::level::warn);
    logger->set_pattern("%n: %l: %v");
    return log_to(std::move(logger));
}

} // namespace

Log::Log(LogSink sink) : sink_(sink ? std::move(sink) : standard_error_sink()) {}

} // namespace pso
