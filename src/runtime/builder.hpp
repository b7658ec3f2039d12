#pragma once

#include "runtime/blueprint.hpp"
#include "runtime/driver.hpp"
#include "runtime/linker.hpp"
#include "runtime/slot.hpp"

#include <string_view>

namespace pso::runtime {

/// What an attempt on a slot is for.
enum class Goal : std::uint8_t {
    none,
    drawable,  ///< Any pipeline, by the quickest way.
    optimized, ///< One that replaces the present one.
    warm,      ///< An entry in the disk cache; the pipeline is dropped.
    parts,     ///< Compiled shaders, for later links.
};

/// Chooses how a slot's pipeline is made: shared, linked, compiled quickly or compiled whole. It changes no slot.
/// Any thread may call any function.
class Builder {
public:
    Builder(Backend& backend, key::Interner& interner, const Driver::Context& context);

    [[nodiscard]] Result<Blueprint> blueprint(const Slot& slot, std::string_view label, Caller caller) const;

    /// Whether this slot's pipeline is linked from parts.
    [[nodiscard]] bool links(const Slot& slot) const {
        return linking_ && interner_->kind(slot.key.program) != PipelineKind::compute;
    }

    /// Null, with no shader fetched or compiled, unless the shader parts are ready.
    [[nodiscard]] Result<NativePtr> link_if_ready(const Blueprint& blueprint, const Content& bindings);
    /// Null for `Goal::parts`.
    [[nodiscard]] Result<NativePtr> build(Goal goal, const Blueprint& blueprint, const Content& content);

    void forget(ShaderId shader) { linker_.forget(shader); }
    void stop() { driver_.stop(); }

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

    [[nodiscard]] Result<NativePtr> build_provisional(const Blueprint& blueprint, const Order& whole);
    [[nodiscard]] Result<NativePtr> compile(const Order& order);
    [[nodiscard]] Result<NativePtr> share(const Blueprint& blueprint, Digest content, Grade grade,
                                          FunctionRef<Result<NativePtr>()> make);
    [[nodiscard]] bool compiles_quickly() const;

    Backend* backend_;
    key::Interner* interner_;
    store::Store* store_;
    const Timings* timings_;
    bool linking_;
    bool may_compile_quickly_;
    Driver driver_;
    SharedMap<NativeKey, Native, NativeKeyHash> shared_;
    Linker linker_;
};

} // namespace pso::runtime
