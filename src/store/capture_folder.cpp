#include "store/capture_folder.hpp"

#include "base/replace_file.hpp"
#include "store/folder.hpp"
#include "store/shard_file.hpp"

#include <random>

namespace pso::store {
namespace {

using list::AssetKey;
using list::AssetKind;

constexpr std::string_view capture_prefix = "captured-";
constexpr std::string_view features_file = "features.psopack";
constexpr std::string_view presence_suffix = ".psouser";
/// An asset is one shader or recipe, so its file is held to far less than a whole pack.
constexpr std::uint64_t max_asset_file = std::uint64_t{256} << 20;

std::string asset_file(AssetKey key) {
    return fmt::format("{}-{}.psopack", to_string(key.kind), to_string(key.id));
}

std::optional<AssetKey> asset_named(std::string_view name) {
    const std::optional<list::AssetId> id = list::AssetId::parse(name.substr(name.find('-') + 1, 32));
    for (const AssetKind kind : {AssetKind::shader, AssetKind::layout, AssetKind::pass}) {
        if (id && name == asset_file({kind, *id})) {
            return AssetKey{kind, *id};
        }
    }
    return std::nullopt;
}

bool is_half_written(std::string_view name) {
    const std::string_view target = target_of(name);
    return name.ends_with(temporary_suffix) && (target == features_file || asset_named(target));
}

} // namespace

std::string capture_folder_name(std::string_view api) {
    return std::string(capture_prefix) + api_in_names(api);
}

bool is_capture_folder_name(std::string_view name) {
    return name.starts_with(capture_prefix) && name == capture_folder_name(name.substr(capture_prefix.size()));
}

std::string CaptureFolder::path_of(std::optional<AssetKey> key) const {
    return join(path_, key ? asset_file(*key) : std::string(features_file));
}

std::map<AssetKey, std::uint64_t> CaptureFolder::survey() const {
    std::map<AssetKey, std::uint64_t> sizes;
    if (const Result<std::vector<FileInfo>> files = storage_->list(path_)) {
        for (const FileInfo& file : *files) {
            if (const std::optional<AssetKey> key = asset_named(file.name)) {
                sizes[*key] = file.size;
            }
        }
    }
    return sizes;
}

Result<Pack> CaptureFolder::read(std::optional<AssetKey> key) const {
    const std::string path = path_of(key);
    const Result<Bytes> bytes = storage_->read(path, max_asset_file);
    if (!bytes) {
        if (bytes.error().code != Errc::not_found) {
            rejections_->add({path, refusal_for(bytes.error()), bytes.error().message});
        }
        return bytes.error();
    }
    Result<Pack> pack = Pack::parse(*bytes);
    if (pack && key && !list::find(*pack, *key)) {
        pack = Error{Errc::damaged, "it holds another asset than its name says"};
    }
    if (!pack) {
        const Refusal refusal = unseal(list::pack_format, *bytes).refusal.value_or(Refusal::payload_damaged);
        rejections_->add({path, refusal, pack.error().message});
    }
    return pack;
}

Pack CaptureFolder::read_all() const {
    std::optional<Pack> all;
    const auto take = [&](std::optional<AssetKey> key) {
        if (const Result<Pack> one = read(key)) {
            (void)list::merge(all ? *all : all.emplace(one->api()), *one);
        }
    };
    take(std::nullopt);
    for (const auto& [key, size] : survey()) {
        take(key);
    }
    return all ? *std::move(all) : Pack("");
}

Result<> CaptureFolder::write(std::optional<AssetKey> key, const Pack& pack) {
    const std::string path = path_of(key);
    const Bytes file = pack.serialize();
    if (const Result<Bytes> old = storage_->read(path, max_asset_file)) {
        if (*old == file) {
            return {};
        }
        if (const Envelope envelope = unseal(list::pack_format, *old); envelope.refusal == Refusal::newer_format) {
            return envelope.error;
        }
    }
    Result<> written = replace_file(*storage_, path, file);
    if (!written && written.error().code == Errc::not_found) {
        // A player may delete the cache of a running game.
        presence_.reset();
        enter();
        written = replace_file(*storage_, path, file);
    }
    return written;
}

void CaptureFolder::remove(AssetKey key) {
    (void)storage_->remove(path_of(key));
}

void CaptureFolder::enter() {
    std::random_device random;
    (void)storage_->create_directories(path_);
    const std::string name = fmt::format("{:08x}{:08x}{}", random(), random(), presence_suffix);
    if (Result<FileLock> lock = FileLock::take(*storage_, join(path_, name), 0)) {
        presence_.emplace(*std::move(lock));
    }
}

bool CaptureFolder::is_alone() {
    const std::vector<FileInfo> files = files_by_age(*storage_, path_);
    // The lock of a dead process can be taken, and its file goes with it.
    const auto users = std::count_if(files.begin(), files.end(), [&](const FileInfo& file) {
        return file.name.ends_with(presence_suffix) && !FileLock::take(*storage_, join(path_, file.name), 0);
    });
    if (!presence_ || users != 1) {
        return false;
    }
    for (const FileInfo& file : files) {
        if (is_half_written(file.name)) {
            (void)storage_->remove(join(path_, file.name));
        }
    }
    return true;
}

} // namespace pso::store
