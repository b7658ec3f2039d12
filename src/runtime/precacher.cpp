#include "runtime/precacher.hpp"

#include "list/launch_time.hpp"
#include "list/list_data.hpp"
#include "runtime/home.hpp"
#include "schedule/order.hpp"

#include <psocache/list_tools.hpp>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace pso::runtime {
namespace {

/// Answers whether a program uses a shader, itself or through its libraries, and remembers each answer.
class ShaderUsers {
public:
    ShaderUsers(ShaderId shader, const key::Interner& interner, const SlotTable& slots)
        : shader_(shader), interner_(interner), slots_(slots) {}

    [[nodiscard]] bool include(ProgramKey key) {
        if (const auto known = answers_.find(key); known != answers_.end()) {
            return known->second;
        }
        const Program program = interner_.program(key);
        const bool uses = std::ranges::count(program.stages, shader_, &ShaderStage::shader) > 0 ||
                          std::ranges::any_of(program.libraries, [this](Digest digest) {
                              const Slot* const library = slots_.find_library(digest);
                              return library != nullptr && include(library->key.program);
                          });
        return answers_[key] = uses;
    }

private:
    ShaderId shader_;
    const key::Interner& interner_;
    const SlotTable& slots_;
    std::unordered_map<ProgramKey, bool> answers_;
};

/// Whether the slot, or a library that it links, uses the asset.
bool uses_asset(const Slot& slot, list::AssetKey asset, const key::Interner& interner, const SlotTable& slots) {
    const PsoDesc desc = interner.desc(slot.key);
    return std::ranges::count(list::assets_of(desc), asset) != 0 ||
           std::ranges::any_of(desc.program.libraries, [&](Digest digest) {
               const Slot* const library = slots.find_library(digest);
               return library != nullptr && uses_asset(*library, asset, interner, slots);
           });
}

std::vector<Member> in_start_order(std::span<const Member> members, std::span<schedule::Estimate> estimates,
                                   std::uint32_t workers) {
    const std::uint32_t typical = schedule::fill_in_costs(estimates);
    std::vector<Member> ordered;
    ordered.reserve(members.size());
    for (const std::uint32_t index : schedule::start_order(estimates, typical, workers)) {
        ordered.emplace_back(members[index]).cost = estimates[index].cost_us;
    }
    return ordered;
}

} // namespace

Batch Precacher::precache_rows(const List& list, const BatchOptions& options, bool recorded) {
    PSOCACHE_ASSERT(options.slice < options.slices);
    list::Replay replay(list, context_.interner);
    const std::vector<std::uint32_t> rows = replay.select(options);
    const std::shared_ptr<BatchState> batch = context_.batches.open(lane_of(options.priority));
    const bool forgets = recorded && context_.store.knows_of_absences();
    const bool read_ahead = !options.discard && reads_ahead(rows.size());
    const Want want = options.discard || context_.owner == Owner::engine ? Want::warm : Want::pipeline;
    store::Coverage coverage;
    std::vector<Member> members;
    std::vector<schedule::Estimate> estimates;
    std::vector<Usage> usages;
    const bool early = options.early_start && !options.discard;
    members.reserve(rows.size());
    estimates.reserve(rows.size());
    for (const std::uint32_t row : rows) {
        if (forgets && context_.store.is_forgotten(list.digest(row))) {
            ++batch->forgotten;
            continue;
        }
        const Result<PsoKey> key = replay.key(row);
        if (!key) {
            // Such a row has no program to tell its slice by, so the first slice answers for it.
            if (options.slice == 0) {
                batch->add_settled(refuse_row({list.digest(row), std::string(replay.name(row)), key.error()}));
            }
            continue;
        }
        const Digest program = home_of(context_.interner, key->program);
        if (!store::in_slice(program, options.slice, options.slices)) {
            continue;
        }
        // Workers read the disk cache while this thread goes through the rest of the rows.
        if (read_ahead && coverage.add(program)) {
            context_.batches.read_ahead(batch, program);
        }
        Slot& slot = context_.slots.declare_canonical(*key, context_.slots.preferred());
        context_.slots.set_name(slot, replay.name(row));
        const Usage usage = replay.usage(row);
        Member& member = members.emplace_back(slot, want);
        member.discards = options.discard;
        member.interface_hash = usage.interface_hash;
        member.recorded = recorded;
        estimates.push_back({options.discard ? store::visiting_order(program) : usage.first_use, usage.compile_us});
        if (early) {
            usages.push_back(usage);
        }
    }
    if (early) {
        start_early(*batch, members, usages, options);
    }
    members = in_start_order(members, estimates, context_.pool.cap());
    add_generics(members);
    Batch submitted = submit_rows(batch, std::move(members), list, replay, options);
    if (early) {
        context_.pacer.add(batch);
    }
    return submitted;
}

