// The files of a Capture: a folder in the cache directory, with a pack of one item for each asset and one for the
// device's features. No file depends on another, so a kill, damage or a neighbour can cost only that file.
#pragma once

#include "list/pack_contents.hpp"
#include "store/file_lock.hpp"
#include "store/rejections.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace pso::store {

[[nodiscard]] std::string capture_folder_name(std::string_view api);
[[nodiscard]] bool is_capture_folder_name(std::string_view name);

/// Reading is for any thread, and the rest for one at a time.
class CaptureFolder {
public:
    /// `storage` and `rejections` must outlive it.
    CaptureFolder(Storage& storage, std::string path, Rejections& rejections)
        : storage_(&storage), path_(std::move(path)), rejections_(&rejections) {}

    /// The size of each asset's file.
    [[nodiscard]] std::map<list::AssetKey, std::uint64_t> survey() const;
    /// The pack that holds the asset, or with no key the features. A file that is there and unusable is reported.
    [[nodiscard]] Result<Pack> read(std::optional<list::AssetKey> key) const;
    /// Everything that is intact, as one pack. It has no API if there is nothing.
    [[nodiscard]] Pack read_all() const;

    /// Leaves a file alone that has these contents already, and answers `newer_format` for one of a later version.
    [[nodiscard]] Result<> write(std::optional<list::AssetKey> key, const Pack& pack);
    void remove(list::AssetKey key);

    /// Tells other processes that this one relies on the folder, from now on.
    void enter();
    /// Whether no other process has entered. If so, it also removes what dead ones have left half written.
    [[nodiscard]] bool is_alone();

private:
    [[nodiscard]] std::string path_of(std::optional<list::AssetKey> key) const;

    Storage* storage_;
    std::string path_;
    Rejections* rejections_;
    std::optional<FileLock> presence_;
};

} // namespace pso::store
