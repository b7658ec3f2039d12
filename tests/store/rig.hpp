// A Store on the fake driver and faulty storage, launched again and again in one directory.
#pragma once

#include "store/inventory.hpp"
#include "store/layout.hpp"
#include "store/store.hpp"
#include "support/fake_backend.hpp"
#include "support/faulty_storage.hpp"
#include "support/log_collector.hpp"
#include "support/results.hpp"
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

#include <filesystem>

namespace pso::store {

using test::must;
using test::StorageCall;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

/// Items whose numbers differ by a multiple of 64 share a shard.
[[nodiscard]] inline Item item(std::uint64_t number, std::uint64_t edits = 0) {
    return {.program = {.low = number}, .pso = {1, number}, .content = {0x10000 + edits, number}};
}

/// `count` items, `step` apart.
[[nodiscard]] inline std::vector<Item> items(std::uint64_t count, std::uint64_t step = 1, std::uint64_t edits = 0) {
    std::vector<Item> made;
    made.reserve(static_cast<std::size_t>(count));
    for (std::uint64_t i = 0; i < count; ++i) {
        made.push_back(item(i * step, edits));
    }
    return made;
}

[[nodiscard]] inline std::vector<Refusal> reasons(const std::vector<RejectedFile>& files) {
    std::vector<Refusal> found(files.size());
    std::transform(files.begin(), files.end(), found.begin(), [](const RejectedFile& file) { return file.reason; });
    return found;
}

/// The paths of the files anywhere below `directory` whose names end with `suffix`.
[[nodiscard]] inline std::vector<std::string> files_below(const std::string& directory, std::string_view suffix = {}) {
    std::vector<std::string> paths;
    for (const FileInfo& file : must(native_storage().list(directory))) {
        if (file.is_directory) {
            const std::vector<std::string> below = files_below(join(directory, file.name), suffix);
            paths.insert(paths.end(), below.begin(), below.end());
        } else if (file.name.ends_with(suffix)) {
            paths.push_back(join(directory, file.name));
        }
    }
    std::sort(paths.begin(), paths.end());
    return paths;
}

[[nodiscard]] inline std::uint64_t bytes_below(const std::string& directory) {
    std::uint64_t total = 0;
    for (const FileInfo& file : must(native_storage().list(directory))) {
        total += file.is_directory ? bytes_below(join(directory, file.name)) : file.size;
    }
    return total;
}

/// Who creates an item.
struct Maker {
    Haste haste = Haste::none;
    ThreadPriority priority = ThreadPriority::normal;
};

/// One process's view of a cache directory.
struct Launcher {
    struct Tally {
        std::size_t hits = 0;
        std::size_t stale = 0;
    };

    explicit Launcher(std::string path) : directory(std::move(path)) {}

    /// Ends the launch in progress, without saving, and starts the next.
    void launch() {
        store.reset();
        driver.reset();
        storage.reset_counts();
        backend = driver.backend();
        store = std::make_unique<Store>(*backend, directory, options, log);
    }

    /// The driver knows the code by `name`, which siblings can share.
    Creation create(const Item& wanted, Maker maker = {}, std::optional<Digest> name = {}) const {
        Errand errand(graph, maker.haste, maker.priority);
        Creation creation = store->create(wanted, errand, [&](DriverCache* cache) {
            return backend->create({.desc = PsoDesc{}, .cache = cache, .name = name.value_or(wanted.content)});
        });
        if (creation.created) {
            backend->destroy(creation.created->pipeline);
        }
        return creation;
    }

    [[nodiscard]] Listed look_up(const Item& wanted) const {
        Errand errand(graph);
        return store->look_up(wanted, errand);
    }

    [[nodiscard]] Standing standing(const Item& wanted, Haste haste = Haste::none) const {
        Errand errand(graph, haste);
        return store->standing(wanted, errand);
    }

    /// Saves the item's shard, and frees its driver cache.
    [[nodiscard]] Result<> unload(const Item& visited) const {
        if (store->unload(visited.program)) {
            store->finish_unloads();
        }
        return store->take_unload_failure();
    }

    /// A whole launch: creates each item, then saves.
    Tally play(const std::vector<Item>& wanted) {
        launch();
        Tally tally;
        for (const Item& each : wanted) {
            const Creation creation = create(each);
            tally.hits += creation.listed == Listed::yes && must(creation.created).hit == Hit::yes ? 1 : 0;
            tally.stale += creation.listed == Listed::stale ? 1 : 0;
        }
        must(store->save());
        return tally;
    }

    [[nodiscard]] Identity& identity() { return driver.settings.device.identity; }
    [[nodiscard]] std::string folder() const { return join(directory, folder_name(driver.settings.device.identity)); }
    [[nodiscard]] std::string shard_path(std::uint8_t shard = 0) const {
        return join(folder(), shard_name(ShardId{shard}));
    }
    [[nodiscard]] std::vector<Refusal> refusals() const { return reasons(store->rejected()); }
    [[nodiscard]] std::size_t shards_written() const { return storage.writes(".psoshard"); }

    std::string directory;
    mutable WaitGraph graph;
    test::FakeDriver driver;
    test::FaultyStorage storage;
    test::LogCollector logs;
    Log log{logs.sink()};
    DiskOptions options{.storage = &storage};
    std::unique_ptr<Backend> backend;
    std::unique_ptr<Store> store;
};

struct InTempDir {
    test::TempDir dir;
};

struct StoreRig : testing::Test, InTempDir, Launcher {
    StoreRig() : Launcher(dir / "cache") {}
};

} // namespace pso::store
