#include "d3d12/runtime.hpp"

#include "base/bytes.hpp"
#include "dxbc/conventions.hpp"

namespace pso::d3d12 {
namespace {

/// An update of Windows or the Agility SDK makes blobs stale while the driver's version stays the same.
void stamp_runtime(Writer& stamp) {
    // Where there is a D3D12Core.dll, d3d12.dll only loads it.
    HMODULE runtime = GetModuleHandleW(L"D3D12Core.dll");
    runtime = runtime != nullptr ? runtime : GetModuleHandleW(L"d3d12.dll");
    if (runtime != nullptr) {
        const auto* const image = reinterpret_cast<const std::byte*>(runtime);
        const auto* const headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
            image + reinterpret_cast<const IMAGE_DOS_HEADER*>(image)->e_lfanew);
        stamp.varint(headers->FileHeader.TimeDateStamp);
        stamp.varint(headers->OptionalHeader.SizeOfImage);
        stamp.varint(headers->OptionalHeader.CheckSum);
    }
}

// The little of Vulkan that is needed below, so that this backend builds without its headers.

struct HostInstanceInfo {
    std::uint32_t type = 1;
    const void* next = nullptr;
    std::uint32_t flags = 0;
    std::array<const void*, 5> no_application_layers_or_extensions{};
};

/// `VkPhysicalDeviceProperties`, with room to spare.
struct alignas(8) HostDevice {
    std::uint32_t api_version;
    std::uint32_t driver_version;
    std::uint32_t vendor_id;
    std::uint32_t device_id;
    std::uint32_t type;
    std::array<char, 256> name;
    std::array<std::byte, 16> cache_uuid;
    std::array<std::byte, 1024> limits;
};

std::vector<HostDevice> host_devices() {
    // It stays loaded, as Wine's D3D12 needs it anyway.
    constexpr const wchar_t* vulkan = L"winevulkan.dll";
    LoadLibraryW(vulkan);
    auto* const create =
        platform::find_function<int WINAPI(const HostInstanceInfo*, const void*, void**)>(vulkan, "vkCreateInstance");
    auto* const list =
        platform::find_function<int WINAPI(void*, std::uint32_t*, void**)>(vulkan, "vkEnumeratePhysicalDevices");
    auto* const query =
        platform::find_function<void WINAPI(void*, HostDevice*)>(vulkan, "vkGetPhysicalDeviceProperties");
    auto* const destroy = platform::find_function<void WINAPI(void*, const void*)>(vulkan, "vkDestroyInstance");
    const HostInstanceInfo info;
    void* instance = nullptr;
    if (create == nullptr || list == nullptr || query == nullptr || destroy == nullptr ||
        create(&info, nullptr, &instance) != 0) {
        return {};
    }
    std::array<void*, 16> handles{};
    auto count = static_cast<std::uint32_t>(handles.size());
    std::vector<HostDevice> devices;
    for (void* const handle : std::span(handles).first(list(instance, &count, handles.data()) >= 0 ? count : 0)) {
        query(handle, &devices.emplace_back());
    }
    destroy(instance, nullptr);
    return devices;
}

/// Wine's DXGI makes up a driver version, so only the host's Vulkan can tell of an update.
void stamp_host_driver(Writer& stamp, const DXGI_ADAPTER_DESC& adapter) {
    std::vector<HostDevice> devices = host_devices();
    const auto is_other = [&](const HostDevice& one) {
        return one.vendor_id != adapter.VendorId || one.device_id != adapter.DeviceId;
    };
    // Wine may make up the adapter's ids as well, and then any of them can be behind it.
    if (!std::ranges::all_of(devices, is_other)) {
        std::erase_if(devices, is_other);
    }
    std::ranges::sort(devices, {}, &HostDevice::cache_uuid);
    for (const HostDevice& device : devices) {
        stamp.varint(device.api_version);
        stamp.varint(device.driver_version);
        stamp.raw(device.cache_uuid);
    }
}

} // namespace

ContentHash driver_build(const DXGI_ADAPTER_DESC& adapter) {
    Writer stamp;
    stamp_runtime(stamp);
    if (auto* const wine_build = platform::find_function<const char*()>(L"ntdll.dll", "wine_get_build_id")) {
        stamp.text(wine_build());
        stamp_host_driver(stamp, adapter);
    }
    return ContentHash::of(stamp.view());
}

std::string runtime_name() {
    Writer stamp;
    stamp_runtime(stamp);
    return std::string(dxbc::runtime_prefix) + to_string(ContentHash::of(stamp.view()));
}

} // namespace pso::d3d12
