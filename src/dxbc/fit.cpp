#include "dxbc/fit.hpp"

#include "base/text.hpp"
#include "dxbc/conventions.hpp"
#include "dxbc/root_signature.hpp"
#include "dxbc/shader.hpp"
#include "key/names.hpp"

namespace pso::dxbc {
namespace {

/// The runtime keeps the spaces from here on for itself.
constexpr std::uint32_t first_reserved_space = 0xfffffff0;

template <class... Args>
Error misfit(const ShaderStage& stage, fmt::format_string<Args...> problem, Args&&... args) {
    return make_error(Errc::invalid, "the {} shader {} {}", key::name_of(stage.stage), to_string(stage.shader),
                      fmt::format(problem, std::forward<Args>(args)...));
}

/// All the root signatures of a description. None if one of them cannot be read, since that may bind anything.
std::vector<RootSignature> root_signatures_of(const CreateInfo& info) {
    std::vector<Input> layouts(info.associated.begin(), info.associated.end());
    if (info.desc.layout) {
        layouts.push_back(info.layout);
    }
    std::vector<RootSignature> signatures;
    for (const Input& layout : layouts) {
        std::optional<RootSignature> signature = RootSignature::read(layout.bytes);
        if (!signature) {
            return {};
        }
        signatures.push_back(*std::move(signature));
    }
    return signatures;
}

Result<> check_registers(const ShaderStage& stage, std::span<const Register> used,
                         std::span<const RootSignature> signatures) {
    for (const Register& slot : signatures.empty() ? std::span<const Register>() : used) {
        const auto binds = [&](const RootSignature& signature) { return signature.binds(slot, stage.stage); };
        if (slot.space < first_reserved_space && std::ranges::none_of(signatures, binds)) {
            return misfit(stage, "uses register({}), which no root signature gives it", to_string(slot));
        }
    }
    return {};
}

std::vector<Semantic> supplied_by(const VertexInput& input, const Conventions& conventions) {
    std::vector<Semantic> supplied;
    for (const VertexAttribute& attribute : input.attributes) {
        if (std::optional<Semantic> semantic = semantic_at(semantics_of(input, conventions), attribute.location)) {
            supplied.push_back(*std::move(semantic));
        }
    }
    return supplied;
}

Result<> check_pipeline(const CreateInfo& info, const Conventions& conventions) {
    using enum Stage;
    const std::vector<RootSignature> signatures = root_signatures_of(info);
    const std::vector<ShaderStage>& stages = info.desc.program.stages;
    std::optional<std::vector<Semantic>> supplied;
    std::string supplier = "vertex_input";
    if (info.desc.program.kind == PipelineKind::graphics && !info.desc.state.dynamic.has(Dynamic::vertex_input)) {
        supplied = supplied_by(info.desc.vertex_input, conventions);
    }
    for (const Stage next : {compute, vertex, tess_control, tess_evaluation, geometry, task, mesh, fragment}) {
        const auto stage = std::ranges::find(stages, next, &ShaderStage::stage);
        if (stage == stages.end() || (next == fragment && info.desc.state.raster.discard)) {
            continue;
        }
        Shader shader = read_shader(info.shaders[static_cast<std::size_t>(stage - stages.begin())].bytes);
        if (shader.stage && shader.stage != next) {
            // For stream output, an earlier stage's bytecode may stand in the geometry shader's place.
            if (next == geometry) {
                continue;
            }
            return misfit(*stage, "was compiled as a {} shader", key::name_of(*shader.stage));
        }
        for (const Semantic& input : shader.inputs) {
            if (supplied && std::ranges::find(*supplied, input) == supplied->end()) {
                return misfit(*stage, "reads {}, which {} does not supply", input.text(), supplier);
            }
        }
        if (Result<> bound = check_registers(*stage, shader.registers, signatures); !bound) {
            return bound;
        }
        supplied = std::move(shader.outputs);
        supplier = fmt::format("the {} shader", key::name_of(next));
    }
    return {};
}

Result<> check_export(const Program& program, const ShaderStage& stage, const Export* found) {
    if (found == nullptr) {
        return stage.entry == "*" ? Result<>() : misfit(stage, "exports nothing named {}", stage.entry);
    }
    if (found->stage != stage.stage) {
        return misfit(stage, "has {} as a {}", stage.entry, key::name_of(found->stage));
    }
    // A callable's parameter is no payload.
    const bool limited = !program.d3d12.flags.has(D3d12ProgramFlag::no_shader_config) &&
                         stage.stage != Stage::callable && stage.stage != Stage::dxil_export;
    if (limited && (found->payload_size > program.ray_tracing.payload_size ||
                    found->attribute_size > program.ray_tracing.attribute_size)) {
        return misfit(stage, "has a payload of {} bytes and attributes of {}, which program.ray_tracing does not allow",
                      found->payload_size, found->attribute_size);
    }
    return {};
}

Result<> check_state_object(const CreateInfo& info) {
    const Program& program = info.desc.program;
    // Root signatures may also come from bytecode, and from what it links or is linked into.
    const bool has_all = program.libraries.empty() &&
                         !program.d3d12.flags.has(D3d12ProgramFlag::needs_external_definitions) &&
                         std::ranges::count(program.stages, Stage::dxil_export, &ShaderStage::stage) == 0;
    const std::vector<RootSignature> signatures = has_all ? root_signatures_of(info) : std::vector<RootSignature>();
    std::optional<Library> library;
    for (std::size_t i = 0; i < program.stages.size(); ++i) {
        if (i == 0 || info.shaders[i].bytes.data() != info.shaders[i - 1].bytes.data()) {
            library = read_library(info.shaders[i].bytes);
        }
        if (!library) {
            continue;
        }
        const ShaderStage& stage = program.stages[i];
        const Export* const found = library->find(stage.entry);
        Result<> fits = check_export(program, stage, found);
        fits = fits && found != nullptr ? check_registers(stage, library->registers_of(*found), signatures) : fits;
        if (!fits) {
            return fits;
        }
    }
    return {};
}

} // namespace

Result<> check_fit(const CreateInfo& info, const Conventions& conventions) {
    return info.desc.program.kind == PipelineKind::ray_tracing ? check_state_object(info)
                                                               : check_pipeline(info, conventions);
}

} // namespace pso::dxbc
