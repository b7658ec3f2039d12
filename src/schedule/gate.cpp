#include "schedule/gate.hpp"

#include <algorithm>

namespace pso::schedule {

Gate::Pass::Pass(Gate& gate, Errand& errand, Company company) : gate_(gate), flight_(errand), company_(company) {
    std::vector<const Pass*> disregarded;
    std::unique_lock lock(gate.mutex_);
    gate.passes_.push_back(this);
    for (;;) {
        const auto blocker = std::find_if(gate.passes_.begin(), gate.passes_.end(), [&](const Pass* other) {
            return other != this && yields_to(*other) &&
                   std::find(disregarded.begin(), disregarded.end(), other) == disregarded.end();
        });
        if (blocker == gate.passes_.end()) {
            break;
        }
        const Pass* const other = *blocker;
        const bool courtesy =
            (company == Company::any || company == Company::none_if_possible) && other->company_ != Company::none;
        const Waited waited = errand.wait((*blocker)->flight_, lock, courtesy ? Need::courtesy : Need::result);
        if (waited == Waited::expired || (errand.impatient() && company == Company::none)) {
            return;
        }
        if (waited == Waited::refused) {
            disregarded.push_back(other);
        } else {
            // Another pass may now stand at the address of one that was disregarded.
            disregarded.clear();
        }
    }
    inside_ = true;
}

Gate::Pass::~Pass() {
    const std::lock_guard lock(gate_.mutex_);
    std::erase(gate_.passes_, this);
    flight_.land();
}

bool Gate::Pass::yields_to(const Pass& other) const {
    if (company_ == Company::any) {
        return other.company_ != Company::any;
    }
    if (company_ == Company::none_if_possible && other.company_ == company_ && !other.inside_) {
        const std::vector<Pass*>& passes = gate_.passes_;
        return std::find(passes.begin(), passes.end(), &other) < std::find(passes.begin(), passes.end(), this);
    }
    return other.inside_ || (company_ == Company::none && other.flight_.owner().urgent() && !flight_.owner().urgent());
}

} // namespace pso::schedule
