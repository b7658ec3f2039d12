#include "key/interner.hpp"

#include "key/memo.hpp"
#include "key/part_table.hpp"
#include "key/validate.hpp"

namespace pso::key {
namespace {

constexpr std::uint32_t no_id = ConcurrentIndex::none;

template <class Key>
constexpr std::uint32_t number(Key key) {
    return static_cast<std::uint32_t>(key);
}

/// Only valid parts are added, so a hit needs no validation.
template <class Key, class Value, class Draft>
Result<Key> intern_draft(PartTable<Value>& table, const Draft& drafted) {
    Encoding encoding(drafted);
    if (const std::uint32_t id = table.find(encoding); id != no_id) {
        return Key{id};
    }
    if (const Result<> valid = validate(drafted); !valid) {
        return valid.error();
    }
    const Bytes encoded = encoding.bytes();
    Value value;
    if constexpr (std::is_same_v<Value, Shape>) {
        value = shape_of(drafted);
    } else {
        read_trusted(encoded, value);
    }
    return Key{table.add(encoded, std::move(value))};
}

/// The default program has an id like every default part, but no stages.
Error no_program() {
    return validate(Program{}).error();
}

std::uint32_t memo_context(Shape shape, Attachments attachments = {}) {
    const auto at = [](unsigned bit, auto value) { return static_cast<std::uint32_t>(value) << bit; };
    return at(0, shape.kind) | at(4, shape.tessellation) | at(5, shape.geometry) | at(6, attachments.depth) |
           at(7, attachments.stencil) | at(8, attachments.colors) | at(16, attachments.samples);
}

} // namespace

struct Interner::Tables {
    explicit Tables(std::uint64_t mask)
        : programs(mask),
          layouts(mask),
          inputs(mask),
          states(mask),
          targets(mask),
          fitted_inputs(mask),
          fitted_states(mask) {}

    /// The cross-part step for a PSO that draws, with `added` dynamic as well. Clearing keeps a valid part valid.
    [[nodiscard]] PsoKey fit(PsoKey key, Shape shape, Attachments attachments, DynamicSet added) {
        const VertexInput& input = inputs.value(number(key.vertex_input));
        const RenderState& state = states.value(number(key.state));
        const DynamicSet dynamic = state.dynamic | added;

        key.vertex_input = VertexInputKey{
            fitted_inputs.answer({number(key.vertex_input), memo_context(shape), dynamic & input_states},
                                 [&] { return *intern_draft<std::uint32_t>(inputs, draft(input, shape, dynamic)); })};
        key.state =
            RenderStateKey{fitted_states.answer({number(key.state), memo_context(shape, attachments), added}, [&] {
                return *intern_draft<std::uint32_t>(states, draft(state, shape, attachments, added));
            })};
        if (dynamic.has(Dynamic::samples)) {
            key.targets = *intern_draft<TargetsKey>(targets, draft(targets.value(number(key.targets)), dynamic));
        }
        return key;
    }

