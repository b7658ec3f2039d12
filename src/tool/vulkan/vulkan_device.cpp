#include "tool/vulkan/workload.hpp"

#include "tool/failure.hpp"

namespace pso::tool {
namespace {

class VulkanDevice final : public Device {
public:
    // An imported pack does not know which features its shaders need. `everything` covers those, and leaves the
    // Identity as the pack's own features make it.
    explicit VulkanDevice(const DeviceRequest& request)
        : device_(unwrap(headless::Device::create({.features = request.features,
                                                   .everything = true,
                                                   .gpu = request.gpu,
                                                   .validate = request.validate,
                                                   .log = request.log}))) {}

    std::unique_ptr<Backend> create_backend() override { return unwrap(vulkan::create_backend(device_->config())); }
    Workload create_workload(std::uint32_t pipelines) override { return vulkan_workload(*device_, pipelines); }

    std::vector<std::string> features() const override {
        return {device_->features().begin(), device_->features().end()};
    }
    std::vector<std::string> missing_features() const override {
        return {device_->missing().begin(), device_->missing().end()};
    }
    std::uint32_t validation_messages() const override { return device_->validation_messages(); }

private:
    std::unique_ptr<headless::Device> device_;
};

} // namespace

std::unique_ptr<Device> open_vulkan_device(const DeviceRequest& request) {
    return std::make_unique<VulkanDevice>(request);
}

} // namespace pso::tool
