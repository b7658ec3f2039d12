#include "runtime/builder.hpp"

#include "runtime/assembler.hpp"
#include "runtime/home.hpp"

namespace pso::runtime {
namespace {

/// A quick compile has entries of its own in the disk cache and the journal.
Digest quick_digest(Digest pso) {
    return {.high = ~pso.high, .low = pso.low};
}

/// So has the engine's own creation.
Digest own_digest(Digest pso) {
    return {.high = pso.high, .low = ~pso.low};
}

/// Links and quick compiles are only shortcuts. If the driver will not take one, the whole pipeline is compiled.
bool leaves_the_whole(const Obstacle& obstacle) {
    return obstacle.cause == Cause::unsupported || obstacle.cause == Cause::refused || obstacle.cause == Cause::spared;
}

bool has_d3d12_state(const PsoDesc& desc) {
    const Program& program = desc.program;
    const auto in_stage = [](const ShaderStage& one) {
        return one.stage == Stage::dxil_export || !one.d3d12_name.empty();
    };
    const auto in_group = [](const ShaderGroup& one) { return one.d3d12 != D3d12Group{}; };
    return desc.state.d3d12 != D3d12State{} || desc.vertex_input.d3d12 != D3d12Input{} ||
           program.d3d12 != D3d12Program{} || std::ranges::any_of(program.stages, in_stage) ||
           std::ranges::any_of(program.ray_tracing.groups, in_group);
}

Expected<Product> as_product(Expected<NativePtr> made) {
    if (!made) {
        return made.obstacle();
    }
    KitPtr parts = (*made)->parts;
    return Product{std::move(*made), std::move(parts)};
}

} // namespace

Builder::Builder(Backend& backend, key::Interner& interner, const SlotTable& slots, const Creator::Context& context,
                 Owner owner)
    : backend_(&backend),
      interner_(&interner),
      context_(context),
      owner_(owner),
      linking_(context.options.fast_link && backend.device().capabilities.fast_link),
      may_compile_quickly_(context.options.fast_link && !linking_ && backend.device().capabilities.quick_compile &&
                           context.store.measurements().quick_compile_is_faster != Finding::no),
      creator_(context),
      linker_(backend, creator_, reloads_),
      libraries_(slots, interner, reloads_) {}

Blueprint Builder::blueprint(const Slot& slot) const {
    Blueprint blueprint{.key = slot.sharing != nullptr ? slot.sharing->native_key : slot.key,
                        .shared = slot.sharing != nullptr,
                        .reloads = reloads_.count()};
    interner_->read(blueprint.key, blueprint.desc);
    blueprint.digest = interner_->digest(blueprint.key);
    return blueprint;
}

Expected<Product> Builder::build(Slot& slot, std::string_view label, Goal goal, Caller caller, Vet vet) {
    Blueprint planned = blueprint(slot);
    planned.label = label;
    planned.caller = caller;
    if (planned.shared) {
        if (const Result<DynamicSet> vetted = backend_->foldable(interner_->desc(slot.key)); !vetted) {
            return from_backend(vetted.error());
        }
    }
    Expected<Product> made = make(slot, planned, goal, vet);
    if (made && planned.shared && made->pipeline != nullptr && goal != Goal::warm) {
        latest_.put(latest_key(planned, made->pipeline->grade), made->pipeline);
    }
    // The store has heard of what was created, which in these cases was not the slot's own PSO.
    if (made && (planned.shared || made->pipeline == nullptr || made->pipeline->grade != Grade::optimized) &&
        context_.store.note_present(interner_->digest(slot.key))) {
        context_.saver.changed();
    }
    return made;
}

Expected<Product> Builder::make(Slot& slot, const Blueprint& blueprint, Goal goal, Vet vet) {
    const Caller& caller = blueprint.caller;
    if (!caller.for_draw && !caller.reloads && !creator_.allows_precaching()) {
        return Obstacle{Cause::spared};
    }
    if (owner_ == Owner::engine) {
        const Content named = Content::named_by(blueprint.desc);
        if (is_cached(own_item(blueprint.key.program, blueprint.digest, named), blueprint.digest, named,
                      *caller.errand)) {
            return Product{};
        }
    }
    if (const Expected<> capable = check_capabilities(blueprint.desc); !capable) {
        return capable.obstacle();
    }
    if (const key::Shape kind = shape(slot); kind.involves_libraries() || kind.traces()) {
        return caller.errand->impatient() ? Obstacle{Cause::withdrawn}
                                          : as_product(assemble(slot, blueprint, goal, vet));
    }
    const bool hurried = caller.for_draw && goal == Goal::drawable;
    const bool impatient = caller.errand->impatient();
    for (const Grade grade : {Grade::optimized, Grade::provisional}) {
        if (NativePtr adopted = hurried && blueprint.shared ? latest_.find(latest_key(blueprint, grade)) : nullptr) {
            return as_product(std::move(adopted));
        }
    }
    if (impatient && !links(slot)) {
        return Obstacle{Cause::withdrawn};
    }

    Content content;
    if (const Expected<> fetched = context_.assets.fetch_bindings(blueprint.desc, content); !fetched) {
        return fetched.obstacle();
    }
    if (const KitPtr shaders =
            hurried && links(slot) && !caller.only_if_shunned ? linker_.find_shaders(blueprint, content) : nullptr) {
        if (Expected<NativePtr> linked = link(blueprint, content, *shaders);
            linked || !leaves_the_whole(linked.obstacle())) {
            return as_product(std::move(linked));
        }
    }
    if (impatient) {
        return Obstacle{Cause::withdrawn};
    }

    const Expected<store::Item> item = fetch_shaders(blueprint, content, goal, vet);
    if (!item) {
        return item.obstacle();
    }
    if (goal != Goal::parts) {
        return as_product(make_pipeline(goal, blueprint, content, *item));
    }
    Expected<KitPtr> shaders = linker_.compile_shaders(blueprint, content);
    return shaders ? Expected(Product{.parts = std::move(*shaders)}) : shaders.obstacle();
}

Expected<store::Item> Builder::fetch_shaders(const Blueprint& blueprint, Content& content, Goal goal, Vet vet) {
    if (const Expected<> fetched = context_.assets.fetch_shaders(blueprint.desc, content); !fetched) {
        return fetched.obstacle();
    }
    if (!vet(content.interface_hash())) {
        return Obstacle{Cause::outdated,
                        {Errc::invalid, "its row was recorded when its shaders had other inputs or bindings"}};
    }
    const store::Item item = whole_item(blueprint, content);
    if (const Expected<> fits = check_fit(goal, blueprint, content, item); !fits) {
        return fits.obstacle();
    }
    return item;
}

Expected<> Builder::check_capabilities(const PsoDesc& desc) const {
    const Capabilities& can = backend_->device().capabilities;
    const Program& program = desc.program;
    const auto has_state = [](const auto& holder) { return !holder.vulkan.empty(); };
    const char* lacking = nullptr;
    if (!can.ray_tracing && program.kind == PipelineKind::ray_tracing) {
        lacking = "program.kind: this device has no ray tracing pipelines, or they are not enabled";
    } else if (!can.libraries && (program.flags.has(ProgramFlag::library) || !program.libraries.empty())) {
        lacking = "program: this device has no pipeline libraries, or they are not enabled";
    } else if (!can.vulkan_state && has_state(desc.state)) {
        lacking = "state.vulkan: only Vulkan has this state";
    } else if (!can.vulkan_state && (has_state(program) || std::ranges::any_of(program.stages, has_state))) {
        lacking = "program.vulkan: only Vulkan has this state";
    } else if (!can.d3d12_state && has_d3d12_state(desc)) {
        lacking = "d3d12: only D3D12 has this state";
    }
    return lacking != nullptr ? Obstacle{Cause::unsupported, {Errc::unsupported, lacking}} : Expected<>();
}

std::vector<Slot*> Builder::libraries_of(const Slot& slot) const {
    Expected<std::vector<Slot*>> found =
        shape(slot).links ? libraries_.of(interner_->program(slot.key.program)) : Obstacle{};
    return found ? std::move(*found) : std::vector<Slot*>();
}

Expected<NativePtr> Builder::assemble(Slot& slot, const Blueprint& blueprint, Goal goal, Vet vet) {
    const auto compile_one = [&](const Slot& one, Content& content, const Caller& caller) -> Expected<NativePtr> {
        if (&one == &slot) {
            Blueprint own = blueprint;
            own.caller = caller;
            return compile_linkage(own, content, goal, vet);
        }
        Blueprint library = this->blueprint(one);
        library.label = libraries_.label(one);
        library.caller = caller;
        const Expected<> capable = check_capabilities(library.desc);
        return capable ? compile_linkage(library, content, goal, [](InterfaceHash) { return true; })
                       : capable.obstacle();
    };
    return Assembler(slot, libraries_, *interner_, blueprint.caller, blueprint.reloads, compile_one).assemble();
}

Expected<NativePtr> Builder::compile_linkage(const Blueprint& blueprint, Content& content, Goal goal, Vet vet) {
    const Expected<> bound = context_.assets.fetch_bindings(blueprint.desc, content);
    const Expected<store::Item> item = bound ? fetch_shaders(blueprint, content, goal, vet) : bound.obstacle();
    Expected<NativePtr> made = item ? compile({.call = Call::whole,
                                               .desc = blueprint.desc,
                                               .content = content,
                                               .item = *item,
                                               .digest = blueprint.digest,
                                               .label = blueprint.label,
                                               .caller = blueprint.caller})
                                    : item.obstacle();
    if (!made) {
        return made;
    }
    Linkage linkage{.libraries = std::move(content.libraries),
                    .content = item->content,
                    .group_count = static_cast<std::uint32_t>(blueprint.desc.program.ray_tracing.groups.size()),
                    .generation = generations_.fetch_add(1, std::memory_order_relaxed) + 1};
    for (const NativePtr& library : linkage.libraries) {
        linkage.group_count += library->linkage->group_count;
    }
    Result<GroupHandles> handles = GroupHandles{};
    // One that can be grown is shared, so a draw may get it whatever it was made for.
    if (const key::Shape kind = interner_->shape(blueprint.key.program);
        kind.traces() && (goal != Goal::warm || (kind.growable && owner_ == Owner::library))) {
        handles = backend_->group_handles((*made)->pipeline, linkage.group_count);
        linkage.handles = handles ? std::make_shared<const GroupHandles>(std::move(*handles)) : nullptr;
    }
    (*made)->linkage = std::make_unique<const Linkage>(std::move(linkage));
    return handles ? made : from_backend(handles.error());
}

store::Item Builder::whole_item(const Blueprint& blueprint, const Content& content) const {
    Digest name = content.name(blueprint.digest);
    // An attached engine's digests cover the content of its libraries already.
    if (!content.libraries.empty() && owner_ == Owner::library) {
        Writer all;
        all.id(name);
        for (const NativePtr& library : content.libraries) {
            all.id(library->linkage->content);
        }
        name = Digest::of(all.view());
    }
    return {.program = home_of(*interner_, blueprint.key.program),
            .pso = blueprint.digest,
            .content = name,
            .cacheable = is_cacheable(blueprint.key.program)};
}

store::Item Builder::own_item(ProgramKey program, Digest pso, const Content& content) const {
    return {.program = home_of(*interner_, program),
            .pso = own_digest(pso),
            .content = content.name(own_digest(pso)),
            .may_vary = backend_->device().capabilities.hit_feedback,
            .cacheable = is_cacheable(program)};
}

bool Builder::is_cacheable(ProgramKey program) const {
    return backend_->device().capabilities.caches_ray_tracing ||
           interner_->shape(program).kind != PipelineKind::ray_tracing;
}

bool Builder::is_cached(const store::Item& own, Digest pso, const Content& content, Errand& errand) const {
    return own.cacheable &&
           (context_.store.look_up(own, errand) == store::Listed::yes ||
            context_.store.look_up({own.program, pso, content.name(pso)}, errand) == store::Listed::yes);
}

/// A draw's description is the game's own of today, and what the disk cache lists has been compiled as it is. Anything
/// else may be from before a patch.
Expected<> Builder::check_fit(Goal goal, const Blueprint& blueprint, const Content& content,
                              const store::Item& item) const {
    const Caller& caller = blueprint.caller;
    if (caller.for_draw || (goal == Goal::optimized && !caller.reloads) ||
        (goal != Goal::parts && context_.store.look_up(item, *caller.errand) == store::Listed::yes)) {
        return {};
    }
    return context_.assets.check_fit(blueprint.desc, content);
}

Builder::NativeKey Builder::latest_key(const Blueprint& blueprint, Grade grade) const {
    const std::uint32_t generation = reloads_.generation(blueprint.desc.program, blueprint.reloads);
    return {blueprint.key, {.high = blueprint.digest.high + generation, .low = blueprint.digest.low}, grade};
}

Expected<NativePtr> Builder::make_pipeline(Goal goal, const Blueprint& blueprint, const Content& content,
                                           const store::Item& item) {
    const Order whole{.call = Call::whole,
                      .desc = blueprint.desc,
                      .content = content,
                      .item = item,
                      .digest = blueprint.digest,
                      .label = blueprint.label,
                      .caller = blueprint.caller};
    if (goal == Goal::drawable && !blueprint.caller.only_if_shunned) {
        Expected<NativePtr> provisional = make_provisional(blueprint, whole);
        if (provisional ? *provisional != nullptr : !leaves_the_whole(provisional.obstacle())) {
            return provisional;
        }
    }
    return share(blueprint, whole.item.content, Grade::optimized, [&] { return compile(whole); });
}

/// Null where the optimised pipeline is as quick to get.
Expected<NativePtr> Builder::make_provisional(const Blueprint& blueprint, const Order& whole) {
    const bool linked = linking_ && blueprint.desc.program.kind != PipelineKind::compute;
    // A shortcut past a part of the cache that waits for a drawing thread would keep it waiting for ever.
    if (!(linked || compiles_quickly()) || !context_.store.may_read(whole.item.program, *blueprint.caller.errand) ||
        (blueprint.shared && shared_.find({blueprint.key, whole.item.content, Grade::optimized}) != nullptr) ||
        context_.store.look_up(whole.item, *blueprint.caller.errand) == store::Listed::yes) {
        return NativePtr();
    }
    if (linked) {
        const Expected<KitPtr> shaders = linker_.compile_shaders(blueprint, whole.content);
        return shaders ? link(blueprint, whole.content, **shaders) : shaders.obstacle();
    }
    return share(blueprint, whole.item.content, Grade::provisional, [&] {
        Order quick = whole;
        quick.call = Call::quick;
        quick.item.pso = quick_digest(whole.item.pso);
        quick.item.content = whole.content.name(quick.item.pso);
        return compile(quick);
    });
}

Expected<NativePtr> Builder::link(const Blueprint& blueprint, const Content& content, const Kit& shaders) {
    // A link is made of existing parts, whatever the Source has now, so their generation stands in for their content.
    const Content bindings{.layout = content.layout, .pass = content.pass};
    const Digest name = bindings.name(latest_key(blueprint, Grade::provisional).content);
    return share(blueprint, name, Grade::provisional, [&] { return linker_.link(blueprint, content, shaders); });
}

Expected<NativePtr> Builder::compile(const Order& order) {
    return creator_.create(order, [&](const CreateInfo& info) { return backend_->create(info); });
}

Expected<NativePtr> Builder::share(const Blueprint& blueprint, Digest content, Grade grade,
                                   FunctionRef<Expected<NativePtr>()> make_own) {
    return blueprint.shared ? shared_.get({blueprint.key, content, grade}, *blueprint.caller.errand, make_own)
                            : make_own();
}

bool Builder::compiles_quickly() const {
    return may_compile_quickly_ && context_.timings.quick_compile_is_faster() != Finding::no;
}

void Builder::retire(Digest pso) {
    for (const Digest digest : {pso, own_digest(pso)}) {
        if (context_.store.forget(digest)) {
            context_.saver.changed();
        }
    }
}

void Builder::note_gone(const Slot& slot) {
    const Blueprint gone = blueprint(slot);
    std::vector<Digest> digests{interner_->digest(slot.key), gone.digest};
    if (owner_ == Owner::engine) {
        digests.push_back(own_digest(gone.digest));
    } else if (links(slot)) {
        const std::array<Digest, 2> parts = linker_.shader_digests(gone);
        digests.insert(digests.end(), parts.begin(), parts.end());
    } else if (may_compile_quickly_) {
        digests.push_back(quick_digest(gone.digest));
    }
    for (const Digest digest : digests) {
        if (context_.store.note_gone(digest)) {
            context_.saver.changed();
        }
    }
}

} // namespace pso::runtime
