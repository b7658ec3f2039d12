// The lifetime of the driver's pipelines.
#pragma once

#include <psocache/backend.hpp>

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

namespace pso::runtime {

class Graveyard;

enum class Grade : std::uint8_t {
    optimized,
    provisional, ///< Fast-linked or quickly compiled.
    part,
};

/// A pipeline or a part, shared by the slots, pins and linked pipelines that need it.
struct Native {
    Native(Graveyard& owner, Pipeline made, Grade made_grade);
    ~Native();
    Native(const Native&) = delete;
    Native& operator=(const Native&) = delete;

    Graveyard* graveyard;
    Pipeline pipeline;
    std::shared_ptr<const void> needs; ///< Its layout and parts, which must outlive it.
    std::uint32_t compile_us = 0;      ///< 0 unless it really was compiled.
    Grade grade;
    bool exposed = false; ///< The engine may have recorded it. Guarded by the runtime's mutex.
};
using NativePtr = std::shared_ptr<Native>;

/// Destroys pipelines once no frame can be using them. Any thread may call any function.
class Graveyard {
public:
    explicit Graveyard(Backend& backend) : backend_(&backend) {}
    ~Graveyard();

    /// What has died since the last call waits until `last_frame_at_risk` has completed.
    void end_frame(std::uint64_t last_frame_at_risk, std::uint64_t completed);

    /// Pipelines that have an owner, parts aside.
    [[nodiscard]] std::uint32_t living() const { return living_.load(std::memory_order_relaxed); }

private:
    friend struct Native;

    struct Grave {
        Pipeline pipeline;
        std::shared_ptr<const void> needs;
        std::uint64_t frame;
    };

    Backend* backend_;
    std::atomic<std::uint32_t> living_{0}; ///< Only a statistic: it orders nothing.
    std::mutex mutex_;
    std::vector<Grave> fresh_; ///< Their frame is not known yet.
    std::deque<Grave> waiting_;
};

} // namespace pso::runtime
