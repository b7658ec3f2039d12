// The validated disk cache alone, around a driver cache that the engine makes and uses itself.
#pragma once

#include <psocache/backend.hpp>
#include <psocache/options.hpp>
#include <psocache/report.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pso {

/// What `DiskCache::load` ended with.
enum class Start : std::uint8_t {
    warm,     ///< The driver took a saved blob.
    cold,     ///< The driver made an empty cache.
    uncached, ///< Even that fails or crashes on this driver: create pipelines without a cache.
};

/// Keeps one blob for each Identity, with the checks, crash recovery, budget and shipped directories of a Cache.
/// Any thread may call any function; `load` and `save` take turns.
class DiskCache {
public:
    /// Cannot fail: trouble with the directory, which is UTF-8, is logged. Of `options`, the times are not used.
    DiskCache(const Identity& identity, const std::string& directory, const DiskOptions& options = {},
              LogSink log = {});
    /// Saves nothing.
    ~DiskCache();
    DiskCache(const DiskCache&) = delete;
    DiskCache& operator=(const DiskCache&) = delete;

    /// Calls `create` with each blob that passes every check, and last with no bytes and a null pointer, until it
    /// answers true. If two processes running die inside `create`, the next goes without that blob; some drivers read a
    /// blob only when it is first used, so make the first pipeline in there too. The bytes last for the call: copy
    /// them for an API that reads them later, as D3D12 does.
    Start load(const std::function<bool(std::span<const std::byte> blob)>& create);

    /// Writes the blob that `serialize` gives, unless it is empty, unchanged or smaller than a good saved one. It
    /// is not called after `Start::uncached`, or where it has crashed earlier launches. On failure the old file is
    /// intact.
    Result<> save(const std::function<std::vector<std::byte>()>& serialize);

    /// The files that were not used, and why.
    [[nodiscard]] std::vector<RejectedFile> rejected() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pso
