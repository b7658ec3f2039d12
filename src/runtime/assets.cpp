#include "runtime/assets.hpp"

#include "base/text.hpp"
#include "key/interface.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

Cause cause_of_source(Errc code) {
    switch (code) {
    case Errc::not_yet: return Cause::not_yet;
    case Errc::not_found: return Cause::gone;
    case Errc::unsupported: return Cause::unsupported;
    case Errc::out_of_memory:
    case Errc::busy: return Cause::shortage;
    default: return Cause::refused;
    }
}

/// Checks the Source's answer about `id`, and moves it to `out`.
template <class IdType>
Expected<> accept(std::string_view what, IdType id, Result<Asset> answer, Asset& out) {
    if (!answer) {
        const Error& error = answer.error();
        return Obstacle{cause_of_source(error.code),
                        make_error(error.code, "{} {}: {}", what, to_string(id), error.message)};
    }
    if (!answer->content && answer->native != NativeObject::none) {
        return Obstacle{Cause::refused,
                        make_error(Errc::invalid, "{} {}: a native object needs a content hash", what, to_string(id))};
    }
    out = *std::move(answer);
    out.content = out.content ? out.content : ContentHash::of(out.bytes);
    return {};
}

/// Such a library may have hundreds of exports, and is too large to fetch and hash for each.
bool are_one_dxil_library(const ShaderStage& a, const ShaderStage& b) {
    return a.shader == b.shader && !a.d3d12_name.empty() && !b.d3d12_name.empty() && a.constants == b.constants;
}

/// Enough for the hashes of a description and all of its inputs, unless it traces rays.
using NameBuffer = FixedBuffer<(usual_stages + 3) * sizeof(Digest)>;

template <class Buffer>
Digest name_with(Digest pso, const Content& content) {
    BasicWriter<Buffer> hashes;
    hashes.id(pso);
    for (const Asset& shader : content.shaders) {
        hashes.id(shader.content);
    }
    hashes.id(content.layout ? content.layout->content : ContentHash{});
    hashes.id(content.pass ? content.pass->content : ContentHash{});
    for (const std::optional<Asset>& layout : content.associated) {
        hashes.id(layout ? layout->content : ContentHash{});
    }
    return Digest::of(hashes.view());
}

} // namespace

Content Content::named_by(const PsoDesc& desc) {
    const auto asset = [](auto id) { return id ? std::optional(Asset{.content = {id.high, id.low}}) : std::nullopt; };
    Content content{.layout = asset(desc.layout), .pass = asset(desc.targets.pass)};
    for (const ShaderStage& stage : desc.program.stages) {
        content.shaders.emplace_back().content = {stage.shader.high, stage.shader.low};
    }
    for (const D3d12Association& association : desc.program.d3d12.associations) {
        content.associated.push_back(asset(association.layout));
    }
    return content;
}

Digest Content::name(Digest pso) const {
    return shaders.size() + associated.size() <= usual_stages ? name_with<NameBuffer>(pso, *this)
                                                              : name_with<Bytes>(pso, *this);
}

InterfaceHash Content::interface_hash() const {
    PerStage<InterfaceHash> hashes;
    for (const Asset& shader : shaders) {
        hashes.emplace_back() = shader.interface_hash;
    }
    return key::combine(hashes);
}

store::Ancestry Content::ancestry(std::span<const ShaderStage> stages, Digest program) const {
    const auto tag = [](ContentHash content, std::uint64_t detail) {
        BasicWriter<NameBuffer> both;
        both.id(content);
        both.fixed(detail);
        return hash64(both.view());
    };
    store::Ancestry ancestry{.layout = store::Tag{layout ? tag(layout->content, 0) : 0}};
    BasicWriter<NameBuffer> all;
    all.id(program);
    std::uint64_t further = 0;
    for (std::size_t i = 0; i < shaders.size(); ++i) {
        const std::uint64_t shader = tag(shaders[i].content, hash64(as_bytes(stages[i].entry)));
        if (i < ancestry.shaders.size()) {
            ancestry.shaders[i] = store::Tag{shader};
            all.fixed(shader);
        } else {
            further = mix(further, shader);
        }
    }
    if (shaders.size() > ancestry.shaders.size()) {
        // The journal has no room for them all, and a few of many are no better suspects than the rest.
        ancestry.shaders = {};
        all.fixed(further);
    }
    ancestry.program = program ? store::Tag{hash64(all.view())} : store::Tag::none;
    return ancestry;
}

