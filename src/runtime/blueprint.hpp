#pragma once

#include "runtime/caller.hpp"

#include <psocache/desc.hpp>
#include <psocache/key.hpp>

#include <string_view>

namespace pso::runtime {

/// The native pipeline that a slot needs, and who is making it.
struct Blueprint {
    PsoKey key;
    PsoDesc desc;
    Digest digest;
    bool shared = false; ///< Other slots may have the same.
    std::string_view label;
    Caller caller;
    /// What `Reloads::count` answered before any content was fetched for it.
    std::uint32_t reloads = 0;
};

} // namespace pso::runtime
