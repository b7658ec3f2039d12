#include "store/crash_guard.hpp"

#include "base/clock.hpp"
#include "store/shard_file.hpp"

#include <algorithm>

namespace pso::store {

namespace {

/// Calls `use` with each ban that could keep a whole pipeline from being compiled, widest first.
template <class Use>
void for_each_ban(const Note& note, const Use& use) {
    const auto in_any_layout_or_this = [&](Accused::Kind kind, Tag tag) {
        use(Accused(kind, tag));
        use(Accused::with_layout(kind, tag, note.ancestry.layout));
    };
    for (const Tag shader : note.ancestry.shaders) {
        if (shader != Tag::none) {
            in_any_layout_or_this(Accused::Kind::shader_ban, shader);
        }
    }
    in_any_layout_or_this(Accused::Kind::program_ban, note.ancestry.program);
    use(Accused(Accused::Kind::pso_ban, note.subject));
}

} // namespace

CrashGuard::CrashGuard(Folder& folder, std::span<const FileInfo> files, bool supervised)
    : folder_(folder),
      supervised_(supervised),
      launched_(seconds_since_1970()),
      file_(folder, FileKind::crash_record, crash_record_format),
      journal_(folder) {
    file_.read(files, [&](ByteView payload) { return record_.merge(payload); });
    saved_ = record_;
    recover(files);
    if (!allows_precaching()) {
        folder_.log.warn("launch after launch died while precaching, so this one makes only what draws ask for");
    } else if (bars(Accused(Accused::Kind::overlap))) {
        folder_.log.warn(
            "launch after launch died while creating several pipelines, so this one creates them one at a time");
    }
    if (!allows_caches()) {
        folder_.rejections.add({folder_.path(), Refusal::driver_crashed,
                                "an earlier process died while the driver made an empty cache, so none is used"});
    }
}

CrashGuard::~CrashGuard() {
    for (FileLock& journal : evidence_) {
        journal.leave();
    }
}

void CrashGuard::recover(std::span<const FileInfo> files) {
    bool others_running = false;
    std::vector<Testimony> journals;
    for (const FileInfo& file : files) {
        if (kind_of(file.name) != FileKind::journal) {
            continue;
        }
        const auto size = static_cast<std::size_t>(std::min(file.size, journal_format.max_size));
        Result<FileLock> lock = FileLock::take(folder_.storage, folder_.path(file.name), size);
        if (!lock) {
            others_running = others_running || lock.error().code == Errc::busy;
            continue;
        }
        if (std::optional<Testimony> journal = parse_journal(lock->bytes())) {
            journals.push_back(*std::move(journal));
            evidence_.push_back(*std::move(lock));
        } else {
            lock->leave();
        }
    }

    const Verdict verdict = judge(record_, journals, launched_, others_running);
    for (const BlobId& blob : verdict.blobs) {
        discard(blob);
        shards_to_probe_.push_back(blob.shard);
    }
    if (verdict.discard_all_blobs) {
        discard_all(files);
    }

    // This launch may die too, so what was learnt is written now.
    (void)save();
}

void CrashGuard::discard(const BlobId& blob) {
    if (!blob.shipped) {
        const std::string path = folder_.path(shard_name(blob.shard));
        const Result<Bytes> file = folder_.storage.read(path, shard_format.max_size);
        if (file ? parse_shard(*file).checksum != blob.checksum : file.error().code == Errc::not_found) {
            return;
        }
        if (file && folder_.storage.remove(path)) {
            folder_.rejections.add(
                {path, Refusal::driver_crashed, "an earlier process died while the driver loaded it"});
            return;
        }
    }
    record_.convict(Accused::blob(blob), launched_);
}

void CrashGuard::discard_all(std::span<const FileInfo> files) {
    for (const FileInfo& file : files) {
        const std::optional<ShardId> shard = shard_named(file.name);
        const std::string path = folder_.path(file.name);
        if (shard && remove_unless_newer(folder_.storage, path)) {
            folder_.rejections.add(
                {path, Refusal::driver_crashed, "one process after another died while the driver loaded this cache"});
        } else if (shard) {
            record_.convict({Accused::Kind::shard, *shard}, launched_);
        }
    }
}

bool CrashGuard::is_acquitted(const Accused& accused) const {
    const std::lock_guard lock(mutex_);
    return acquitted_.contains(accused.key());
}

std::uint32_t CrashGuard::weight(const Accused& accused) const {
    const std::uint32_t strikes = record_.strikes(accused);
    return strikes == 0 || is_acquitted(accused) ? 0 : strikes;
}

std::uint32_t CrashGuard::heaviest_shader(const Note& note) const {
    std::uint32_t heaviest = 0;
    for (const Tag shader : note.ancestry.shaders) {
        heaviest = std::max(heaviest, weight({Accused::Kind::shader, shader}));
    }
    return heaviest;
}

std::optional<Accused> CrashGuard::ban_on(const Note& note) const {
    std::optional<Accused> found;
    if (!note.listed && note.shortcut == Shortcut::none) {
        for_each_ban(note,
                     [&](const Accused& ban) { found = !found && bars(ban) && !is_acquitted(ban) ? ban : found; });
    }
    return found;
}

Standing CrashGuard::standing(const Note& note) const {
    if (ban_on(note)) {
        return Standing::banned;
    }
    const bool whole = note.shortcut == Shortcut::none;
    // The compiler has managed whatever a blob lists, so only the blob's entry can be in doubt.
    const std::uint32_t entry = note.listed || note.first_use ? weight({Accused::Kind::hit, note.subject}) : 0;
    const std::uint32_t own =
        whole && note.listed ? 0 : weight({whole ? Accused::Kind::pso : Accused::Kind::shortcut, note.subject});
    const std::uint32_t program = note.listed ? 0 : weight({Accused::Kind::program, note.ancestry.program});
    const std::uint32_t shader = note.listed ? 0 : heaviest_shader(note);

    // A part that a death fell in is tried again, because that tests its shader without any other.
    const bool is_retried = note.shortcut == Shortcut::part && own != 0;
    if (!whole && (own >= threshold::shunned || shader >= (is_retried ? threshold::shunned : threshold::suspect) ||
                   bars(Accused(note.shortcut)))) {
        return Standing::shunned;
    }
    if (whole && std::max({entry, own, program, shader}) >= threshold::shunned && !supervised_) {
        return Standing::shunned;
    }
    if (!holds_code(note.shortcut)) {
        return Standing::clear;
    }
    if (whole && std::max(own, program) >= threshold::suspect) {
        return own >= threshold::suspect ? Standing::suspect : Standing::kin;
    }
    const bool alone = std::max({entry, own, shader}) >= threshold::suspect || bars(Accused(Accused::Kind::overlap));
    return alone ? Standing::related : Standing::clear;
}

bool CrashGuard::must_go_uncached(const Note& note) const {
    return has_marks() && note.first_use && !note.listed &&
           std::max({weight({Accused::Kind::pso, note.subject}),
                     weight({Accused::Kind::program, note.ancestry.program}), heaviest_shader(note)}) >=
               threshold::uncached;
}

bool CrashGuard::allows_load(ShardId shard, Purpose purpose) const {
    // Without caches a load asks nothing of the driver, and so could never clear itself.
    return !allows_caches() || stated(purpose) == Purpose::by_draw ||
           weight({Accused::Kind::load, shard}) < threshold::shunned;
}

bool CrashGuard::allows(const BlobId& blob) const {
    return !bars(Accused::blob(blob)) && !bars({Accused::Kind::shard, blob.shard}) &&
           !bars(Accused(Accused::Kind::any_blob)) && !bars(Accused(Accused::Kind::rebuilt_blobs)) &&
           !(blob.shipped && bars(Accused(Accused::Kind::shipped_blobs)));
}

bool CrashGuard::acquit(const Accused& accused) {
    const bool is_new = acquit_at_save(accused);
    if (is_new) {
        journal_.keep({.activity = Activity::acquit, .subject = accused.key()});
    }
    return is_new;
}

bool CrashGuard::acquit_at_save(const Accused& accused) {
    if (record_.find(accused) == nullptr) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    const bool is_new = acquitted_.insert(accused.key()).second;
    if (is_new) {
        news_.store(true, std::memory_order_relaxed);
    }
    return is_new;
}

void CrashGuard::open_blob(const BlobId& blob, Purpose purpose, FunctionRef<void()> call) {
    {
        const Journal::Scope scope(journal_, {.activity = Activity::open_blob,
                                              .blob = blob,
                                              .unproven = !blob_proven_.load(std::memory_order_relaxed),
                                              .purpose = stated(purpose)});
        call();
    }
    acquit({Accused::Kind::load, blob.shard});
}

void CrashGuard::open_empty(ShardId shard, Purpose purpose, FunctionRef<void()> call) {
    {
        const Journal::Scope scope(journal_, {.activity = Activity::open_empty,
                                              .blob = {.shard = shard},
                                              .unproven = !empty_proven_.load(std::memory_order_relaxed),
                                              .purpose = stated(purpose)});
        call();
    }
    empty_proven_.store(true, std::memory_order_relaxed);
    acquit({Accused::Kind::load, shard});
    acquit_at_save(Accused(Accused::Kind::empty_cache));
}

void CrashGuard::serialize(ShardId shard, FunctionRef<void()> call) {
    const Accused this_shard(Accused::Kind::serialize, shard);
    const Accused any_shard(Accused::Kind::any_serialize);
    if (bars(this_shard) || bars(any_shard)) {
        folder_.rejections.add({folder_.path(shard_name(shard)), Refusal::driver_crashed,
                                "earlier processes died while the driver exported its cache, so it is not saved"});
        return;
    }
    {
        const Journal::Scope scope(journal_, {.activity = Activity::serialize,
                                              .blob = {.shard = shard},
                                              .unproven = !serialize_proven_.load(std::memory_order_relaxed)});
        call();
    }
    serialize_proven_.store(true, std::memory_order_relaxed);
    // Only the export that a death fell in can show that it was a kill.
    if (acquit(this_shard)) {
        acquit(any_shard);
    }
    // Kills that are launches apart must not add up.
    acquit_at_save(any_shard);
    acquit({Accused::Kind::beside_export, shard});
}

void CrashGuard::prepare(Note note, FunctionRef<void()> call) {
    note.activity = Activity::create;
    const std::atomic<bool>& proven =
        note.shortcut == Shortcut::none ? blob_proven_ : shortcut_proven_[static_cast<std::size_t>(note.shortcut)];
    note.unproven = !proven.load(std::memory_order_relaxed);
    note.purpose = stated(note.purpose);
    const Journal::Scope scope(journal_, note);
    call();
}

void CrashGuard::create(Note note, FunctionRef<void()> call) {
    prepare(note, call);
    if (note.shortcut != Shortcut::none) {
        shortcut_proven_[static_cast<std::size_t>(note.shortcut)].store(true, std::memory_order_relaxed);
    }
    if (!has_marks()) {
        return;
    }
    if (note.blob.checksum != 0) {
        acquit({Accused::Kind::hit, note.subject});
    }
    const bool whole = note.shortcut == Shortcut::none;
    if (whole || (acquit({Accused::Kind::shortcut, note.subject}) && note.shortcut == Shortcut::part)) {
        for (const Tag shader : note.ancestry.shaders) {
            acquit({Accused::Kind::shader, shader});
        }
    }
    if (!whole) {
        return;
    }
    acquit({Accused::Kind::program, note.ancestry.program});
    acquit({Accused::Kind::pso, note.subject});
    for_each_ban(note, [&](const Accused& ban) { acquit(ban); });
}

void CrashGuard::blob_proven(ShardId shard) {
    blob_proven_.store(true, std::memory_order_relaxed);
    // A bar may have been earned by another of its entries, and has to be longer if it is earned again.
    const Accused this_shard(Accused::Kind::shard, shard);
    if (const Mark* const mark = record_.find(this_shard); mark != nullptr && mark->strikes < this_shard.limit()) {
        acquit(this_shard);
    }
    acquit_at_save(this_shard);
    acquit_at_save(Accused(Accused::Kind::rebuilt_blobs));
}

void CrashGuard::blob_ignored(const BlobId& blob) {
    const std::lock_guard lock(mutex_);
    ignored_.push_back(blob);
}

Result<> CrashGuard::save() {
    CrashRecord current = record_;
    {
        const std::lock_guard lock(mutex_);
        for (const Digest key : acquitted_) {
            current.acquit(key);
        }
        for (const BlobId& blob : ignored_) {
            current.convict(Accused::blob(blob, Accused::Kind::ignored_blob), launched_);
        }
    }
    if (current != saved_ || file_.needs_repair()) {
        if (Result<> written = file_.write(current.encode()); !written) {
            return written;
        }
        saved_ = std::move(current);
    }
    for (const FileLock& journal : std::exchange(evidence_, {})) {
        // Should the file prove impossible to remove, it must not be judged twice.
        std::fill(journal.bytes().begin(), journal.bytes().end(), std::byte{0});
    }
    return {};
}

} // namespace pso::store
