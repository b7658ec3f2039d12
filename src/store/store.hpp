// The cache directory, as the runtime sees it. The runtime names programs, and never learns how they divide into files.
#pragma once

#include "base/bytes.hpp"
#include "base/errand.hpp"
#include "base/function_ref.hpp"
#include "base/log.hpp"
#include "platform/thread.hpp"
#include "store/item.hpp"

#include <psocache/backend.hpp>
#include <psocache/crash.hpp>
#include <psocache/options.hpp>
#include <psocache/profile.hpp>
#include <psocache/report.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pso::store {

/// Whether the program is in the `slice`th of `slices` sets, of which no two write the same file.
[[nodiscard]] bool in_slice(Digest program, std::uint32_t slice, std::uint32_t slices);
/// Visiting programs in ascending order of this keeps the least in memory at a time.
[[nodiscard]] std::uint32_t visiting_order(Digest program);
/// Another name for a program. All that are named so share one driver cache.
[[nodiscard]] Digest kept_together(Digest program);

/// Picks, from the programs of a batch, those for which `Store::preload` has something more to read.
class Coverage {
public:
    /// From this size on, a batch needs most of the cache, and gains from reading it first on all workers.
    static constexpr std::size_t large_batch = 128;

    [[nodiscard]] bool add(Digest program);
    [[nodiscard]] bool complete() const;

private:
    std::uint64_t shards_ = 0;
};

/// Counts the creations that one batch has yet to make in each part of the cache. Any thread may call any function.
class Tour {
public:
    void add(Digest program) { left_[visiting_order(program)].fetch_add(1, std::memory_order_relaxed); }
    /// True if the batch has now finished with the program's part.
    [[nodiscard]] bool finish(Digest program) {
        return left_[visiting_order(program)].fetch_sub(1, std::memory_order_relaxed) == 1;
    }

private:
    std::array<std::atomic<std::uint32_t>, 64> left_{}; ///< The counts order nothing.
};

/// Why a save is made.
enum class Occasion : std::uint8_t {
    routine,
    exit, ///< The game is ending, so other processes are waited for only briefly, and no loose ends are left.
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

    /// False after too many launches in a row have died with work ahead of need under way.
    [[nodiscard]] bool allows_precaching() const;
    /// It may read the item's part of the cache, as `look_up` does.
    [[nodiscard]] Standing standing(const Item& item, Errand& errand);
    /// The id and kind of what makes an item `banned`.
    [[nodiscard]] Ban ban_on(const Item& item, const Errand& errand) const;

    /// False if earlier deaths leave reading the program's part of the cache to a drawing thread, and this is none.
    [[nodiscard]] bool may_read(Digest program, const Errand& errand) const;
    /// Reads the program's part of the cache ahead of its first use, unless what to read depends on that use.
    void preload(Digest program, Errand& errand);
    /// Reads the item's part of the cache if this is its first use. An errand that may not wait for another thread to
    /// do so goes without the cache, here and in `create`.
    [[nodiscard]] Listed look_up(const Item& item, Errand& errand);

    /// Calls `make` with the item's driver cache, or with null, while the journal names the item. Then checks the
    /// canary, and lists the item for the next save. For what the driver never keeps, `make` answers `Hit::unknown`.
    /// At most once in a Store's life `make` is called again and its pipeline destroyed, to see if hits are reported.
    [[nodiscard]] Creation create(const Item& item, Errand& errand, FunctionRef<Result<Created>(DriverCache*)> make);
    /// Calls the driver for one of an item's inputs, while the journal names the item.
    void prepare(const Item& item, const Errand& errand, FunctionRef<void()> call);
    /// The call that `thread` is making inside `create` or `prepare` has not returned in time, and must not meanwhile.
    void note_stuck(platform::ThreadNumber thread) const;

    /// Frees the program's part of the cache as soon as it is saved and no creation is using it. It is read again when
    /// next needed. True if that leaves a save for `finish_unloads`, which the caller makes itself if many are waiting.
    [[nodiscard]] bool unload(Digest program);
    void finish_unloads();
    /// The first failure to save what was unloaded since this was last called.
    [[nodiscard]] Result<> take_unload_failure();

    // PSOs that patches have removed; see Absences. The last three answer true if there is something new for `save`.
    [[nodiscard]] bool knows_of_absences() const;
    [[nodiscard]] bool is_forgotten(Digest pso) const;
    bool note_gone(Digest pso);
    /// As if enough launches had found it gone.
    bool forget(Digest pso);
    bool note_present(Digest pso);

    /// Writes whatever has changed, then keeps to the budget.
    [[nodiscard]] Result<> save(Occasion occasion = Occasion::routine);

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
