#include "runtime/graveyard.hpp"

#include <limits>
#include <utility>

namespace pso::runtime {

Native::Native(Graveyard& owner, Pipeline made, Grade made_grade)
    : graveyard(&owner), pipeline(made), grade(made_grade) {
    if (grade != Grade::part) {
        graveyard->living_.fetch_add(1, std::memory_order_relaxed);
    }
}

Native::~Native() {
    if (grade != Grade::part) {
        graveyard->living_.fetch_sub(1, std::memory_order_relaxed);
    }
    if (!exposed.load(std::memory_order_relaxed)) {
        graveyard->backend_->destroy(pipeline);
        return;
    }
    auto* const grave =
        std::make_unique<Graveyard::Grave>(
            Graveyard::Grave{pipeline, std::move(layout), std::move(parts), std::move(linkage), nullptr})
            .release();
    while (!graveyard->fresh_.compare_exchange_weak(grave->next, grave)) {
    }
}

Graveyard::~Graveyard() {
    const std::uint64_t end_of_time = std::numeric_limits<std::uint64_t>::max();
    // Destroying a link may bury its libraries.
    do {
        end_frame(end_of_time, end_of_time);
        while (destroy_one()) {
        }
    } while (fresh_.load() != nullptr);
}

void Graveyard::end_frame(std::uint64_t last_frame_at_risk, std::uint64_t completed) {
    // If another thread is looking, everything simply waits for one more frame.
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
        completed_ = completed;
        if (Grave* const graves = fresh_.exchange(nullptr)) {
            cohorts_.push_back({last_frame_at_risk, graves});
        }
    }
}

bool Graveyard::destroy_one() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || cohorts_.empty() || cohorts_.front().last_frame_at_risk > completed_) {
        return false;
    }
    Cohort& oldest = cohorts_.front();
    const std::unique_ptr<Grave> grave(std::exchange(oldest.graves, oldest.graves->next));
    if (oldest.graves == nullptr) {
        cohorts_.pop_front();
    }
    lock.unlock();
    backend_->destroy(grave->pipeline);
    return true;
}

} // namespace pso::runtime
