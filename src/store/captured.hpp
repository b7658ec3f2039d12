// What stands behind a Capture: which assets are in memory, which are on disk, and when they move.
#pragma once

#include "store/capture_folder.hpp"
#include "store/recording_file.hpp"

#include <psocache/capture.hpp>

#include <functional>
#include <mutex>

namespace pso::store {

/// Any thread may call any function. No lock that `add` or `find` takes is held across a call to the storage.
class Captured {
public:
    /// How the Cache hears of an `add`, on the adding thread and with no lock held.
    struct Listener {
        /// There is something to save, and if `soon`, so much that it should not wait.
        std::function<void(bool soon)> changed{};
        /// What `find` has answered for this asset no longer holds.
        std::function<void(list::AssetKey)> replaced{};
    };

    [[nodiscard]] static Captured& of(Capture& capture) { return *capture.captured_; }

    Captured(std::string_view api, const Options& options);

    /// See `Capture::add_shader`.
    list::AssetId add(list::AssetKind kind, const Asset& asset, std::string_view name);
    // These two are for assets that are named by their content, and that only later launches need.
    /// Fails while too much is waiting for the disk.
    [[nodiscard]] Result<> add_for_later(list::AssetKey key, ByteView bytes);
    /// Whether it has a file, which then stays.
    [[nodiscard]] bool rely_on(list::AssetKey key);
    /// They are saved with the next asset, so a device that makes no pipeline leaves those of the game alone.
    void set_features(std::vector<std::string> names);

    /// With a `stage`, a shipped pack may answer with bytecode that is specialised for it.
    [[nodiscard]] Result<Asset> find(list::AssetKey key, const ShaderStage* stage = nullptr);
    /// The name that was given with this id in this launch, or none.
    [[nodiscard]] std::string name_of(list::AssetId id) const;

    /// Writes everything that was added before the call.
    [[nodiscard]] Result<> save();
    /// Once in a launch: if the files take more than half of the disk budget, deletes those that have gone unused for
    /// longest, after the rows that name them.
    void make_room(RecordingFile& recording);

    /// No `add` may be in progress.
    void listen(Listener listener) { listener_ = std::move(listener); }
    [[nodiscard]] std::vector<RejectedFile> rejected() const { return rejections_.all(); }

private:
    struct Entry {
        /// The hashes of what this launch has added. The bytes are in `copy`, or in `lent_bytes` while `lent` lives.
        std::optional<Asset> added{};
        std::shared_ptr<const Bytes> copy{}; ///< It is there until it has been saved.
        std::weak_ptr<const void> lent{};
        ByteView lent_bytes{};
        std::string name{};
        /// What `find` has taken from the disk before any `add`. It is all zeros if that is not one known thing.
        std::optional<ContentHash> served{};
        /// How many calls of `add` are telling the Cache that it is replaced. Another may not return before one has.
        std::uint32_t replacing = 0;
        bool on_disk = false;
    };

    /// Keeps a copy for the next save, and unlocks.
    void hold(std::unique_lock<std::mutex>& lock, list::AssetKey key, const Asset& asset);
    [[nodiscard]] Result<Asset> read(list::AssetKey key, const ShaderStage* stage, std::optional<ContentHash> content);
    [[nodiscard]] std::span<Pack> shipped_packs();
    [[nodiscard]] Result<> save(list::AssetKey key, FunctionRef<bool()> has_neighbours);

    const std::string api_;
    const DiskOptions disk_;
    const bool kept_;
    const std::int64_t launched_;
    const Log log_;
    Rejections rejections_{log_};
    std::optional<CaptureFolder> folder_;
    Listener listener_;

    mutable std::mutex mutex_;
    std::map<list::AssetKey, Entry> entries_;
    std::vector<list::AssetKey> unsaved_;
    std::size_t unsaved_bytes_ = 0;
    std::optional<std::vector<std::string>> unsaved_features_;

    std::mutex saving_; ///< It is held for a whole save, and guards the next member.
    bool made_room_ = false;

    std::mutex shipped_mutex_;
    std::optional<std::vector<Pack>> shipped_packs_; ///< They are read at first need, and do not change after that.
};

} // namespace pso::store
