// What a renderer that makes its own pipelines gains and pays by attaching. Names are attach/<launch>/<helper>.
#include "scene/assets.hpp"
#include "store/layout.hpp"
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/create_info.hpp"
#include "vulkan/feedback.hpp"
#include "vulkan/workload.hpp"

#include <psocache/vulkan_attach.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace bench {
namespace {

/// Creates each PSO on one thread, as it comes into view, and each module when it is first needed.
class PlainRenderer {
public:
    PlainRenderer(const pso::headless::Device& device, const VolkDeviceTable& vk, const Workload& workload)
        : vk_(vk),
          device_(device.device()),
          context_(must(pso::vulkan::Context::open(device.config()))),
          workload_(workload),
          pack_(must(pso::Pack::load(workload.pack()))) {
        const VkDescriptorSetLayoutCreateInfo set_info = demo::set_layout_info();
        VkDescriptorSetLayout set = VK_NULL_HANDLE;
        require(vk.vkCreateDescriptorSetLayout(device_, &set_info, nullptr, &set) == VK_SUCCESS, "no set layout");
        const VkPipelineLayoutCreateInfo info{
            VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &demo::push_constant_range};
        require(vk.vkCreatePipelineLayout(device_, &info, nullptr, &layout_) == VK_SUCCESS, "no pipeline layout");
    }

    /// "ms" is the time inside the calls that create modules and pipelines, and "us" each pipeline's share of it. A
    /// median would fall between the PSOs that a driver has to load and their siblings, which cost it far less.
    Figures create_all(VkPipelineCache cache, Start start) {
        std::uint64_t hits = 0;
        for (const pso::PsoDesc& given : workload_.descs()) {
            const pso::PsoDesc desc = must(pso::canonical(given));
            const std::array modules{module_of(desc.program.stages[0]), module_of(desc.program.stages[1])};
            pso::vulkan::Extras none;
            const pso::vulkan::StageInfos stages(desc, pso::vulkan::whole, modules, none);
            const pso::vulkan::GraphicsInfo state(*context_, desc, desc.targets, pso::vulkan::whole, none);
            VkGraphicsPipelineCreateInfo info = state.info;
            info.stageCount = 2;
            info.pStages = stages.infos().data();
            info.layout = layout_;

            const auto timed = [&](const VkGraphicsPipelineCreateInfo& asking) {
                VkPipeline pipeline = VK_NULL_HANDLE;
                const Stopwatch watch;
                const VkResult result = vk_.vkCreateGraphicsPipelines(device_, cache, 1, &asking, nullptr, &pipeline);
                total_ms_ += watch.ms();
                return result;
            };
            const auto [result, hit] = pso::vulkan::create_and_ask(pso::vulkan::HitReports::feedback, info, timed);
            require(result == VK_SUCCESS, "no pipeline");
            hits += hit == pso::Hit::yes ? 1 : 0;
        }
        if (start == Start::warm) {
            require_count("cache hits", hits, workload_.count);
        }
        return {{"ms", total_ms_}, {"us", 1000 * total_ms_ / workload_.count}};
    }

private:
    VkShaderModule module_of(const pso::ShaderStage& stage) {
        VkShaderModule& module = modules_[stage.shader];
        if (module == VK_NULL_HANDLE) {
            const std::span<const std::byte> code = must(pack_.shader(stage)).bytes;
            const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                                reinterpret_cast<const std::uint32_t*>(code.data())};
            const Stopwatch watch;
            require(vk_.vkCreateShaderModule(device_, &info, nullptr, &module) == VK_SUCCESS, "no module");
            total_ms_ += watch.ms();
        }
        return module;
    }

    const VolkDeviceTable& vk_;
    VkDevice device_;
    std::unique_ptr<const pso::vulkan::Context> context_;
    const Workload& workload_;
    pso::Pack pack_;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    std::map<pso::ShaderId, VkShaderModule> modules_;
    double total_ms_ = 0;
};

/// With one pipeline cache of its own, which a warm launch reads from a file. "launch_ms" leaves out saving.
Figures launch_bare(const Workload& workload, Start start) {
    const std::string path = workload.cache("plain.bin", start, [&] { launch_bare(workload, Start::cold); });
    return in_child([&] {
        // Never destroyed, because the renderer's objects are not.
        const pso::headless::Device* const device = open_device().release();
        const VolkDeviceTable& vk = device->vk();
        const Stopwatch watch;
        std::vector<std::byte> blob =
            start == Start::warm ? must(pso::native_storage().read(path, ~0U)) : std::vector<std::byte>();
        const VkPipelineCacheCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, blob.size(),
                                             blob.data()};
        VkPipelineCache cache = VK_NULL_HANDLE;
        require(vk.vkCreatePipelineCache(device->device(), &info, nullptr, &cache) == VK_SUCCESS, "no pipeline cache");
        Figures figures = PlainRenderer(*device, vk, workload).create_all(cache, start);
        figures["launch_ms"] = watch.ms();

        std::size_t size = 0;
        vk.vkGetPipelineCacheData(device->device(), cache, &size, nullptr);
        blob.resize(size);
        require(vk.vkGetPipelineCacheData(device->device(), cache, &size, blob.data()) == VK_SUCCESS, "no cache data");
        std::ofstream(path, std::ios::binary)
            .write(reinterpret_cast<const char*>(blob.data()), static_cast<std::streamsize>(size));
        return figures;
    });
}

