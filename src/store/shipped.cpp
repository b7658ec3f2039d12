#include "store/shipped.hpp"

#include "store/inventory.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>

namespace pso::store {
namespace {

/// "driver_version is 7 there and 8 here", for each field that differs.
std::vector<std::string> identity_differences(const Identity& there, const Identity& here) {
    std::vector<std::string> found;
    const auto compare = [&](std::string_view field, const auto& a, const auto& b) {
        if (a != b) {
            found.push_back(fmt::format("{} is {} there and {} here", field, a, b));
        }
    };
    const auto uuid = [](const Identity& of) { return fmt::format("{:02x}", fmt::join(of.cache_uuid, "")); };
    compare("api", there.api, here.api);
    compare("vendor_id", there.vendor_id, here.vendor_id);
    compare("device_id", there.device_id, here.device_id);
    compare("driver_id", there.driver_id, here.driver_id);
    compare("driver_version", there.driver_version, here.driver_version);
    compare("driver_build", to_string(there.driver_build), to_string(here.driver_build));
    if (here.api == "d3d12" && there.driver_build != here.driver_build) {
        found.back() += " (it covers the D3D12 runtime, which `bake --runtime` chooses)";
    }
    compare("cache_uuid", uuid(there), uuid(here));
    compare("features", to_string(there.features), to_string(here.features));
    compare("pointer_size", there.pointer_size, here.pointer_size);
    compare("translated", there.translated, here.translated);
    return found;
}

/// Reads only the smallest shard, since this happens while the game starts.
std::optional<Identity> identity_of_folder(Storage& storage, const std::string& path) {
    std::vector<FileInfo> files = files_by_age(storage, path);
    std::erase_if(files, [](const FileInfo& file) { return !shard_named(file.name); });
    const auto smallest = std::min_element(files.begin(), files.end(),
                                           [](const FileInfo& a, const FileInfo& b) { return a.size < b.size; });
    if (smallest == files.end()) {
        return std::nullopt;
    }
    const ShardSummary shard = summarize_shard(join(path, smallest->name), storage);
    return shard.refusal ? std::nullopt : std::optional(shard.identity);
}

} // namespace

void check_shipped(Folder& folder, std::span<const std::string> directories, const Identity& identity) {
    bool found = false;
    bool has_list = false;
    std::string readable;
    std::string nearest;
    for (const std::string& directory : directories) {
        const Result<std::vector<FileInfo>> entries =
            directory.empty() ? std::vector<FileInfo>() : folder.storage.list(directory);
        if (!entries) {
            folder.rejections.add({directory, Refusal::unreadable, "no shipped cache: " + entries.error().message});
            continue;
        }
        readable = readable.empty() ? directory : readable;
        for (const FileInfo& entry : *entries) {
            found = found || entry.name == folder.name;
            has_list = has_list || entry.name.ends_with(".psolist");
            if (is_folder_name(entry.name) && (nearest.empty() || same_device(entry.name, folder.name))) {
                nearest = join(directory, entry.name);
            }
        }
    }
    // A game may ship a list and no driver's code at all.
    if (found || readable.empty() || (has_list && nearest.empty())) {
        return;
    }
    if (const std::optional<Identity> other =
            nearest.empty() ? std::nullopt : identity_of_folder(folder.storage, nearest)) {
        folder.rejections.add({nearest, Refusal::other_identity,
                               fmt::format("no shipped cache was baked for this device and driver; in this one, {}",
                                           fmt::join(identity_differences(*other, identity), ", "))});
    } else {
        folder.rejections.add(
            {readable, Refusal::other_identity, fmt::format("no shipped cache: there is no folder {}", folder.name)});
    }
}

} // namespace pso::store