/// What `Backend::prepare` made, with the bytes that it may still read.
struct Assets::Object {
    Object(Backend& made_by, AssetKind asset_kind, const Asset& asset, NativeObject made)
        : backend(&made_by), kind(asset_kind), native(made), owner(asset.owner) {}
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    ~Object() { backend->release(kind, native); }

    Backend* backend;
    AssetKind kind;
    NativeObject native;
    std::shared_ptr<const void> owner;
    std::atomic<bool> kept{false}; ///< It only saves taking a lock to keep it again, and orders nothing.
};

Assets::Assets(Backend& backend, Source& source, const key::Interner& interner)
    : backend_(&backend),
      source_(&source),
      interner_(&interner),
      render_passes_(backend.device().capabilities.render_passes) {}

Expected<> Assets::fetch_bindings(const PsoDesc& desc, Content& content) {
    Expected<> result;
    if (desc.layout) {
        result = accept("layout", desc.layout, source_->layout(desc.layout), content.layout.emplace());
    }
    if (result && desc.targets.pass && render_passes_) {
        result = accept("render pass", desc.targets.pass, source_->pass(desc.targets.pass), content.pass.emplace());
    }
    for (const D3d12Association& association : desc.program.d3d12.associations) {
        std::optional<Asset>& asset = content.associated.emplace_back();
        if (result && association.layout) {
            result = accept("layout", association.layout, source_->layout(association.layout), asset.emplace());
        }
    }
    return result;
}

Expected<> Assets::fetch_shaders(const PsoDesc& desc, Content& content) {
    const std::vector<ShaderStage>& stages = desc.program.stages;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        const ShaderStage& stage = stages[i];
        Asset& shader = content.shaders.emplace_back();
        if (i > 0 && are_one_dxil_library(stages[i - 1], stage)) {
            shader = content.shaders[i - 1];
        } else if (Expected<> result = accept("shader", stage.shader, source_->shader(stage), shader); !result) {
            return result;
        }
    }
    return {};
}

Expected<> Assets::check_fit(const PsoDesc& desc, const Content& content) const {
    const auto input = [](const Asset& asset) { return Input{.bytes = asset.bytes, .native = asset.native}; };
    PerStage<Input> shaders;
    for (const Asset& shader : content.shaders) {
        shaders.emplace_back() = input(shader);
    }
    std::vector<Input> associated;
    associated.reserve(content.associated.size());
    for (const std::optional<Asset>& layout : content.associated) {
        associated.push_back(layout ? input(*layout) : Input{});
    }
    const Result<> fits = backend_->fits({.desc = desc,
                                          .shaders = shaders,
                                          .layout = content.layout ? input(*content.layout) : Input{},
                                          .pass = content.pass ? input(*content.pass) : Input{},
                                          .associated = associated});
    return fits ? Expected<>() : Obstacle{Cause::misfit, fits.error()};
}

Expected<Inputs> Assets::prepare(const PsoDesc& desc, const Content& content, Errand& errand, Escort escort) {
    Inputs inputs;
    Expected<> result;
    for (std::size_t i = 0; result && i < content.shaders.size(); ++i) {
        result = prepare_one(AssetKind::shader, desc.program.stages[i].shader, content.shaders[i], errand, escort,
                             inputs.shaders.emplace_back(), inputs.shader_owners.emplace_back());
    }
    if (result && content.layout) {
        result =
            prepare_one(AssetKind::layout, {}, *content.layout, errand, escort, inputs.layout, inputs.layout_owner);
    }
    if (result && content.pass) {
        result = prepare_one(AssetKind::pass, {}, *content.pass, errand, escort, inputs.pass, inputs.pass_owner);
    }
    for (const std::optional<Asset>& layout : content.associated) {
        Input& input = inputs.associated.emplace_back();
        if (result && layout) {
            result = prepare_one(AssetKind::layout, {}, *layout, errand, escort, input,
                                 inputs.associated_owners.emplace_back());
        }
    }
    if (!result) {
        return result.obstacle();
    }
    return inputs;
}

