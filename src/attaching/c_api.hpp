// What the C functions of every API share.
#pragma once

#include "base/log.hpp"

#include <psocache/attachment.hpp>
#include <psocache/psocache.h>

#include <algorithm>
#include <cstring>

struct psocache_attachment {
    pso::Log log;
    std::unique_ptr<pso::Attachment> attachment;
    bool is_d3d12 = false;
};

namespace pso::attaching {

/// The caller may have been built with an earlier or a later version of the struct.
template <class Struct>
[[nodiscard]] Struct as_current(const Struct* given) {
    Struct current{};
    if (given != nullptr) {
        std::memcpy(&current, given, std::min(given->size, sizeof current));
    }
    return current;
}

[[nodiscard]] Options options_from(const psocache_options* from);

template <class T>
bool holds_or_logs(const Result<T>& result, const Log& log) {
    if (!result) {
        log.error("{}", result.error().message);
    }
    return static_cast<bool>(result);
}

/// `attach(config, options)` for C. `config` is an error if the device's struct cannot be read.
template <class Config, class Attach>
[[nodiscard]] psocache_attachment* attach_for_c(const Result<Config>& config, const psocache_options* options,
                                                Attach attach) {
    const Options converted = options_from(options);
    const Log log(converted.log);
    auto attachment = config ? attach(*config, converted) : config.error();
    return holds_or_logs(attachment, log) ? new psocache_attachment{log, *std::move(attachment)} : nullptr;
}

} // namespace pso::attaching
