#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace demo {

/// A walk through the gallery. A tenth of the materials is in view at once, and the others come evenly, in order.
struct Route {
    std::chrono::duration<double> length{}; ///< With 0, all are in view at once.
    std::size_t materials = 0;

    [[nodiscard]] std::size_t at_once() const { return (materials + 9) / 10; }

    [[nodiscard]] std::size_t in_view(std::chrono::duration<double> time) const {
        const auto later = static_cast<double>(materials - at_once());
        return time < length ? at_once() + static_cast<std::size_t>(later * (time / length)) : materials;
    }

    /// When the material comes into view. Whatever else is drawn comes with the last.
    [[nodiscard]] std::chrono::duration<double> arrival(std::size_t material) const {
        const std::size_t before = std::clamp(material + 1, at_once(), materials) - at_once();
        return length * static_cast<double>(before) /
               static_cast<double>(std::max<std::size_t>(materials - at_once(), 1));
    }
};

} // namespace demo
