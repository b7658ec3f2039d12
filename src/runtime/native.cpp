#include "runtime/native.hpp"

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
    if (exposed) {
        const std::lock_guard lock(graveyard->mutex_);
        graveyard->fresh_.push_back({pipeline, std::move(needs), 0});
    } else {
        graveyard->backend_->destroy(pipeline);
    }
}

Graveyard::~Graveyard() {
    end_frame(0, std::numeric_limits<std::uint64_t>::max());
}

void Graveyard::end_frame(std::uint64_t last_frame_at_risk, std::uint64_t completed) {
    std::vector<Grave> due;
    {
        const std::lock_guard lock(mutex_);
        for (Grave& grave : std::exchange(fresh_, {})) {
            grave.frame = last_frame_at_risk;
            waiting_.push_back(std::move(grave));
        }
        for (; !waiting_.empty() && waiting_.front().frame <= completed; waiting_.pop_front()) {
            due.push_back(std::move(waiting_.front()));
        }
    }
    for (const Grave& grave : due) {
        backend_->destroy(grave.pipeline);
    }
}

} // namespace pso::runtime
