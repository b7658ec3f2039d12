#include "d3d12/strict_objects.hpp"

#include "base/hash.hpp"

namespace pso::d3d12::test {
namespace {

template <class Data>
HRESULT answer(void* data, UINT size, const Data& value) {
    if (size != sizeof(Data)) {
        return unexpected("CheckFeatureSupport with the size of another struct");
    }
    *static_cast<Data*>(data) = value;
    return S_OK;
}

class ComDevice final
    : public StrictObject<ID3D12Device7, ID3D12Device7, ID3D12Device5, ID3D12Device2, ID3D12Device1, ID3D12Device> {
public:
    using StrictObject::StrictObject;

    HRESULT STDMETHODCALLTYPE CheckFeatureSupport(D3D12_FEATURE feature, void* data, UINT size) override {
        switch (feature) {
        case D3D12_FEATURE_FORMAT_SUPPORT:
        case D3D12_FEATURE_MULTISAMPLE_QUALITY_LEVELS: return gpu().device()->CheckFeatureSupport(feature, data, size);
        case D3D12_FEATURE_SHADER_CACHE:
            return answer(data, size, D3D12_FEATURE_DATA_SHADER_CACHE{state_.settings.caches});
        default: return state_.settings.modern ? modern_feature(feature, data, size) : E_INVALIDARG;
        }
    }

    HRESULT STDMETHODCALLTYPE CreateRootSignature(UINT nodes, const void* blob, SIZE_T size, REFIID wanted,
                                                  void** object) override {
        const HRESULT code = gpu().device()->CreateRootSignature(nodes, blob, size, wanted, object);
        const std::uint64_t hash = hash64({static_cast<const std::byte*>(blob), size});
        return FAILED(code) ? code
                            : static_cast<ID3D12RootSignature*>(*object)->SetPrivateData(root_signature_hash_slot,
                                                                                         sizeof(hash), &hash);
    }

    HRESULT STDMETHODCALLTYPE CreateGraphicsPipelineState(const D3D12_GRAPHICS_PIPELINE_STATE_DESC* desc, REFIID wanted,
                                                          void** object) override {
        return create_strict_state(state_, described(*desc), wanted, object);
    }
    HRESULT STDMETHODCALLTYPE CreateComputePipelineState(const D3D12_COMPUTE_PIPELINE_STATE_DESC* desc, REFIID wanted,
                                                         void** object) override {
        return create_strict_state(state_, described(*desc), wanted, object);
    }
    HRESULT STDMETHODCALLTYPE CreatePipelineState(const D3D12_PIPELINE_STATE_STREAM_DESC* desc, REFIID wanted,
                                                  void** object) override {
        return create_strict_state(state_, described(*desc), wanted, object);
    }
    HRESULT STDMETHODCALLTYPE CreatePipelineLibrary(const void* blob, SIZE_T size, REFIID wanted,
                                                    void** object) override {
        return create_strict_library(state_, {static_cast<const std::byte*>(blob), size}, wanted, object);
    }
    HRESULT STDMETHODCALLTYPE CreateStateObject(const D3D12_STATE_OBJECT_DESC* desc, REFIID wanted,
                                                void** object) override {
        return create_strict_object(state_, *desc, nullptr, wanted, object);
    }
    HRESULT STDMETHODCALLTYPE AddToStateObject(const D3D12_STATE_OBJECT_DESC* desc, ID3D12StateObject* grown,
                                               REFIID wanted, void** object) override {
        return create_strict_object(state_, *desc, grown, wanted, object);
    }
    HRESULT STDMETHODCALLTYPE GetDeviceRemovedReason() override { return state_.settings.removed; }

#ifdef _MSC_VER
    LUID STDMETHODCALLTYPE GetAdapterLuid() override { return gpu().device()->GetAdapterLuid(); }
    D3D12_RESOURCE_ALLOCATION_INFO STDMETHODCALLTYPE GetResourceAllocationInfo(UINT, UINT,
                                                                               const D3D12_RESOURCE_DESC*) override {
        return {};
    }
    D3D12_HEAP_PROPERTIES STDMETHODCALLTYPE GetCustomHeapProperties(UINT, D3D12_HEAP_TYPE) override { return {}; }
    D3D12_RESOURCE_ALLOCATION_INFO STDMETHODCALLTYPE
    GetResourceAllocationInfo1(UINT, UINT, const D3D12_RESOURCE_DESC*, D3D12_RESOURCE_ALLOCATION_INFO1*) override {
        return {};
    }
#else
    LUID* STDMETHODCALLTYPE GetAdapterLuid(LUID* out) override { return gpu().device()->GetAdapterLuid(out); }
    D3D12_RESOURCE_ALLOCATION_INFO* STDMETHODCALLTYPE GetResourceAllocationInfo(D3D12_RESOURCE_ALLOCATION_INFO* out,
                                                                                UINT, UINT,
                                                                                const D3D12_RESOURCE_DESC*) override {
        return out;
    }
    D3D12_HEAP_PROPERTIES* STDMETHODCALLTYPE GetCustomHeapProperties(D3D12_HEAP_PROPERTIES* out, UINT,
                                                                     D3D12_HEAP_TYPE) override {
        return out;
    }
    D3D12_RESOURCE_ALLOCATION_INFO* STDMETHODCALLTYPE
    GetResourceAllocationInfo1(D3D12_RESOURCE_ALLOCATION_INFO* out, UINT, UINT, const D3D12_RESOURCE_DESC*,
                               D3D12_RESOURCE_ALLOCATION_INFO1*) override {
        return out;
    }
#endif

    PSOCACHE_UNEXPECTED(UINT, GetNodeCount, void)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommandQueue, const D3D12_COMMAND_QUEUE_DESC*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommandAllocator, D3D12_COMMAND_LIST_TYPE, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommandList, UINT, D3D12_COMMAND_LIST_TYPE, ID3D12CommandAllocator*,
                        ID3D12PipelineState*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateDescriptorHeap, const D3D12_DESCRIPTOR_HEAP_DESC*, REFIID, void**)
    PSOCACHE_UNEXPECTED(UINT, GetDescriptorHandleIncrementSize, D3D12_DESCRIPTOR_HEAP_TYPE)
    PSOCACHE_UNEXPECTED(void, CreateConstantBufferView, const D3D12_CONSTANT_BUFFER_VIEW_DESC*,
                        D3D12_CPU_DESCRIPTOR_HANDLE)
    PSOCACHE_UNEXPECTED(void, CreateShaderResourceView, ID3D12Resource*, const D3D12_SHADER_RESOURCE_VIEW_DESC*,
                        D3D12_CPU_DESCRIPTOR_HANDLE)
    PSOCACHE_UNEXPECTED(void, CreateUnorderedAccessView, ID3D12Resource*, ID3D12Resource*,
                        const D3D12_UNORDERED_ACCESS_VIEW_DESC*, D3D12_CPU_DESCRIPTOR_HANDLE)
    PSOCACHE_UNEXPECTED(void, CreateRenderTargetView, ID3D12Resource*, const D3D12_RENDER_TARGET_VIEW_DESC*,
                        D3D12_CPU_DESCRIPTOR_HANDLE)
    PSOCACHE_UNEXPECTED(void, CreateDepthStencilView, ID3D12Resource*, const D3D12_DEPTH_STENCIL_VIEW_DESC*,
                        D3D12_CPU_DESCRIPTOR_HANDLE)
    PSOCACHE_UNEXPECTED(void, CreateSampler, const D3D12_SAMPLER_DESC*, D3D12_CPU_DESCRIPTOR_HANDLE)
    PSOCACHE_UNEXPECTED(void, CopyDescriptors, UINT, const D3D12_CPU_DESCRIPTOR_HANDLE*, const UINT*, UINT,
                        const D3D12_CPU_DESCRIPTOR_HANDLE*, const UINT*, D3D12_DESCRIPTOR_HEAP_TYPE)
    PSOCACHE_UNEXPECTED(void, CopyDescriptorsSimple, UINT, D3D12_CPU_DESCRIPTOR_HANDLE, D3D12_CPU_DESCRIPTOR_HANDLE,
                        D3D12_DESCRIPTOR_HEAP_TYPE)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommittedResource, const D3D12_HEAP_PROPERTIES*, D3D12_HEAP_FLAGS,
                        const D3D12_RESOURCE_DESC*, D3D12_RESOURCE_STATES, const D3D12_CLEAR_VALUE*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateHeap, const D3D12_HEAP_DESC*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreatePlacedResource, ID3D12Heap*, UINT64, const D3D12_RESOURCE_DESC*,
                        D3D12_RESOURCE_STATES, const D3D12_CLEAR_VALUE*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateReservedResource, const D3D12_RESOURCE_DESC*, D3D12_RESOURCE_STATES,
                        const D3D12_CLEAR_VALUE*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateSharedHandle, ID3D12DeviceChild*, const SECURITY_ATTRIBUTES*, DWORD, LPCWSTR,
                        HANDLE*)
    PSOCACHE_UNEXPECTED(HRESULT, OpenSharedHandle, HANDLE, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, OpenSharedHandleByName, LPCWSTR, DWORD, HANDLE*)
    PSOCACHE_UNEXPECTED(HRESULT, MakeResident, UINT, ID3D12Pageable* const*)
    PSOCACHE_UNEXPECTED(HRESULT, Evict, UINT, ID3D12Pageable* const*)
    PSOCACHE_UNEXPECTED(HRESULT, CreateFence, UINT64, D3D12_FENCE_FLAGS, REFIID, void**)
    PSOCACHE_UNEXPECTED(void, GetCopyableFootprints, const D3D12_RESOURCE_DESC*, UINT, UINT, UINT64,
                        D3D12_PLACED_SUBRESOURCE_FOOTPRINT*, UINT*, UINT64*, UINT64*)
    PSOCACHE_UNEXPECTED(HRESULT, CreateQueryHeap, const D3D12_QUERY_HEAP_DESC*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, SetStablePowerState, BOOL)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommandSignature, const D3D12_COMMAND_SIGNATURE_DESC*, ID3D12RootSignature*,
                        REFIID, void**)
    PSOCACHE_UNEXPECTED(void, GetResourceTiling, ID3D12Resource*, UINT*, D3D12_PACKED_MIP_INFO*, D3D12_TILE_SHAPE*,
                        UINT*, UINT, D3D12_SUBRESOURCE_TILING*)
    PSOCACHE_UNEXPECTED(HRESULT, SetEventOnMultipleFenceCompletion, ID3D12Fence* const*, const UINT64*, UINT,
                        D3D12_MULTIPLE_FENCE_WAIT_FLAGS, HANDLE)
    PSOCACHE_UNEXPECTED(HRESULT, SetResidencyPriority, UINT, ID3D12Pageable* const*, const D3D12_RESIDENCY_PRIORITY*)
    PSOCACHE_UNEXPECTED(HRESULT, OpenExistingHeapFromAddress, const void*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, OpenExistingHeapFromFileMapping, HANDLE, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, EnqueueMakeResident, D3D12_RESIDENCY_FLAGS, UINT, ID3D12Pageable* const*, ID3D12Fence*,
                        UINT64)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommandList1, UINT, D3D12_COMMAND_LIST_TYPE, D3D12_COMMAND_LIST_FLAGS, REFIID,
                        void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateProtectedResourceSession, const D3D12_PROTECTED_RESOURCE_SESSION_DESC*, REFIID,
                        void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateCommittedResource1, const D3D12_HEAP_PROPERTIES*, D3D12_HEAP_FLAGS,
                        const D3D12_RESOURCE_DESC*, D3D12_RESOURCE_STATES, const D3D12_CLEAR_VALUE*,
                        ID3D12ProtectedResourceSession*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateHeap1, const D3D12_HEAP_DESC*, ID3D12ProtectedResourceSession*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateReservedResource1, const D3D12_RESOURCE_DESC*, D3D12_RESOURCE_STATES,
                        const D3D12_CLEAR_VALUE*, ID3D12ProtectedResourceSession*, REFIID, void**)
    PSOCACHE_UNEXPECTED(HRESULT, CreateLifetimeTracker, ID3D12LifetimeOwner*, REFIID, void**)
    PSOCACHE_UNEXPECTED(void, RemoveDevice, void)
    PSOCACHE_UNEXPECTED(HRESULT, EnumerateMetaCommands, UINT*, D3D12_META_COMMAND_DESC*)
    PSOCACHE_UNEXPECTED(HRESULT, EnumerateMetaCommandParameters, REFGUID, D3D12_META_COMMAND_PARAMETER_STAGE, UINT*,
                        UINT*, D3D12_META_COMMAND_PARAMETER_DESC*)
    PSOCACHE_UNEXPECTED(HRESULT, CreateMetaCommand, REFGUID, UINT, const void*, SIZE_T, REFIID, void**)
    PSOCACHE_UNEXPECTED(void, GetRaytracingAccelerationStructurePrebuildInfo,
                        const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS*,
                        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO*)
    PSOCACHE_UNEXPECTED(HRESULT, SetBackgroundProcessingMode, D3D12_BACKGROUND_PROCESSING_MODE,
                        D3D12_MEASUREMENTS_ACTION, HANDLE, BOOL*)
    PSOCACHE_UNEXPECTED(HRESULT, CreateProtectedResourceSession1, const D3D12_PROTECTED_RESOURCE_SESSION_DESC1*, REFIID,
                        void**)
    D3D12_DRIVER_MATCHING_IDENTIFIER_STATUS STDMETHODCALLTYPE CheckDriverMatchingIdentifier(
        D3D12_SERIALIZED_DATA_TYPE, const D3D12_SERIALIZED_DATA_DRIVER_MATCHING_IDENTIFIER*) override {
        return {};
    }

