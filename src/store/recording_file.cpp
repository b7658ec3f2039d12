#include "store/recording_file.hpp"

#include "base/hash.hpp"
#include "base/replace_file.hpp"
#include "list/list_data.hpp"
#include "store/file_lock.hpp"
#include "store/rejections.hpp"
#include "store/shard_file.hpp"

#include <array>

namespace pso::store {
namespace {

static_assert(list::list_format.version == 1, "spare_recording_name carries the version");

/// Long, because the save at exit has no second chance.
constexpr std::chrono::seconds recording_lock_patience{10};

struct Recording {
    List list;
    /// The file's bytes, if they are damaged.
    std::optional<Bytes> damaged{};
};

/// This version of the library can neither read the file nor replace it.
bool is_beyond_us(const Error& error) {
    return error.code == Errc::newer_format || error.code == Errc::too_large;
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

    /// A copy, so that the recording is in its place at every moment.
    Result<> set_aside(ByteView damaged) const {
        const std::string path = join(directory, numbered_name(FileKind::set_aside, hash64(damaged)));
        const Result<FileLock> lock = FileLock::for_writing(storage, path);
        return lock ? replace_file(storage, path, damaged) : lock.error();
    }

    Result<> append(const std::string& path, const List& rows, FileLock::Deadline deadline) {
        const Result<FileLock> lock = FileLock::for_writing(storage, path, deadline);
        Result<Recording> recording = lock ? read(path) : lock.error();
        if (!recording) {
            return recording.error();
        }
        Result<> result = recording->list.merge(rows);
        if (result && recording->damaged) {
            result = set_aside(*recording->damaged);
        }
        return result ? recording->list.save(path, storage) : result;
    }

    [[nodiscard]] std::array<std::string, 2> paths() const {
        return {join(directory, recording_name), join(directory, spare_recording_name)};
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
    for (const std::string& path : state_->paths()) {
        Result<Recording> recording = state_->read(path);
        if (!recording) {
            continue;
        }
        if (recording->damaged) {
            // A launch does not wait for this. If it fails, the next append does it.
            (void)state_->append(path, List(), {});
        }
        if (all.size() == 0 && all.launches() == 0) {
            all = std::move(recording->list);
        } else {
            (void)all.merge(recording->list);
        }
    }
    return all;
}

Result<> RecordingFile::append(const List& rows) {
    if (state_->directory.empty() || (rows.size() == 0 && rows.launches() == 0)) {
        return {};
    }
    if (Result<> made = state_->storage.create_directories(state_->directory); !made) {
        return made;
    }
    const FileLock::Deadline deadline = std::chrono::steady_clock::now() + recording_lock_patience;
    const auto [main, spare] = state_->paths();
    Result<> appended = state_->append(main, rows, deadline);
    return !appended && is_beyond_us(appended.error()) ? state_->append(spare, rows, deadline) : appended;
}

std::vector<RejectedFile> RecordingFile::rejected() const {
    return state_->rejections.all();
}

} // namespace pso::store
