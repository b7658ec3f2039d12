#pragma once

#include "base/clock.hpp"
#include "base/log.hpp"
#include "store/store.hpp"

#include <psocache/options.hpp>

#include <functional>
#include <memory>
#include <string>

namespace pso::store {

/// Decides when to save: once changes have gone quiet, or have waited too long. After a failure it warns once, stays
/// dirty and backs off. Two saves never overlap. Any thread may call any function.
class Saver {
public:
    enum class Mode : std::uint8_t {
        background, ///< On a thread of its own, which sleeps while nothing is unsaved.
        on_flush,
    };

    /// `clock` and `log` must outlive it.
    Saver(Mode mode, const std::string& thread_name, const DiskOptions& options, const Clock& clock, const Log& log,
          std::function<Result<>(Occasion)> save, std::function<void()> finish_unloads = {});
    /// Waits for a save in progress, and starts none.
    ~Saver();

    /// Takes no lock and does not allocate, so a draw may call it.
    void changed();
    /// Like `changed`, but the save is due at once, unless the last one has failed.
    void changed_much();
    /// Has the thread call `finish_unloads`, so that no worker waits for the disk. With no thread it calls it here.
    void unloaded();
    /// Wakes the thread if a save is due by the engine's clock, which a timed wait does not follow. Takes no lock.
    void poll();
    /// Saves now, on this thread, whether or not anything is due.
    [[nodiscard]] Result<> flush();
    /// Makes the save that ends a launch, unless nothing has changed since the last such save began. If there is a
    /// thread, it does the work, and the answer is false if it has not finished by `deadline`. The call that starts
    /// a save allows it at least 200 ms. A failure is logged.
    [[nodiscard]] bool finish(std::chrono::steady_clock::time_point deadline);
    /// Has the next `finish` save again if the last one failed.
    void try_again();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pso::store
