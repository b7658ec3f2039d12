#include "key/names.hpp"
#include "store/layout.hpp"
#include "store/profile_file.hpp"
#include "tool/driver/commands.hpp"
#include "tool/driver/device.hpp"
#include "tool/driver/manifest.hpp"
#include "tool/packs.hpp"
#include "tool/paths.hpp"

#include <psocache/cache.hpp>

#include <algorithm>
#include <array>
#include <random>

namespace pso::tool {
namespace {

constexpr std::uint32_t workload_size = 64;
/// Enough to tell a driver that compiles at the first draw, where each may take a large part of a second.
constexpr std::uint32_t workload_draws = 8;

struct ProfileArguments {
    std::string cache;
    std::string pack;
    DeviceRequest device;
};

Synopsis describe_profile(ProfileArguments& to) {
    std::vector<Option> options{
        {.name = "--cache",
         .field = &to.cache,
         .value_name = "DIR",
         .help = "Show what launches have measured here, if any have"},
        {.name = "--pack",
         .field = &to.pack,
         .value_name = "FILE",
         .help = "Enable this pack's features, as the engine does"},
    };
    const std::vector<Option> device = device_options(to.device);
    options.insert(options.end(), device.begin(), device.end());
    return {.name = "profile",
            .summary = "Show what this GPU and driver can do, and how fast they compile",
            .example = "psocache profile --cache baked --pack game.psopack",
            .options = options};
}

/// Opening a Cache would do, but would also write to the directory.
std::optional<Measurements> stored_measurements(const std::string& directory, const Identity& identity) {
    if (!is_folder(directory)) {
        fail(Errc::not_found, "{}: no such directory", directory);
    }
    const std::string folder = store::join(directory, store::folder_name(identity));
    std::vector<FileInfo> files = is_folder(folder) ? unwrap(native_storage().list(folder)) : std::vector<FileInfo>();
    std::sort(files.begin(), files.end(), [](const FileInfo& a, const FileInfo& b) { return a.modified > b.modified; });
    for (const FileInfo& file : files) {
        if (store::kind_of(file.name) != store::FileKind::profile) {
            continue;
        }
        const Result<Bytes> bytes =
            native_storage().read(store::join(folder, file.name), store::profile_format.max_size);
        const Envelope envelope = unseal(store::profile_format, bytes ? ByteView(*bytes) : ByteView());
        if (const auto profile = envelope.refusal ? std::nullopt : store::parse_profile(envelope.payload)) {
            return profile->measured;
        }
    }
    return std::nullopt;
}

class ScratchDirectory {
public:
    ScratchDirectory() { std::filesystem::create_directory(path_); }
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] std::string path() const { return from_path(path_); }

private:
    std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                  fmt::format("psocache-{:08x}{:08x}", std::random_device()(), std::random_device()());
};

void prime_workload(Cache& cache, const Workload& workload) {
    std::uint32_t draws = 0;
    Result<> drawn;
    cache.prime(std::chrono::hours(1), [&](const Primer& primer) {
        if (!drawn || ++draws > workload_draws) {
            return Primed::recorded;
        }
        drawn = workload.draw(primer.pipeline);
        return Primed::completed;
    });
    unwrap(drawn);
}

/// One launch of a game that consists of the workload. It starts from what the last one in `options.directory` found.
Measurements launch_workload(Device& device, Workload& workload, const Options& options) {
    const auto cache = Cache::open(device.create_backend(), workload.pack, options);
    std::vector<Handle> handles;
    handles.reserve(workload.descs.size());
    for (const PsoDesc& desc : workload.descs) {
        handles.push_back(unwrap(cache->declare(desc)));
    }
    cache->precache(handles).wait();
    if (const Report report = cache->report(); !report.failures.empty()) {
        throw Failure(with_context("the built-in workload", report.failures[0].error));
    }
    if (options.prime) {
        prime_workload(*cache, workload);
    }
    unwrap(cache->flush());
    Measurements measured = cache->profile().measured;
    // The library learns this from a shard, and so never does on a driver that leaves it nothing to save.
    if (measured.cache_works == Finding::unknown && cache->profile().device.capabilities.hit_feedback) {
        measured.cache_works = cache->stats().cache_hits != 0 ? Finding::yes : Finding::no;
    }
    return measured;
}

Measurements measure_driver(Device& device) {
    const ScratchDirectory scratch;
    Workload workload = device.create_workload(workload_size);
    const Options warm{.directory = scratch.path(), .record = false};
    Options cold = warm;
    cold.prime = workload.draw != nullptr;
    const Measurements first = launch_workload(device, workload, cold);
    Measurements second = launch_workload(device, workload, warm);
    // What misses our cache the second time may still hit the driver's own.
    second.compile_time = first.compile_time;
    return second;
}

Json capabilities_json(const Capabilities& capabilities) {
    const auto names = [](DynamicSet states) {
        Json list = Json::array();
        for (std::size_t i = 0; i < key::names(Dynamic{}).size(); ++i) {
            if (states.has(static_cast<Dynamic>(i))) {
                list.push_back(key::names(Dynamic{})[i]);
            }
        }
        return list;
    };
    return {{"hit_feedback", capabilities.hit_feedback},
            {"render_passes", capabilities.render_passes},
            {"mesh", capabilities.mesh},
            {"fast_link", capabilities.fast_link},
            {"quick_compile", capabilities.quick_compile},
            {"always_dynamic", names(capabilities.always_dynamic)},
            {"foldable", names(capabilities.foldable)}};
}

/// What is not known is null.
Json measurements_json(const Measurements& measured) {
    const auto time = [](std::chrono::nanoseconds mean) {
        return mean.count() == 0
                   ? Json()
                   : Json(static_cast<double>(mean.count() / 100) / 1e4); // NOLINT(bugprone-integer-division)
    };
    const auto workers = [](std::uint32_t count) { return count == 0 ? Json() : Json(count); };
    const auto finding = [](Finding found) { return found == Finding::unknown ? Json() : Json(found == Finding::yes); };
    return {{"compile_ms", time(measured.compile_time)},
            {"hit_ms", time(measured.hit_time)},
            {"compile_workers", workers(measured.compile_workers)},
            {"hit_workers", workers(measured.hit_workers)},
            {"cache_works", finding(measured.cache_works)},
            {"compiles_at_first_draw", finding(measured.compiles_at_first_draw)},
            {"quick_compile_is_faster", finding(measured.quick_compile_is_faster)},
            {"needs_priming", measured.compiles_at_first_draw != Finding::no}};
}

/// Starts at `column`, and wraps an array of names to it.
std::string profile_value(const Json& value, std::size_t column) {
    if (value.is_array()) {
        std::string text;
        std::size_t used = column;
        for (const Json& element : value) {
            const auto& name = element.get_ref<const std::string&>();
            const bool wrap = used + name.size() >= 100;
            text += (text.empty() ? "" : wrap ? "\n" + std::string(column, ' ') : " ") + name;
            used = (wrap ? column : used + 1) + name.size();
        }
        return text.empty() ? "none" : text;
    }
    if (value.is_boolean()) {
        return value.get<bool>() ? "yes" : "no";
    }
    return value.is_null() ? "unknown" : value.is_string() ? value.get<std::string>() : value.dump();
}

std::string profile_text(const Json& profile) {
    std::string text;
    for (const auto& [heading, section] : profile.items()) {
        if (!section.is_object()) {
            text += fmt::format("{:28}{}\n", heading, profile_value(section, 28));
            continue;
        }
        text += heading + "\n";
        for (const auto& [name, value] : section.items()) {
            text += fmt::format("  {:26}{}\n", name, profile_value(value, 28));
        }
    }
    return text;
}

Answer run_profile(const ProfileArguments& arguments, const Context& context) {
    std::optional<Pack> pack;
    if (!arguments.pack.empty()) {
        pack = load_pack(arguments.pack, context.log);
    }
    const std::unique_ptr<Device> device = open_device(arguments.device, pack ? &*pack : nullptr);
    const DeviceInfo info = device->create_backend()->device();
    const auto stored = arguments.cache.empty() ? std::nullopt : stored_measurements(arguments.cache, info.identity);
    if (!stored && !arguments.cache.empty()) {
        context.log.info("{} has no profile for this driver and these features; measuring instead", arguments.cache);
    }
    const Json profile{{"device", info.name},
                       {"identity", identity_json(info.identity)},
                       {"features", device->features()},
                       {"capabilities", capabilities_json(info.capabilities)},
                       {"source", stored ? "cache" : "workload"},
                       {"measured", measurements_json(stored ? *stored : measure_driver(*device))}};
    return {.json = profile, .text = profile_text(profile), .ok = device->validation_messages() == 0};
}

} // namespace

Command profile_command() {
    return make_command(describe_profile, run_profile);
}

} // namespace pso::tool
