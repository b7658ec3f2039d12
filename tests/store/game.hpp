// A game for tests whose processes really die.
#pragma once

#include <psocache/cache.hpp>

#include "store/rig.hpp"
#include "support/child_process.hpp"
#include "support/fake_source.hpp"
#include "support/samples.hpp"

#include <spdlog/fmt/ranges.h>

#include <set>

namespace pso::store {

/// A game's settings, as "name=number" arguments after the directory.
class Game {
public:
    explicit Game(test::Arguments arguments) : arguments_(std::move(arguments)) {
        driver.settings.device.identity.driver_version = setting("driver", 1);
        driver.settings.bytes_per_entry = setting("entry_size", 16);
        options.directory = arguments_.at(0);
        options.workers.cap = setting("workers", 8);
        options.disk.budget = setting("budget", 1 << 30);
        options.disk.storage = &storage;
        options.log = logs.sink();
    }

    static constexpr std::uint32_t unset = 0xffffffff;

    [[nodiscard]] std::uint32_t setting(const std::string& name, std::uint32_t otherwise = unset) const {
        for (const std::string& argument : arguments_) {
            if (argument.starts_with(name + "=")) {
                return static_cast<std::uint32_t>(std::stoul(argument.substr(name.size() + 1)));
            }
        }
        return otherwise;
    }

    Cache& open() {
        cache_.reset();
        cache_ = Cache::open(driver.backend(), source, options);
        return *cache_;
    }

    bool draw(std::uint32_t program) {
        return static_cast<bool>(cache_->get(must(cache_->declare(test::sample_desc(program))), OnMiss::block));
    }

    Progress precache(std::uint32_t count) {
        std::vector<Handle> handles;
        handles.reserve(count);
        for (std::uint32_t i = 0; i < count; ++i) {
            handles.push_back(must(cache_->declare(test::sample_desc(i))));
        }
        const Batch batch = cache_->precache(handles);
        batch.wait();
        return batch.progress();
    }

    /// "hits=3 refused=truncated"
    [[nodiscard]] std::string summary() const {
        std::set<std::string_view> refused;
        for (const RejectedFile& file : cache_->report().rejected) {
            refused.insert(to_string(file.reason));
        }
        return fmt::format("hits={} refused={}", cache_->stats().cache_hits, fmt::join(refused, ","));
    }

    test::FakeDriver driver;
    test::FakeSource source;
    test::FaultyStorage storage;
    test::LogCollector logs;
    Options options;

private:
    test::Arguments arguments_;
    std::unique_ptr<Cache> cache_;
};

} // namespace pso::store
