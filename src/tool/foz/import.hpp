#pragma once

#include "base/log.hpp"
#include "tool/foz/archive.hpp"

#include <psocache/list.hpp>
#include <psocache/pack.hpp>

#include <vector>

namespace pso::tool::foz {

struct Skipped {
    Key pipeline{};
    Error why{};
};

struct Import {
    /// Each row is named by the id of its first record.
    List list{};
    Pack pack{"vulkan"};
    /// Distinct pipeline records. Those that are not skipped are in the list, whole or as a part of a linked pipeline.
    std::size_t read = 0;
    std::vector<Skipped> skipped{};
};

/// A record that cannot be used costs only the pipelines that need it.
[[nodiscard]] Import import_pipelines(const Archives& archives, const Log& log);

} // namespace pso::tool::foz
