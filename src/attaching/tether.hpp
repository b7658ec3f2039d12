// What ties a device to its attachment, on any API.
#pragma once

#include "runtime/runtime.hpp"

#include <atomic>
#include <memory>

namespace pso::attaching {

/// What an attached device has. Each API adds what its own calls need.
struct Core {
    /// `features` are for `Pack::set_features`.
    Core(std::unique_ptr<Backend> backend, const Options& options, std::vector<std::string> features);
    virtual ~Core() = default;
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;

    std::atomic<detail::Stamp> stamp{detail::Stamp{}};
    Capture capture;
    runtime::Runtime runtime;
};

class Tether {
public:
    /// Starts precaching. With no `core`, calls are only passed on.
    Tether(std::unique_ptr<Core> core, const Options& options);
    virtual ~Tether() { close(); }
    Tether(const Tether&) = delete;
    Tether& operator=(const Tether&) = delete;

    /// Calls `use(runtime)` unless it is closed. Any thread may call it, even while it is closing.
    template <class Use>
    void visit(const Use& use) {
        if (lifeline_) {
            lifeline_->visit(use);
        }
    }
    /// For the device's own calls. Null once closed.
    [[nodiscard]] Core* core() const { return core_.get(); }
    [[nodiscard]] const Batch& precaching() const { return precaching_; }
    [[nodiscard]] Stats stats();

protected:
    /// Waits for the calls of `visit`. None of the device's own calls may be in progress.
    void close();

private:
    std::unique_ptr<Core> core_;
    Batch precaching_;
    std::optional<Lifeline<runtime::Runtime>> lifeline_;
    std::mutex stats_mutex_;
    Stats last_stats_;
};

} // namespace pso::attaching
