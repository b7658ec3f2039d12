#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace pso::tool {

/// Owns what a tree of create infos points to. Nothing in it moves, even when the arena does.
class Arena {
public:
    template <class T>
    [[nodiscard]] T* keep(T value) {
        auto owned = std::make_shared<T>(std::move(value));
        T* const pointer = owned.get();
        owned_.push_back(std::move(owned));
        return pointer;
    }

    /// `convert` applied to each of `items`. Its data is null if there are none.
    template <class Items, class Convert>
    [[nodiscard]] auto map(const Items& items, const Convert& convert) {
        using Element = decltype(convert(*items.begin()));
        std::vector<Element> elements;
        elements.reserve(items.size());
        for (const auto& item : items) {
            elements.push_back(convert(item));
        }
        return elements.empty() ? std::span<const Element>() : std::span<const Element>(*keep(std::move(elements)));
    }

private:
    std::vector<std::shared_ptr<void>> owned_;
};

/// A length as graphics APIs take it.
template <class Items>
[[nodiscard]] std::uint32_t count_of(const Items& items) {
    return static_cast<std::uint32_t>(items.size());
}

} // namespace pso::tool
