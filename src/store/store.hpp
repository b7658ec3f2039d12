// The cache directory, as the runtime sees it.
#pragma once

#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "base/log.hpp"
#include "store/layout.hpp"

#include <psocache/backend.hpp>
#include <psocache/options.hpp>
#include <psocache/profile.hpp>
#include <psocache/report.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pso::store {

/// Drivers share a program's compiled code between its PSOs, so they all go to one shard.
[[nodiscard]] constexpr ShardId shard_of(Digest program) {
    return static_cast<ShardId>(program.low % shard_count);
}

/// One thing that the driver creates: a pipeline, or a part of one.
struct Item {
    ShardId shard{};
    Digest pso{};     ///< The same after its shaders are edited.
    Digest content{}; ///< Covers `pso` and the content of every input.
};

/// What a shard, as it was loaded from disk, says of an item.
enum class Listed : std::uint8_t { no, stale, yes };

/// What the journals of earlier processes say of an item.
enum class Standing : std::uint8_t {
    clear,
    suspect, ///< A process died while creating it, or many did with creations overlapping. Create it alone.
    banned,
};

struct CreateMode {
    /// Nothing else is being created in this process.
    bool alone = false;
    /// A draw is waiting. Rather than wait for a low-priority thread that is loading the shard, go without it.
    bool urgent = false;
    /// This thread has low priority.
    bool low_priority = false;
};

struct Creation {
    Result<Created> created;
    Listed listed = Listed::no;
    bool changed = false; ///< There is something new for `save`.
};

/// Any thread may call any function, several at once. No lock that `look_up` or `create` takes is held across a write.
/// Nothing here fails for good: what cannot be read or written is logged once, and the rest goes on.
class Store {
public:
    /// Reads the journals and the profile, and no shard. With an empty `directory` nothing is written.
    /// `backend` and `log` must outlive it.
    Store(Backend& backend, const std::string& directory, const DiskOptions& options, const Log& log);
    ~Store();

    [[nodiscard]] Standing standing(const Item& item) const;

    /// Loads the shard ahead of its first use, unless which blob to take depends on what that use wants.
    void preload(ShardId shard, CreateMode mode);
    /// Loads the item's shard if this is its first use.
    [[nodiscard]] Listed look_up(const Item& item, CreateMode mode);

    /// Calls `make` with the shard's driver cache, or with null, while the journal names the item. Then checks the
    /// canary, and lists the item for the next save. For what the driver never keeps, `make` answers `Hit::unknown`.
    /// At most once in a Store's life `make` is called again and its pipeline destroyed, to see if hits are reported.
    [[nodiscard]] Creation create(const Item& item, CreateMode mode, FunctionRef<Result<Created>(DriverCache*)> make);

    /// Writes the shards that have changed and the profile, then keeps to the budget. Nothing changed, nothing written.
    [[nodiscard]] Result<> save();
    /// Saves one shard and frees its driver cache once no creation is using it. It loads again when next needed.
    [[nodiscard]] Result<> unload(ShardId shard);

    /// What earlier launches measured on this identity, with `cache_works` as the canaries have found it since.
    [[nodiscard]] Measurements measurements() const;
    /// For the next save. Noise in the timings alone does not count as a change.
    void set_measurements(const Measurements& measured);

    [[nodiscard]] std::vector<RejectedFile> rejected() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pso::store
