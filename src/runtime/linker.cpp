#include "runtime/linker.hpp"

#include "key/wire.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

constexpr std::array shader_parts{Part::pre_raster, Part::fragment};
constexpr std::array interface_parts{Part::vertex_input, Part::output};

template <class Draft>
Bytes encoded(const Draft& draft) {
    return key::Encoding(draft).bytes();
}

} // namespace

KitPtr Linker::find_shaders(const Blueprint& blueprint, const Content& content) {
    Kit kit;
    for (const Part part : shader_parts) {
        NativePtr& found = kit[static_cast<std::size_t>(part)];
        found = parts_.find(plan(part, blueprint, content).key);
        if (found == nullptr) {
            return nullptr;
        }
    }
    return std::make_shared<const Kit>(std::move(kit));
}

Expected<KitPtr> Linker::compile_shaders(const Blueprint& blueprint, const Content& content) {
    Kit kit;
    if (const Expected<> filled = fill(kit, shader_parts, blueprint, content); !filled) {
        return filled.obstacle();
    }
    return std::make_shared<const Kit>(std::move(kit));
}

Expected<NativePtr> Linker::link(const Blueprint& blueprint, const Content& content, Kit shaders) {
    const Content bindings{.layout = content.layout, .pass = content.pass};
    Kit kit = std::move(shaders);
    if (const Expected<> filled = fill(kit, interface_parts, blueprint, bindings); !filled) {
        return filled.obstacle();
    }
    std::array<Pipeline, 4> pipelines{};
    std::transform(kit.begin(), kit.end(), pipelines.begin(), [](const NativePtr& part) { return part->pipeline; });
    const Order order{.call = Call::link,
                      .desc = blueprint.desc,
                      .content = bindings,
                      .item = {.content = content.name(blueprint.digest)},
                      .digest = blueprint.digest,
                      .label = blueprint.label,
                      .caller = blueprint.caller};
    Expected<NativePtr> linked =
        creator_->create(order, [&](const CreateInfo& info) { return backend_->link(info, pipelines); });
    if (linked) {
        (*linked)->parts = std::make_shared<const Kit>(std::move(kit));
        (*linked)->interface_hash = content.interface_hash();
    }
    return linked;
}

std::array<Digest, 2> Linker::shader_digests(const Blueprint& blueprint) const {
    return {plan(shader_parts[0], blueprint, {}).digest, plan(shader_parts[1], blueprint, {}).digest};
}

Linker::Plan Linker::plan(Part part, const Blueprint& blueprint, const Content& content) const {
    Plan plan{.part = part, .desc = backend_->reduce(part, blueprint.desc)};
    const PsoDesc& desc = plan.desc;
    plan.content.layout = desc.layout ? content.layout : std::nullopt;
    plan.content.pass = desc.targets.pass ? content.pass : std::nullopt;
    for (std::size_t index = 0; index < content.shaders.size(); ++index) {
        const Stage stage = blueprint.desc.program.stages[index].stage;
        if (std::any_of(desc.program.stages.begin(), desc.program.stages.end(),
                        [&](const ShaderStage& kept) { return kept.stage == stage; })) {
            plan.content.shaders.emplace_back() = content.shaders[index];
        }
    }

    const Bytes program = encoded(desc.program);
    plan.program = Digest::of(program);
    Writer key;
    key.varint(static_cast<std::uint64_t>(part));
    key.sized(program);
    key.id(desc.layout);
    key.sized(encoded(key::draft(desc.vertex_input)));
    key.sized(encoded(key::draft(desc.state)));
    key.sized(encoded(key::draft(desc.targets)));
    plan.digest = Digest::of(key.view());
    key.id(Content{.layout = plan.content.layout, .pass = plan.content.pass}.name({}));
    key.varint(reloads_->generation(desc.program, blueprint.reloads));
    plan.key = as_text(key.view());
    return plan;
}

Expected<> Linker::fill(Kit& kit, std::span<const Part> wanted, const Blueprint& blueprint, const Content& content) {
    for (const Part part : wanted) {
        const Plan planned = plan(part, blueprint, content);
        Expected<NativePtr> made = parts_.get(planned.key, *blueprint.caller.errand, [&] {
            const Order order{.call = planned.content.shaders.size() > 0 ? Call::shader_part : Call::interface_part,
                              .desc = planned.desc,
                              .content = planned.content,
                              .item = {.program = planned.program,
                                       .pso = planned.digest,
                                       .content = planned.content.name(planned.digest)},
                              .digest = blueprint.digest,
                              .label = blueprint.label,
                              .caller = blueprint.caller};
            return creator_->create(order, [&](const CreateInfo& info) { return backend_->create_part(part, info); });
        });
        if (!made) {
            return made.obstacle();
        }
        kit[static_cast<std::size_t>(part)] = std::move(*made);
    }
    return {};
}

} // namespace pso::runtime
