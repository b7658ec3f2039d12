#include "store/captured.hpp"

namespace pso {
namespace {

template <class IdType>
IdType add_to(store::Captured& captured, list::AssetKind kind, const Asset& asset, std::string_view name) {
    const list::AssetId id = captured.add(kind, asset, name);
    return {id.high, id.low};
}

} // namespace

Capture::Capture(std::string_view api, const Options& options)
    : captured_(std::make_unique<store::Captured>(api, options)) {}

Capture::~Capture() = default;

ShaderId Capture::add_shader(const Asset& asset, std::string_view name) {
    return add_to<ShaderId>(*captured_, list::AssetKind::shader, asset, name);
}

LayoutId Capture::add_layout(const Asset& asset, std::string_view name) {
    return add_to<LayoutId>(*captured_, list::AssetKind::layout, asset, name);
}

PassId Capture::add_pass(const Asset& asset, std::string_view name) {
    return add_to<PassId>(*captured_, list::AssetKind::pass, asset, name);
}

void Capture::set_features(std::vector<std::string> names) {
    captured_->set_features(std::move(names));
}

Result<> Capture::flush() {
    return captured_->save();
}

Result<Asset> Capture::shader(const ShaderStage& stage) {
    return captured_->find(list::AssetKey::of(list::AssetKind::shader, stage.shader), &stage);
}

Result<Asset> Capture::layout(LayoutId id) {
    return captured_->find(list::AssetKey::of(list::AssetKind::layout, id));
}

Result<Asset> Capture::pass(PassId id) {
    return captured_->find(list::AssetKey::of(list::AssetKind::pass, id));
}

} // namespace pso
