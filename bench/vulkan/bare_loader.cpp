#include "scene/assets.hpp"
#include "support/process.hpp"
#include "vulkan/create_info.hpp"
#include "vulkan/loaders.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

namespace bench {
namespace {

constexpr std::size_t psos_in_a_call = std::size_t{4} * demo::exhibits_per_program;

/// Made by the first thread that needs it.
struct Module {
    pso::ShaderStage stage;
    std::once_flag once;
    VkShaderModule handle = VK_NULL_HANDLE;
};

/// The same create info as the library gives the driver, but for the modules.
struct Request {
    Request(const pso::vulkan::Context& context, const pso::PsoDesc& desc)
        : state(context, desc, desc.targets, pso::vulkan::whole, none),
          blank_stages(desc, pso::vulkan::whole, std::array<VkShaderModule, 2>{}, none) {}

    pso::vulkan::Extras none;
    pso::vulkan::GraphicsInfo state;
    pso::vulkan::StageInfos blank_stages;
    std::array<Module*, 2> modules{};
    std::array<VkPipelineShaderStageCreateInfo, 2> stages{};
    VkPipelineCreationFeedback feedback{};
    std::array<VkPipelineCreationFeedback, 2> stage_feedback{};
    VkPipelineCreationFeedbackCreateInfo feedback_info{};
};

/// What it makes goes with the process.
class BareLoader {
public:
    BareLoader(const pso::headless::Device& device, const Workload& workload);

    void read_files(const std::string& blob_path, Start start);
    void create_all(std::uint32_t threads, Calls calls);
    void check(Start start) const;
    void save(const std::string& blob_path) const;

private:
    VkGraphicsPipelineCreateInfo complete(Request& request);
    void create(std::size_t first, std::size_t count, Calls calls);

    const Workload& workload_;
    const VolkDeviceTable& vk_;
    VkDevice device_;
    std::unique_ptr<const pso::vulkan::Context> context_;
    std::vector<pso::PsoDesc> descs_;
    std::map<pso::ShaderId, Module> modules_;
    std::deque<Request> requests_;
    std::vector<VkPipeline> pipelines_;
    std::optional<pso::Pack> pack_;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkPipelineCache cache_ = VK_NULL_HANDLE;
};

BareLoader::BareLoader(const pso::headless::Device& device, const Workload& workload)
    : workload_(workload),
      vk_(device.vk()),
      device_(device.device()),
      context_(must(pso::vulkan::Context::open(device.config()))),
      descs_(workload.descs()),
      pipelines_(workload.count) {
    for (pso::PsoDesc& desc : descs_) {
        desc = must(pso::canonical(desc));
        Request& request = requests_.emplace_back(*context_, desc);
        for (std::size_t i = 0; i < request.modules.size(); ++i) {
            request.modules[i] = &modules_[desc.program.stages[i].shader];
            request.modules[i]->stage = desc.program.stages[i];
        }
    }
    const VkDescriptorSetLayoutCreateInfo set_info = demo::set_layout_info();
    VkDescriptorSetLayout set = VK_NULL_HANDLE;
    require(vk_.vkCreateDescriptorSetLayout(device_, &set_info, nullptr, &set) == VK_SUCCESS, "no set layout");
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = 1,
                                          .pSetLayouts = &set,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &demo::push_constant_range};
    require(vk_.vkCreatePipelineLayout(device_, &info, nullptr, &layout_) == VK_SUCCESS, "no pipeline layout");
}

void BareLoader::read_files(const std::string& blob_path, Start start) {
    pack_ = must(pso::Pack::load(workload_.pack()));
    VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    std::unique_ptr<char[]> blob;
    if (start == Start::warm) {
        info.initialDataSize = std::filesystem::file_size(blob_path);
        blob = std::make_unique_for_overwrite<char[]>(info.initialDataSize);
        info.pInitialData = blob.get();
        std::ifstream(blob_path, std::ios::binary).read(blob.get(), static_cast<std::streamsize>(info.initialDataSize));
    }
    require(vk_.vkCreatePipelineCache(device_, &info, nullptr, &cache_) == VK_SUCCESS, "no pipeline cache");
}

VkGraphicsPipelineCreateInfo BareLoader::complete(Request& request) {
    for (std::size_t i = 0; i < request.stages.size(); ++i) {
        Module& shader = *request.modules[i];
        std::call_once(shader.once, [&] {
            const std::span<const std::byte> code = must(pack_->shader(shader.stage)).bytes;
            const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                .codeSize = code.size(),
                                                .pCode = reinterpret_cast<const std::uint32_t*>(code.data())};
            require(vk_.vkCreateShaderModule(device_, &info, nullptr, &shader.handle) == VK_SUCCESS, "no module");
        });
        request.stages[i] = request.blank_stages.infos()[i];
        request.stages[i].module = shader.handle;
    }
    VkGraphicsPipelineCreateInfo info = request.state.info;
    request.feedback_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                             .pNext = info.pNext,
                             .pPipelineCreationFeedback = &request.feedback,
                             .pipelineStageCreationFeedbackCount = 2,
                             .pPipelineStageCreationFeedbacks = request.stage_feedback.data()};
    info.pNext = &request.feedback_info;
    info.stageCount = 2;
    info.pStages = request.stages.data();
    info.layout = layout_;
    return info;
}

