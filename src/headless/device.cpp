#include "headless/device.hpp"

#include "base/log.hpp"
#include "headless/selection.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/results.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

namespace pso::headless {

using vulkan::call_failed;
using vulkan::enumerate;

struct Device::State {
    explicit State(const DeviceOptions& options) : log(options.log) {}
    ~State();

    Result<> create_instance(const DeviceOptions& options);
    Result<> choose_gpu(const std::string& wanted);
    Result<> create_device(const DeviceOptions& options);

    static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                                     VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                                     const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
        auto& state = *static_cast<State*>(user);
        state.messages.fetch_add(1, std::memory_order_relaxed);
        state.log.error("validation: {}", data->pMessage);
        return VK_FALSE;
    }

    Log log;
    /// Only a count: it orders nothing.
    std::atomic<std::uint32_t> messages{0};

    std::uint32_t api_version = 0;
    VkInstance instance = VK_NULL_HANDLE;
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    /// volk's global is null again once an instance without the extension has been loaded.
    PFN_vkDestroyDebugUtilsMessengerEXT destroy_messenger = nullptr;

    VkPhysicalDevice gpu = VK_NULL_HANDLE;
    VkPhysicalDeviceProperties properties{};
    VkPhysicalDeviceMemoryProperties memory{};

    std::optional<Selection> selection;
    float priority = 1;
    VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO};
    VkDeviceCreateInfo device_info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    VolkDeviceTable vk{};
    std::vector<std::string> features;
};

Device::State::~State() {
    if (device != VK_NULL_HANDLE) {
        vk.vkDestroyDevice(device, nullptr);
    }
    if (messenger != VK_NULL_HANDLE) {
        destroy_messenger(instance, messenger, nullptr);
    }
    if (instance != VK_NULL_HANDLE) {
        vkDestroyInstance(instance, nullptr);
    }
}

Result<> Device::State::create_instance(const DeviceOptions& options) {
    if (vkGetInstanceProcAddr == nullptr && volkInitialize() != VK_SUCCESS) {
        return Error{Errc::not_found, "no Vulkan loader is installed"};
    }
    // The loader's version limits only the instance's own functions, and not the device's.
    api_version = options.api_version;
    if (std::min(api_version, volkGetInstanceVersion()) < VK_API_VERSION_1_1) {
        return Error{Errc::unsupported, "Vulkan 1.1 or later is needed"};
    }
    const char* const layer = "VK_LAYER_KHRONOS_validation";
    const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "psocache", .apiVersion = api_version};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = options.validate ? 1U : 0U,
                                    .ppEnabledLayerNames = &layer,
                                    .enabledExtensionCount = options.validate ? 1U : 0U,
                                    .ppEnabledExtensionNames = &extension};
    VkInstance created = VK_NULL_HANDLE;
    switch (const VkResult result = vkCreateInstance(&info, nullptr, &created)) {
    case VK_SUCCESS: break;
    case VK_ERROR_LAYER_NOT_PRESENT: return Error{Errc::not_found, "the Khronos validation layer is not installed"};
    case VK_ERROR_INCOMPATIBLE_DRIVER: return Error{Errc::not_found, "no Vulkan driver is installed"};
    default: return call_failed("vkCreateInstance", result);
    }
    instance = created;
    volkLoadInstanceOnly(instance);
    if (!options.validate) {
        return {};
    }
    const VkDebugUtilsMessengerCreateInfoEXT messenger_info{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = this};
    destroy_messenger = vkDestroyDebugUtilsMessengerEXT;
    if (const VkResult result = vkCreateDebugUtilsMessengerEXT(instance, &messenger_info, nullptr, &messenger)) {
        return call_failed("vkCreateDebugUtilsMessengerEXT", result);
    }
    return {};
}

Result<> Device::State::choose_gpu(const std::string& wanted) {
    const auto gpus =
        enumerate<VkPhysicalDevice>([this](auto... out) { return vkEnumeratePhysicalDevices(instance, out...); });
    // A short number is an index, but "4090" is part of a name.
    const bool by_index = wanted.size() == 1 && wanted[0] >= '0' && wanted[0] <= '9';
    std::string names;
    int best = -1;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        VkPhysicalDeviceProperties candidate{};
        vkGetPhysicalDeviceProperties(gpus[i], &candidate);
        const std::string_view name = candidate.deviceName;
        names += fmt::format("{}{}: {}", i == 0 ? "" : ", ", i, name);
        const int rank = candidate.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU     ? 2
                         : candidate.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 1
                                                                                          : 0;
        const bool matches = by_index ? wanted == std::to_string(i) : name.find(wanted) != std::string_view::npos;
        if (matches && rank > best && candidate.apiVersion >= VK_API_VERSION_1_1) {
            best = rank;
            gpu = gpus[i];
            properties = candidate;
        }
    }
    if (gpus.empty()) {
        return Error{Errc::not_found, "no Vulkan driver has a GPU"};
    }
    if (gpu == VK_NULL_HANDLE) {
        return make_error(Errc::not_found, "no GPU with Vulkan 1.1 matches \"{}\" ({})", wanted, names);
    }
    vkGetPhysicalDeviceMemoryProperties(gpu, &memory);
    return {};
}

