#include "runtime/assembler.hpp"

#include "base/text.hpp"

namespace pso::runtime {
namespace {

bool traces(const Program& program) {
    return program.kind == PipelineKind::ray_tracing;
}

/// Why a pipeline cannot link this library, or nothing.
std::string_view disagreement(const Program& link, const Program& library) {
    constexpr Flags<ProgramFlag> inherited{ProgramFlag::skip_triangles, ProgramFlag::skip_procedural};
    const RayTracing& ours = link.ray_tracing;
    const RayTracing& theirs = library.ray_tracing;
    const Flags<D3d12ProgramFlag> either = link.d3d12.flags | library.d3d12.flags;
    const bool has_depth = !either.has(D3d12ProgramFlag::no_pipeline_config);
    const bool has_sizes = !either.has(D3d12ProgramFlag::no_shader_config);
    return traces(link) != traces(library)                                    ? "program.kind"
           : has_depth && ours.max_recursion != theirs.max_recursion          ? "program.ray_tracing.max_recursion"
           : has_sizes && ours.payload_size != theirs.payload_size            ? "program.ray_tracing.payload_size"
           : has_sizes && ours.attribute_size != theirs.attribute_size        ? "program.ray_tracing.attribute_size"
           : has_depth && !((link.flags & inherited) - library.flags).empty() ? "program.flags"
                                                                              : "";
}

/// What a link is told of a library that its own attempts have given up on.
std::optional<Cause> hopeless(SlotState library, bool for_draw) {
    switch (library.resident() ? Setback::none : library.setback) {
    case Setback::failed_once: return for_draw ? std::nullopt : std::optional(Cause::refused);
    case Setback::failed: return Cause::refused;
    case Setback::unsupported: return Cause::unsupported;
    case Setback::banned: return Cause::banned;
    default: return std::nullopt;
    }
}

} // namespace

Expected<NativePtr> Assembler::assemble() {
    Expected<NativePtr> made = obtain(slot_, caller_.turn != nullptr ? IfBusy::give_null : IfBusy::wait);
    return made && *made == nullptr ? Obstacle{Cause::waiting} : made;
}

Expected<NativePtr> Assembler::obtain(const Slot& slot, IfBusy if_busy) {
    const key::Shape shape = interner_.shape(slot.key.program);
    if (NativePtr found = shape.library ? libraries_.find(slot, reloads_) : nullptr) {
        return found;
    }
    if (shape.library && libraries_.hinders(slot, reloads_, slot_)) {
        return Obstacle{Cause::refused, {Errc::failed, "stuck: the driver has not returned within the time limit"}};
    }
    if (const auto cause = &slot != &slot_ ? hopeless(slot.state(), caller_.for_draw) : std::nullopt) {
        return Obstacle{*cause,
                        {*cause == Cause::unsupported ? Errc::unsupported : Errc::failed,
                         "it could not be made; its own entry in the report says why"}};
    }
    Content content;
    if (const Expected<> gathered =
            shape.links ? gather(interner_.program(slot.key.program), content.libraries) : Expected<>();
        !gathered) {
        return gathered.obstacle();
    }
    if (has_compiled_ && caller_.turn != nullptr) {
        return Obstacle{Cause::withdrawn};
    }
    const auto compile = [&] {
        has_compiled_ = true;
        const auto set_stuck = [&](bool stuck) {
            // A low-priority thread may only have been starved.
            if (stuck && shape.library && !caller_.errand->on_low_priority_thread()) {
                libraries_.note_stuck(slot, reloads_, slot_);
            }
            if (caller_.set_stuck) {
                (*caller_.set_stuck)(stuck);
            }
        };
        Caller caller = caller_;
        caller.set_stuck = set_stuck;
        return compile_(slot, content, caller);
    };
    return shape.library ? libraries_.get(slot, reloads_, *caller_.errand, if_busy, compile) : compile();
}

Expected<> Assembler::gather(const Program& program, std::vector<NativePtr>& natives) {
    const Expected<std::vector<Slot*>> slots = libraries_.of(program);
    if (!slots) {
        return slots.obstacle();
    }
    natives.resize(slots->size());
    std::optional<Obstacle> put_off;
    for (const IfBusy if_busy : {IfBusy::give_null, IfBusy::wait}) {
        // Workers take the libraries from the front, so this keeps out of their way.
        for (std::size_t i = natives.size(); i-- > 0;) {
            Expected<NativePtr> taken = natives[i] == nullptr ? take_library(*(*slots)[i], if_busy) : natives[i];
            const Cause cause = taken ? Cause::waiting : taken.obstacle().cause;
            if (taken && *taken != nullptr) {
                natives[i] = std::move(*taken);
            } else if (cause == Cause::waiting || (cause == Cause::withdrawn && caller_.only_if_shunned)) {
                put_off = put_off && put_off->cause == Cause::withdrawn ? put_off : Obstacle{cause};
            } else {
                return taken.obstacle();
            }
        }
        if (put_off && (caller_.turn != nullptr || caller_.only_if_shunned)) {
            return has_compiled_ ? Obstacle{Cause::withdrawn} : *put_off;
        }
    }
    for (const Slot* const library : *slots) {
        if (const std::string_view field = disagreement(program, interner_.program(library->key.program));
            !field.empty()) {
            return Obstacle{Cause::unsupported, make_error(Errc::invalid, "{}: it differs from that of {}", field,
                                                           libraries_.name(*library))};
        }
    }
    return {};
}

Expected<NativePtr> Assembler::take_library(const Slot& library, IfBusy if_busy) {
    Expected<NativePtr> taken = obtain(library, if_busy);
    if (taken || taken.obstacle().error.message.empty()) {
        return taken;
    }
    return Obstacle{taken.obstacle().cause, with_context(libraries_.name(library), taken.obstacle().error)};
}

} // namespace pso::runtime
