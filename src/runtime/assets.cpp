#include "runtime/assets.hpp"

#include "base/text.hpp"
#include "key/interface.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

/// Checks the Source's answer about `id`, and moves it to `out`.
template <class IdType>
Result<> accept(std::string_view what, IdType id, Result<Asset> answer, Asset& out) {
    if (!answer) {
        // Other codes would be taken for the driver's.
        const Errc code = answer.error().code;
        const bool known = code == Errc::not_yet || code == Errc::not_found || code == Errc::unsupported;
        return make_error(known ? code : Errc::failed, "{} {}: {}", what, to_string(id), answer.error().message);
    }
    if (!answer->content && answer->native != NativeObject::none) {
        return make_error(Errc::invalid, "{} {}: a native object needs a content hash", what, to_string(id));
    }
    out = *std::move(answer);
    out.content = out.content ? out.content : ContentHash::of(out.bytes);
    return {};
}

/// Enough for the hashes of a description and all of its inputs.
class NameBuffer {
public:
    void push_back(std::byte byte) { bytes_[size_++] = byte; }
    [[nodiscard]] const std::byte* data() const { return bytes_.data(); }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    std::array<std::byte, (max_stages + 3) * sizeof(Digest)> bytes_;
    std::size_t size_ = 0;
};

} // namespace

Digest Content::name(Digest pso) const {
    BasicWriter<NameBuffer> hashes;
    hashes.id(pso);
    for (const Asset& shader : std::span(shaders).first(shader_count)) {
        hashes.id(shader.content);
    }
    hashes.id(layout ? layout->content : ContentHash{});
    hashes.id(pass ? pass->content : ContentHash{});
    return Digest::of(hashes.view());
}

InterfaceHash Content::interface_hash() const {
    std::array<InterfaceHash, max_stages> hashes{};
    std::transform(shaders.begin(), shaders.end(), hashes.begin(), [](const Asset& a) { return a.interface_hash; });
    return key::combine(std::span(hashes).first(shader_count));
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
    std::atomic<bool> kept{false}; ///< Only saves taking the lock to keep it again: it orders nothing.
};

Assets::Assets(Backend& backend, Source& source, const key::Interner& interner)
    : backend_(&backend),
      source_(&source),
      interner_(&interner),
      render_passes_(backend.device().capabilities.render_passes) {}

Result<> Assets::fetch_bindings(const PsoDesc& desc, Content& content) {
    Result<> result;
    if (desc.layout) {
        result = accept("layout", desc.layout, source_->layout(desc.layout), content.layout.emplace());
    }
    if (result && desc.targets.pass && render_passes_) {
        result = accept("render pass", desc.targets.pass, source_->pass(desc.targets.pass), content.pass.emplace());
    }
    return result;
}

Result<> Assets::fetch_shaders(const PsoDesc& desc, Content& content) {
    if (desc.program.kind == PipelineKind::ray_tracing) {
        return Error{Errc::unsupported, "program.kind: ray tracing pipelines are not supported"};
    }
    assert(desc.program.stages.size() <= max_stages);
    for (const ShaderStage& stage : desc.program.stages) {
        Asset& shader = content.shaders[content.shader_count++];
        if (Result<> result = accept("shader", stage.shader, source_->shader(stage), shader); !result) {
            return result;
        }
    }
    return {};
}

Result<Inputs> Assets::prepare(const PsoDesc& desc, const Content& content, Caller caller) {
    Inputs inputs;
    inputs.shader_count = content.shader_count;
    Result<> result;
    for (std::size_t i = 0; result && i < content.shader_count; ++i) {
        result = prepare_one(AssetKind::shader, desc.program.stages[i].shader, content.shaders[i], caller,
                             inputs.shaders[i], inputs.shader_owners[i]);
    }
    if (result && content.layout) {
        result = prepare_one(AssetKind::layout, {}, *content.layout, caller, inputs.layout, inputs.layout_owner);
    }
    if (result && content.pass) {
        result = prepare_one(AssetKind::pass, {}, *content.pass, caller, inputs.pass, inputs.pass_owner);
    }
    if (!result) {
        return result.error();
    }
    return inputs;
}

Result<> Assets::prepare_one(AssetKind kind, ShaderId shader, const Asset& asset, Caller caller, Input& input,
                             std::shared_ptr<const void>& owner) {
    input = {.bytes = asset.bytes, .native = asset.native};
    if (asset.native != NativeObject::none) {
        owner = asset.owner;
        return {};
    }
    Result<ObjectPtr> object = objects_.get({kind, asset.content}, caller, [&]() -> Result<ObjectPtr> {
        const Result<NativeObject> made = backend_->prepare(kind, asset.bytes);
        if (!made) {
            return shader ? with_context("shader " + to_string(shader), made.error()) : made.error();
        }
        return *made != NativeObject::none ? std::make_shared<Object>(*backend_, kind, asset, *made) : nullptr;
    });
    if (!object) {
        return object.error();
    }
    if (*object != nullptr) {
        input.native = (*object)->native;
        keep(shader, *object);
        owner = *std::move(object);
    }
    return {};
}

void Assets::keep(ShaderId shader, const ObjectPtr& object) {
    if (object->kept.load(std::memory_order_relaxed)) {
        return;
    }
    ObjectPtr replaced;
    const std::lock_guard lock(mutex_);
    if (object->kind != AssetKind::shader) {
        if (!programs_.empty() && !object->kept.exchange(true, std::memory_order_relaxed)) {
            bindings_.push_back(object);
        }
    } else if (const auto expected = shaders_.find(shader); expected != shaders_.end()) {
        // One module for each id, so that a Source that specialises its bytecode does not pile them up.
        replaced = std::exchange(expected->second.module, object);
        if (replaced != nullptr) {
            replaced->kept.store(false, std::memory_order_relaxed);
        }
        object->kept.store(true, std::memory_order_relaxed);
    }
}

void Assets::expect(ProgramKey program) {
    const std::lock_guard lock(mutex_);
    ExpectedProgram& expected = programs_[program];
    if (expected.count++ > 0 || interner_->kind(program) == PipelineKind::ray_tracing) {
        return;
    }
    for (const ShaderStage& stage : interner_->program(program).stages) {
        expected.shaders[expected.shader_count++] = stage.shader;
        ++shaders_[stage.shader].programs;
    }
}

void Assets::stop_expecting(ProgramKey program) {
    // Released after the lock.
    std::array<ObjectPtr, max_stages> modules;
    std::vector<ObjectPtr> bindings;

    const std::lock_guard lock(mutex_);
    const auto expected = programs_.find(program);
    if (--expected->second.count > 0) {
        return;
    }
    for (std::uint32_t i = 0; i < expected->second.shader_count; ++i) {
        const auto shader = shaders_.find(expected->second.shaders[i]);
        if (--shader->second.programs == 0) {
            modules[i] = std::move(shader->second.module);
            shaders_.erase(shader);
        }
    }
    programs_.erase(expected);
    if (programs_.empty()) {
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
