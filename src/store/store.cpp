#include "store/store.hpp"

#include "base/clock.hpp"
#include "store/absences.hpp"
#include "store/numbered_file.hpp"
#include "store/profile_file.hpp"
#include "store/shard.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>

namespace pso::store {

static_assert(profile_format.version == shard_format.version && crash_record_format.version == shard_format.version &&
                  absences_format.version == shard_format.version,
              "remove_unless_newer takes one version for all of a folder's files but the journal");

static_assert(shard_count == 64, "a Coverage has one bit for each shard, and a Tour one count");

bool in_slice(Digest program, std::uint32_t slice, std::uint32_t slices) {
    return visiting_order(program) % slices == slice;
}

std::uint32_t visiting_order(Digest program) {
    return static_cast<std::uint32_t>(shard_of(program));
}

Digest kept_together(Digest program) {
    return {.high = program.high, .low = program.low - program.low % shard_count};
}

bool Coverage::add(Digest program) {
    const std::uint64_t before = std::exchange(shards_, shards_ | std::uint64_t{1} << visiting_order(program));
    return shards_ != before;
}

bool Coverage::complete() const {
    return shards_ == ~std::uint64_t{0};
}

struct Store::State {
    State(Backend& backend_, const std::string& directory, const DiskOptions& options, const Log& log)
        : backend(backend_), folder{storage_of(options), log, directory, folder_name(backend.device().identity)} {
        const std::vector<FileInfo> found = folder.files();
        files = std::make_unique<BlobFiles>(folder, found, backend.device().identity, options);
        absences = std::make_unique<Absences>(folder, found);
        profile_file.read(found, [&](ByteView payload) {
            const std::optional<Profile> parsed = parse_profile(payload);
            saved_profile = parsed.value_or(saved_profile);
            return parsed.has_value();
        });
        measured = saved_profile.measured;
        reports_hits = saved_profile.reports_hits;
        for (std::uint32_t i = 0; i < shard_count; ++i) {
            shards.push_back(std::make_unique<Shard>(static_cast<ShardId>(i), backend, folder, *files, *absences));
        }
        for (CrashGuard& guard = files->guard(); const ShardId id : guard.shards_to_probe()) {
            if (guard.allows_caches()) {
                guard.open_empty(id, Purpose::by_draw, [&] { (void)backend.open_cache({}); });
            }
        }
    }

    [[nodiscard]] Shard& shard(ShardId id) const { return *shards[static_cast<std::size_t>(id)]; }

    [[nodiscard]] Profile profile() const {
        const std::lock_guard lock(measured_mutex);
        Profile now{.measured = measured, .reports_hits = reports_hits};
        if (const Finding found = cache_works; found != Finding::unknown) {
            now.measured.cache_works = found;
        }
        return now;
    }

    /// One shard that works outweighs any that do not. True if that is news.
    bool note_cache_works(Finding finding) {
        Finding known = Finding::unknown;
        return finding == Finding::yes ? cache_works.exchange(finding) != finding
                                       : cache_works.compare_exchange_strong(known, finding);
    }

    /// The first hit ever settles the canaries that missed before it. True if there was one.
    bool note_hit_reported() {
        if (reports_hits == Finding::yes || reports_hits.exchange(Finding::yes) == Finding::yes) {
            return false;
        }
        bool condemned = false;
        for (const std::unique_ptr<Shard>& each : shards) {
            condemned |= each->condemn_if_ignored();
        }
        return condemned;
    }

    /// Creates again what the cache has only just compiled: a driver that reports hits at all must report this one.
    /// True if that leaves something to save.
    bool probe_hit_reports(const Shard::Use& use, FunctionRef<Result<Created>(DriverCache*)> make) {
        if (reports_hits != Finding::unknown || probed.exchange(true)) {
            return false;
        }
        Result<Created> again = Error{};
        files->guard().create(use.note(), [&] { again = make(use.cache()); });
        if (!again) {
            return false;
        }
        backend.destroy(again->pipeline);
        Finding unknown = Finding::unknown;
        return again->hit == Hit::yes ? note_hit_reported()
                                      : reports_hits.compare_exchange_strong(unknown, Finding::no);
    }

