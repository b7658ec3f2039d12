#include "base/clock.hpp"
#include "tool/driver/bake.hpp"
#include "tool/driver/commands.hpp"
#include "tool/driver/manifest.hpp"
#include "tool/paths.hpp"

#include <charconv>

namespace pso::tool {
namespace {

constexpr std::uint64_t max_bake_workers = 256;

struct BakeArguments {
    BakeJob job;
    std::optional<std::uint64_t> workers;
    std::optional<std::uint64_t> usage;
    std::string slice;
    std::string manifest;
    std::string platform;
    bool child = false;
};

Synopsis describe_bake(BakeArguments& to) {
    std::vector<Option> options{
        {.name = "LIST", .field = &to.job.list, .help = "The PSOs to compile", .required = true},
        {.name = "--pack",
         .field = &to.job.pack,
         .value_name = "FILE",
         .help = "Their shaders and layouts",
         .required = true},
        {.name = "--cache",
         .field = &to.job.cache,
         .value_name = "DIR",
         .help = "The cache directory to fill",
         .required = true},
        {.name = "--workers",
         .field = &to.workers,
         .value_name = "N",
         .help = "Compiles at once (default: the cores, up to 8)"},
        {.name = "--slice",
         .field = &to.slice,
         .value_name = "I/N",
         .help = "Only the Ith of N sets of shards, counted from 1"},
        {.name = "--group",
         .field = &to.job.batch.groups,
         .value_name = "NAME",
         .help = "Only the PSOs of these groups"},
        {.name = "--usage",
         .field = &to.usage,
         .value_name = "MASK",
         .help = "Only PSOs whose usage mask is 0 or shares a bit with this"},
        {.name = "--manifest", .field = &to.manifest, .value_name = "FILE", .help = "Enter the cache in this manifest"},
        {.name = "--platform",
         .field = &to.platform,
         .value_name = "NAME",
         .help = "For the manifest (default: the directory's name)"},
        {.name = "--child", .field = &to.child},
    };
    const std::vector<Option> device = device_options(to.job.device);
    options.insert(options.end(), device.begin(), device.end());
    return {.name = "bake",
            .summary = "Compile a list into a cache directory for this GPU and driver",
            .example = "psocache bake game.psolist --pack game.psopack --cache baked --workers 8",
            .options = options};
}

void set_slice(std::string_view text, BatchOptions& batch) {
    const auto number = [](std::string_view digits) {
        std::uint32_t value = 0;
        const char* const first = digits.data();
        const char* const last = first + digits.size();
        return std::from_chars(first, last, value).ptr == last ? value : 0;
    };
    const std::size_t slash = text.find('/');
    const std::uint32_t index = number(text.substr(0, slash));
    batch.slices = slash == std::string_view::npos ? 0 : number(text.substr(slash + 1));
    if (index == 0 || index > batch.slices) {
        fail(Errc::invalid, "--slice: \"{}\" is not I/N with I from 1 to N, such as 1/4", text);
    }
    batch.slice = index - 1;
}

BakeJob job_from(const BakeArguments& arguments) {
    BakeJob job = arguments.job;
    job.batch.discard = true;
    job.batch.usage = arguments.usage.value_or(job.batch.usage);
    if (!arguments.slice.empty()) {
        set_slice(arguments.slice, job.batch);
    }
    if (arguments.workers) {
        if (*arguments.workers == 0 || *arguments.workers > max_bake_workers) {
            fail(Errc::invalid, "--workers must be from 1 to {}", max_bake_workers);
        }
        job.workers = static_cast<std::uint32_t>(*arguments.workers);
    }
    if (job.batch.slices > 1 && !arguments.manifest.empty()) {
        fail(Errc::invalid, "a slice is not a whole cache: copy the slices together, then run psocache manifest");
    }
    if (!arguments.platform.empty() && arguments.manifest.empty()) {
        fail(Errc::invalid, "--platform is a name for the manifest, and there is no --manifest");
    }
    return job;
}

std::string bake_summary(const Json& result) {
    const auto count = [&](const char* name) { return result[name].get<std::uint64_t>(); };
    std::string text =
        fmt::format("{} in {:.1f} s: {} compiled, {}, {} unsupported, {} failed\n",
                    counted(count("pipelines"), "pipeline"), result["wall_ms"].get<double>() / 1000, count("compiled"),
                    counted(count("cache_hits"), "cache hit"), count("unsupported"), count("failed"));
    if (count("outdated") != 0) {
        text += fmt::format("{} were recorded for other shader interfaces than the pack's\n", count("outdated"));
    }
    constexpr std::size_t shown = 10;
    const Json& failures = result["failures"];
    for (std::size_t i = 0; i < std::min(failures.size(), shown); ++i) {
        const auto field = [&](const char* name) { return printable(failures[i][name].get<std::string>()); };
        text += fmt::format("  {}: {}\n", field(field("name").empty() ? "pso" : "name"), field("message"));
    }
    if (failures.size() > shown) {
        text += fmt::format("  and {} more, which --json lists\n", failures.size() - shown);
    }
    if (result.contains("directory")) {
        text += fmt::format("{}: {}\n", printable(result["device"].get<std::string>()),
                            printable(result["directory"].get<std::string>()));
    }
    return text;
}

Answer run_bake(const BakeArguments& arguments, const Context& context) {
    const BakeJob job = job_from(arguments);
    if (arguments.child) {
        bake_as_child(job, context.console);
        return {};
    }
    if (!arguments.manifest.empty()) {
        // It may belong in the cache directory. Any trouble with that is for the child to report.
        (void)native_storage().create_directories(job.cache);
        check_output(arguments.manifest, {});
        (void)Manifest::load_or_start(arguments.manifest);
    }
    const Nanoseconds start = Clock().now();
    Json result = supervise_bake(context);
    result["wall_ms"] = std::chrono::duration<double, std::milli>(Clock().now() - start).count();

    if (!result.contains("error") && !arguments.manifest.empty()) {
        try {
            Manifest manifest = Manifest::load_or_start(arguments.manifest);
            manifest.enter(job.cache, arguments.platform);
            manifest.save();
        } catch (const Failure& failure) {
            // The bake itself is done, and its figures stand.
            result["error"] = failure.what();
        }
    }
    if (result.contains("error")) {
        context.log.error("{}", result["error"].get<std::string>());
    }
    // A list serves many devices, so some of it may be beyond this one; but not all of it.
    const bool nothing_baked = result["pipelines"] != 0 && result["compiled"] == 0 && result["cache_hits"] == 0;
    return {.json = result,
            .text = bake_summary(result),
            .ok = !result.contains("error") && result["failed"] == 0 && !nothing_baked &&
                  result.value("validation_messages", 0) == 0};
}

} // namespace

Command bake_command() {
    return make_command(describe_bake, run_bake);
}

} // namespace pso::tool