    PartTable<Shape> programs;
    PartTable<LayoutPart> layouts;
    PartTable<VertexInput> inputs;
    PartTable<RenderState> states;
    PartTable<Targets> targets;
    Memo fitted_inputs;
    Memo fitted_states;
};

Interner::Interner() : Interner(~std::uint64_t{0}) {}
Interner::Interner(std::uint64_t hash_mask) : tables_(std::make_unique<Tables>(hash_mask)) {}
Interner::~Interner() = default;

Result<ProgramKey> Interner::intern(const Program& program) {
    Result<ProgramKey> key = intern_draft<ProgramKey>(tables_->programs, program);
    if (key && *key == ProgramKey{}) {
        return no_program();
    }
    return key;
}

Result<LayoutKey> Interner::intern(LayoutId layout) {
    return intern_draft<LayoutKey>(tables_->layouts, LayoutPart{layout});
}

Result<VertexInputKey> Interner::intern(const VertexInput& input) {
    return intern_draft<VertexInputKey>(tables_->inputs, draft(input));
}

Result<RenderStateKey> Interner::intern(const RenderState& state) {
    return intern_draft<RenderStateKey>(tables_->states, draft(state));
}

Result<TargetsKey> Interner::intern(const Targets& targets) {
    return intern_draft<TargetsKey>(tables_->targets, draft(targets));
}

Result<PsoKey> Interner::intern(const PsoDesc& desc) {
    const Result<ProgramKey> program_key = intern(desc.program);
    if (!program_key) {
        return program_key.error();
    }
    const Shape shape = shape_of(desc.program);
    const Drafts drafts = draft(desc, shape);
    const auto input_key = intern_draft<VertexInputKey>(tables_->inputs, drafts.input);
    if (!input_key) {
        return input_key.error();
    }
    const auto state_key = intern_draft<RenderStateKey>(tables_->states, drafts.state);
    if (!state_key) {
        return state_key.error();
    }
    const auto targets_key = intern_draft<TargetsKey>(tables_->targets, drafts.targets);
    if (!targets_key) {
        return targets_key.error();
    }
    const Result<> fits = validate_patches(shape, drafts.input.topology, drafts.input.patch_size, drafts.state.dynamic);
    if (!fits) {
        return fits.error();
    }
    return PsoKey{*program_key, *intern(desc.layout), *input_key, *state_key, *targets_key};
}

Result<std::uint32_t> Interner::intern_encoded(PartKind kind, ByteView encoded) {
    const auto intern_in = [&](auto& table, const auto& kept) -> Result<std::uint32_t> {
        if (const std::uint32_t id = table.find(encoded); id != no_id && (id != 0 || kind != PartKind::program)) {
            return id;
        }
        PsoDesc holder;
        if (const Result<> decoded = decode(kind, encoded, holder); !decoded) {
            return decoded.error();
        }
        return table.add(encoded, kept(holder));
    };
    switch (kind) {
    case PartKind::program: return intern_in(tables_->programs, [](PsoDesc& from) { return shape_of(from.program); });
    case PartKind::layout: return intern_in(tables_->layouts, [](PsoDesc& from) { return LayoutPart{from.layout}; });
    case PartKind::vertex_input:
        return intern_in(tables_->inputs, [](PsoDesc& from) { return std::move(from.vertex_input); });
    case PartKind::state: return intern_in(tables_->states, [](PsoDesc& from) { return std::move(from.state); });
    case PartKind::targets: break;
    }
    return intern_in(tables_->targets, [](PsoDesc& from) { return std::move(from.targets); });
}

Result<PsoKey> Interner::canonical(const PsoKey& key) {
    if (key.program == ProgramKey{}) {
        return no_program();
    }
    const Shape shape = tables_->programs.value(number(key.program));
    if (!shape.draws()) {
        return PsoKey{.program = key.program, .layout = key.layout};
    }
    const PsoKey fitted = tables_->fit(key, shape, attachments_of(targets(key.targets)), {});
    const VertexInput& input = vertex_input(fitted.vertex_input);
    const Result<> fits = validate_patches(shape, input.topology, input.patch_size, state(fitted.state).dynamic);
    if (!fits) {
        return fits.error();
    }
    return fitted;
}

PsoKey Interner::fold(const PsoKey& key, DynamicSet states) {
    const Shape shape = tables_->programs.value(number(key.program));
    if (!shape.draws() || shape.library) {
        return key;
    }
    // First without `states`: a value behind an enable that is off must go before that enable becomes dynamic.
    const Attachments attachments = attachments_of(targets(key.targets));
    const PsoKey fitted = tables_->fit(key, shape, attachments, {});
    const DynamicSet added = foldable(states, state(key.state).dynamic, shape, attachments);
    return added.empty() ? fitted : tables_->fit(fitted, shape, attachments, added);
}

PipelineKind Interner::kind(ProgramKey key) const {
    return tables_->programs.value(number(key)).kind;
}

Shape Interner::shape(ProgramKey key) const {
    return tables_->programs.value(number(key));
}

Program Interner::program(ProgramKey key) const {
    Program decoded;
    read_trusted(tables_->programs.bytes(number(key)), decoded);
    return decoded;
}

LayoutId Interner::layout(LayoutKey key) const {
    return tables_->layouts.value(number(key)).id;
}

const VertexInput& Interner::vertex_input(VertexInputKey key) const {
    return tables_->inputs.value(number(key));
}

const RenderState& Interner::state(RenderStateKey key) const {
    return tables_->states.value(number(key));
}

const Targets& Interner::targets(TargetsKey key) const {
    return tables_->targets.value(number(key));
}

PsoDesc Interner::desc(const PsoKey& key) const {
    PsoDesc out;
    read(key, out);
    return out;
}

void Interner::read(const PsoKey& key, PsoDesc& out) const {
    read_trusted(tables_->programs.bytes(number(key.program)), out.program);
    out.layout = layout(key.layout);
    out.vertex_input = vertex_input(key.vertex_input);
    out.state = state(key.state);
    out.targets = targets(key.targets);
}

Digest Interner::digest(const PsoKey& key) const {
    return key::digest({tables_->programs.bytes(number(key.program)), tables_->layouts.bytes(number(key.layout)),
                        tables_->inputs.bytes(number(key.vertex_input)), tables_->states.bytes(number(key.state)),
                        tables_->targets.bytes(number(key.targets))});
}

Digest Interner::digest(ProgramKey key) const {
    return Digest::of(tables_->programs.bytes(number(key)));
}

} // namespace pso::key
