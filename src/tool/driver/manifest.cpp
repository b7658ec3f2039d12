#include "tool/driver/manifest.hpp"

#include "store/inventory.hpp"
#include "tool/paths.hpp"
#include "tool/typed_json.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>

namespace pso::tool {
namespace {

constexpr std::string_view manifest_mark = "psocache_manifest";
constexpr std::uint64_t manifest_version = 1;

Manifest::Entry read_manifest_entry(const JsonNode& in) {
    Manifest::Entry entry{.platform = in.at("platform").text(),
                          .directory = in.at("directory").text(),
                          .driver = Json::object(),
                          .pipelines = in.at("pipelines").whole()};
    for (const JsonNode& member : in.at("driver").members()) {
        entry.driver[member.key()] = member.value();
    }
    for (const JsonNode& file : in.at("files").elements()) {
        const std::optional<ContentHash> checksum = ContentHash::parse(file.at("xxh128").text());
        if (!checksum) {
            file.at("xxh128").mistake("expected 32 hexadecimal digits");
        }
        entry.files.push_back({file.at("name").text(), file.at("size").whole(), *checksum});
    }
    return entry;
}

Manifest::Entry entry_for(const std::string& cache, const store::FolderSummary& folder) {
    Manifest::Entry entry;
    for (const store::ShardSummary& shard : folder.shards) {
        if (shard.refusal) {
            fail(Errc::damaged, "{}: {}; delete it or bake its list again before listing it",
                 store::join(cache, shard.path), shard.message);
        }
        entry.driver = identity_json(shard.identity);
        entry.pipelines += shard.live;
        entry.files.push_back({store::shard_name(shard.shard), shard.size, shard.checksum});
    }
    return entry;
}

/// Empty if the shard is as listed.
std::string shard_mismatch(const std::string& path, const Manifest::File& listed, const Json& driver) {
    const store::ShardSummary shard = store::summarize_shard(path);
    if (shard.refusal) {
        return shard.message;
    }
    if (shard.size != listed.size || shard.checksum != listed.checksum) {
        return "its size or checksum is not the manifest's";
    }
    // Without regard to the order of members, which a formatter may have changed.
    return nlohmann::json(identity_json(shard.identity)) == nlohmann::json(driver)
               ? ""
               : "it is for another driver than the manifest says";
}

} // namespace

Json identity_json(const Identity& identity) {
    return {{"api", identity.api},
            {"vendor_id", identity.vendor_id},
            {"device_id", identity.device_id},
            {"driver_id", identity.driver_id},
            // As text, because many JSON readers keep only 53 bits of a number.
            {"driver_version", fmt::format("{:#x}", identity.driver_version)},
            {"driver_build", to_string(identity.driver_build)},
            {"cache_uuid", fmt::format("{:02x}", fmt::join(identity.cache_uuid, ""))},
            {"features", to_string(identity.features)},
            {"pointer_size", identity.pointer_size},
            {"translated", identity.translated}};
}

Manifest Manifest::load(const std::string& path) {
    const auto root = read_typed_json(path);
    const JsonNode* const version = root->value().is_object() ? root->find(manifest_mark) : nullptr;
    if (version == nullptr) {
        fail(Errc::invalid, "{}: not a manifest: it has no \"{}\"", path, manifest_mark);
    }
    if (version->whole() > manifest_version) {
        fail(Errc::newer_format, "{}: a later version of psocache wrote this manifest", path);
    }
    Manifest manifest(path);
    for (const JsonNode& entry : root->at("caches").elements()) {
        manifest.entries_.push_back(read_manifest_entry(entry));
    }
    return manifest;
}

Manifest Manifest::load_or_start(const std::string& path) {
    return std::filesystem::exists(to_path(path)) ? load(path) : Manifest(path);
}

std::size_t Manifest::enter(const std::string& cache, std::string platform) {
    const std::filesystem::path home = resolved(beside(path_, "."));
    const std::filesystem::path root = (resolved(cache) / "").parent_path();
    std::erase_if(entries_, [&](const Entry& entry) {
        const bool inside = resolved(beside(path_, entry.directory)).parent_path() == root;
        if (inside && platform.empty()) {
            platform = entry.platform;
        }
        return inside;
    });
    const std::vector<store::FolderSummary> folders = unwrap(store::summarize_directory(cache));
    for (const store::FolderSummary& folder : folders) {
        Entry& entry = entries_.emplace_back(entry_for(cache, folder));
        entry.platform = platform.empty() ? from_path(root.filename()) : platform;
        entry.directory = from_path((root / folder.name).lexically_proximate(home));
    }
    std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
        return std::tie(a.platform, a.directory) < std::tie(b.platform, b.directory);
    });
    return folders.size();
}

void Manifest::save() const {
    Json caches = Json::array();
    for (const Entry& entry : entries_) {
        Json files = Json::array();
        for (const File& file : entry.files) {
            files.push_back({{"name", file.name}, {"size", file.size}, {"xxh128", to_string(file.checksum)}});
        }
        caches.push_back({{"platform", entry.platform},
                          {"directory", entry.directory},
                          {"driver", entry.driver},
                          {"pipelines", entry.pipelines},
                          {"files", files}});
    }
    write_output(path_, to_text({{manifest_mark, manifest_version}, {"caches", caches}}, 2) + "\n");
}

std::vector<Problem> Manifest::check() const {
    std::vector<Problem> problems;
    if (entries_.empty()) {
        problems.push_back({path_, "it lists no cache"});
    }
    for (const Entry& entry : entries_) {
        const std::string folder = beside(path_, entry.directory);
        const Result<std::vector<FileInfo>> present = native_storage().list(folder);
        if (!present) {
            problems.push_back({folder, present.error().message});
            continue;
        }
        for (const File& file : entry.files) {
            const std::string path = store::join(folder, file.name);
            if (std::string mismatch = shard_mismatch(path, file, entry.driver); !mismatch.empty()) {
                problems.push_back({path, std::move(mismatch)});
            }
        }
        for (const FileInfo& found : *present) {
            const auto is_it = [&](const File& file) { return file.name == found.name; };
            if (store::shard_named(found.name) && std::none_of(entry.files.begin(), entry.files.end(), is_it)) {
                problems.push_back({store::join(folder, found.name), "the manifest does not list it"});
            }
        }
    }
    return problems;
}

} // namespace pso::tool