void Precacher::start_early(BatchState& batch, std::span<Member> members, std::span<const Usage> usages,
                            const BatchOptions& options) {
    const std::vector<std::uint32_t> due = list::deadlines(usages);
    for (std::size_t i = 0; i < members.size(); ++i) {
        members[i].due_ms = due[i];
    }
    const Measurements measured = context_.store.measurements();
    const bool primes = context_.options.prime && context_.owner == Owner::library;
    batch.playhead = std::make_unique<Playhead>(
        Playhead::Start{.play_time = context_.play.now(),
                        .position = context_.recorder.played(options.groups),
                        .compile_time = measured.compile_time,
                        .primes_slowly = primes && measured.compiles_at_first_draw == Finding::yes});
    batch.playhead->engines_lane.store(lane_of(options.priority));
}

Member Precacher::generic_member(Slot& generic) const {
    return {generic, context_.builder.links(generic) ? Want::parts : Want::pipeline};
}

void Precacher::add_generics(std::vector<Member>& members) {
    if (!context_.generics.any()) {
        return;
    }
    // A generic form is as outdated as the row that it comes from.
    std::map<std::pair<const Slot*, InterfaceHash>, std::size_t> places;
    const std::size_t count = members.size();
    for (std::size_t i = 0; i < count; ++i) {
        places.emplace(std::pair(members[i].slot, members[i].interface_hash), i);
    }
    for (std::size_t i = 0; i < count; ++i) {
        if (Slot* const generic = members[i].want != Want::warm ? context_.generics.of(*members[i].slot) : nullptr) {
            const auto [place, is_new] = places.emplace(std::pair(generic, members[i].interface_hash), members.size());
            if (is_new) {
                members.push_back(generic_member(*generic));
                members.back().cost = members[i].cost;
                members.back().interface_hash = members[i].interface_hash;
                members.back().recorded = members[i].recorded;
                members.back().due_ms = members[i].due_ms;
            }
            members[place->second].due_ms = std::min(members[place->second].due_ms, members[i].due_ms);
        }
    }
}

Batch Precacher::submit_rows(const std::shared_ptr<BatchState>& batch, std::vector<Member> members, const List& list,
                             list::Replay& replay, const BatchOptions& options) {
    if (!has_links(members)) {
        return context_.batches.submit(batch, std::move(members));
    }
    // The options may have left out the row of a library that is needed all the same.
    for (std::uint32_t row = 0; row < list.size(); ++row) {
        if (const Result<PsoKey> key = replay.key(row); key && context_.interner.shape(key->program).library) {
            context_.slots.set_name(context_.slots.declare_canonical(*key, Variant::exact), replay.name(row));
        }
    }
    return submit_with_libraries(batch, std::move(members), options.slices == 1);
}

bool Precacher::has_links(std::span<const Member> members) const {
    return std::ranges::any_of(members,
                               [this](const Member& member) { return context_.builder.shape(*member.slot).links; });
}

