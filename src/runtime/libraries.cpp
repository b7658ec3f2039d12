#include "runtime/libraries.hpp"

#include "base/text.hpp"

namespace pso::runtime {

Expected<std::vector<Slot*>> Libraries::of(const Program& program) const {
    std::vector<Slot*> found;
    found.reserve(program.libraries.size());
    for (const Digest digest : program.libraries) {
        if (found.emplace_back(slots_.find_library(digest)) == nullptr) {
            return Obstacle{
                Cause::refused,
                make_error(
                    Errc::not_found,
                    "program.libraries[{}]: no library {} has been declared, or it links others more than {} deep",
                    found.size() - 1, to_string(digest), deepest_link - 1)};
        }
    }
    return found;
}

std::string Libraries::name(const Slot& library) const {
    const std::string_view given = label(library);
    return "library " + (given.empty() ? to_string(interner_.digest(library.key)) : std::string(given));
}

std::uint32_t Libraries::generation(const Slot& library, std::uint32_t reloads) const {
    if (reloads == 0) {
        return 0;
    }
    const Program program = interner_.program(library.key.program);
    std::uint32_t latest = reloads_.generation(program, reloads);
    for (const Digest digest : program.libraries) {
        const Slot* const inner = slots_.find_library(digest);
        latest = inner != nullptr ? std::max(latest, generation(*inner, reloads)) : latest;
    }
    return latest;
}

NativePtr Libraries::find(const Slot& library, std::uint32_t reloads) {
    NativePtr found = made_.find({&library, generation(library, reloads)});
    keep(found);
    return found;
}

Expected<NativePtr> Libraries::get(const Slot& library, std::uint32_t reloads, Errand& errand, IfBusy if_busy,
                                   FunctionRef<Expected<NativePtr>()> make) {
    const Key key{&library, generation(library, reloads)};
    bool tried = false;
    const auto try_it = [&] {
        tried = true;
        return make();
    };
    Expected<NativePtr> made =
        if_busy == IfBusy::wait ? made_.get(key, errand, try_it) : made_.get_unless_busy(key, errand, try_it);
    keep(made ? *made : nullptr);
    if (tried) {
        note_landing();
        const std::lock_guard lock(mutex_);
        if (const auto ended = stuck_.extract(key)) {
            pardoned_.insert(pardoned_.end(), ended.mapped().begin(), ended.mapped().end());
        }
    }
    return made;
}

void Libraries::note_stuck(const Slot& library, std::uint32_t reloads, Slot& wanting) {
    const Key key{&library, generation(library, reloads)};
    const std::lock_guard lock(mutex_);
    auto& hindered = stuck_[key];
    if (&wanting != &library) {
        hindered.insert(&wanting);
    }
}

bool Libraries::hinders(const Slot& library, std::uint32_t reloads, Slot& wanting) {
    const Key key{&library, generation(library, reloads)};
    const std::lock_guard lock(mutex_);
    const auto found = stuck_.find(key);
    if (found != stuck_.end()) {
        found->second.insert(&wanting);
    }
    return found != stuck_.end();
}

std::vector<Slot*> Libraries::take_pardoned() {
    const std::lock_guard lock(mutex_);
    return std::exchange(pardoned_, {});
}

void Libraries::keep(const NativePtr& library) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Lease> lease = lease_.lock();
    lock.unlock();
    if (lease != nullptr && library != nullptr) {
        const std::lock_guard kept(lease->mutex);
        lease->kept.insert(library);
    }
}

std::shared_ptr<Lease> Libraries::lease() {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Lease> current = lease_.lock();
    if (current == nullptr) {
        lease_ = current = std::make_shared<Lease>();
    }
    return current;
}

std::uint32_t Libraries::landings() {
    const std::lock_guard lock(mutex_);
    return landings_;
}

bool Libraries::park(Slot& slot, std::uint32_t seen) {
    const std::lock_guard lock(mutex_);
    if (seen == landings_) {
        parked_.push_back(&slot);
    }
    return seen == landings_;
}

void Libraries::note_landing() {
    const std::lock_guard lock(mutex_);
    ++landings_;
    woken_.insert(woken_.end(), parked_.begin(), parked_.end());
    parked_.clear();
}

std::vector<Slot*> Libraries::take_woken() {
    const std::lock_guard lock(mutex_);
    return std::exchange(woken_, {});
}

} // namespace pso::runtime