private:
    static HRESULT modern_feature(D3D12_FEATURE feature, void* data, UINT size) {
        // Options 14, 15, 16 and 19, which only newer headers name.
        if (const std::map<int, UINT> words{{43, 3}, {44, 2}, {45, 2}, {48, 10}}; words.contains(feature)) {
            std::fill_n(static_cast<BOOL*>(data), size / sizeof(BOOL), TRUE);
            return size == 4 * words.at(feature) ? S_OK : E_INVALIDARG;
        }
        switch (feature) {
        case D3D12_FEATURE_D3D12_OPTIONS5:
            return answer(data, size, D3D12_FEATURE_DATA_D3D12_OPTIONS5{.RaytracingTier = D3D12_RAYTRACING_TIER_1_1});
        case D3D12_FEATURE_D3D12_OPTIONS:
            return answer(data, size,
                          D3D12_FEATURE_DATA_D3D12_OPTIONS{.OutputMergerLogicOp = TRUE,
                                                           .ConservativeRasterizationTier =
                                                               D3D12_CONSERVATIVE_RASTERIZATION_TIER_1});
        case D3D12_FEATURE_D3D12_OPTIONS2:
            return answer(data, size, D3D12_FEATURE_DATA_D3D12_OPTIONS2{.DepthBoundsTestSupported = TRUE});
        case D3D12_FEATURE_D3D12_OPTIONS3:
            return answer(data, size,
                          D3D12_FEATURE_DATA_D3D12_OPTIONS3{.ViewInstancingTier = D3D12_VIEW_INSTANCING_TIER_1});
        case D3D12_FEATURE_D3D12_OPTIONS6:
            return answer(
                data, size,
                D3D12_FEATURE_DATA_D3D12_OPTIONS6{.AdditionalShadingRatesSupported = TRUE,
                                                  .VariableShadingRateTier = D3D12_VARIABLE_SHADING_RATE_TIER_2});
        case D3D12_FEATURE_D3D12_OPTIONS7:
            return answer(data, size, D3D12_FEATURE_DATA_D3D12_OPTIONS7{.MeshShaderTier = D3D12_MESH_SHADER_TIER_1});
        case D3D12_FEATURE_D3D12_OPTIONS13:
            return answer(data, size,
                          D3D12_FEATURE_DATA_D3D12_OPTIONS13{.UnrestrictedVertexElementAlignmentSupported = TRUE,
                                                             .AlphaBlendFactorSupported = TRUE});
        default: return E_INVALIDARG;
        }
    }
};

} // namespace

StrictDevice::StrictDevice(StrictSettings settings) : state_{std::move(settings)}, device_(new ComDevice(state_)) {}

StrictDevice::~StrictDevice() {
    device_.Reset();
    EXPECT_EQ(state_.objects, 0) << "COM objects were leaked";
}

} // namespace pso::d3d12::test