    /// The shards with something to gain from a rebuild, most first.
    [[nodiscard]] std::vector<ShardId> wasteful_shards() const {
        std::vector<std::pair<std::uint64_t, ShardId>> wastes;
        for (std::uint32_t i = 0; i < shard_count; ++i) {
            if (const std::uint64_t waste = shards[i]->weight().waste; waste != 0) {
                wastes.emplace_back(waste, static_cast<ShardId>(i));
            }
        }
        std::sort(wastes.rbegin(), wastes.rend());
        std::vector<ShardId> ids(wastes.size());
        std::transform(wastes.begin(), wastes.end(), ids.begin(), [](const auto& waste) { return waste.second; });
        return ids;
    }

    /// Deletes the most wasteful shard's file. False if there is none, or it is the one that wants the room.
    [[nodiscard]] bool make_room_for(ShardId wanting) const {
        for (const ShardId id : wasteful_shards()) {
            if (files->budget().evict(id, shard(id).weight().useful)) {
                shard(id).withdraw();
                return id != wanting;
            }
        }
        return false;
    }

    Result<> save_profile(bool shards_changed) {
        const Profile now = profile();
        const bool worth_it = has_learnt(saved_profile, now) || (shards_changed && now != saved_profile);
        if (!worth_it && !profile_file.needs_repair()) {
            return {};
        }
        Result<> written = profile_file.write(encode_profile(now));
        if (written) {
            saved_profile = now;
        }
        return written;
    }

    // The next three need `save_mutex` held.
    [[nodiscard]] Result<bool> save_shard(ShardId id, FileLock::Deadline deadline) const {
        return shard(id).save(deadline, [&] { return make_room_for(id); });
    }

    /// It goes by the budget's last count. The next whole save finds out what other processes have written since.
    void finish_unloads() {
        for (std::uint64_t waiting = 0; (waiting = unloads.load()) != 0;) {
            const int index = std::countr_zero(waiting);
            const auto id = static_cast<ShardId>(index);
            unloads.fetch_and(~(std::uint64_t{1} << index));
            if (const Result<bool> saved = save_shard(id, deadline_after(shard_lock_patience)); !saved) {
                // What cannot be saved is let go as well: the caller is keeping its memory bounded.
                shard(id).unload(true);
                unload_failure = unload_failure ? saved.error() : unload_failure;
            }
        }
    }

    /// A file that fails does not stop the others.
    Result<> save(Occasion occasion) {
        if (!folder.is_kept()) {
            return {};
        }
        const FileLock::Deadline deadline =
            deadline_after(occasion == Occasion::exit ? exit_lock_patience : shard_lock_patience);
        Result<> result;
        const auto keep_first_error = [&]<class T>(const Result<T>& step) {
            result = result && !step ? step.error() : result;
        };

        files->budget().forget_count();
        bool wrote = false;
        for (std::uint32_t i = 0; i < shard_count; ++i) {
            const Result<bool> saved = save_shard(static_cast<ShardId>(i), deadline);
            wrote = wrote || (saved && *saved);
            keep_first_error(saved);
        }
        keep_first_error(files->guard().save());
        keep_first_error(absences->save());
        keep_first_error(save_profile(wrote));
        files->budget().forget_count();
        files->budget().enforce(wasteful_shards());
        return result;
    }

    Backend& backend;
    Folder folder;
    std::unique_ptr<BlobFiles> files;
    std::unique_ptr<Absences> absences;
    std::vector<std::unique_ptr<Shard>> shards;

    /// Held for a whole save; no creation takes it. It guards the budget and the next three members.
    std::mutex save_mutex;
    NumberedFile profile_file{folder, FileKind::profile, profile_format};
    Profile saved_profile;
    Result<> unload_failure;
    std::atomic<std::uint64_t> unloads{0}; ///< A bit for each shard that waits to be saved and freed.

    mutable std::mutex measured_mutex;
    Measurements measured;