Batch Precacher::submit_with_libraries(const std::shared_ptr<BatchState>& batch, std::vector<Member> members,
                                       bool adds_missing) {
    std::unordered_set<const Slot*> present;
    for (const Member& member : members) {
        present.insert(member.slot);
    }
    for (std::size_t i = 0; adds_missing && i < members.size(); ++i) {
        for (Slot* const library : context_.builder.libraries_of(*members[i].slot)) {
            if (present.insert(library).second) {
                Member added(*library, members[i].want == Want::warm ? Want::warm : Want::pipeline);
                added.cost = members[i].cost;
                added.due_ms = members[i].due_ms;
                added.discards = members[i].discards;
                members.push_back(added);
            }
        }
    }
    const auto first_link = std::stable_partition(members.begin(), members.end(), [this](const Member& member) {
        return !context_.builder.shape(*member.slot).links;
    });
    std::vector<Slot*> links;
    std::transform(first_link, members.end(), std::back_inserter(links),
                   [](const Member& member) { return member.slot; });

    // The first libraries are ready before the links are attached, and have to be kept for them.
    const std::shared_ptr<Lease> lease = context_.builder.libraries().lease();
    Batch submitted = context_.batches.submit(batch, std::move(members));
    for (Slot* const link : links) {
        SlotLock lock = context_.keeper.lock(*link);
        lock.discard(std::exchange(link->extra().lease, lease));
        context_.keeper.reschedule(lock);
    }
    return submitted;
}

Batch Precacher::precache_recorded(const BatchOptions& options, const List& shipped) {
    List rows = context_.recording_file.load();
    if (context_.owner == Owner::engine) {
        rows = without_retired(std::move(rows), shipped);
    }
    if (shipped.size() > 0) {
        // Past the format's limits, the rows of this machine are the ones to have.
        (void)rows.merge(shipped);
    }
    return precache_rows(rows, options, true);
}

/// A capture keeps what a patch has removed, so only age tells such a row from the others. It is counted from the
/// latest launch and not from today, so that a break from the game costs nothing.
List Precacher::without_retired(List rows, const List& shipped) {
    constexpr std::int64_t longest_unused = std::int64_t{60} * 24 * 60 * 60;
    const std::vector<list::Notes>& notes = detail::ListData::of(rows).notes;
    const std::int64_t now = seconds_since_1970();
    std::int64_t latest = 0;
    for (const list::Notes& row : notes) {
        latest = list::is_later(row.usage.last_launch, latest, now) ? row.usage.last_launch : latest;
    }
    const PruneOptions recent{.used_since = latest - longest_unused};
    bool any = false;
    for (std::size_t row = 0; row < notes.size(); ++row) {
        if (const std::int64_t used = notes[row].usage.last_launch; used != 0 && used < recent.used_since) {
            any = true;
            if (!detail::ListData::of(shipped).find(detail::ListData::of(rows).encoded(row))) {
                context_.builder.retire(rows.digest(row));
            }
        }
    }
    return any ? prune(rows, recent).list : std::move(rows);
}

Outcome Precacher::refuse_row(Report::Failure failure) {
    const bool unsupported = failure.error.code == Errc::unsupported;
    if (context_.failures.note(std::move(failure))) {
        (unsupported ? context_.counters.unsupported : context_.counters.failed).add();
    }
    return unsupported ? Outcome::skipped : Outcome::failed;
}

Batch Precacher::precache(std::span<const Handle> handles, Want want, Priority priority) {
    const std::shared_ptr<BatchState> batch = context_.batches.open(lane_of(priority));
    std::vector<Member> members;
    members.reserve(handles.size());
    for (const Handle handle : handles) {
        if (handle) {
            Slot& slot = context_.slots.as(context_.slots.preferred(), slot_of(handle));
            members.emplace_back(slot, context_.builder.links(slot) ? want : Want::pipeline);
        } else {
            batch->add_settled(Outcome::failed);
        }
    }
    add_generics(members);
    return submit(batch, std::move(members));
}

Batch Precacher::precache_generic(std::span<const Handle> handles, Priority priority) {
    const std::shared_ptr<BatchState> batch = context_.batches.open(lane_of(priority));
    std::vector<Member> members;
    std::unordered_set<const Slot*> present;
    for (const Handle handle : handles) {
        if (!handle) {
            batch->add_settled(Outcome::failed);
            continue;
        }
        Slot& slot = context_.slots.as(context_.slots.preferred(), slot_of(handle));
        Slot* const generic = context_.generics.of(slot);
        if (present.insert(generic != nullptr ? generic : &slot).second) {
            members.push_back(generic != nullptr ? generic_member(*generic) : Member(slot, Want::pipeline));
        }
    }
    return submit(batch, std::move(members));
}

