#include "store/recording_file.hpp"

#include "base/clock.hpp"
#include "base/hash.hpp"
#include "base/replace_file.hpp"
#include "list/additions.hpp"
#include "list/list_data.hpp"
#include "store/file_lock.hpp"
#include "store/folder.hpp"
#include "store/rejections.hpp"
#include "store/shard_file.hpp"

#include <array>
#include <numeric>
#include <random>

namespace pso::store {
namespace {

static_assert(list::list_format.version == 1, "spare_recording_name carries the version");

/// This is enough for a neighbour to rewrite a large list. After it, the rows become an addition.
constexpr std::chrono::milliseconds recording_lock_patience{200};
/// A list this small takes no longer to rewrite than an addition takes to flush.
constexpr std::uint64_t small_list_bytes = std::uint64_t{32} << 10;
constexpr std::size_t max_additions = 256;

struct Recording {
    List list;
    /// The file's bytes, if they are damaged.
    std::optional<Bytes> damaged{};
};

/// This version of the library can neither read the file nor replace it.
bool is_beyond_us(const Error& error) {
    return error.code == Errc::newer_format || error.code == Errc::too_large;
}

bool is_blank(const List& list) {
    return list.size() == 0 && list.launches() == 0;
}

using Unwanted = FunctionRef<bool(const PsoDesc&)>;

List without(const List& rows, Unwanted unwanted) {
    List rest;
    list::RowCopier copier(detail::ListData::of(rows), detail::ListData::of(rest));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (const Result<PsoDesc> desc = rows.desc(row); !desc || !unwanted(*desc)) {
            copier.copy(row);
        }
    }
    return rest;
}

/// Numbers ascend with the time, and those of two processes differ in their random low bits.
std::uint64_t new_addition_number() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
    return static_cast<std::uint64_t>(milliseconds) << 20 | (std::random_device()() & 0xfffff);
}

} // namespace

struct RecordingFile::State {
    Result<Recording> read(const std::string& path) {
        Result<Bytes> bytes = storage.read(path, list::list_format.max_size);
        if (!bytes && bytes.error().code == Errc::not_found) {
            return Recording{};
        }
        if (!bytes) {
            rejections.add({path, refusal_for(bytes.error()), bytes.error().message});
            return bytes.error();
        }
        Result<List> list = List::parse(*bytes);
        if (list) {
            return Recording{*std::move(list)};
        }
        const Error& error = list.error();
        const Refusal inside = error.code == Errc::too_large ? Refusal::too_large : Refusal::payload_damaged;
        rejections.add({path, unseal(list::list_format, *bytes).refusal.value_or(inside), error.message});
        if (is_beyond_us(error)) {
            return error;
        }
        List intact = List::salvage(*bytes);
        return Recording{std::move(intact), *std::move(bytes)};
    }

    Result<> write_beside(const std::string& name, ByteView bytes) const {
        const std::string path = join(directory, name);
        // Nobody else writes this name, but a neighbour that looks for a dead process's files may hold its lock
        // briefly.
        const Result<FileLock> lock = FileLock::for_writing(storage, path, deadline_after(std::chrono::seconds(1)));
        return lock ? replace_file(storage, path, bytes) : lock.error();
    }

    /// Keeps a copy of a damaged file, so that the recording is in its place at every moment.
    Result<> set_aside(const Recording& recording) const {
        const std::optional<Bytes>& damaged = recording.damaged;
        return damaged ? write_beside(numbered_name(FileKind::set_aside, hash64(*damaged)), *damaged) : Result<>();
    }

    /// Merges the additions and `rows` into the list called `name`, under a lock that other processes respect.
    Result<> rewrite(std::string_view name, const List& rows, FileLock::Deadline deadline,
                     std::optional<Unwanted> unwanted = {}) {
        const std::string path = join(directory, name);
        const Result<FileLock> lock = FileLock::for_writing(storage, path, deadline);
        Result<Recording> whole = lock ? read(path) : lock.error();
        if (!whole) {
            return whole.error();
        }
        std::vector<std::string> folded;
        for (const FileInfo& file : list::additions_among(files_by_age(storage, directory), name)) {
            const Result<Recording> addition = read(join(directory, file.name));
            if (addition && set_aside(*addition) && whole->list.merge(addition->list)) {
                folded.push_back(join(directory, file.name));
            }
        }
        Result<> result = whole->list.merge(rows);
        if (unwanted) {
            whole->list = without(whole->list, *unwanted);
        }
        result = result ? set_aside(*whole) : result;
        result = result ? whole->list.save(path, storage) : result;
        // If the process dies here, the additions are merged once more, which only counts their launches twice.
        for (std::size_t i = 0; result && i < folded.size(); ++i) {
            (void)storage.remove(folded[i]);
        }
        return result;
    }

