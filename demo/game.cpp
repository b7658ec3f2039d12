#include "game.hpp"

#include "scene/marbles.hpp"

#include <cstdio>
#include <thread>

namespace demo {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds loading_screen_frame{16};
/// A game would prime for a millisecond or two between frames. The demo has no player, and would rather be done.
constexpr milliseconds between_frames{1000};
constexpr milliseconds priming_in_a_frame{2};

pso::Options cache_options(const Arguments& arguments, bool can_prime) {
    const std::uint32_t workers = arguments.workers.value_or(std::min(std::thread::hardware_concurrency(), 8U));
    return {.directory = arguments.cache,
            .record = true,
            .prime = arguments.precache && can_prime,
            .fast_link = arguments.fast_link,
            .fold = arguments.fold,
            .resident_budget = arguments.resident_budget,
            .trace = !arguments.report.empty(),
            .workers = {.cap = arguments.workers,
                        .play = arguments.early_start ? arguments.play_workers.value_or(workers / 2) : 0}};
}

} // namespace

Game::Game(const pso::headless::Device& device, std::unique_ptr<pso::Backend> backend, std::span<const Material> scene,
           Renderer* renderer, const Arguments& arguments)
    : scene_(scene),
      renderer_(renderer),
      arguments_(arguments),
      cache_(pso::Cache::open(std::move(backend), assets_, cache_options(arguments, renderer != nullptr))) {
    if (arguments.fold) {
        binder_.emplace(*cache_);
    }
    if (arguments.fold && renderer == nullptr && arguments.route != 0) {
        unsubmitted_.emplace(device);
    }
    // Only an invalid description fails here, and the scene has none.
    for (const Material& material : scene) {
        handles_.push_back(*cache_->declare(material.desc, material.name));
        material_of_.emplace(handles_.back(), handles_.size() - 1);
        if (binder_) {
            keys_.push_back(*cache_->intern(material.desc));
        }
        if (arguments.generic) {
            declare_generic(handles_.size() - 1);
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

void Game::declare_generic(std::size_t material) {
    pso::PsoDesc desc = scene_[material].desc;
    if (const std::optional<pso::Generic> generic = generic_of(desc)) {
        (void)cache_->declare_generic(*generic);
        // It can be primed with any material that it stands in for.
        desc.program.stages.back().constants = generic->constants;
        material_of_.emplace(*cache_->declare(desc, "generic " + scene_[material].name), material);
    }
}

void Game::load(const pso::List* shipped) {
    cache_->set_phase(pso::Phase::loading);
    if (shipped != nullptr) {
        wait_behind_loading_screen(cache_->precache_with_recorded(*shipped, {.early_start = arguments_.early_start}));
    } else {
        wait_behind_loading_screen(arguments_.generic ? cache_->precache_generic(handles_)
                                                      : cache_->precache(handles_));
    }
}

void Game::wait_behind_loading_screen(pso::Batch batch) {
    constexpr std::chrono::seconds news_interval{3};
    loading_ = std::move(batch);
    Clock::time_point last_news = Clock::now();
    while (!loading_.wait_playable(loading_screen_frame)) {
        prime(loading_screen_frame);
        if (Clock::now() - last_news > news_interval) {
            std::fprintf(stderr, "loading: %.0f%%\n", 100.0 * loading_.headway().fraction);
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
            renderer_->pass_constants(material);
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

void Game::prime_during_play() {
    prime(priming_in_a_frame);
}

void Game::start_playing() {
    cache_->set_phase(pso::Phase::gameplay);
    cache_->record_as("gallery");
}

Game::Frame Game::draw_frame(std::size_t visible) {
    Frame frame;
    const Clock::time_point start = Clock::now();
    begin_commands();
    const auto bind_if_visible = [&](std::size_t material) {
        if (material >= visible) {
            return false;
        }
        const pso::Lookup lookup = bind(material);
        if (lookup.status != pso::Status::ready) {
            ++(lookup.status == pso::Status::generic ? frame.generic_draws : frame.misses);
        }
        return static_cast<bool>(lookup);
    };
    if (renderer_ != nullptr) {
        renderer_->record_frame(bind_if_visible);
    } else {
        for (std::size_t material = 0; material < scene_.size(); ++material) {
            bind_if_visible(material);
        }
    }
    if (marbles_ && visible >= scene_.size()) {
        const pso::Traced traced = cache_->get_traced(marbles_, pso::OnMiss::block);
        frame.misses += traced.status != pso::Status::ready ? 1 : 0;
        if (traced && renderer_ != nullptr) {
            renderer_->record_marbles(traced);
        }
    }
    cache_->before_present();
    if (renderer_ != nullptr) {
        renderer_->finish();
    } else if (unsubmitted_) {
        unsubmitted_->discard();
    }
    frame.time = Clock::now() - start;

    ++frame_;
    cache_->end_frame({.submitted = frame_, .completed = frame_});
    return frame;
}

void Game::begin_commands() {
    if (binder_) {
        binder_->begin(pso::vulkan::commands(unsubmitted_ ? unsubmitted_->commands() : renderer_->commands()));
    }
}

pso::Lookup Game::bind(std::size_t material) {
    if (binder_) {
        binder_->set(keys_[material]);
    }
    const pso::Lookup lookup =
        binder_ ? binder_->bind(pso::OnMiss::block) : cache_->get(handles_[material], pso::OnMiss::block);
    if (lookup && !binder_ && renderer_ != nullptr) {
        renderer_->bind_pipeline(material, pso::vulkan::pipeline(lookup));
    }
    if (lookup.status == pso::Status::generic && renderer_ != nullptr) {
        renderer_->pass_constants(material);
    }
    return lookup;
}

void Game::finish_optimising() {
    for (bool unfinished = arguments_.generic; unfinished || cache_->unoptimized() > 0;) {
        unfinished = cache_->work(between_frames);
        prime(between_frames);
        // A specialised PSO that has failed leaves the generic one drawing for good.
        const bool generic = draw_frame().generic_draws > 0;
        unfinished = generic && (unfinished || cache_->stats().failed + cache_->stats().banned == 0);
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