Batch Precacher::content_mounted(Priority priority) {
    std::vector<Member> members = context_.late_content.take();
    for (const Member& member : members) {
        if (member.want == Want::replacement) {
            SlotLock lock = context_.keeper.lock(*member.slot);
            context_.keeper.apply(lock, Event::mounted);
        }
    }
    return submit(context_.batches.open(lane_of(priority)), std::move(members));
}

Batch Precacher::reload(ShaderId shader) {
    // An attempt that starts after this uses nothing old, and one that started before is on a slot that exists now.
    context_.builder.forget(shader);
    ShaderUsers users(shader, context_.interner, context_.slots);
    std::vector<Member> members;
    context_.slots.for_each([&](Slot& slot) {
        if (!users.include(slot.key.program)) {
            return;
        }
        SlotLock lock = context_.keeper.lock(slot);
        const SlotState before = slot.state();
        lock.void_attempts();
        context_.keeper.apply(lock, Event::reloaded);
        const bool had_failed = slot.state().setback != before.setback;
        if (before.resident() || had_failed || lock.attempt() != nullptr) {
            members.emplace_back(slot, Want::replacement);
        } else if (before.parts == Parts::compiled) {
            members.emplace_back(slot, Want::parts);
        }
    });
    return submit(context_.batches.open(schedule::Lane::reload), std::move(members));
}

void Precacher::release(Slot& slot) {
    for (const Variant variant : {Variant::exact, context_.slots.preferred()}) {
        SlotLock lock = context_.keeper.lock(context_.slots.as(variant, slot));
        let_go(lock);
    }
}

void Precacher::let_go(SlotLock& lock) {
    if (Slot& slot = lock.slot(); slot.state().resident()) {
        // Whatever was going to replace the pipeline, or to prime it, has lost its purpose.
        lock.void_attempts();
        slot.withdraw(asking_lanes);
        context_.batches.settle(lock, std::nullopt, [](const Member&) { return Outcome::cancelled; });
    }
    context_.keeper.apply(lock, Event::released);
    context_.batches.finish_primed(lock, std::nullopt);
    context_.keeper.reschedule(lock);
}

void Precacher::invalidate(list::AssetKey asset) {
    ShaderUsers users({asset.id.high, asset.id.low}, context_.interner, context_.slots);
    context_.slots.for_each([&](Slot& slot) {
        if (asset.kind == list::AssetKind::shader ? !users.include(slot.key.program)
                                                  : !uses_asset(slot, asset, context_.interner, context_.slots)) {
            return;
        }
        // Shared pipelines and parts are known by the generations of their shaders, whichever asset has changed.
        const Program program = context_.interner.program(slot.key.program);
        for (const ShaderStage& stage : program.stages) {
            context_.builder.forget(stage.shader);
        }
        if (program.stages.empty()) {
            context_.builder.forget_stageless();
        }
        SlotLock lock = context_.keeper.lock(slot);
        lock.void_attempts();
        let_go(lock);
        context_.keeper.apply(lock, Event::reloaded);
    });
}

bool Precacher::reads_ahead(std::size_t batch_size) const {
    const Options& options = context_.options;
    const bool on_disk = !options.directory.empty() || !options.disk.shipped.empty();
    return on_disk && !options.workers.deterministic && batch_size >= store::Coverage::large_batch;
}

Batch Precacher::submit(const std::shared_ptr<BatchState>& batch, std::vector<Member> members) {
    store::Coverage coverage;
    const bool read_ahead = reads_ahead(members.size()) && members.front().want != Want::warm;
    for (auto member = members.begin(); read_ahead && member != members.end() && !coverage.complete(); ++member) {
        if (const Digest program = home_of(context_.interner, member->slot->key.program); coverage.add(program)) {
            context_.batches.read_ahead(batch, program);
        }
    }
    // A reload has found the libraries that it concerns by itself.
    return has_links(members) ? submit_with_libraries(batch, std::move(members), !batch->reloads)
                              : context_.batches.submit(batch, std::move(members));
}

} // namespace pso::runtime