    /// Rewriting costs the size of the list, so it waits until the additions are a good part of that.
    [[nodiscard]] static bool is_worth_rewriting(std::span<const FileInfo> files, std::string_view name) {
        const auto whole = std::find_if(files.begin(), files.end(), [&](auto& file) { return file.name == name; });
        const std::vector<FileInfo> additions = list::additions_among(files, name);
        const std::uint64_t added = std::accumulate(additions.begin(), additions.end(), std::uint64_t{0},
                                                    [](std::uint64_t sum, auto& file) { return sum + file.size; });
        return whole == files.end() || whole->size <= small_list_bytes || additions.size() >= max_additions ||
               added >= whole->size / 2;
    }

    Result<> save(std::string_view name, const List& rows, bool in_one_file) {
        const std::vector<FileInfo> files = files_by_age(storage, directory);
        if (is_blank(rows) && list::additions_among(files, name).empty()) {
            return {};
        }
        if (in_one_file || is_worth_rewriting(files, name)) {
            Result<> rewritten = rewrite(name, rows, std::chrono::steady_clock::now() + recording_lock_patience);
            if (rewritten || rewritten.error().code != Errc::busy) {
                return rewritten;
            }
        }
        return is_blank(rows) ? Result<>()
                              : write_beside(list::addition_name(name, new_addition_number()), rows.serialize());
    }

    Result<> save(const List& rows, bool in_one_file) {
        if (directory.empty() || (is_blank(rows) && !in_one_file)) {
            return {};
        }
        if (Result<> made = is_blank(rows) ? Result<>() : storage.create_directories(directory); !made) {
            return made;
        }
        const Result<> saved = save(list::recording_name, rows, in_one_file);
        return !saved && is_beyond_us(saved.error()) ? save(list::spare_recording_name, rows, in_one_file) : saved;
    }

    Storage& storage;
    std::string directory;
    Rejections rejections;
};

RecordingFile::RecordingFile(Storage& storage, const std::string& directory, const Log& log)
    : state_(new State{storage, directory, Rejections(log)}) {}

RecordingFile::~RecordingFile() = default;

List RecordingFile::load() {
    List all;
    if (state_->directory.empty()) {
        return all;
    }
    const auto take = [](List& into, List&& rows) {
        if (is_blank(into)) {
            into = std::move(rows);
        } else {
            (void)into.merge(rows);
        }
    };
    const std::vector<FileInfo> files = files_by_age(state_->storage, state_->directory);
    for (const std::string_view name : {list::recording_name, list::spare_recording_name}) {
        // The additions are read first, so that none is missed if another process folds them in meanwhile.
        List added;
        for (const FileInfo& file : list::additions_among(files, name)) {
            if (Result<Recording> addition = state_->read(join(state_->directory, file.name))) {
                take(added, std::move(addition->list));
            }
        }
        if (Result<Recording> whole = state_->read(join(state_->directory, name))) {
            if (whole->damaged) {
                // A launch does not wait for this repair. If it fails, a later save does it.
                (void)state_->rewrite(name, List(), {});
            }
            take(all, std::move(whole->list));
        }
        take(all, std::move(added));
    }
    return all;
}

Result<> RecordingFile::append(const List& rows) {
    return state_->save(rows, false);
}

Result<> RecordingFile::consolidate(const List& rows) {
    return state_->save(rows, true);
}

Result<> RecordingFile::drop_rows(Unwanted unwanted) {
    return state_->rewrite(list::recording_name, List(), std::chrono::steady_clock::now() + recording_lock_patience,
                           unwanted);
}

std::vector<RejectedFile> RecordingFile::rejected() const {
    return state_->rejections.all();
}

} // namespace pso::store
