// One launch of the demo: make a device, load, draw, and say what it cost. game.cpp is where psocache comes in.
#include "arguments.hpp"
#include "figures.hpp"
#include "files.hpp"
#include "game.hpp"
#include "scene/marbles.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace demo {
namespace {

using pso::headless::Device;

void tell(const char* level, const std::string& message) {
    std::fprintf(stderr, "%s: %s\n", level, message.c_str());
}

Milliseconds median(std::vector<Milliseconds> times) {
    std::sort(times.begin(), times.end());
    return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

/// Both are RGBA bytes, of one size.
Change change_between(std::span<const std::byte> before, std::span<const std::byte> after) {
    constexpr std::size_t channels = 4;
    Change change;
    for (std::size_t pixel = 0; pixel < before.size(); pixel += channels) {
        int largest = 0;
        for (std::size_t at = pixel; at < pixel + channels; ++at) {
            largest = std::max(largest, std::abs(std::to_integer<int>(before[at]) - std::to_integer<int>(after[at])));
        }
        change.pixels += largest > 0 ? 1 : 0;
        change.largest = std::max(change.largest, largest);
    }
    return change;
}

class Launch {
public:
    Launch(const Arguments& arguments, const Device& device)
        : arguments_(arguments),
          device_(device),
          scene_(make_scene(arguments.scene)),
          traced_(arguments.ray_tracing ? marble_descs(arguments.marbles()) : std::vector<pso::PsoDesc>()),
          route_{std::chrono::seconds(arguments.route), scene_.size()} {
        if (device.can_draw() && (arguments.draw || arguments.route == 0)) {
            renderer_ = std::make_unique<Renderer>(device, scene_, arguments.marbles());
        }
    }

    Figures run(std::unique_ptr<pso::Backend> backend, std::optional<pso::List> shipped) {
        if (arguments_.early_start && !shipped) {
            shipped = list_of(scene_, traced_, route_);
        }
        const auto start = std::chrono::steady_clock::now();
        Game game(device_, std::move(backend), scene_, renderer_.get(), arguments_);
        if (arguments_.precache) {
            game.load(shipped ? &*shipped : nullptr);
        }
        figures_.load = std::chrono::steady_clock::now() - start;

        if (arguments_.draw && renderer_) {
            play(game);
            show_lifetimes(game);
        } else if (!arguments_.draw && arguments_.route != 0) {
            play(game);
        } else if (arguments_.draw) {
            expect(pso::Error{
                .message = "this device has no GPU behind it, so it compiles but cannot draw: pass --no-draw, or unset "
                           "RADV_FORCE_FAMILY and LD_PRELOAD"});
        }
        game.cache().shutdown();
        collect(game);
        save_files();
        return figures_;
    }

    [[nodiscard]] bool fell_short() const { return fell_short_; }

private:
    void play(Game& game) {
        game.start_playing();
        const Game::Frame first = game.draw_frame(route_.in_view({}));
        figures_.first_frame = first.time;
        figures_.frame_misses = first.misses;
        if (renderer_) {
            const std::span<const std::byte> picture = renderer_->read_picture();
            first_picture_.assign(picture.begin(), picture.end());
            figures_.image_hash = to_string(pso::ContentHash::of(picture));
        }
        figures_.steady_frame = median(arguments_.route != 0 ? walk_route(game) : stand_still(game));
    }

    /// Returns the times of the frames, as the next one does.
    std::vector<Milliseconds> stand_still(Game& game) {
        std::vector<Milliseconds> times;
        while (times.size() + 1 < arguments_.frames) {
            const Game::Frame frame = game.draw_frame();
            times.emplace_back(frame.time);
            figures_.frame_misses += frame.misses;
        }
        return times;
    }

    std::vector<Milliseconds> walk_route(Game& game) {
        constexpr std::chrono::nanoseconds refresh = std::chrono::nanoseconds(std::chrono::seconds(1)) / 60;
        constexpr std::chrono::nanoseconds longest_step = std::chrono::milliseconds(250);
        RouteFigures& walk = figures_.route.emplace();
        std::vector<Milliseconds> times;
        std::chrono::nanoseconds played{};
        std::chrono::nanoseconds blocked = game.cache().stats().blocked;
        for (auto last = std::chrono::steady_clock::now(); played < route_.length;) {
            game.prime_during_play();
            const auto start = std::max(last + refresh, std::chrono::steady_clock::now());
            std::this_thread::sleep_until(start);
            // The world stands still during a hitch.
            const std::chrono::nanoseconds blocked_before = std::exchange(blocked, game.cache().stats().blocked);
            played += std::clamp<std::chrono::nanoseconds>(
                start - std::exchange(last, start) - (blocked - blocked_before), {}, longest_step);

            const Game::Frame frame = game.draw_frame(route_.in_view(played));
            times.emplace_back(frame.time);
            figures_.frame_misses += frame.misses;
            if (const auto in_hand = game.headway().in_hand) {
                walk.least_in_hand = std::min<Milliseconds>(walk.least_in_hand.value_or(*in_hand), *in_hand);
            }
        }
        std::sort(times.begin(), times.end());
        walk.frames = times.size() + 1;
        walk.p99_frame = times[(times.size() * 99 + 99) / 100 - 1];
        walk.worst_frame = times.back();
        return times;
    }

    /// Pipelines are swapped, evicted and reloaded under a running game, which ends by drawing everything once more.
    void show_lifetimes(Game& game) {
        if (arguments_.resident_budget != 0) {
            game.look_away(arguments_.resident_budget);
            game.draw_frame();
        }
        if (arguments_.reload) {
            figures_.reloaded = game.reload_shader();
        }
        game.finish_optimising();
        game.draw_frame();

        const std::span<const std::byte> picture = renderer_->read_picture();
        figures_.last_image_hash = to_string(pso::ContentHash::of(picture));
        figures_.image_change = change_between(first_picture_, picture);
        if (!arguments_.image.empty()) {
            expect(save_png(arguments_.image, picture, picture_size.width, picture_size.height));
        }
    }

    void collect(Game& game) {
        figures_.pipelines = arguments_.scene.pipelines;
        for (const Material& material : scene_) {
            figures_.mesh_pipelines += material.desc.program.kind == pso::PipelineKind::mesh ? 1 : 0;
        }
        figures_.software_device = device_.properties().deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
        figures_.report = game.cache().report();
        if (game.binder()) {
            figures_.binder = game.binder()->stats();
        }
        if (arguments_.profile) {
            figures_.profile = game.cache().profile();
        }
    }

    void save_files() {
        if (!arguments_.list.empty()) {
            expect(list_of(scene_, traced_, route_).save(arguments_.list));
        }
        if (!arguments_.pack.empty()) {
            expect(save_pack(arguments_.pack, scene_, traced_, device_.features()));
        }
        if (!arguments_.report.empty()) {
            expect(figures_.report.save(arguments_.report));
        }
    }

    void expect(const pso::Result<>& result) {
        if (!result) {
            tell("error", result.error().message);
            fell_short_ = true;
        }
    }

    const Arguments& arguments_;
    const Device& device_;
    std::vector<Material> scene_;
    std::vector<pso::PsoDesc> traced_;
    Route route_;
    std::unique_ptr<Renderer> renderer_;
    std::vector<std::byte> first_picture_;
    Figures figures_;
    bool fell_short_ = false;
};

Exit launch(Arguments arguments) {
    const auto refuse = [&](const pso::Error& error) {
        tell("error", error.message);
        if (arguments.json) {
            print_as_json(error);
        }
        return Exit::unusable;
    };

    std::optional<pso::List> shipped;
    if (arguments.precache && !arguments.shipped.empty()) {
        pso::Result<pso::List> list = pso::List::load(arguments.shipped);
        if (!list) {
            return refuse(list.error());
        }
        shipped = *std::move(list);
    }

    const auto made = Device::create({.everything = true, .gpu = arguments.gpu, .validate = arguments.validate});
    if (!made) {
        return refuse(made.error());
    }
    const Device& device = **made;
    if (!device.has("dynamicRendering")) {
        return refuse({.message = "the demo needs a device with dynamic rendering"});
    }
    if (arguments.fold && arguments.route != 0 && !device.can_draw()) {
        return refuse({.message = "--fold records commands on a route, and this device has no GPU to take them"});
    }
    if (arguments.scene.mesh && !(device.has("taskShader") && device.has("meshShader"))) {
        tell("warning", "this device has no task and mesh shaders, so vertex shaders draw everything");
        arguments.scene.mesh = false;
    }
    if (arguments.ray_tracing && !(device.has("rayTracingPipeline") && device.has("VK_KHR_pipeline_library"))) {
        tell("warning", "this device has no ray tracing pipelines with libraries, so there are no marbles");
        arguments.ray_tracing = false;
    }
    auto backend = pso::vulkan::create_backend(device.config());
    if (!backend) {
        return refuse(backend.error());
    }

    Launch launch(arguments, device);
    Figures figures = launch.run(*std::move(backend), std::move(shipped));
    if (arguments.validate) {
        figures.validation_messages = device.validation_messages();
    }
    print(figures, arguments.json);
    const bool failed = launch.fell_short() || figures.failed() > 0 || device.validation_messages() > 0;
    return failed ? Exit::fell_short : Exit::done;
}

} // namespace
} // namespace demo

int main(int argc, char** argv) {
    const auto parsed = demo::parse_arguments(argc, argv);
    const auto* arguments = std::get_if<demo::Arguments>(&parsed);
    return static_cast<int>(arguments != nullptr ? demo::launch(*arguments) : std::get<demo::Exit>(parsed));
}