void BareLoader::create(std::size_t first, std::size_t count, Calls calls) {
    // A failure leaves a null pipeline, which `check` finds.
    std::array<VkGraphicsPipelineCreateInfo, psos_in_a_call> infos;
    for (std::size_t index = first; index < first + count; ++index) {
        VkGraphicsPipelineCreateInfo& info = infos[index - first] = complete(requests_[index]);
        if (calls == Calls::derived) {
            const std::size_t parent = index - index % demo::exhibits_per_program;
            info.flags = index == parent ? VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT : VK_PIPELINE_CREATE_DERIVATIVE_BIT;
            info.basePipelineHandle = pipelines_[parent];
        }
        if (calls != Calls::batched) {
            vk_.vkCreateGraphicsPipelines(device_, cache_, 1, &info, nullptr, &pipelines_[index]);
        }
    }
    if (calls == Calls::batched) {
        vk_.vkCreateGraphicsPipelines(device_, cache_, static_cast<std::uint32_t>(count), infos.data(), nullptr,
                                      &pipelines_[first]);
    }
}

void BareLoader::create_all(std::uint32_t threads, Calls calls) {
    const std::size_t step = calls == Calls::fifo ? 1 : psos_in_a_call;
    std::atomic<std::size_t> next{0}; // Only shares out the work: it orders nothing.
    std::vector<std::jthread> pool(threads);
    for (std::jthread& thread : pool) {
        thread = std::jthread([&] {
            for (std::size_t first = 0; (first = next.fetch_add(step, std::memory_order_relaxed)) < descs_.size();) {
                create(first, std::min(step, descs_.size() - first), calls);
            }
        });
    }
}

void BareLoader::check(Start start) const {
    require_count("PSOs have no pipeline", std::count(pipelines_.begin(), pipelines_.end(), VkPipeline{}), 0);
    if (start == Start::warm) {
        const auto is_hit = [](const Request& request) {
            return (request.feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
        };
        require_count("cache hits", std::count_if(requests_.begin(), requests_.end(), is_hit), requests_.size());
    }
}

void BareLoader::save(const std::string& blob_path) const {
    std::size_t size = 0;
    vk_.vkGetPipelineCacheData(device_, cache_, &size, nullptr);
    std::vector<char> blob(size);
    require(vk_.vkGetPipelineCacheData(device_, cache_, &size, blob.data()) == VK_SUCCESS, "no cache data");
    std::ofstream(blob_path, std::ios::binary).write(blob.data(), static_cast<std::streamsize>(size));
}

} // namespace

Figures load_bare(const Workload& workload, Start start, std::uint32_t threads, Calls calls) {
    const std::string blob_path = workload.cache(calls == Calls::derived ? "derived.bin" : "bare.bin", start, [&] {
        load_bare(workload, Start::cold, std::thread::hardware_concurrency(), Calls::single);
    });
    return in_child([&] {
        // Never destroyed, because the loader's objects are not.
        const pso::headless::Device* const device = open_device().release();
        BareLoader loader(*device, workload);
        const Stopwatch watch;
        loader.read_files(blob_path, start);
        const double read_ms = watch.ms();
        loader.create_all(threads, calls);
        const double ms = watch.ms();
        loader.check(start);
        if (start == Start::cold) {
            loader.save(blob_path);
        }
        return Figures{{"ms", ms}, {"read_ms", read_ms}};
    });
}

} // namespace bench
