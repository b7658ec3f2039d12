#include "store/file_lock.hpp"
#include "store/layout.hpp"
#include "tool/driver/bake.hpp"
#include "tool/driver/bake_storage.hpp"
#include "tool/packs.hpp"
#include "tool/paths.hpp"

#include <psocache/cache.hpp>

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <random>

namespace pso::tool {
namespace {

/// Any thread may send.
class ParentLink final : public Profiler {
public:
    explicit ParentLink(const Console& console) : console_(console) {}

    void send(const char* kind, Json contents) {
        const std::string line = fmt::format("{}{}\n", bake_message_mark, to_text({{kind, std::move(contents)}}));
        const std::scoped_lock lock(mutex_);
        if (!console_.out(line)) {
            std::_Exit(1); // The parent is gone. Saved shards stay, and nobody is waiting for the rest.
        }
    }

    [[nodiscard]] LogSink sink() {
        return [this](LogLevel level, std::string_view text) { send("log", {{"level", level}, {"text", text}}); };
    }

    /// Call it before the cache gets any work.
    void watch(const Cache& cache) { cache_ = &cache; }

    // A crash comes from within a creation, so what is sent here shows how far this attempt got. Hits alone only go
    // over what an earlier attempt has done.
    void begin_zone(const char* /*zone*/, std::string_view /*detail*/) override {
        const Stats stats = cache_->stats();
        if (const std::uint64_t fresh = stats.compiled + stats.failed + stats.banned; fresh_.exchange(fresh) != fresh) {
            send("settled", fresh + stats.cache_hits);
        }
    }
    void end_zone() override {}

private:
    const Console& console_;
    const Cache* cache_ = nullptr;
    std::atomic<std::uint64_t> fresh_{0};
    std::mutex mutex_;
};

/// Better now than after an hour of compiling; and without a journal, no crash could be traced to its PSO.
Result<> check_writable(const std::string& folder) {
    Storage& storage = native_storage();
    const std::string probe = store::join(folder, fmt::format("probe-{:08x}", std::random_device()()));
    if (Result<> made = storage.create_directories(folder); !made) {
        return made;
    }
    const Result<store::FileLock> file = store::FileLock::take(storage, probe, 1);
    return file ? Result<>() : file.error();
}

void check_groups(const List& list, const BakeJob& job) {
    const std::vector<std::string> known = list.groups();
    for (const std::string& group : job.batch.groups) {
        if (!std::binary_search(known.begin(), known.end(), group)) {
            fail(Errc::invalid, "{} has no group \"{}\"; its groups are [{}]", job.list, group, fmt::join(known, ", "));
        }
    }
}

Progress finish_batch(const Batch& batch, ParentLink& parent) {
    while (!batch.wait_for(std::chrono::milliseconds(100))) {
        const Progress now = batch.progress();
        parent.send("progress", {{"fraction", now.fraction},
                                 {"done", now.ready + now.failed + now.skipped},
                                 {"total", now.total},
                                 {"seconds_left", now.time_left ? Json(now.time_left->count() / 1000) : Json()}});
    }
    return batch.progress();
}

Json result_of(const Progress& progress, const Report& report) {
    Json rejected = Json::array();
    for (const RejectedFile& file : report.rejected) {
        rejected.push_back({{"path", file.path}, {"reason", to_string(file.reason)}, {"message", file.message}});
    }
    Json failures = Json::array();
    for (const Report::Failure& failure : report.failures) {
        failures.push_back({{"pso", to_string(failure.digest)},
                            {"name", failure.name},
                            {"code", to_string(failure.error.code)},
                            {"message", failure.error.message}});
    }
    return {{"pipelines", progress.total},
            {"compiled", report.stats.compiled},
            {"cache_hits", report.stats.cache_hits},
            {"unsupported", report.stats.unsupported},
            {"outdated", report.stats.outdated},
            {"failed", progress.failed},
            {"banned", report.stats.banned},
            {"rejected", rejected},
            {"failures", failures},
            {"device", report.device}};
}

Json bake_and_save(const BakeJob& job, const List& list, Pack& pack, Device& device, ParentLink& parent) {
    std::unique_ptr<Backend> backend = device.create_backend();
    const std::string folder = store::join(job.cache, store::folder_name(backend->device().identity));
    if (const Result<> writable = check_writable(folder); !writable) {
        return failed_bake("the cache cannot be written: " + writable.error().message);
    }
    BakeStorage storage(folder);
    // A budget would throw away other devices' bakes in the same directory, or the start of this one.
    constexpr std::uint64_t no_budget = std::numeric_limits<std::uint64_t>::max();
    const auto cache = Cache::open(std::move(backend), pack,
                                   {.directory = job.cache,
                                    .record = false,
                                    .workers = {.cap = job.workers},
                                    .disk = {.budget = no_budget, .storage = &storage, .supervised = true},
                                    .log = parent.sink(),
                                    .profiler = &parent});
    parent.watch(*cache);
    parent.send("started", true);
    const Progress progress = finish_batch(cache->precache(list, job.batch), parent);
    Result<> saved = cache->flush();
    if (saved) {
        saved = storage.flush_shards();
    }

    Json result = result_of(progress, cache->report());
    result["directory"] = folder;
    if (!saved) {
        result["error"] = "the cache cannot be written: " + saved.error().message;
    } else if (progress.cancelled != 0) {
        result["error"] = "the device was lost; run the command again to go on";
    } else if (progress.ready != 0 && !storage.holds_a_shard()) {
        Log(parent.sink()).warn("this driver keeps nothing in its pipeline cache, so no shard was written");
    }
    return result;
}

/// It leaves the device in `device`.
Json bake_job(const BakeJob& job, ParentLink& parent, std::unique_ptr<Device>& device) {
    const List list =
        unwrap(List::load(is_folder(job.list) ? store::join(job.list, store::recording_name) : job.list), job.list);
    Pack pack = load_pack(job.pack, Log(parent.sink()));
    check_groups(list, job);
    DeviceRequest request = job.device;
    request.log = parent.sink();
    device = open_device(request, &pack);
    const std::vector<std::string> missing = device->missing_features();
    if (!missing.empty()) {
        Log(request.log).warn("the device lacks these features of the pack: {}", fmt::join(missing, ", "));
    }
    Json result = bake_and_save(job, list, pack, *device, parent);
    result["missing_features"] = missing;
    if (request.validate) {
        result["validation_messages"] = device->validation_messages();
    }
    return result;
}

} // namespace

Json failed_bake(std::string_view error) {
    Json result = result_of({}, {});
    result["error"] = error;
    return result;
}

void bake_as_child(const BakeJob& job, const Console& console) {
    ParentLink parent(console);
    // It goes after the result has been sent, since some drivers crash as their device is destroyed.
    std::unique_ptr<Device> device;
    const Result<Json> result = attempt([&] { return bake_job(job, parent, device); });
    parent.send("result", result ? *result : Json{{"error", result.error().message}, {"code", result.error().code}});
}

} // namespace pso::tool
