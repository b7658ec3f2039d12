// D3D12's two ways of keeping compiled pipelines.
#pragma once

#include "d3d12/request.hpp"

namespace pso::d3d12 {

struct Obtained {
    PipelineState state;
    Hit hit = Hit::unknown;
};

/// Any thread may call any function, several at once.
class StateCache : public DriverCache {
public:
    /// Loads the pipeline that was kept under `name`, or else compiles and keeps it. An entry that the runtime refuses
    /// is replaced, so it costs one compile.
    [[nodiscard]] virtual Result<Obtained> obtain(const Request& request, Digest name) = 0;
};

/// An `ID3D12PipelineLibrary`.
[[nodiscard]] Result<std::unique_ptr<DriverCache>> open_library_cache(ID3D12Device1& device, Bytes blob);
/// The cached blob of each pipeline.
[[nodiscard]] Result<std::unique_ptr<DriverCache>> open_blob_cache(ByteView blob);

} // namespace pso::d3d12
