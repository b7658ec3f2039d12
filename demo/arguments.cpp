#include "arguments.hpp"

#include "figures.hpp"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <set>

namespace demo {
namespace {

/// Decimal digits only: left to itself, CLI11 reads 0100 as 64.
CLI::Validator number(std::uint32_t least, std::uint32_t most) {
    const std::string range = "from " + std::to_string(least) + " to " + std::to_string(most);
    return {[=](std::string& text) -> std::string {
                std::uint32_t value = 0;
                const char* end = text.data() + text.size();
                if (std::from_chars(text.data(), end, value).ptr != end || value < least || value > most) {
                    return "'" + text + "' is not a whole number " + range;
                }
                text = std::to_string(value);
                return {};
            },
            ""};
}

CLI::Option* add_path(CLI::App& app, const char* name, std::string& path, const char* kind, const char* help) {
    return app.add_option(name, path, help)->type_name(kind)->check([](const std::string& text) {
        return text.empty() ? "the path is empty" : "";
    });
}

void add_launch(CLI::App& app, Arguments& out) {
    add_path(app, "--cache", out.cache, "DIR", "Where the driver's blobs and the recorded list are kept")->required();
    app.add_option("--pipelines", out.scene.pipelines, "PSOs in the scene, up to 30000 (96)")
        ->transform(number(1, max_pipelines));
    app.add_flag("--no-precache{false}", out.precache, "Ignore every list, so that the first frame compiles");
    app.add_flag("--no-draw{false}", out.draw, "Stop after the loading screen; on a route, only ask for pipelines");
    add_path(app, "--shipped", out.shipped, "LIST", "Precache this list and the recorded one, not the whole scene");
    app.add_option("--frames", out.frames, "Frames to time (8)")->transform(number(2, 100'000));
    app.add_option("--route", out.route,
                   "Instead, play this long at 60 frames a second: a tenth of the PSOs at once, and the others evenly")
        ->type_name("SECONDS")
        ->transform(number(1, 3'600));
    app.add_option("--msaa", out.scene.centrepiece_samples, "Samples of the centrepiece's material, 1 or 4 (1)")
        ->check(CLI::IsMember({"1", "4"}).description(""));
    app.add_option("--workers", out.workers, "The most threads that compile at once")->transform(number(1, 256));
    app.add_option("--play-workers", out.play_workers, "The most that do so during play after an early start (half)")
        ->transform(number(1, 256));
    app.add_option("--gpu", out.gpu, "The index of a GPU, or part of its name")->type_name("GPU");
    app.add_flag("--validate", out.validate, "Run under the Khronos validation layer; any message is a failure");
}

void add_features(CLI::App& app, Arguments& out) {
    app.option_defaults()->group("Features");
    app.add_flag("--fast-link", out.fast_link,
                 "Load until drawable; swap in optimised pipelines after the timed frames");
    app.add_flag("--fold", out.fold,
                 "Share pipelines between PSOs that differ in dynamic state, and draw through a Binder");
    app.add_flag("--early-start", out.early_start, "Load only until compiling will stay ahead of the route")
        ->excludes("--no-precache");
    app.add_flag("--generic", out.generic,
                 "Load generic materials only; swap in the specialised ones as they are compiled")
        ->excludes("--no-precache")
        ->excludes("--shipped")
        ->excludes("--early-start");
    app.add_flag("--mesh", out.scene.mesh,
                 "Draw a third of the materials with task and mesh shaders, if the device can");
    app.add_flag("--ray-tracing", out.ray_tracing,
                 "Trace a row of marbles, with a pipeline library for each material, if the device can");
    app.add_flag("--reload", out.reload, "After the timed frames, edit the centrepiece's shader and keep drawing")
        ->excludes("--no-draw");
    app.add_option("--resident-budget", out.resident_budget,
                   "After the timed frames, look at only this many PSOs until the rest are evicted, then look back")
        ->transform(number(1, max_pipelines))
        ->excludes("--no-draw");
}

void add_outputs(CLI::App& app, Arguments& out) {
    app.option_defaults()->group("Output");
    app.add_flag("--json", out.json, "Print the figures as one JSON object");
    app.add_flag("--profile", out.profile, "Add the hardware profile to the figures");
    add_path(app, "--image", out.image, "PNG", "Save the last frame")->excludes("--no-draw");
    add_path(app, "--list", out.list, "FILE", "Save the whole scene as a .psolist");
    add_path(app, "--pack", out.pack, "FILE", "Save its shaders and layout as a .psopack, for `psocache bake`");
    add_path(app, "--report", out.report, "FILE", "Save the run as a .psorun, for `psocache report`");
}

void refuse_one_file_for_two(const Arguments& arguments) {
    std::set<std::filesystem::path> taken;
    for (const std::string& file :
         {arguments.shipped, arguments.image, arguments.list, arguments.pack, arguments.report}) {
        std::error_code unresolved;
        const auto path = std::filesystem::weakly_canonical(std::filesystem::current_path() / file, unresolved);
        if (!file.empty() && !unresolved && !taken.insert(path).second) {
            throw CLI::ValidationError(file, "two options name this file");
        }
    }
}

} // namespace

std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv) {
    Arguments arguments;
    CLI::App app("One launch of a small offscreen renderer: a loading screen, then some timed frames.",
                 "psocache-demo");
    add_launch(app, arguments);
    add_features(app, arguments);
    add_outputs(app, arguments);
    try {
        app.parse(argc, argv);
        refuse_one_file_for_two(arguments);
    } catch (const CLI::CallForHelp&) {
        // Not as CLI11's footer, which its later versions wrap anew.
        std::printf("%sExit status: 0 done, 1 done but something failed, 2 unusable arguments or input.\n\n"
                    "Example:\n  psocache-demo --cache /tmp/psocache --image frame.png\n",
                    app.help().c_str());
        return Exit::done;
    } catch (const CLI::ParseError& error) {
        app.exit(error);
        if (app.count("--json") > 0) {
            print_as_json({pso::Errc::invalid, error.what()});
        }
        return Exit::unusable;
    }
    return arguments;
}

} // namespace demo