enum class Blobs : std::uint8_t { kept, deleted };

/// "launch_ms" includes attaching and precaching, and "exit_ms" is the last save.
Figures launch_attached(const Workload& workload, Start start, Blobs blobs, std::uint32_t workers) {
    const std::string directory =
        workload.cache("attached", start, [&] { launch_attached(workload, Start::cold, Blobs::kept, workers); });
    for (const pso::FileInfo& entry :
         blobs == Blobs::deleted ? must(pso::native_storage().list(directory)) : std::vector<pso::FileInfo>()) {
        if (pso::store::is_folder_name(entry.name)) {
            std::filesystem::remove_all(pso::store::join(directory, entry.name));
        }
    }
    return in_child([&] {
        const pso::headless::Device* const device = open_device().release();
        VolkDeviceTable vk = device->vk();
        const Stopwatch watch;
        auto attachment =
            must(pso::vulkan::attach(device->config(), {.directory = directory, .workers = {.cap = workers}}));
        attachment->intercept(vk);
        attachment->precaching().wait();
        const double precache_ms = watch.ms();
        Figures figures = PlainRenderer(*device, vk, workload).create_all(VK_NULL_HANDLE, start);
        figures.insert({{"launch_ms", watch.ms()}, {"precache_ms", precache_ms}});
        require_count("hits", attachment->stats().hit, start == Start::warm ? workload.count : 0);

        const Stopwatch leaving;
        attachment.reset();
        figures["exit_ms"] = leaving.ms();
        return figures;
    });
}

Figures launch_under_fossilize(const Settings& settings, const Workload& workload, Start start) {
    (void)workload.cache("plain.bin", start, [&] { launch_bare(workload, Start::cold); });
    return in_child([&] {
        const std::string folder = workload.cache("fossilize", Start::cold);
        std::filesystem::create_directories(folder);
        setenv("VK_LAYER_PATH", settings.fossilize_layer.c_str(), 1);
        setenv("VK_INSTANCE_LAYERS", "VK_LAYER_fossilize", 1);
        setenv("FOSSILIZE_DUMP_PATH", (folder + "/scene").c_str(), 1);
        Figures figures = launch_bare(workload, start);
        require(!std::filesystem::is_empty(folder), "Fossilize's layer has recorded nothing");
        return figures;
    });
}

} // namespace

void add_attaching(Suite& suite) {
    const Settings& settings = suite.settings;
    const Workload workload{suite.scratch("attaching"),
                            std::max(settings.pipelines / 20, 2U) * demo::exhibits_per_program, demo::Sharing::modules};
    const std::uint32_t workers = settings.workers.front();
    for (const Start start : {Start::cold, Start::warm}) {
        const std::string launch = start == Start::cold ? "attach/cold/" : "attach/warm/";
        const int repetitions = start == Start::cold ? 3 : 7;
        suite.add(launch + "bare", repetitions, [=] { return launch_bare(workload, start); });
        suite.add(launch + "psocache", repetitions,
                  [=] { return launch_attached(workload, start, Blobs::kept, workers); });
        if (!settings.fossilize_layer.empty()) {
            suite.add(launch + "fossilize", repetitions,
                      [=] { return launch_under_fossilize(settings, workload, start); });
        }
    }
    suite.add("attach/updated/psocache", 3,
              [=] { return launch_attached(workload, Start::warm, Blobs::deleted, workers); });

    suite.add({"Attached, time in creates after precaching, against none", "attach/updated/psocache",
               "attach/cold/bare", Goal::faster, 50});
    suite.add({"Attached, a cold launch, against none", "attach/cold/psocache", "attach/cold/bare", Goal::within, 1.03,
               "launch_ms"});
    suite.add({"  Fossilize's layer, against none",
               "attach/cold/fossilize",
               "attach/cold/bare",
               Goal::within,
               {},
               "launch_ms"});
    suite.add({"Attached, a warm create in us, over a bare cache hit", "attach/warm/psocache", "attach/warm/bare",
               Goal::over_by, 10, "us"});
    suite.add({"  Fossilize's layer, over a bare cache hit",
               "attach/warm/fossilize",
               "attach/warm/bare",
               Goal::over_by,
               {},
               "us"});
}

} // namespace bench
