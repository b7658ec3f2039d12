#include "list/replay.hpp"
#include "runtime/runtime.hpp"
#include "schedule/order.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using schedule::Lane;

/// Members are attached this many at a time, so that workers start early and a blocked draw gets the mutex.
constexpr std::size_t attach_chunk = 512;
/// A batch this large touches most shards, and loads them first, side by side: hits would load them two at a time.
constexpr std::size_t prefetch_threshold = std::size_t{2} * store::shard_count;

bool uses_shader(const Program& program, ShaderId shader) {
    return std::any_of(program.stages.begin(), program.stages.end(),
                       [&](const ShaderStage& stage) { return stage.shader == shader; });
}

} // namespace

Batch Runtime::precache(const List& list, const BatchOptions& options) {
    assert(options.slice < options.slices);
    list::Replay replay(list, interner_);
    const std::vector<std::uint32_t> rows = replay.select(options);
    std::vector<Member> members;
    std::vector<schedule::Estimate> estimates;
    std::vector<Verdict> refused;
    members.reserve(rows.size());
    estimates.reserve(rows.size());
    const bool prefetch = !options.discard && prefetches(rows.size());
    ShardSet loading;
    for (const std::uint32_t row : rows) {
        const Result<PsoKey> key = replay.key(row);
        if (!key) {
            // Such a row has no shard, so the first slice answers for it.
            if (options.slice == 0) {
                refused.push_back(refuse_row(list.digest(row), replay.name(row), key.error()));
            }
            continue;
        }
        const store::ShardId shard = store::shard_of(interner_.digest(key->program));
        if (static_cast<std::uint32_t>(shard) % options.slices != options.slice) {
            continue;
        }
        // Workers load the shards while this thread goes through the rest of the rows.
        if (const auto index = static_cast<std::size_t>(shard); prefetch && !loading[index]) {
            loading.set(index);
            pool_.assign(std::array{schedule::Assignment{&shard_jobs_[index], lane_of(options.priority)}});
            pool_.dispatch();
        }
        Slot& slot = slots_.declare_canonical(*key, slots_.preferred());
        slots_.set_name(slot, replay.name(row));
        const Usage usage = replay.usage(row);
        members.push_back({.slot = &slot,
                           .interface_hash = usage.interface_hash,
                           .want = options.discard ? Want::warm : Want::pipeline,
                           .shard = shard});
        // Discarding goes shard by shard, so that few are loaded at once.
        estimates.push_back({options.discard ? static_cast<std::uint32_t>(shard) : usage.first_use, usage.compile_us});
    }

    const std::uint32_t typical = schedule::fill_in_costs(estimates);
    std::vector<Member> ordered;
    ordered.reserve(members.size());
    for (const std::uint32_t index : schedule::start_order(estimates, typical, pool_.cap())) {
        ordered.emplace_back(members[index]).cost = estimates[index].cost_us;
    }
    const std::shared_ptr<BatchState> batch = new_batch(std::move(ordered), lane_of(options.priority));
    for (const Verdict verdict : refused) {
        batch->add_settled(verdict);
    }
    return submit(batch, loading);
}

Verdict Runtime::refuse_row(Digest digest, std::string_view name, const Error& error) {
    const bool unsupported = error.code == Errc::unsupported;
    const Lock lock(mutex_);
    if (note_failure(digest, name, error)) {
        (unsupported ? counters_.unsupported : counters_.failed).add();
    }
    return unsupported ? Verdict::skipped : Verdict::failed;
}

Batch Runtime::precache(std::span<const Handle> handles, Want want, Priority priority) {
    std::vector<Member> members;
    members.reserve(handles.size());
    for (const Handle handle : handles) {
        Slot& slot = slots_.as(slots_.preferred(), slot_of(handle));
        members.push_back({.slot = &slot, .want = builder_.links(slot) ? want : Want::pipeline});
    }
    return submit(new_batch(std::move(members), lane_of(priority)));
}

Batch Runtime::precache_recorded(const BatchOptions& options) {
    return precache(recording_file_.load(), options);
}

