#include "runtime/linker.hpp"

#include "key/wire.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

constexpr std::array shader_parts{Part::pre_raster, Part::fragment};

template <class Draft>
Bytes encoded(const Draft& draft) {
    return key::Encoding(draft).bytes();
}

/// A linked pipeline needs its parts and its layout.
struct LinkedNeeds {
    std::shared_ptr<const void> layout;
    std::array<NativePtr, 4> parts;
};

} // namespace

bool Linker::ready(const Blueprint& blueprint, const Content& content) {
    return std::all_of(shader_parts.begin(), shader_parts.end(),
                       [&](Part part) { return find(plan(part, blueprint, content)) != nullptr; });
}

Result<> Linker::compile_shaders(const Blueprint& blueprint, const Content& content) {
    for (const Part part : shader_parts) {
        if (const Result<NativePtr> made = get(plan(part, blueprint, content), blueprint); !made) {
            return made.error();
        }
    }
    return {};
}

Result<NativePtr> Linker::link(const Blueprint& blueprint, const Content& content) {
    auto needs = std::make_shared<LinkedNeeds>();
    std::array<Pipeline, 4> pipelines{};
    for (std::size_t index = 0; index < pipelines.size(); ++index) {
        Result<NativePtr> part = get(plan(static_cast<Part>(index), blueprint, content), blueprint);
        if (!part) {
            return part;
        }
        pipelines[index] = (*part)->pipeline;
        needs->parts[index] = *std::move(part);
    }
    const Content bindings{.layout = content.layout, .pass = content.pass};
    const Order order{.call = Call::link,
                      .desc = blueprint.desc,
                      .content = bindings,
                      .item = {.content = content.name(blueprint.digest)},
                      .digest = blueprint.digest,
                      .label = blueprint.label,
                      .caller = blueprint.caller};
    Result<NativePtr> linked =
        driver_->create(order, [&](const CreateInfo& info) { return backend_->link(info, pipelines); });
    if (linked) {
        needs->layout = std::move((*linked)->needs);
        (*linked)->needs = std::move(needs);
    }
    return linked;
}

Linker::Plan Linker::plan(Part part, const Blueprint& blueprint, const Content& content) const {
    Plan plan{.part = part, .desc = backend_->reduce(part, blueprint.desc)};
    const PsoDesc& desc = plan.desc;
    plan.content.layout = desc.layout ? content.layout : std::nullopt;
    plan.content.pass = desc.targets.pass ? content.pass : std::nullopt;
    for (std::size_t index = 0; index < content.shader_count; ++index) {
        const Stage stage = blueprint.desc.program.stages[index].stage;
        if (std::any_of(desc.program.stages.begin(), desc.program.stages.end(),
                        [&](const ShaderStage& kept) { return kept.stage == stage; })) {
            plan.content.shaders[plan.content.shader_count++] = content.shaders[index];
        }
    }

    const Bytes program = encoded(desc.program);
    plan.shard = store::shard_of(Digest::of(program));
    Writer key;
    key.varint(static_cast<std::uint64_t>(part));
    key.sized(program);
    key.id(desc.layout);
    key.sized(encoded(key::draft(desc.vertex_input)));
    key.sized(encoded(key::draft(desc.state)));
    key.sized(encoded(key::draft(desc.targets)));
    plan.digest = Digest::of(key.view());
    key.id(Content{.layout = plan.content.layout, .pass = plan.content.pass}.name({}));
    plan.key = as_text(key.view());
    return plan;
}

NativePtr Linker::find(const Plan& plan) {
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(plan.key);
    return found != kept_.end() ? found->second.part : nullptr;
}

Result<NativePtr> Linker::get(const Plan& plan, const Blueprint& blueprint) {
    if (NativePtr part = find(plan)) {
        return part;
    }
    if (plan.content.shader_count != plan.desc.program.stages.size()) {
        return Error{Errc::busy, "a shader was reloaded"};
    }
    const Order order{.call = plan.content.shader_count > 0 ? Call::shader_part : Call::interface_part,
                      .desc = plan.desc,
                      .content = plan.content,
                      .item = {.shard = plan.shard, .pso = plan.digest, .content = plan.content.name(plan.digest)},
                      .digest = blueprint.digest,
                      .label = blueprint.label,
                      .caller = blueprint.caller};
    Result<NativePtr> part = making_.get(plan.key + to_string(order.item.content), blueprint.caller, [&] {
        return driver_->create(order, [&](const CreateInfo& info) { return backend_->create_part(plan.part, info); });
    });
    if (part) {
        keep(plan, *part, blueprint.reloads);
    }
    return part;
}

void Linker::keep(const Plan& plan, const NativePtr& part, std::uint32_t reloads) {
    Kept kept{.part = part};
    const std::lock_guard lock(mutex_);
    for (const ShaderStage& stage : plan.desc.program.stages) {
        if (const auto reload = last_reload_.find(stage.shader);
            reload != last_reload_.end() && reload->second > reloads) {
            return;
        }
        kept.shaders.push_back(stage.shader);
    }
    kept_.try_emplace(plan.key, std::move(kept));
}

void Linker::forget(ShaderId shader) {
    // Released after the lock, because that may run the engine's deleters.
    std::vector<NativePtr> forgotten;
    const std::lock_guard lock(mutex_);
    last_reload_[shader] = ++reloads_;
    std::erase_if(kept_, [&](const auto& entry) {
        const std::vector<ShaderId>& shaders = entry.second.shaders;
        const bool uses_it = std::find(shaders.begin(), shaders.end(), shader) != shaders.end();
        if (uses_it) {
            forgotten.push_back(entry.second.part);
        }
        return uses_it;
    });
}

} // namespace pso::runtime
