// D3D12's two ways of keeping compiled pipelines.
#pragma once

#include "d3d12/request.hpp"

namespace pso::d3d12 {

struct Obtained {
    PipelineState state;
    Hit hit = Hit::unknown;
};

/// What to do when a pipeline cannot be loaded.
enum class Otherwise : std::uint8_t {
    replace, ///< Compile and keep it, so that an entry that the runtime refuses costs one compile.
    add,     ///< Compile it, but leave such an entry: the description may differ again in the next launch.
    give_up, ///< Answer `not_found`.
};

/// Any thread may call any function, several at once.
class StateCache : public DriverCache {
public:
    /// Loads the pipeline that was kept under `name`.
    [[nodiscard]] virtual Result<Obtained> obtain(const Request& request, Digest name, Otherwise otherwise) = 0;
};

/// Serialised pipeline libraries. `device` must outlive it.
[[nodiscard]] Result<std::unique_ptr<DriverCache>> open_library_cache(ID3D12Device1& device, Bytes blob);
/// The cached blob of each pipeline.
[[nodiscard]] Result<std::unique_ptr<DriverCache>> open_blob_cache(ByteView blob);

/// `cache` is null, or comes from one of those.
[[nodiscard]] inline Result<Obtained> obtain(DriverCache* cache, const Request& request, Digest name,
                                             Otherwise otherwise = Otherwise::replace) {
    if (cache != nullptr) {
        return static_cast<StateCache*>(cache)->obtain(request, name, otherwise);
    }
    Result<PipelineState> state = request.create();
    return state ? Result<Obtained>(Obtained{*std::move(state)}) : state.error();
}

/// Whether a failure to load is the device's trouble, and so says nothing about the entry.
[[nodiscard]] inline bool spares_the_entry(const Error& error) {
    return error.code == Errc::out_of_memory || error.code == Errc::device_lost;
}

} // namespace pso::d3d12
