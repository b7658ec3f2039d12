// D3D12's two ways of keeping compiled pipelines.
#pragma once

#include "d3d12/request.hpp"

namespace pso::d3d12 {

struct Obtained {
    PipelineState state;
    Hit hit = Hit::unknown;
};

/// What becomes of an entry that the runtime refuses.
enum class IfRefused : std::uint8_t {
    replace, ///< It costs one compile.
    leave,   ///< The description may differ again in the next launch, so a new entry would only take up room.
};

/// Any thread may call any function, several at once.
class StateCache : public DriverCache {
public:
    /// Loads the pipeline that was kept under `name`, or else compiles and keeps it.
    [[nodiscard]] virtual Result<Obtained> obtain(const Request& request, Digest name, IfRefused if_refused) = 0;
};

/// Serialised pipeline libraries. `device` must outlive it.
[[nodiscard]] Result<std::unique_ptr<DriverCache>> open_library_cache(ID3D12Device1& device, Bytes blob);
/// The cached blob of each pipeline.
[[nodiscard]] Result<std::unique_ptr<DriverCache>> open_blob_cache(ByteView blob);

/// `cache` is null, or comes from one of those.
[[nodiscard]] inline Result<Obtained> obtain(DriverCache* cache, const Request& request, Digest name,
                                             IfRefused if_refused = IfRefused::replace) {
    if (cache != nullptr) {
        return static_cast<StateCache*>(cache)->obtain(request, name, if_refused);
    }
    Result<PipelineState> state = request.create();
    return state ? Result<Obtained>(Obtained{*std::move(state)}) : state.error();
}

/// Whether a failure to load is the device's trouble, and so says nothing about the entry.
[[nodiscard]] inline bool spares_the_entry(const Error& error) {
    return error.code == Errc::out_of_memory || error.code == Errc::device_lost;
}

} // namespace pso::d3d12
