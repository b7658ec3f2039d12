#include "key/validate_program.hpp"

#include <algorithm>

namespace pso::key {
namespace {

struct StageRule {
    Stage required;
    Flags<Stage> allowed;
};

StageRule stage_rule(PipelineKind kind) {
    switch (kind) {
    case PipelineKind::mesh: return {Stage::mesh, {Stage::task, Stage::mesh, Stage::fragment}};
    case PipelineKind::compute: return {Stage::compute, {Stage::compute}};
    default:
        return {Stage::vertex,
                {Stage::vertex, Stage::tess_control, Stage::tess_evaluation, Stage::geometry, Stage::fragment}};
    }
}

Error misplaced(const Path& stages, std::size_t index, const Program& program) {
    return refuse(stages[index] / "stage", "a {} stage has no place when program.kind is {}",
                  name_of(program.stages[index].stage), name_of(program.kind));
}

Result<> validate_linking(const Path& path, const Program& program) {
    const bool library = program.flags.has(ProgramFlag::library);
    const bool links = !program.libraries.empty();
    const bool graphics = program.kind == PipelineKind::graphics || program.kind == PipelineKind::mesh;
    if (program.kind == PipelineKind::compute && (library || links)) {
        return refuse(path / (links ? "libraries" : "flags"), "a compute pipeline is no library, and links none");
    }
    if (program.parts.empty() == (graphics && library && !links)) {
        return refuse(path / "parts", "a graphics library that links no others has some, and nothing else has any");
    }
    if (graphics && links && !program.stages.empty()) {
        return refuse(path / "stages", "a graphics pipeline that links libraries has no stages of its own");
    }
    if (std::ranges::find(program.libraries, Digest{}) != program.libraries.end()) {
        return refuse(path / "libraries", "a digest is all zeros, which means none");
    }
    return {};
}

Result<> validate_stages(const Path& path, const Program& program) {
    const Path stages = path / "stages";
    const StageRule rule = stage_rule(program.kind);
    const auto holds = [&](Part part) { return program.parts.empty() || program.parts.has(part); };
    Flags<Stage> present;
    for (std::size_t index = 0; index < program.stages.size(); ++index) {
        const Stage stage = program.stages[index].stage;
        if (!rule.allowed.has(stage)) {
            return misplaced(stages, index, program);
        }
        if (!holds(stage == Stage::fragment ? Part::fragment : Part::pre_raster)) {
            return refuse(stages[index] / "stage", "the {} stage is in none of program.parts", name_of(stage));
        }
        present.add(stage);
    }
    if (!present.has(rule.required) && holds(Part::pre_raster) && program.libraries.empty()) {
        return refuse(stages, "a {} pipeline needs a {} stage", name_of(program.kind), name_of(rule.required));
    }
    if (present.has(Stage::tess_control) != present.has(Stage::tess_evaluation)) {
        return refuse(stages, "tessellation needs both a tess_control and a tess_evaluation stage");
    }
    return {};
}

Result<> validate_group(const Path& path, const ShaderGroup& group, std::span<const ShaderStage> stages) {
    using enum Stage;
    enum class Use : std::uint8_t { never, optional, required };
    const Use of_hits = group.kind == GroupKind::general ? Use::never : Use::optional;
    const auto only_in = [&](GroupKind kind) { return group.kind == kind ? Use::required : Use::never; };
    const struct {
        std::string_view name;
        std::uint32_t position;
        Use use;
        Flags<Stage> allowed;
        bool imported = false;
    } members[] = {{"general", group.general, only_in(GroupKind::general), {ray_generation, miss, callable}},
                   {"closest_hit", group.closest_hit, of_hits, {closest_hit}, !group.d3d12.closest_hit.empty()},
                   {"any_hit", group.any_hit, of_hits, {any_hit}, !group.d3d12.any_hit.empty()},
                   {"intersection",
                    group.intersection,
                    only_in(GroupKind::procedural),
                    {intersection},
                    !group.d3d12.intersection.empty()}};
    for (const auto& [name, position, use, allowed, imported] : members) {
        if (imported && position != ShaderGroup::none) {
            return refuse(path / name, "d3d12.{} names one too", name);
        }
        const bool given = imported || position != ShaderGroup::none;
        if (use == (given ? Use::never : Use::required)) {
            return refuse(path / name, "a {} group {} one", name_of(group.kind), given ? "cannot have" : "needs");
        }
        if (given && !imported && (position >= stages.size() || !allowed.has(stages[position].stage))) {
            return refuse(path / name, "program.stages[{}] is not a {} stage", position, name_of(allowed));
        }
    }
    return {};
}

Result<> validate_state_object(const Path& path, const Program& program) {
    const D3d12Program& object = program.d3d12;
    if (object.flags.has(D3d12ProgramFlag::addition) &&
        (program.libraries.empty() || program.flags.has(ProgramFlag::library) ||
         !object.flags.has(D3d12ProgramFlag::allows_additions))) {
        return refuse(
            path / "flags",
            "an addition is no library, has allows_additions, and starts program.libraries with what it grows");
    }
    for (std::size_t index = 0; index < object.associations.size(); ++index) {
        const D3d12Association& one = object.associations[index];
        const bool named = one.kind == D3d12AssociationKind::in_bytecode;
        if (named == one.subobject.empty() || named == static_cast<bool>(one.layout)) {
            return refuse((path / "associations")[index], "a root signature has a layout, and any other a subobject");
        }
        if (one.implicit && (named || !one.exports.empty())) {
            return refuse((path / "associations")[index] / "implicit", "only a root signature with no exports can be");
        }
    }
    for (std::size_t index = 0; index < object.imports.size(); ++index) {
        if (object.imports[index].library >= program.libraries.size() || object.imports[index].name.empty()) {
            return refuse((path / "imports")[index], "it needs a name, and a position in program.libraries");
        }
    }
    return {};
}

Result<> validate_traced(const Path& path, const Program& program) {
    const bool traced = are_traced(program.stages);
    bool generates = false;
    for (std::size_t index = 0; index < program.stages.size(); ++index) {
        if (is_traced(program.stages[index].stage) != traced) {
            return misplaced(path / "stages", traced ? index : 0, program);
        }
        generates = generates || program.stages[index].stage == Stage::ray_generation;
    }
    const Path tracing = path / "ray_tracing";
    const Path groups = tracing / "groups";
    for (std::size_t index = 0; index < program.ray_tracing.groups.size(); ++index) {
        if (Result<> valid = validate_group(groups[index], program.ray_tracing.groups[index], program.stages); !valid) {
            return valid;
        }
    }
    // One without any ray tracing stage stays valid, as it was while this kind was reserved. No backend can make it.
    if (traced && !generates && program.libraries.empty() && !program.flags.has(ProgramFlag::library) &&
        !program.d3d12.flags.has(D3d12ProgramFlag::allows_additions)) {
        return refuse(path / "stages", "a ray_tracing pipeline needs a ray_generation stage");
    }
    return validate_state_object(path / "d3d12", program);
}

} // namespace

Result<> validate_composition(const Path& path, const Program& program) {
    for (const auto& [one, other] : {std::pair(ProgramFlag::no_protected_access, ProgramFlag::protected_access_only),
                                     std::pair(ProgramFlag::skip_triangles, ProgramFlag::skip_procedural)}) {
        if (program.flags.has(one) && program.flags.has(other)) {
            return refuse(path / "flags", "{} contradicts {}", name_of(one), name_of(other));
        }
    }
    if (Result<> valid = validate_linking(path, program); !valid) {
        return valid;
    }
    if (program.kind == PipelineKind::ray_tracing) {
        return validate_traced(path, program);
    }
    const auto& [flags, associations, imports, spelling] = program.d3d12;
    if (const bool traces = program.ray_tracing != RayTracing{};
        traces || !flags.empty() || !associations.empty() || !imports.empty() ||
        (!spelling.empty() && program.kind != PipelineKind::compute)) {
        return refuse(path / (traces ? "ray_tracing" : "d3d12"), "it has no place when program.kind is {}",
                      name_of(program.kind));
    }
    return validate_stages(path, program);
}

} // namespace pso::key
