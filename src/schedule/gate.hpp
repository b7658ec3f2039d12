#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace pso::schedule {

/// Lets driver calls overlap, except those that must be alone. One that waits to be alone goes before newcomers.
class Gate {
public:
    class [[nodiscard]] Pass {
    public:
        /// Unless `patient`, it stays outside rather than wait.
        Pass(Gate& gate, bool alone, bool patient) {
            const auto open = [&] { return alone ? gate.inside_ == 0 : !gate.closed_ && gate.waiting_alone_ == 0; };
            std::unique_lock lock(gate.mutex_);
            if (!patient && !open()) {
                return;
            }
            gate.waiting_alone_ += alone ? 1 : 0;
            gate.changed_.wait(lock, open);
            gate.waiting_alone_ -= alone ? 1 : 0;
            gate.closed_ = alone;
            ++gate.inside_;
            gate_ = &gate;
        }

        ~Pass() {
            if (gate_ == nullptr) {
                return;
            }
            const std::lock_guard lock(gate_->mutex_);
            if (--gate_->inside_ == 0) {
                gate_->closed_ = false;
                gate_->changed_.notify_all();
            }
        }

        [[nodiscard]] bool inside() const { return gate_ != nullptr; }

        Pass(const Pass&) = delete;
        Pass& operator=(const Pass&) = delete;

    private:
        Gate* gate_ = nullptr;
    };

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::uint32_t inside_ = 0;
    std::uint32_t waiting_alone_ = 0;
    bool closed_ = false;
};

} // namespace pso::schedule