Expected<> Assets::prepare_one(AssetKind kind, ShaderId shader, const Asset& asset, Errand& errand, Escort escort,
                               Input& input, std::shared_ptr<const void>& owner) {
    input = {.bytes = asset.bytes, .native = asset.native};
    if (asset.native != NativeObject::none) {
        owner = asset.owner;
        return {};
    }
    Expected<ObjectPtr> object = objects_.get({kind, asset.content}, errand, [&]() -> Expected<ObjectPtr> {
        if (errand.stopped()) {
            return Obstacle{Cause::withdrawn};
        }
        Result<NativeObject> made = NativeObject::none;
        escort([&] { made = backend_->prepare(kind, asset.bytes); });
        if (!made) {
            return from_backend(shader ? with_context("shader " + to_string(shader), made.error()) : made.error());
        }
        return *made != NativeObject::none ? std::make_shared<Object>(*backend_, kind, asset, *made) : nullptr;
    });
    if (!object) {
        return object.obstacle();
    }
    if (*object != nullptr) {
        input.native = (*object)->native;
        if (!(*object)->kept.load(std::memory_order_relaxed)) {
            kind == AssetKind::shader ? keep(shader, *object) : keep_binding(*object);
        }
        owner = std::move(*object);
    }
    return {};
}

void Assets::keep(ShaderId shader, const ObjectPtr& object) {
    ObjectPtr replaced;
    auto& shaders = shaders_.piece_of(shader);
    const std::lock_guard lock(shaders.mutex);
    if (const auto expected = shaders.entries.find(shader); expected != shaders.entries.end()) {
        // Each id keeps one module, so that a Source that specialises its bytecode does not pile them up.
        replaced = std::exchange(expected->second.module, object);
        if (replaced != nullptr) {
            replaced->kept.store(false, std::memory_order_relaxed);
        }
        object->kept.store(true, std::memory_order_relaxed);
    }
}

void Assets::keep_binding(const ObjectPtr& object) {
    const std::lock_guard lock(bindings_mutex_);
    if (expected_.load() > 0 && !object->kept.exchange(true, std::memory_order_relaxed)) {
        bindings_.push_back(object);
    }
}

void Assets::expect(ProgramKey program) {
    auto& programs = programs_.piece_of(program);
    const std::lock_guard lock(programs.mutex);
    ExpectedProgram& expected = programs.entries[program];
    if (expected.count++ > 0) {
        return;
    }
    ++expected_;
    for (const ShaderStage& stage : interner_->program(program).stages) {
        expected.shaders.emplace_back() = stage.shader;
        auto& shaders = shaders_.piece_of(stage.shader);
        const std::lock_guard shaders_lock(shaders.mutex);
        ++shaders.entries[stage.shader].programs;
    }
}

void Assets::stop_expecting(ProgramKey program) {
    // These are let go after the locks, because that may run the engine's deleters.
    PerStage<ObjectPtr> modules;
    std::vector<ObjectPtr> bindings;

    auto& programs = programs_.piece_of(program);
    const std::lock_guard lock(programs.mutex);
    const auto expected = programs.entries.find(program);
    if (--expected->second.count > 0) {
        return;
    }
    for (const ShaderId id : expected->second.shaders) {
        auto& shaders = shaders_.piece_of(id);
        const std::lock_guard shaders_lock(shaders.mutex);
        const auto shader = shaders.entries.find(id);
        if (--shader->second.programs == 0) {
            modules.emplace_back() = std::move(shader->second.module);
            shaders.entries.erase(shader);
        }
    }
    programs.entries.erase(expected);
    if (--expected_ == 0) {
        const std::lock_guard bindings_lock(bindings_mutex_);
        bindings.swap(bindings_);
    }
    for (const std::span<ObjectPtr> released : {std::span<ObjectPtr>(modules), std::span(bindings)}) {
        for (const ObjectPtr& object : released) {
            if (object != nullptr) {
                object->kept.store(false, std::memory_order_relaxed);
            }
        }
    }
}

} // namespace pso::runtime
