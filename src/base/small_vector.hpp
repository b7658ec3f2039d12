#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <vector>

namespace pso {

/// A list that only grows, and that allocates only beyond `inline_capacity` elements.
template <class T, std::size_t inline_capacity>
class SmallVector {
public:
    /// Earlier elements may move.
    T& emplace_back() {
        if (size_ == inline_capacity) {
            many_.assign(std::make_move_iterator(few_.begin()), std::make_move_iterator(few_.end()));
        }
        return ++size_ <= inline_capacity ? few_[size_ - 1] : many_.emplace_back();
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] T* begin() { return size_ <= inline_capacity ? few_.data() : many_.data(); }
    [[nodiscard]] const T* begin() const { return size_ <= inline_capacity ? few_.data() : many_.data(); }
    [[nodiscard]] T* end() { return begin() + size_; }
    [[nodiscard]] const T* end() const { return begin() + size_; }
    [[nodiscard]] const T& operator[](std::size_t index) const { return begin()[index]; }

private:
    std::array<T, inline_capacity> few_{};
    std::vector<T> many_;
    std::size_t size_ = 0;
};

} // namespace pso
