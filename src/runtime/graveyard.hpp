#pragma once

#include "runtime/native.hpp"

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

namespace pso::runtime {

/// Keeps a pipeline that has lost its last owner until no frame can be using it. Any thread may call any function, and
/// none of them waits for another.
class Graveyard {
public:
    explicit Graveyard(Backend& backend) : backend_(&backend) {}
    /// Destroys whatever is left.
    ~Graveyard();

    /// What has died since the last call has to wait until `last_frame_at_risk` has completed.
    void end_frame(std::uint64_t last_frame_at_risk, std::uint64_t completed);
    /// Destroys one pipeline whose frames have completed. False if there is none, or another thread is looking.
    bool destroy_one();

    /// How many pipelines have an owner, parts aside.
    [[nodiscard]] std::uint32_t living() const { return living_.load(std::memory_order_relaxed); }

private:
    friend struct Native;

    struct Grave {
        Pipeline pipeline;
        std::shared_ptr<const void> layout;
        KitPtr parts;
        std::unique_ptr<const Linkage> linkage;
        Grave* next;
    };
    /// The graves of one frame, which are never none.
    struct Cohort {
        std::uint64_t last_frame_at_risk;
        Grave* graves;
    };

    Backend* backend_;
    std::atomic<std::uint32_t> living_{0}; ///< It is only a statistic, and orders nothing.
    /// A stack of the graves whose frame is not known yet. Writing it publishes them.
    std::atomic<Grave*> fresh_{nullptr};

    std::mutex mutex_;
    std::deque<Cohort> cohorts_;
    std::uint64_t completed_ = 0;
};

} // namespace pso::runtime
