#include "store/crash_guard.hpp"

#include "base/clock.hpp"
#include "store/shard_file.hpp"

#include <algorithm>

namespace pso::store {

CrashGuard::CrashGuard(Folder& folder, std::span<const FileInfo> files)
    : folder_(folder),
      launched_(seconds_since_1970()),
      file_(folder, FileKind::crash_record, crash_record_format),
      journal_(folder) {
    file_.read(files, [&](ByteView payload) { return record_.merge(payload); });
    saved_ = record_;
    recover(files);
    allows_overlap_ = !bars(Accused(Accused::Kind::overlap));
    if (!allows_overlap_) {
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
    std::vector<std::vector<Note>> journals;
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
        if (std::optional<std::vector<Note>> notes = parse_journal(lock->bytes())) {
            follows_crash_ |= std::any_of(notes->begin(), notes->end(),
                                          [](const Note& note) { return note.activity != Activity::acquit; });
            journals.push_back(*std::move(notes));
            evidence_.push_back(*std::move(lock));
        } else {
            lock->leave();
        }
    }

    const Verdict verdict = record_.judge(journals, launched_, others_running);
    probe_empty_cache_ = verdict.probe_empty_cache;
    for (const BlobId& blob : verdict.blobs) {
        discard(blob);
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

bool CrashGuard::suspects(Digest content) const {
    if (record_.find(Accused::item(content)) == nullptr) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    return !acquitted_.contains(content);
}

bool CrashGuard::allows(const BlobId& blob) const {
    return !bars(Accused::blob(blob)) && !bars({Accused::Kind::shard, blob.shard}) &&
           !bars(Accused(Accused::Kind::any_blob)) && !bars(Accused(Accused::Kind::rebuilt_blobs)) &&
           !(blob.shipped && bars(Accused(Accused::Kind::shipped_blobs)));
}

bool CrashGuard::acquit(const Accused& accused) {
    if (record_.find(accused) == nullptr) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    const bool is_new = acquitted_.insert(accused.key()).second;
    if (is_new) {
        journal_.keep({.activity = Activity::acquit, .subject = accused.key()});
    }
    return is_new;
}

void CrashGuard::acquit_at_save(const Accused& accused) {
    if (record_.find(accused) != nullptr) {
        const std::lock_guard lock(mutex_);
        acquitted_.insert(accused.key());
    }
}

void CrashGuard::open_blob(const BlobId& blob, FunctionRef<void()> call) {
    const Journal::Scope scope(
        journal_,
        {.activity = Activity::open_blob, .blob = blob, .unproven = !blob_proven_.load(std::memory_order_relaxed)});
    call();
}

void CrashGuard::open_empty(FunctionRef<void()> call) {
    const Journal::Scope scope(
        journal_, {.activity = Activity::open_empty, .unproven = !empty_proven_.load(std::memory_order_relaxed)});
    call();
    empty_proven_.store(true, std::memory_order_relaxed);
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
}

bool CrashGuard::create(Note note, FunctionRef<void()> call) {
    const Accused item = Accused::item(note.subject);
    const Mark* const mark = record_.find(item);
    note.activity = Activity::create;
    note.unproven = !blob_proven_.load(std::memory_order_relaxed);
    note.first_use = note.first_use && follows_crash_;
    note.alone = note.alone && suspects(note.subject);
    {
        const Journal::Scope scope(journal_, note);
        call();
    }
    // One strike means that a blob took the blame. Only coming safely out of the rebuilt blob settles that.
    return mark != nullptr && (mark->strikes != 1 || note.listed) && acquit(item);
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
    acquit(Accused(Accused::Kind::any_blob));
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
