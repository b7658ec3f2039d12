#include <psocache/crash.hpp>

#include "base/clock.hpp"
#include "store/crash_record.hpp"
#include "store/numbered_file.hpp"

#include <algorithm>
#include <deque>

namespace pso {
namespace {

using store::Accused;

/// The crash record of one identity's folder.
struct FolderRecord {
    FolderRecord(Storage& storage, std::string_view directory, const std::string& name)
        : folder{storage, log, std::string(directory), name}, files(folder.files()) {
        file.read(files, [&](ByteView payload) { return record.merge(payload); });
    }

    [[nodiscard]] std::vector<Ban> bans() const {
        std::vector<Ban> found;
        const std::int64_t now = seconds_since_1970();
        for (const auto& [key, mark] : record.marks()) {
            const std::optional<Accused> accused = Accused::from_key(key);
            const std::optional<Ban::Kind> kind = accused ? accused->ban_kind() : std::nullopt;
            if (const std::optional<std::int64_t> until = kind ? record.barred_until(*accused, now) : std::nullopt) {
                found.push_back({.id = key, .kind = *kind, .folder = folder.name, .until = *until});
            }
        }
        return found;
    }

    [[nodiscard]] bool is_in_use() const { return store::has_live_journal(folder.storage, folder.path(), files); }

    const Log log;
    store::Folder folder;
    const std::vector<FileInfo> files;
    store::NumberedFile file{folder, store::FileKind::crash_record, store::crash_record_format};
    store::CrashRecord record;
};

Result<> read_records(Storage& storage, std::string_view directory, std::deque<FolderRecord>& records) {
    Result<std::vector<FileInfo>> entries = storage.list(directory);
    if (!entries) {
        return entries.error();
    }
    std::sort(entries->begin(), entries->end(), [](const FileInfo& a, const FileInfo& b) { return a.name < b.name; });
    for (const FileInfo& entry : *entries) {
        if (entry.is_directory && store::is_folder_name(entry.name)) {
            records.emplace_back(storage, directory, entry.name);
        }
    }
    return {};
}

} // namespace

std::string_view to_string(Ban::Kind kind) {
    switch (kind) {
    case Ban::Kind::pso: return "pso";
    case Ban::Kind::program: return "program";
    case Ban::Kind::shader: return "shader";
    case Ban::Kind::cache: return "cache";
    case Ban::Kind::precaching: return "precaching";
    case Ban::Kind::shortcut: return "shortcut";
    }
    return "unknown";
}

Result<std::vector<Ban>> list_bans(std::string_view directory, Storage& storage) {
    std::deque<FolderRecord> records;
    if (const Result<> read = read_records(storage, directory, records); !read) {
        return read.error();
    }
    std::vector<Ban> all;
    for (const FolderRecord& each : records) {
        const std::vector<Ban> bans = each.bans();
        all.insert(all.end(), bans.begin(), bans.end());
    }
    return all;
}

Result<std::size_t> lift_bans(std::string_view directory, std::optional<Digest> id, Storage& storage) {
    std::deque<FolderRecord> records;
    if (const Result<> read = read_records(storage, directory, records); !read) {
        return read.error();
    }
    if (std::any_of(records.begin(), records.end(), [](const FolderRecord& each) { return each.is_in_use(); })) {
        return make_error(Errc::busy, "{} is open in a running process, which would bring the bans back", directory);
    }
    std::size_t lifted = 0;
    for (FolderRecord& each : records) {
        const std::vector<Ban> bans = each.bans();
        store::CrashRecord kept;
        for (const Ban& ban : bans) {
            if (id && ban.id != *id) {
                const Accused accused = *Accused::from_key(ban.id);
                kept.put(accused, *each.record.find(accused));
            }
        }
        if (id && kept.marks().size() == bans.size()) {
            continue;
        }
        if (const Result<> written = each.file.write(kept.encode()); !written) {
            return written.error();
        }
        lifted += bans.size() - kept.marks().size();
    }
    return lifted;
}

} // namespace pso