Batch Runtime::content_mounted(Priority priority) {
    std::vector<Member> members;
    {
        const Lock lock(mutex_);
        ++mounts_;
        members.swap(not_yet_);
        not_yet_set_.clear();
        for (const Member& member : members) {
            if (member.want == Want::replacement) {
                ++member.slot->edition;
            }
        }
    }
    return submit(new_batch(std::move(members), lane_of(priority)));
}

Batch Runtime::reload(ShaderId shader) {
    builder_.forget(shader);
    std::unordered_map<ProgramKey, bool> affected;
    std::vector<Slot*> slots;
    const auto collect = [&](Slot& slot) {
        const auto [program, fresh] = affected.try_emplace(slot.key.program);
        program->second = fresh ? uses_shader(interner_.program(slot.key.program), shader) : program->second;
        if (program->second) {
            slots.push_back(&slot);
        }
    };
    const std::uint32_t seen = slots_.for_each(collect);

    std::vector<Member> members;
    {
        const Lock lock(mutex_);
        // One declared meanwhile may have adopted an old pipeline.
        slots_.for_each(collect, seen);
        for (Slot* const slot : slots) {
            ++slot->edition;
            const bool had_failed = slot->outcome.load(std::memory_order_relaxed) >= Outcome::failed_once;
            if (had_failed) {
                set_outcome(*slot, Outcome::none);
            }
            if (had_failed || slot->native != nullptr || attempt_on(*slot) != nullptr) {
                members.push_back({.slot = slot, .want = Want::replacement});
            } else if (slot->has_parts) {
                members.push_back({.slot = slot, .want = Want::parts});
            }
            slot->has_parts = false;
        }
    }
    return submit(new_batch(std::move(members), Lane::reload));
}

std::shared_ptr<BatchState> Runtime::new_batch(std::vector<Member> members, Lane lane) {
    for (Member& member : members) {
        // Discarding goes by shard, so a module that programs share would stay for most of the batch.
        const bool ready =
            member.want == Want::pipeline && member.slot->pipeline.load(std::memory_order_relaxed) != Pipeline::none;
        member.expected = member.want != Want::warm && !ready;
        if (member.expected) {
            assets_.expect(member.slot->key.program);
        }
    }
    const bool primes = options_.prime && !members.empty() && members.front().want != Want::warm;
    const double priming_weight = store_.measurements().compiles_at_first_draw == Finding::no ? 0.05 : 1;
    auto batch = std::make_shared<BatchState>(lifeline_, std::move(members), primes ? priming_weight : 0);
    batch->lane = lane;
    return batch;
}

Batch Runtime::submit(const std::shared_ptr<BatchState>& batch, ShardSet loading) {
    for (std::size_t first = 0; first < batch->members.size(); first += attach_chunk) {
        Lock lock(mutex_);
        Followup followup;
        if (first == 0) {
            batch->serial = ++batch_serial_;
            batches_.push_back(batch);
            queue_shard_loads(*batch, loading, followup);
        }
        if (stopped_.load(std::memory_order_relaxed)) {
            cancel(*batch, followup);
        }
        for (Member& member :
             std::span(batch->members).subspan(first, std::min(attach_chunk, batch->members.size() - first))) {
            attach(member, followup);
        }
        conclude(lock, followup);
    }
    return Batch(batch);
}

bool Runtime::prefetches(std::size_t batch_size) const {
    const bool on_disk = !options_.directory.empty() || !options_.disk.shipped.empty();
    return on_disk && !options_.workers.deterministic && batch_size >= prefetch_threshold;
}

void Runtime::queue_shard_loads(const BatchState& batch, ShardSet loading, Followup& followup) {
    if (!prefetches(batch.members.size()) || batch.members.front().want == Want::warm) {
        return;
    }
    for (const Member& member : batch.members) {
        const auto shard = static_cast<std::size_t>(store::shard_of(interner_.digest(member.slot->key.program)));
        if (!loading[shard]) {
            followup.assignments.push_back({&shard_jobs_[shard], batch.lane});
        }
        if (loading.set(shard).all()) {
            break;
        }
    }
}

} // namespace pso::runtime
