#include <psocache/attachment.hpp>

#include "attaching/tether.hpp"

namespace pso {

using runtime::Runtime;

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

} // namespace pso
