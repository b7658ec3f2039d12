#include "attaching/link.hpp"
#include "vulkan/context.hpp"

namespace pso::vulkan {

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
    return std::make_unique<Attachment>(std::make_unique<attaching::Link>(
        *route, backend ? *std::move(backend) : nullptr, options, feature_names(*config.device_info)));
}

Attachment::Attachment(std::unique_ptr<attaching::Link> link) : link_(std::move(link)) {}

Attachment::~Attachment() = default;

Batch Attachment::precaching() const {
    return link_->precaching();
}

void Attachment::set_phase(Phase phase) {
    if (attaching::Parts* const parts = link_->parts()) {
        parts->runtime.set_phase(phase);
    }
}

void Attachment::end_frame() {
    if (attaching::Parts* const parts = link_->parts()) {
        // No pipeline of ours is ever drawn with, so none waits for a frame to complete.
        parts->runtime.end_frame({});
    }
}

void Attachment::record_as(std::string_view group, std::uint64_t usage) {
    if (attaching::Parts* const parts = link_->parts()) {
        parts->runtime.recorder().record_as(group, usage);
    }
}

Result<> Attachment::flush() {
    return link_->parts() != nullptr ? link_->parts()->runtime.flush() : Result<>();
}

bool Attachment::shutdown(std::chrono::nanoseconds timeout) {
    return link_->parts() == nullptr || link_->parts()->runtime.shutdown(timeout);
}

Stats Attachment::stats() const {
    return link_->stats();
}

Report Attachment::report() const {
    return link_->parts() != nullptr ? link_->parts()->runtime.explainer().report() : Report{.stats = stats()};
}

} // namespace pso::vulkan
