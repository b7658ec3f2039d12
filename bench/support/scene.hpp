// The demo's PSOs, in the forms that the benchmarks need.
#pragma once

#include "scene/scene.hpp"

#include <psocache/cache.hpp>
#include <psocache/pack.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace bench {

/// Programs x 2 blend modes x 2 cull modes, with a program's four adjacent; under `Sharing::nothing`, one PSO of each
/// program, so that no two have a shader in common.
[[nodiscard]] std::vector<pso::PsoDesc> exhibits(std::uint32_t count, demo::Sharing sharing = demo::Sharing::modules);

[[nodiscard]] pso::List list_of(std::span<const pso::PsoDesc> descs);
[[nodiscard]] pso::Pack pack_of(std::span<const pso::PsoDesc> descs);
[[nodiscard]] std::vector<pso::Handle> declare_all(pso::Cache& cache, std::span<const pso::PsoDesc> descs);

/// Waits for the batch, which must make `count` PSOs ready.
void finish(const pso::Batch& batch, std::size_t count);

/// A Cache on a backend that does nothing.
[[nodiscard]] std::unique_ptr<pso::Cache> open_null_cache(const pso::Options& options = {});

} // namespace bench
