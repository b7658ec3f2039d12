#include "d3d12/device.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "d3d12/command_state.hpp"
#include "d3d12/later.hpp"
#include "d3d12/runtime.hpp"
#include "platform/process.hpp"

#include <algorithm>

namespace pso::d3d12 {
namespace {

struct KnownCode {
    HRESULT code;
    Errc kind;
    std::string_view name;
};

constexpr KnownCode known_codes[] = {
    {E_INVALIDARG, Errc::failed, "E_INVALIDARG"},
    {E_FAIL, Errc::failed, "E_FAIL"},
    {E_OUTOFMEMORY, Errc::out_of_memory, "E_OUTOFMEMORY"},
    {E_NOTIMPL, Errc::unsupported, "E_NOTIMPL"},
    {E_NOINTERFACE, Errc::unsupported, "E_NOINTERFACE"},
    {DXGI_ERROR_UNSUPPORTED, Errc::unsupported, "DXGI_ERROR_UNSUPPORTED"},
    {DXGI_ERROR_DEVICE_REMOVED, Errc::device_lost, "DXGI_ERROR_DEVICE_REMOVED"},
    {DXGI_ERROR_DEVICE_HUNG, Errc::device_lost, "DXGI_ERROR_DEVICE_HUNG"},
    {DXGI_ERROR_DEVICE_RESET, Errc::device_lost, "DXGI_ERROR_DEVICE_RESET"},
    {DXGI_ERROR_DRIVER_INTERNAL_ERROR, Errc::device_lost, "DXGI_ERROR_DRIVER_INTERNAL_ERROR"},
    {D3D12_ERROR_ADAPTER_NOT_FOUND, Errc::failed, "D3D12_ERROR_ADAPTER_NOT_FOUND"},
    {D3D12_ERROR_DRIVER_VERSION_MISMATCH, Errc::failed, "D3D12_ERROR_DRIVER_VERSION_MISMATCH"},
};

/// A runtime that does not know the question has none of the answer's features.
template <class Data>
Data query(ID3D12Device* device, D3D12_FEATURE feature, Data data = {}) {
    return SUCCEEDED(device->CheckFeatureSupport(feature, &data, sizeof(data))) ? data : Data{};
}

template <std::size_t words>
std::array<UINT, words> query_later(ID3D12Device* device, later::Feature feature) {
    return query<std::array<UINT, words>>(device, static_cast<D3D12_FEATURE>(feature));
}

Persistence persistence_of(const Device& device) {
    // Runtimes from before the question all had cached blobs.
    D3D12_FEATURE_DATA_SHADER_CACHE cache{};
    if (FAILED(device.base->CheckFeatureSupport(D3D12_FEATURE_SHADER_CACHE, &cache, sizeof(cache)))) {
        return Persistence::cached_blobs;
    }
    // Capture tools pass the flag on and then refuse to make a library.
    ComPtr<ID3D12PipelineLibrary> trial;
    if ((cache.SupportFlags & D3D12_SHADER_CACHE_SUPPORT_LIBRARY) != 0 && device.with_libraries &&
        SUCCEEDED(device.with_libraries->CreatePipelineLibrary(nullptr, 0, IID_PPV_ARGS(&trial)))) {
        return Persistence::library;
    }
    return (cache.SupportFlags & D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO) != 0 ? Persistence::cached_blobs
                                                                             : Persistence::none;
}

/// The persistence counts, so that a launch under a capture tool leaves the libraries of other launches alone.
ContentHash features_hash(const Device& device, const Conventions& conventions) {
    Writer features;
    features.varint(static_cast<std::uint64_t>(device.persistence));
    for (const std::string& name : feature_names(conventions)) {
        features.text(name);
    }
    return ContentHash::of(features.view());
}

} // namespace

Error error_of(HRESULT code, std::string_view action) {
    for (const KnownCode& known : known_codes) {
        if (known.code == code) {
            return make_error(known.kind, "cannot {}: {}", action, known.name);
        }
    }
    return make_error(Errc::failed, "cannot {}: HRESULT {:#010x}", action, static_cast<std::uint32_t>(code));
}

Device::Device(ID3D12Device* device) : base(device) {
    device->QueryInterface(IID_PPV_ARGS(&with_libraries));
    device->QueryInterface(IID_PPV_ARGS(&with_streams));
    persistence = persistence_of(*this);

    const auto options = query<D3D12_FEATURE_DATA_D3D12_OPTIONS>(device, D3D12_FEATURE_D3D12_OPTIONS);
    logic_op = options.OutputMergerLogicOp != FALSE;
    conservative = options.ConservativeRasterizationTier != D3D12_CONSERVATIVE_RASTERIZATION_TIER_NOT_SUPPORTED;

    const auto options6 = query<D3D12_FEATURE_DATA_D3D12_OPTIONS6>(device, D3D12_FEATURE_D3D12_OPTIONS6);
    shading_rate_tier = options6.VariableShadingRateTier;
    wide_shading_rates = options6.AdditionalShadingRatesSupported != FALSE;

    const auto options13 = query<D3D12_FEATURE_DATA_D3D12_OPTIONS13>(device, D3D12_FEATURE_D3D12_OPTIONS13);
    alpha_factor = options13.AlphaBlendFactorSupported != FALSE;
    unaligned_attributes = options13.UnrestrictedVertexElementAlignmentSupported != FALSE;

    if (with_streams) {
        const auto options2 = query<D3D12_FEATURE_DATA_D3D12_OPTIONS2>(device, D3D12_FEATURE_D3D12_OPTIONS2);
        const auto options3 = query<D3D12_FEATURE_DATA_D3D12_OPTIONS3>(device, D3D12_FEATURE_D3D12_OPTIONS3);
        const auto options7 = query<D3D12_FEATURE_DATA_D3D12_OPTIONS7>(device, D3D12_FEATURE_D3D12_OPTIONS7);
        depth_bounds = options2.DepthBoundsTestSupported != FALSE;
        view_instancing = options3.ViewInstancingTier != D3D12_VIEW_INSTANCING_TIER_NOT_SUPPORTED;
        mesh = options7.MeshShaderTier != D3D12_MESH_SHADER_TIER_NOT_SUPPORTED;

        const auto options15 = query_later<2>(device, later::Feature::options15);
        separate_faces = query_later<3>(device, later::Feature::options14)[2] != 0;
        fans = options15[0] != 0;
        dynamic_strip_cut = options15[1] != 0;
        dynamic_depth_bias = query_later<2>(device, later::Feature::options16)[0] != 0;
        // This answer has grown by a word, and each runtime takes only its own size.
        narrow_lines = query_later<10>(device, later::Feature::options19)[4] != 0 ||
                       query_later<9>(device, later::Feature::options19)[4] != 0;
    }

    const auto options5 = query<D3D12_FEATURE_DATA_D3D12_OPTIONS5>(device, D3D12_FEATURE_D3D12_OPTIONS5);
    if (options5.RaytracingTier >= D3D12_RAYTRACING_TIER_1_0) {
        device->QueryInterface(IID_PPV_ARGS(&with_tracing));
    }
    if (options5.RaytracingTier >= D3D12_RAYTRACING_TIER_1_1) {
        device->QueryInterface(IID_PPV_ARGS(&with_additions));
    }
}

Error Device::creation_error(HRESULT code, std::string_view action) const {
    const HRESULT removal = base->GetDeviceRemovedReason();
    return FAILED(removal) ? Error{Errc::device_lost, error_of(removal, action).message} : error_of(code, action);
}

bool Device::supports(DXGI_FORMAT format, D3D12_FORMAT_SUPPORT1 use) const {
    const D3D12_FEATURE_DATA_FORMAT_SUPPORT question{.Format = format};
    return (query(base.Get(), D3D12_FEATURE_FORMAT_SUPPORT, question).Support1 & use) == use;
}

bool Device::supports_samples(DXGI_FORMAT format, UINT samples, UINT quality) const {
    const D3D12_FEATURE_DATA_MULTISAMPLE_QUALITY_LEVELS question{.Format = format, .SampleCount = samples};
    // The standard and the centre pattern exist wherever any level does.
    const UINT level = quality >= DXGI_CENTER_MULTISAMPLE_QUALITY_PATTERN ? 0 : quality;
    return (samples == 1 && level == 0) ||
           query(base.Get(), D3D12_FEATURE_MULTISAMPLE_QUALITY_LEVELS, question).NumQualityLevels > level;
}

Result<DeviceInfo> device_info(const Device& device, const Conventions& conventions) {
    ComPtr<IDXGIFactory4> factory;
    ComPtr<IDXGIAdapter> adapter;
    DXGI_ADAPTER_DESC desc{};
    HRESULT code = CreateDXGIFactory1(IID_PPV_ARGS(&factory));
    if (SUCCEEDED(code)) {
        const LUID luid = platform::returned_by(device.base.Get(), &ID3D12Device::GetAdapterLuid);
        code = factory->EnumAdapterByLuid(luid, IID_PPV_ARGS(&adapter));
    }
    if (SUCCEEDED(code)) {
        code = adapter->GetDesc(&desc);
    }
    if (FAILED(code)) {
        return error_of(code, "find the device's adapter");
    }
    // Only this interface is answered with the version of the driver's package. Where even it is not, the runtime
    // still refuses another driver's blobs.
    LARGE_INTEGER version{};
    adapter->CheckInterfaceSupport(__uuidof(IDXGIDevice), &version);

    DeviceInfo info{.name = platform::narrow(desc.Description),
                    .identity = {.api = "d3d12",
                                 .vendor_id = desc.VendorId,
                                 .device_id = desc.DeviceId,
                                 .driver_version = static_cast<std::uint64_t>(version.QuadPart),
                                 .driver_build = driver_build(desc),
                                 .features = features_hash(device, conventions),
                                 .translated = platform::is_translated()},
                    .capabilities = {.hit_feedback = device.persistence != Persistence::none,
                                     .mesh = device.mesh,
                                     .always_dynamic = command_list_state,
                                     .libraries = device.with_tracing != nullptr,
                                     .ray_tracing = device.with_tracing != nullptr,
                                     .d3d12_state = true,
                                     .caches_ray_tracing = false}};
    // D3D12 has no UUID. The rest of the adapter's ids stand in: one device id can cover several chips.
    Writer board;
    board.fixed<std::uint32_t>(desc.SubSysId);
    board.fixed<std::uint32_t>(desc.Revision);
    std::transform(board.view().begin(), board.view().end(), info.identity.cache_uuid.begin(),
                   [](std::byte value) { return std::to_integer<std::uint8_t>(value); });
    return info;
}

} // namespace pso::d3d12
