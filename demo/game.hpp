// Everything that an engine does with psocache is here and in game.cpp: start reading here.
#pragma once

#include "arguments.hpp"
#include "renderer.hpp"
#include "scene/assets.hpp"

#include <psocache/psocache.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace demo {

/// One thread at a time. The device, the scene, the renderer and the arguments must outlive it.
class Game {
public:
    struct Frame {
        std::chrono::nanoseconds time{}; ///< From recording to the fence.
        std::uint32_t misses = 0;
        std::uint32_t generic_draws = 0;
    };

    /// Opens the cache and declares the scene's PSOs. Without a renderer, frames only ask for their pipelines.
    Game(const pso::headless::Device& device, std::unique_ptr<pso::Backend> backend, std::span<const Material> scene,
         Renderer* renderer, const Arguments& arguments);

    /// The loading screen. It precaches `shipped` and the recorded list, or without one the whole scene.
    void load(const pso::List* shipped);
    /// Leaves the loading screen.
    void start_playing();
    /// Draws the first `visible` materials of the scene, and the marbles if that is all of them.
    Frame draw_frame(std::size_t visible = SIZE_MAX);

    /// Gives what has been compiled since the last frame its first draw, for as long as a frame can spare.
    void prime_during_play();
    [[nodiscard]] pso::Headway headway() const { return loading_.headway(); }

    /// Keeps drawing until optimised pipelines have replaced the generic and the fast-linked ones.
    void finish_optimising();
    /// Draws only `visible` materials for long enough that the others can be evicted.
    void look_away(std::size_t visible);
    /// Edits the centrepiece's fragment shader and keeps drawing until it shows. Returns how many PSOs use it.
    std::uint32_t reload_shader();

    [[nodiscard]] pso::Cache& cache() { return *cache_; }
    [[nodiscard]] const std::optional<pso::Binder>& binder() const { return binder_; }

private:
    void declare_generic(std::size_t material);
    void wait_behind_loading_screen(pso::Batch batch);
    void prime(std::chrono::nanoseconds budget);
    void begin_commands();
    [[nodiscard]] pso::Lookup bind(std::size_t material);

    std::span<const Material> scene_;
    Renderer* renderer_;
    const Arguments& arguments_;
    Assets assets_;
    std::unique_ptr<pso::Cache> cache_;
    std::optional<pso::Binder> binder_;
    std::optional<Gpu> unsubmitted_; ///< What the binder records into when there is no renderer.
    pso::Batch loading_;

    pso::Handle marbles_;

    // One of each for each material. The marbles' handle comes last.
    std::vector<pso::Handle> handles_;
    std::vector<pso::PsoKey> keys_; ///< Only for the binder.
    std::unordered_map<pso::Handle, std::size_t> material_of_;

    std::uint64_t frame_ = 0;
};

} // namespace demo
