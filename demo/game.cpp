#include "game.hpp"

#include "scene/marbles.hpp"

#include <cstdio>

namespace demo {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds loading_screen_frame{16};
/// A game would prime for a millisecond or two between frames. The demo has no player, and would rather be done.
constexpr milliseconds between_frames{1000};

pso::Options cache_options(const Arguments& arguments, bool can_prime) {
    return {.directory = arguments.cache,
            .record = true,
            .prime = arguments.precache && can_prime,
            .fast_link = arguments.fast_link,
            .fold = arguments.fold,
            .resident_budget = arguments.resident_budget,
            .trace = !arguments.report.empty(),
            .workers = {.cap = arguments.workers}};
}

} // namespace

Game::Game(std::unique_ptr<pso::Backend> backend, std::span<const Material> scene, Renderer* renderer,
           const Arguments& arguments)
    : scene_(scene),
      renderer_(renderer),
      cache_(pso::Cache::open(std::move(backend), assets_, cache_options(arguments, renderer != nullptr))) {
    if (arguments.fold) {
        binder_.emplace(*cache_);
    }
    // Only an invalid description fails here, and the scene has none.
    for (const Material& material : scene) {
        handles_.push_back(*cache_->declare(material.desc, material.name));
        material_of_.emplace(handles_.back(), handles_.size() - 1);
        if (binder_) {
            keys_.push_back(*cache_->intern(material.desc));
        }
    }
    if (arguments.ray_tracing) {
        for (std::uint32_t material = 0; material < arguments.marbles(); ++material) {
            (void)cache_->declare(marble_library(material), "marble " + std::to_string(material));
        }
        // Precaching a link takes its libraries along.
        marbles_ = handles_.emplace_back(*cache_->declare(linked_marbles(arguments.marbles()), "marbles"));
    }
}

void Game::load(const pso::List* shipped) {
    cache_->set_phase(pso::Phase::loading);
    if (shipped != nullptr) {
        wait_behind_loading_screen(cache_->precache(*shipped));
        wait_behind_loading_screen(cache_->precache_recorded());
    } else {
        wait_behind_loading_screen(cache_->precache(handles_));
    }
}

void Game::wait_behind_loading_screen(const pso::Batch& batch) {
    constexpr std::chrono::seconds news_interval{3};
    Clock::time_point last_news = Clock::now();
    while (!batch.done()) {
        static_cast<void>(batch.wait_for(loading_screen_frame));
        prime(loading_screen_frame);
        if (Clock::now() - last_news > news_interval) {
            std::fprintf(stderr, "loading: %.0f%%\n", 100.0 * batch.progress().fraction);
            last_news = Clock::now();
        }
    }
}

/// Some drivers compile when a pipeline is first drawn with, so each gets a tiny draw before players see it.
void Game::prime(std::chrono::nanoseconds budget) {
    if (renderer_ == nullptr) {
        return;
    }
    // Waiting for each draw keeps to the budget on such drivers, and lets psocache find out whether this is one.
    const bool wait_for_each = cache_->profile().measured.compiles_at_first_draw != pso::Finding::no;
    cache_->prime(budget, [&](const pso::Primer& primer) {
        const auto found = material_of_.find(primer.handle);
        if (found == material_of_.end()) {
            return pso::Primed::recorded; // It traces rays, or came from a list and is never drawn with here.
        }
        begin_commands();
        renderer_->record_priming(found->second, [&](std::size_t material) {
            if (binder_) {
                binder_->bind(primer);
            } else {
                renderer_->bind_pipeline(material, pso::vulkan::pipeline(primer.pipeline));
            }
            return true;
        });
        if (!wait_for_each) {
            return pso::Primed::recorded;
        }
        renderer_->finish();
        return pso::Primed::completed;
    });
    renderer_->finish();
}

void Game::start_playing() {
    cache_->set_phase(pso::Phase::gameplay);
    cache_->record_as("gallery");
}

Game::Frame Game::draw_frame(std::size_t visible) {
    Frame frame;
    const Clock::time_point start = Clock::now();
    begin_commands();
    renderer_->record_frame([&](std::size_t material) {
        if (material >= visible) {
            return false;
        }
        const pso::Lookup lookup = bind(material);
        frame.misses += lookup.status != pso::Status::ready ? 1 : 0;
        return static_cast<bool>(lookup);
    });
    if (marbles_ && visible >= scene_.size()) {
        const pso::Traced traced = cache_->get_traced(marbles_, pso::OnMiss::block);
        frame.misses += traced.status != pso::Status::ready ? 1 : 0;
        if (traced) {
            renderer_->record_marbles(traced);
        }
    }
    cache_->before_present();
    renderer_->finish();
    frame.time = Clock::now() - start;

    ++frame_;
    cache_->end_frame({.submitted = frame_, .completed = frame_});
    return frame;
}

void Game::begin_commands() {
    if (binder_) {
        binder_->begin(pso::vulkan::commands(renderer_->commands()));
    }
}

pso::Lookup Game::bind(std::size_t material) {
    if (binder_) {
        binder_->set(keys_[material]);
        return binder_->bind(pso::OnMiss::block);
    }
    const pso::Lookup lookup = cache_->get(handles_[material], pso::OnMiss::block);
    if (lookup) {
        renderer_->bind_pipeline(material, pso::vulkan::pipeline(lookup));
    }
    return lookup;
}

void Game::finish_optimising() {
    while (cache_->unoptimized() > 0) {
        cache_->work(between_frames);
        prime(between_frames);
        draw_frame();
    }
}

void Game::look_away(std::size_t visible) {
    for (std::uint32_t frame = 0; frame < pso::Options{}.frames_ahead + 2; ++frame) {
        draw_frame(visible);
    }
}

std::uint32_t Game::reload_shader() {
    const pso::ShaderId shader = shader_id(Shader::material_frag);
    assets_.edit(shader);
    const pso::Batch batch = cache_->reload(shader);
    while (!batch.done()) {
        draw_frame(); // With the old pipelines.
        prime(between_frames);
    }
    return batch.progress().ready;
}

} // namespace demo
