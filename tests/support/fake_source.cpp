#include "support/fake_source.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"

#include <gtest/gtest.h>

namespace pso::test {
namespace {

std::string shader_text(ShaderId id, std::uint32_t edits) {
    return fmt::format("shader {} edit {}", to_string(id), edits);
}

} // namespace

FakeSource::~FakeSource() {
    EXPECT_EQ(live_assets(), 0U) << "assets are still held";
}

Result<Asset> FakeSource::shader(const ShaderStage& stage) {
    std::unique_lock lock(mutex_);
    ++shaders_[stage.shader].requests;
    const Shader found = shaders_[stage.shader];
    const auto hook = on_shader_;
    lock.unlock();

    if (hook) {
        hook(stage);
    }
    if (found.withheld) {
        return make_error(*found.withheld, "shader {} is withheld", to_string(stage.shader));
    }
    Asset asset = lend(shader_text(stage.shader, found.edits));
    asset.interface_hash = found.interface_hash;
    return asset;
}

Result<Asset> FakeSource::layout(LayoutId id) {
    return lend("layout " + to_string(id));
}

Result<Asset> FakeSource::pass(PassId id) {
    return lend("pass " + to_string(id));
}

void FakeSource::edit(ShaderId id) {
    const std::lock_guard lock(mutex_);
    ++shaders_[id].edits;
}

void FakeSource::set_interface(ShaderId id, InterfaceHash hash) {
    const std::lock_guard lock(mutex_);
    shaders_[id].interface_hash = hash;
}

void FakeSource::withhold(ShaderId id, Errc answer) {
    const std::lock_guard lock(mutex_);
    shaders_[id].withheld = answer;
}

void FakeSource::mount(ShaderId id) {
    const std::lock_guard lock(mutex_);
    shaders_[id].withheld.reset();
}

void FakeSource::on_shader(std::function<void(const ShaderStage&)> hook) {
    const std::lock_guard lock(mutex_);
    on_shader_ = std::move(hook);
}

void FakeSource::on_release(std::function<void()> hook) {
    const std::lock_guard lock(mutex_);
    on_release_ = std::move(hook);
}

std::string FakeSource::content(ShaderId id) const {
    return shader_text(id, find(id).edits);
}

std::size_t FakeSource::requests(ShaderId id) const {
    return find(id).requests;
}

FakeSource::Shader FakeSource::find(ShaderId id) const {
    const std::lock_guard lock(mutex_);
    const auto found = shaders_.find(id);
    return found == shaders_.end() ? Shader{} : found->second;
}

Asset FakeSource::lend(std::string content) {
    ++live_assets_;
    const std::shared_ptr<std::string> owner(new std::string(std::move(content)), [this](std::string* text) {
        // A late reader sees changed bytes even without a sanitizer.
        text->assign(text->size(), '#');
        delete text;
        std::unique_lock lock(mutex_);
        const auto hook = on_release_;
        lock.unlock();
        if (hook) {
            hook();
        }
        --live_assets_;
    });
    return {.bytes = as_bytes(*owner), .owner = owner};
}

} // namespace pso::test
