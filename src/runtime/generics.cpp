#include "runtime/generics.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace pso::runtime {

Result<> Generics::declare(Generic generic) {
    const Program trial{
        .kind = PipelineKind::compute,
        .stages = {{.stage = Stage::compute, .shader = generic.shader, .constants = generic.constants}}};
    const Result<ProgramKey> valid = interner_->intern(trial);
    if (!valid) {
        return with_context("a generic shader", valid.error());
    }
    generic.constants = interner_->program(*valid).stages.front().constants;
    std::ranges::sort(generic.replaces);

    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = declared_.try_emplace(generic.shader, generic);
    if (known->second.constants != generic.constants || known->second.replaces != generic.replaces) {
        return make_error(Errc::invalid, "shader {} has been declared generic already, with other constants",
                          to_string(generic.shader));
    }
    declarations_.fetch_add(is_new ? 1 : 0, std::memory_order_relaxed);
    return {};
}

Slot* Generics::of(const Slot& slot) {
    PsoKey key = slot.key;
    key.program = any() ? generic_program(key.program) : key.program;
    if (key.program == slot.key.program) {
        return nullptr;
    }
    const Result<Slot*> generic = slots_->declare(key, slot.variant);
    return generic ? *generic : nullptr;
}

ProgramKey Generics::generic_program(ProgramKey program) {
    const auto hash = [&](std::uint32_t declarations) {
        return mix(static_cast<std::uint64_t>(program), declarations);
    };
    const auto find = [&](std::uint32_t declarations) {
        return index_.find(hash(declarations), [&](std::uint32_t at) {
            return answers_[at].program == program && answers_[at].declarations == declarations;
        });
    };
    std::uint32_t found = find(declarations_.load(std::memory_order_relaxed));
    if (found == ConcurrentIndex::none) {
        const std::lock_guard lock(mutex_);
        const std::uint32_t declarations = declarations_.load(std::memory_order_relaxed);
        if (found = find(declarations); found == ConcurrentIndex::none) {
            found = answers_.size();
            answers_.emplace_back(Answer{program, declarations, work_out(program)});
            index_.insert(hash(declarations), found);
        }
    }
    return answers_[found].generic;
}

ProgramKey Generics::work_out(ProgramKey key) {
    if (const key::Shape shape = interner_->shape(key); shape.involves_libraries() || shape.traces()) {
        return key;
    }
    Program program = interner_->program(key);
    for (ShaderStage& stage : program.stages) {
        if (const auto found = declared_.find(stage.shader); found != declared_.end()) {
            const Generic& generic = found->second;
            std::erase_if(stage.constants, [&](const Constant& constant) {
                return generic.replaces.empty() || std::ranges::binary_search(generic.replaces, constant.id) ||
                       std::ranges::count(generic.constants, constant.id, &Constant::id) > 0;
            });
            stage.constants.insert(stage.constants.end(), generic.constants.begin(), generic.constants.end());
        }
    }
    const Result<ProgramKey> interned = interner_->intern(program);
    return interned ? *interned : key;
}

} // namespace pso::runtime
