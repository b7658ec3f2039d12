#include "attaching/tether.hpp"
#include "vulkan/context.hpp"

namespace pso::vulkan {

using runtime::Runtime;

Result<std::unique_ptr<Attachment>> attach(const Config& config, const Options& options) {
    Result<std::unique_ptr<Backend>> backend = create_backend(config);
    if (!backend && backend.error().code != Errc::unsupported) {
        return backend.error();
    }
    attaching::Route* const route = attaching::open_route(config.device, device_functions(config));
    if (route == nullptr) {
        return Error{Errc::invalid, "the device is attached already"};
    }
    if (!backend) {
        Log(options.log).warn("going on without a pipeline cache: {}", backend.error().message);
    }
    return std::make_unique<Attachment>(std::make_unique<attaching::Tether>(
        *route, backend ? *std::move(backend) : nullptr, options, feature_names(*config.device_info)));
}

Attachment::Attachment(std::unique_ptr<attaching::Tether> tether) : tether_(std::move(tether)) {}

Attachment::~Attachment() = default;

Batch Attachment::precaching() const {
    return tether_->precaching();
}

void Attachment::set_phase(Phase phase) {
    tether_->visit([&](Runtime& runtime) { runtime.set_phase(phase); });
}

void Attachment::end_frame() {
    // No pipeline of ours is ever drawn with, so none waits for a frame to complete.
    tether_->visit([](Runtime& runtime) { runtime.end_frame({}); });
}

void Attachment::record_as(std::string_view group, std::uint64_t usage) {
    tether_->visit([&](Runtime& runtime) { runtime.recorder().record_as(group, usage); });
}

Result<> Attachment::flush() {
    Result<> saved;
    tether_->visit([&](Runtime& runtime) { saved = runtime.flush(); });
    return saved;
}

bool Attachment::shutdown(std::chrono::nanoseconds timeout) {
    bool finished = true;
    tether_->visit([&](Runtime& runtime) { finished = runtime.shutdown(timeout); });
    return finished;
}

Stats Attachment::stats() const {
    return tether_->stats();
}

Report Attachment::report() const {
    Report report{.stats = stats()};
    tether_->visit([&](Runtime& runtime) { report = runtime.explainer().report(); });
    return report;
}

} // namespace pso::vulkan
