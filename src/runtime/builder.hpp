#pragma once

#include "runtime/blueprint.hpp"
#include "runtime/creator.hpp"
#include "runtime/libraries.hpp"
#include "runtime/linker.hpp"
#include "runtime/slot.hpp"

#include <string_view>

namespace pso::runtime {

/// Fetches a slot's content, and chooses how its pipeline is made: shared, linked, compiled quickly or compiled whole.
/// It reads only the slot's key, and changes no slot. Any thread may call any function.
class Builder {
public:
    /// Hears the interface of the shaders once they have been fetched, and answers whether anyone still wants them.
    using Vet = FunctionRef<bool(InterfaceHash)>;

    Builder(Backend& backend, key::Interner& interner, const SlotTable& slots, const Creator::Context& context,
            Owner owner = Owner::library);

    /// Whether this slot's pipeline is linked from parts.
    [[nodiscard]] bool links(const Slot& slot) const { return linking_ && has_parts(shape(slot)); }
    [[nodiscard]] Owner owner() const { return owner_; }
    [[nodiscard]] key::Shape shape(const Slot& slot) const { return interner_->shape(slot.key.program); }
    [[nodiscard]] Libraries& libraries() { return libraries_; }
    /// The slots of the libraries that a slot links; none if one has not been declared.
    [[nodiscard]] std::vector<Slot*> libraries_of(const Slot& slot) const;

    /// An impatient caller gets only a pipeline that exists already, or that can be linked from parts that do.
    [[nodiscard]] Expected<Product> build(Slot& slot, std::string_view label, Goal goal, Caller caller, Vet vet);

    /// What the disk cache calls the engine's own creation of a PSO. Its create info is not ours, and to a driver it
    /// may be another pipeline.
    [[nodiscard]] store::Item own_item(ProgramKey program, Digest pso, const Content& content) const;
    /// Whether the disk cache came with either creation of the PSO.
    [[nodiscard]] bool is_cached(const store::Item& own, Digest pso, const Content& content, Errand& errand) const;
    [[nodiscard]] Creator& creator() { return creator_; }

    /// Nothing that was made from the shader's present content is handed out again.
    void forget(ShaderId shader) { reloads_.note(shader); }
    void forget_stageless() { reloads_.note_stageless(); }
    /// Tells the disk cache that the slot's content is gone, and so is the use of everything that was made for it.
    void note_gone(const Slot& slot);
    /// Leaves an attached engine's PSO out of later launches' precaching, and lets its entries in the disk cache go
    /// stale.
    void retire(Digest pso);

private:
    struct NativeKey {
        PsoKey key;
        Digest content;
        Grade grade;
        friend bool operator==(const NativeKey&, const NativeKey&) = default;
    };
    struct NativeKeyHash {
        std::size_t operator()(const NativeKey& key) const noexcept { return IdHash()(key.content); }
    };

    [[nodiscard]] static bool has_parts(key::Shape shape) { return shape.draws() && !shape.library; }

    [[nodiscard]] Blueprint blueprint(const Slot& slot) const;
    [[nodiscard]] Expected<Product> make(Slot& slot, const Blueprint& blueprint, Goal goal, Vet vet);
    [[nodiscard]] Expected<> check_capabilities(const PsoDesc& desc) const;
    [[nodiscard]] Expected<NativePtr> assemble(Slot& slot, const Blueprint& blueprint, Goal goal, Vet vet);
    [[nodiscard]] Expected<NativePtr> compile_linkage(const Blueprint& blueprint, Content& content, Goal goal, Vet vet);
    /// Fetches the shaders, and answers the item unless they are outdated or do not fit.
    [[nodiscard]] Expected<store::Item> fetch_shaders(const Blueprint& blueprint, Content& content, Goal goal, Vet vet);
    [[nodiscard]] store::Item whole_item(const Blueprint& blueprint, const Content& content) const;
    [[nodiscard]] Expected<> check_fit(Goal goal, const Blueprint& blueprint, const Content& content,
                                       const store::Item& item) const;
    [[nodiscard]] NativeKey latest_key(const Blueprint& blueprint, Grade grade) const;
    [[nodiscard]] Expected<NativePtr> make_pipeline(Goal goal, const Blueprint& blueprint, const Content& content,
                                                    const store::Item& item);
    [[nodiscard]] Expected<NativePtr> make_provisional(const Blueprint& blueprint, const Order& whole);
    [[nodiscard]] Expected<NativePtr> link(const Blueprint& blueprint, const Content& content, const Kit& shaders);
    [[nodiscard]] Expected<NativePtr> compile(const Order& order);
    [[nodiscard]] Expected<NativePtr> share(const Blueprint& blueprint, Digest content, Grade grade,
                                            FunctionRef<Expected<NativePtr>()> make_own);
    [[nodiscard]] bool is_cacheable(ProgramKey program) const;
    [[nodiscard]] bool compiles_quickly() const;

    Backend* backend_;
    key::Interner* interner_;
    Creator::Context context_;
    Owner owner_;
    bool linking_;
    bool may_compile_quickly_;
    Reloads reloads_;
    Creator creator_;
    Linker linker_;
    Libraries libraries_;
    std::atomic<std::uint64_t> generations_{0}; ///< It only hands out numbers, and orders nothing.
    /// These are the pipelines that slots share, by their content.
    SharedMap<NativeKey, Native, NativeKeyHash> shared_;
    /// These are the same by their generation, so that a draw can adopt one without fetching any content.
    SharedMap<NativeKey, Native, NativeKeyHash> latest_;
};

} // namespace pso::runtime