Result<> Device::State::create_device(const DeviceOptions& options) {
    const auto families = enumerate<VkQueueFamilyProperties>([this](auto... out) {
        vkGetPhysicalDeviceQueueFamilyProperties(gpu, out...);
        return VK_SUCCESS;
    });
    constexpr VkQueueFlags both = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    const auto family = std::find_if(families.begin(), families.end(), [](const VkQueueFamilyProperties& candidate) {
        return (candidate.queueFlags & both) == both;
    });
    if (family == families.end()) {
        return make_error(Errc::unsupported, "{} has no graphics queue", std::string_view(properties.deviceName));
    }
    queue_info.queueFamilyIndex = static_cast<std::uint32_t>(family - families.begin());
    queue_info.queueCount = 1;
    queue_info.pQueuePriorities = &priority;
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info;

    const std::uint32_t minor = std::min(VK_API_VERSION_MINOR(std::min(api_version, properties.apiVersion)), 4U);
    selection.emplace(gpu, minor, options).fill(device_info);
    for (const std::string& name : selection->unknown()) {
        log.warn("the feature {} is newer than this version of psocache, which cannot enable it", name);
    }
    VkDevice created = VK_NULL_HANDLE;
    if (const VkResult result = vkCreateDevice(gpu, &device_info, nullptr, &created)) {
        return call_failed("vkCreateDevice", result);
    }
    device = created;
    volkLoadDeviceTable(&vk, device);
    if (minor < 3) {
        vk.vkCmdBeginRendering = vk.vkCmdBeginRenderingKHR;
        vk.vkCmdEndRendering = vk.vkCmdEndRenderingKHR;
    }
    vk.vkGetDeviceQueue(device, queue_info.queueFamilyIndex, 0, &queue);
    features = vulkan::feature_names(device_info);
    return {};
}

Result<std::unique_ptr<Device>> Device::create(const DeviceOptions& options) {
    auto state = std::make_unique<State>(options);
    Result<> step = state->create_instance(options);
    step = step ? state->choose_gpu(options.gpu) : step;
    step = step ? state->create_device(options) : step;
    if (!step) {
        return step.error();
    }
    return std::unique_ptr<Device>(new Device(std::move(state)));
}

Device::Device(std::unique_ptr<State> state) : state_(std::move(state)) {}

Device::~Device() = default;

vulkan::Config Device::config() const {
    return {.instance = state_->instance,
            .physical_device = state_->gpu,
            .device = state_->device,
            .get_instance_proc_addr = vkGetInstanceProcAddr,
            .device_info = &state_->device_info,
            .api_version = state_->api_version,
            .debug_utils = state_->messenger != VK_NULL_HANDLE};
}

VkInstance Device::instance() const {
    return state_->instance;
}

VkPhysicalDevice Device::physical_device() const {
    return state_->gpu;
}

VkDevice Device::device() const {
    return state_->device;
}

VkQueue Device::queue() const {
    return state_->queue;
}

std::uint32_t Device::queue_family() const {
    return state_->queue_info.queueFamilyIndex;
}

const VolkDeviceTable& Device::vk() const {
    return state_->vk;
}

const VkPhysicalDeviceProperties& Device::properties() const {
    return state_->properties;
}

bool Device::can_draw() const {
    // Vulkan has no way to ask.
    constexpr std::uint32_t amd = 0x1002;
    const char* const preloaded = std::getenv("LD_PRELOAD");
    const bool shimmed =
        preloaded != nullptr && std::string_view(preloaded).find("_drm_shim") != std::string_view::npos;
    const bool pretended = shimmed || (properties().vendorID == amd && std::getenv("RADV_FORCE_FAMILY") != nullptr);
    return properties().deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU || !pretended;
}

VkFormatProperties Device::format_properties(VkFormat format) const {
    VkFormatProperties result{};
    vkGetPhysicalDeviceFormatProperties(state_->gpu, format, &result);
    return result;
}

Result<std::uint32_t> Device::memory_type(std::uint32_t allowed, VkMemoryPropertyFlags wanted) const {
    for (std::uint32_t i = 0; i < state_->memory.memoryTypeCount; ++i) {
        if ((allowed >> i & 1) != 0 && (state_->memory.memoryTypes[i].propertyFlags & wanted) == wanted) {
            return i;
        }
    }
    return make_error(Errc::unsupported, "no memory type has the properties {:#x}", wanted);
}

std::span<const std::string> Device::features() const {
    return state_->features;
}

bool Device::has(std::string_view feature) const {
    return std::binary_search(state_->features.begin(), state_->features.end(), feature);
}

std::span<const std::string> Device::missing() const {
    return state_->selection->missing();
}

std::uint32_t Device::validation_messages() const {
    return state_->messages.load(std::memory_order_relaxed);
}

} // namespace pso::headless