    // Findings. They publish nothing but themselves.
    std::atomic<Finding> reports_hits{Finding::unknown};
    std::atomic<Finding> cache_works{Finding::unknown}; ///< By this launch's canaries.
    std::atomic<bool> probed{false};
};

Store::Store(Backend& backend, const std::string& directory, const DiskOptions& options, const Log& log)
    : state_(std::make_unique<State>(backend, directory, options, log)) {}

Store::~Store() = default;

bool Store::allows_precaching() const {
    return state_->files->guard().allows_precaching();
}

Standing Store::standing(const Item& item, Errand& errand) {
    const CrashGuard& guard = state_->files->guard();
    if (!guard.has_marks()) {
        return Standing::clear;
    }
    if (!item.uses_cache()) {
        return guard.standing(note_of(item, errand));
    }
    const Standing standing = guard.standing(state_->shard(shard_of(item.program)).foresee(item, errand));
    // Until its shard has been read, nobody knows whether a blob lists it.
    return may_read(item.program, errand) ? standing : Standing::shunned;
}

bool Store::may_read(Digest program, const Errand& errand) const {
    return state_->files->guard().allows_load(shard_of(program), purpose_of(errand));
}

Ban Store::ban_on(const Item& item, const Errand& errand) const {
    const std::optional<Accused> ban = state_->files->guard().ban_on(note_of(item, errand));
    return ban ? Ban{.id = ban->key(), .kind = *ban->ban_kind()} : Ban{};
}

void Store::preload(Digest program, Errand& errand) {
    state_->shard(shard_of(program)).preload(errand);
}

Listed Store::look_up(const Item& item, Errand& errand) {
    return item.cacheable ? state_->shard(shard_of(item.program)).look_up({item.pso, item.content}, errand)
                          : Listed::no;
}

void Store::prepare(const Item& item, const Errand& errand, FunctionRef<void()> call) {
    state_->files->guard().prepare(note_of(item, errand), call);
}

void Store::note_stuck(platform::ThreadNumber thread) const {
    state_->files->guard().note_stuck(thread);
}

Creation Store::create(const Item& item, Errand& errand, FunctionRef<Result<Created>(DriverCache*)> make) {
    State& state = *state_;
    CrashGuard& guard = state.files->guard();
    Creation creation{.created = Created{}};
    if (!item.uses_cache()) {
        guard.create(note_of(item, errand), [&] { creation.created = make(nullptr); });
        creation.changed = guard.take_news();
        return creation;
    }

    Shard& shard = state.shard(shard_of(item.program));
    Shard::Use use(shard, item, errand);
    creation.listed = use.listed();
    guard.create(use.note(), [&] { creation.created = make(use.cache()); });

    const Shard::Use::News news = use.finish(creation.created, state.reports_hits == Finding::yes);
    creation.changed = guard.take_news() || news.changed;
    creation.changed |= state.absences->note_present(item.pso);
    if (creation.created && creation.created->hit == Hit::yes) {
        creation.changed |= state.note_hit_reported();
    }
    if (news.canary == Finding::no && !errand.urgent()) {
        creation.changed |= state.probe_hit_reports(use, make);
    }
    if (news.canary == Finding::no && state.reports_hits == Finding::yes) {
        creation.changed |= shard.condemn_if_ignored();
    }
    if (news.canary != Finding::unknown) {
        creation.changed |= state.note_cache_works(news.canary);
    }
    return creation;
}

bool Store::unload(Digest program) {
    // A disk that is slower than the compiler holds the workers back, so that memory stays bounded.
    constexpr int most_waiting = 3;
    if (state_->shard(shard_of(program)).unload(false)) {
        return false;
    }
    if (std::popcount(state_->unloads.fetch_or(std::uint64_t{1} << visiting_order(program))) < most_waiting) {
        return true;
    }
    finish_unloads();
    return false;
}

void Store::finish_unloads() {
    const std::lock_guard lock(state_->save_mutex);
    state_->finish_unloads();
}

Result<> Store::take_unload_failure() {
    const std::lock_guard lock(state_->save_mutex);
    return std::exchange(state_->unload_failure, {});
}

bool Store::knows_of_absences() const {
    return state_->absences->any();
}

bool Store::is_forgotten(Digest pso) const {
    return state_->absences->is_forgotten(pso);
}

bool Store::note_gone(Digest pso) {
    return state_->absences->note_gone(pso);
}

bool Store::forget(Digest pso) {
    return state_->absences->note_gone(pso, Absences::launches_to_forget);
}

bool Store::note_present(Digest pso) {
    return state_->absences->note_present(pso);
}

Result<> Store::save(Occasion occasion) {
    const std::lock_guard lock(state_->save_mutex);
    return state_->save(occasion);
}

Measurements Store::measurements() const {
    return state_->profile().measured;
}

void Store::set_measurements(const Measurements& measured) {
    const std::lock_guard lock(state_->measured_mutex);
    const Finding known = state_->measured.cache_works;
    state_->measured = measured;
    if (measured.cache_works == Finding::unknown) {
        state_->measured.cache_works = known;
    }
}

std::vector<RejectedFile> Store::rejected() const {
    return state_->folder.rejections.all();
}

} // namespace pso::store
