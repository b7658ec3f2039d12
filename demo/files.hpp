// The files that the demo can write, besides its cache and its report.
#pragma once

#include "route.hpp"
#include "scene/scene.hpp"

#include <psocache/list.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace demo {

/// Collecting a list needs no GPU and no play-through when the descriptions are known, and the route too.
[[nodiscard]] pso::List list_of(std::span<const Material> scene, std::span<const pso::PsoDesc> traced,
                                const Route& route);

/// `features` are those of the device, so that a bake makes one with the same identity.
[[nodiscard]] pso::Result<> save_pack(const std::string& path, std::span<const Material> scene,
                                      std::span<const pso::PsoDesc> traced, std::span<const std::string> features);

[[nodiscard]] pso::Result<> save_png(const std::string& path, std::span<const std::byte> rgba, std::uint32_t width,
                                     std::uint32_t height);

} // namespace demo
