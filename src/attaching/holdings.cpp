#include "attaching/holdings.hpp"

namespace pso::attaching {
namespace {

constexpr std::size_t most_held = std::size_t{32} << 20;

} // namespace

struct Holdings::Copy {
    Copy(ByteView from, std::atomic<std::size_t>& total) : bytes(from.begin(), from.end()), held(total) {
        held.fetch_add(bytes.size(), std::memory_order_relaxed);
    }
    ~Copy() { drop(); }
    Copy(const Copy&) = delete;
    Copy& operator=(const Copy&) = delete;

    void drop() { held.fetch_sub(std::exchange(bytes, {}).size(), std::memory_order_relaxed); }

    Bytes bytes; ///< The mutex of its entry guards it.
    std::atomic<std::size_t>& held;
};

Holdings::Holdings(store::Captured& captured, const Options& options)
    : captured_(captured),
      records_(options.record && !options.directory.empty()),
      room_on_disk_(static_cast<std::int64_t>(options.disk.budget / 4)) {}

Holdings::Holding Holdings::hold(list::AssetKind kind, ByteView bytes) {
    const list::AssetKey key{kind, list::AssetId::of(bytes)};
    if (!records_) {
        return {key.id, nullptr};
    }
    auto& piece = entries_.piece_of(key);
    const std::lock_guard lock(piece.mutex);
    Entry& entry = piece.entries[key];
    std::shared_ptr<Copy> copy = entry.copy.lock();
    if (copy != nullptr || entry.captured) {
        return {key.id, std::move(copy)};
    }
    const auto size = static_cast<std::int64_t>(bytes.size());
    if (kind != list::AssetKind::shader || held_.load(std::memory_order_relaxed) < most_held) {
        entry.copy = copy = std::make_shared<Copy>(bytes, held_);
    } else if (!captured_.rely_on(key) && room_on_disk_.fetch_sub(size, std::memory_order_relaxed) >= size) {
        entry.captured = static_cast<bool>(captured_.add_for_later(key, bytes));
    }
    return {key.id, std::move(copy)};
}

Result<> Holdings::use(list::AssetKey key) {
    if (!records_) {
        return {};
    }
    auto& piece = entries_.piece_of(key);
    const std::lock_guard lock(piece.mutex);
    Entry& entry = piece.entries[key];
    if (entry.captured) {
        return {};
    }
    if (const std::shared_ptr<Copy> copy = entry.copy.lock()) {
        if (Result<> added = captured_.add_for_later(key, copy->bytes); !added) {
            return added;
        }
        copy->drop();
    } else if (!captured_.rely_on(key)) {
        return make_error(Errc::unsupported,
                          "the code of its {} was not kept: its module is gone, or there were too many",
                          to_string(key.kind));
    }
    entry.captured = true;
    return {};
}

} // namespace pso::attaching
