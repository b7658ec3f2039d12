#include "vulkan/support/rig.hpp"

#include "conformance/direct.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include <doubles_comp.spv.h>
#include <edited_frag.spv.h>
#include <plain_comp.spv.h>
#include <plain_frag.spv.h>
#include <plain_geom.spv.h>
#include <plain_mesh.spv.h>
#include <plain_task.spv.h>
#include <plain_tesc.spv.h>
#include <plain_tese.spv.h>
#include <plain_vert.spv.h>

namespace pso::test {
namespace {

const std::map<std::string_view, std::span<const std::uint32_t>> rig_shaders{
    {"doubles.comp", doubles_comp}, {"edited.frag", edited_frag}, {"plain.comp", plain_comp},
    {"plain.frag", plain_frag},     {"plain.geom", plain_geom},   {"plain.mesh", ::plain_mesh},
    {"plain.task", plain_task},     {"plain.tesc", plain_tesc},   {"plain.tese", plain_tese},
    {"plain.vert", plain_vert},
};

Bytes plain_layout() {
    return must(vulkan::layout_recipe({.sets = {&result_set, 1}}));
}

} // namespace

ByteView spirv(std::string_view name) {
    return std::as_bytes(rig_shaders.at(name));
}

ShaderStage stage_of(Stage stage, std::string_view shader) {
    return {.stage = stage, .shader = ShaderId::of(shader)};
}

RigSource::RigSource() {
    for (const auto& [name, code] : rig_shaders) {
        set(ShaderId::of(name), std::as_bytes(code));
    }
    add_layout(plain_layout());
}

LayoutId RigSource::add_layout(ByteView recipe) {
    put(LayoutId::of(recipe).low, recipe);
    return LayoutId::of(recipe);
}

PassId RigSource::add_pass(ByteView recipe) {
    put(PassId::of(recipe).low, recipe);
    return PassId::of(recipe);
}

void RigSource::put(std::uint64_t id, ByteView bytes) {
    const std::lock_guard lock(mutex_);
    assets_[id] = std::make_shared<const Bytes>(bytes.begin(), bytes.end());
}

Result<Asset> RigSource::find(std::uint64_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = assets_.find(id);
    if (found == assets_.end()) {
        return Error{Errc::not_found, "the rig has no such asset"};
    }
    return Asset{.bytes = *found->second, .owner = found->second};
}

PsoDesc plain_graphics() {
    return {.program = {.stages = {stage_of(Stage::vertex, "plain.vert"), stage_of(Stage::fragment, "plain.frag")}},
            .layout = LayoutId::of(plain_layout()),
            .vertex_input = {.bindings = {{.stride = 32}},
                             .attributes = {{.location = 0, .format = Format::rgba32_float},
                                            {.location = 1, .format = Format::rgba32_float, .offset = 16}}},
            .targets = {.colors = {Format::rgba8_unorm},
                        .depth = Format::d32_float_s8_uint,
                        .stencil = Format::d32_float_s8_uint}};
}

PsoDesc plain_tessellation() {
    PsoDesc desc = plain_graphics();
    desc.program.stages.push_back(stage_of(Stage::tess_control, "plain.tesc"));
    desc.program.stages.push_back(stage_of(Stage::tess_evaluation, "plain.tese"));
    desc.vertex_input.topology = Topology::patch_list;
    desc.vertex_input.patch_size = 3;
    return desc;
}

PsoDesc plain_mesh() {
    PsoDesc desc = plain_graphics();
    desc.program.kind = PipelineKind::mesh;
    desc.program.stages[0] = stage_of(Stage::mesh, "plain.mesh");
    return desc;
}

PsoDesc plain_compute(std::uint32_t value) {
    PsoDesc desc{.program = {.kind = PipelineKind::compute, .stages = {stage_of(Stage::compute, "plain.comp")}},
                 .layout = LayoutId::of(plain_layout())};
    desc.program.stages[0].constants = {{.bits = value}};
    return desc;
}

Rig::Rig(Driver driver, headless::DeviceOptions options) {
    use_driver(driver);
    setenv("GALLIVM_PERF", "nopt", 1); // Lavapipe then spends far less on each first draw.
    options.validate = options.validate || driver == Driver::lavapipe || driver == Driver::latest;
    if (!options.log) {
        options.log = [this](LogLevel /*level*/, std::string_view message) {
            if (std::ranges::none_of(tolerated_,
                                     [&](auto& words) { return message.find(words) != std::string_view::npos; })) {
                ADD_FAILURE() << message;
            }
        };
    }
    device_ = must(headless::Device::create(options));
    backend_ = new_backend();
}

Rig::~Rig() {
    destroy_pipelines();
}

std::unique_ptr<Backend> Rig::new_backend() const {
    return must(vulkan::create_backend(device_->config()));
}

void Rig::restart(const vulkan::Config& config) {
    destroy_pipelines();
    backend_ = must(vulkan::create_backend(config));
}

void Rig::destroy_pipelines() {
    // Last first, so that parts outlive what was linked from them.
    for (; !pipelines_.empty(); pipelines_.pop_back()) {
        backend_->destroy(pipelines_.back());
    }
}

Result<Created> Rig::create(const PsoDesc& desc, DriverCache* cache) {
    Result<Created> created = Direct(*backend_, source).create(must(canonical(desc)), {.cache = cache});
    if (created) {
        pipelines_.push_back(created->pipeline);
    }
    return created;
}

Result<Created> Rig::create_linked(const PsoDesc& desc) {
    return Direct(*backend_, source).create_linked(must(canonical(desc)), pipelines_);
}

} // namespace pso::test
