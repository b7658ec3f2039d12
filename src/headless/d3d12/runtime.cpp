#include "headless/d3d12/runtime.hpp"

#include "base/text.hpp"
#include "d3d12/device.hpp"

#include <filesystem>

namespace pso::headless::d3d {
namespace {

namespace fs = std::filesystem;
using platform::ComPtr;

constexpr GUID sdk_configuration_class{0x7cda6aca, 0xa03e, 0x49c8, {0x94, 0x58, 0x03, 0x34, 0xd2, 0x0e, 0x07, 0xce}};
constexpr GUID debug_class{0xf2352aeb, 0xdd84, 0x49fe, {0xb9, 0x7b, 0xa9, 0xdc, 0xfd, 0xcc, 0x1b, 0x4f}};

// The Windows SDK 10.0.22621 has neither ID3D12SDKConfiguration1 nor ID3D12DeviceFactory.

struct SdkConfiguration : IUnknown {
    static constexpr GUID id{0x8aaf9303, 0xad25, 0x48b9, {0x9a, 0x57, 0xd9, 0xc3, 0x7e, 0x00, 0x9d, 0x9f}};

    virtual HRESULT STDMETHODCALLTYPE SetSDKVersion(UINT version, LPCSTR path) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateDeviceFactory(UINT version, LPCSTR path, REFIID wanted, void** factory) = 0;
};

struct DeviceFactory : IUnknown {
    static constexpr GUID id{0x61f307d3, 0xd34e, 0x4e7c, {0x83, 0x74, 0x3b, 0xa4, 0xde, 0x23, 0xcc, 0xcb}};

    virtual HRESULT STDMETHODCALLTYPE InitializeFromGlobalState() = 0;
    virtual HRESULT STDMETHODCALLTYPE ApplyToGlobalState() = 0;
    virtual HRESULT STDMETHODCALLTYPE SetFlags(UINT flags) = 0;
    virtual UINT STDMETHODCALLTYPE GetFlags() = 0;
    virtual HRESULT STDMETHODCALLTYPE GetConfigurationInterface(REFCLSID kind, REFIID wanted, void** object) = 0;
    virtual HRESULT STDMETHODCALLTYPE EnableExperimentalFeatures(UINT count, const IID* ids, void* structs,
                                                                 UINT* sizes) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateDevice(IUnknown* adapter, D3D_FEATURE_LEVEL level, REFIID wanted,
                                                   void** device) = 0;
};

Runtime through(PFN_D3D12_CREATE_DEVICE create, PFN_D3D12_GET_DEBUG_INTERFACE debug) {
    return {[create](IUnknown* adapter, REFIID wanted, void** device) {
                return create(adapter, D3D_FEATURE_LEVEL_11_0, wanted, device);
            },
            debug};
}

Result<Runtime> load_translation_layer(const fs::path& file) {
    auto* const create = platform::find_function<decltype(D3D12CreateDevice)>(file.c_str(), "D3D12CreateDevice");
    auto* const debug =
        platform::find_function<decltype(D3D12GetDebugInterface)>(file.c_str(), "D3D12GetDebugInterface");
    if (create == nullptr || debug == nullptr) {
        return make_error(Errc::invalid,
                          "{} is not a D3D12 runtime, or Wine needs WINEDLLOVERRIDES=d3d12,d3d12core=n,b to load it",
                          platform::narrow(file.native()));
    }
    return through(create, debug);
}

/// 0 unless it is a D3D12Core.dll. None of its code runs, and it does not stay loaded.
UINT sdk_version_of(const fs::path& core) {
    HMODULE loaded = LoadLibraryExW(core.c_str(), nullptr, DONT_RESOLVE_DLL_REFERENCES);
    const auto* const exported =
        reinterpret_cast<const UINT*>(platform::find_function<void()>(core.c_str(), "D3D12SDKVersion"));
    const UINT version = exported != nullptr ? *exported : 0;
    FreeLibrary(loaded);
    return version;
}

Result<Runtime> load_agility_sdk(const fs::path& core) {
    const std::string folder = platform::narrow(core.parent_path().native());
    const UINT version = sdk_version_of(core);
    if (version == 0) {
        return make_error(Errc::not_found, "{} has no D3D12Core.dll of the Agility SDK, and no d3d12.dll", folder);
    }
    std::array<wchar_t, MAX_PATH> system{};
    GetSystemDirectoryW(system.data(), MAX_PATH);
    // The game gets the system's too, unless its own is newer.
    if (sdk_version_of(fs::path(system.data()) / core.filename()) >= version) {
        return load_runtime("");
    }
    // It is loaded first, so that it is the one that the identity finds by that name.
    LoadLibraryW(core.c_str());
    auto* const get =
        platform::find_function<HRESULT WINAPI(REFCLSID, REFIID, void**)>(L"d3d12.dll", "D3D12GetInterface");
    ComPtr<SdkConfiguration> configuration;
    if (get == nullptr || FAILED(get(sdk_configuration_class, SdkConfiguration::id,
                                     reinterpret_cast<void**>(configuration.GetAddressOf())))) {
        return Error{Errc::unsupported, "this system's D3D12 is too old to load a runtime of the Agility SDK"};
    }
    ComPtr<DeviceFactory> factory;
    if (const HRESULT code = configuration->CreateDeviceFactory(version, (folder + "\\").c_str(), DeviceFactory::id,
                                                                reinterpret_cast<void**>(factory.GetAddressOf()));
        FAILED(code)) {
        return d3d12::error_of(code, fmt::format("load version {} of the Agility SDK from {}", version, folder));
    }
    return Runtime{[factory](IUnknown* adapter, REFIID wanted, void** device) {
                       return factory->CreateDevice(adapter, D3D_FEATURE_LEVEL_11_0, wanted, device);
                   },
                   [factory](REFIID wanted, void** layer) {
                       return factory->GetConfigurationInterface(debug_class, wanted, layer);
                   }};
}

} // namespace

Result<Runtime> load_runtime(const std::string& folder) {
    if (folder.empty()) {
        return through(D3D12CreateDevice, D3D12GetDebugInterface);
    }
    std::error_code ignored;
    const fs::path root = fs::absolute(platform::widen(folder), ignored).make_preferred();
    const fs::path core = root / "D3D12Core.dll";
    const fs::path layer = root / "d3d12.dll";
    if (!fs::exists(layer, ignored)) {
        return load_agility_sdk(core);
    }
    // The core comes first, so that it is the one that this d3d12.dll finds by that name.
    LoadLibraryW(core.c_str());
    LoadLibraryW(layer.c_str());
    return load_translation_layer(layer);
}

} // namespace pso::headless::d3d
