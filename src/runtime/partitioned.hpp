#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <unordered_map>

namespace pso::runtime {

/// A hash map in many pieces, each with its own mutex. Growing one piece takes little time, so a draw may lock it.
template <class Key, class Value, class Hash>
class Partitioned {
public:
    struct Piece {
        std::mutex mutex;
        std::unordered_map<Key, Value, Hash> entries;
        std::size_t sweep_at = 0; ///< It is for a user that forgets dead entries whenever the piece has doubled.
    };

    [[nodiscard]] Piece& piece_of(const Key& key) { return pieces_[Hash()(key) % pieces_.size()]; }

private:
    std::array<Piece, 128> pieces_;
};

} // namespace pso::runtime
