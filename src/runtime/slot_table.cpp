#include "runtime/slot_table.hpp"

namespace pso::runtime {

SlotTable::SlotTable(key::Interner& interner, const Backend& backend, bool fold, Owner owner)
    : interner_(&interner),
      backend_(&backend),
      always_dynamic_(backend.device().capabilities.always_dynamic),
      preferred_(fold && !backend.device().capabilities.foldable.empty() ? Variant::folded : Variant::exact),
      owner_(owner) {}

Result<Slot*> SlotTable::declare(const PsoKey& key, Variant variant) {
    if (Slot* const known = find(key, variant)) {
        return known;
    }
    const Result<PsoKey> canonical = interner_->canonical(key);
    if (!canonical) {
        return canonical.error();
    }
    return &add_alias(key, variant, declare_canonical(*canonical, variant));
}

Slot& SlotTable::declare_canonical(const PsoKey& key, Variant variant) {
    if (Slot* const known = find(key, variant)) {
        return *known;
    }
    const Sharing sharing = plan_sharing(key, variant);
    if (variant == Variant::folded) {
        // The engine knows a PSO by its exact slot, so that always exists.
        Slot& exact = declare_canonical(key, Variant::exact);
        if (sharing.states == (exact.sharing != nullptr ? exact.sharing->states : DynamicSet{})) {
            return add_alias(key, variant, exact);
        }
    }

    const std::lock_guard lock(adding_);
    if (Slot* const known = find(key, variant)) {
        return *known;
    }
    Slot& slot = slots_.emplace_back(key, variant, sharing.states.empty() ? nullptr : &sharings_.emplace_back(sharing));
    if (const key::Shape shape = interner_->shape(key.program); shape.library) {
        // No draw will come for it, so it must not count as precached in vain. An attached engine creates it itself.
        if (owner_ == Owner::library && !shape.growable) {
            (void)slot.history.note_first_draw(FirstDraw::hopeless);
        }
        libraries_.add(interner_->digest(key), slot, interner_->program(key.program).libraries);
    }
    index_.insert(hash(key, variant), slots_.size() - 1);
    return slot;
}

Sharing SlotTable::plan_sharing(const PsoKey& key, Variant variant) {
    DynamicSet states = always_dynamic_;
    if (variant == Variant::folded) {
        // An error comes up again, and is reported, when the pipeline is made.
        const Result<DynamicSet> foldable = backend_->foldable(interner_->desc(key));
        states = foldable ? states | *foldable : states;
    }
    if (states.empty()) {
        return {key, {}};
    }
    const PsoKey native_key = interner_->fold(key, states);
    return {native_key, interner_->state(native_key.state).dynamic - interner_->state(key.state).dynamic};
}

Slot& SlotTable::add_alias(const PsoKey& key, Variant variant, Slot& slot) {
    const std::lock_guard lock(adding_);
    if (find(key, variant) == nullptr) {
        aliases_.emplace_back(Alias{key, variant, &slot});
        index_.insert(hash(key, variant), (aliases_.size() - 1) | alias_bit);
    }
    return slot;
}

void SlotTable::set_name(Slot& slot, std::string_view name) {
    if (name.empty()) {
        return;
    }
    Slot& exact = as(Variant::exact, slot);
    if (exact.name.load(std::memory_order_relaxed) != 0) {
        return;
    }
    const std::lock_guard lock(adding_);
    if (exact.name.load(std::memory_order_relaxed) == 0) {
        names_.emplace_back(name);
        exact.name.store(names_.size(), std::memory_order_release);
    }
}

std::string_view SlotTable::name(const Slot& slot) const {
    const Slot& exact = slot.variant == Variant::exact ? slot : *find(slot.key, Variant::exact);
    const std::uint32_t name = exact.name.load(std::memory_order_acquire);
    return name != 0 ? std::string_view(names_[name - 1]) : std::string_view();
}

} // namespace pso::runtime
