#include "store/open_journals.hpp"

#include "store/journal.hpp"

#include <psocache/crash.hpp>

#include <thread>

namespace pso::store {
namespace {

// A visitor counts itself and then reads the table; `disenrol` clears its entry and then reads the count. All of that
// is sequentially consistent, so one of them sees the other.
constinit std::array<std::atomic<const Journal*>, 64> open_journals{};
constinit std::atomic<std::uint32_t> journal_visitors{0};
static_assert(std::atomic<const Journal*>::is_always_lock_free, "a signal handler must not take a lock");

void replace_first(const Journal* from, const Journal* to) {
    for (std::atomic<const Journal*>& entry : open_journals) {
        if (const Journal* expected = from; entry.compare_exchange_strong(expected, to)) {
            return;
        }
    }
}

void bid_all(Farewell farewell) {
    ++journal_visitors;
    for (const std::atomic<const Journal*>& entry : open_journals) {
        // An engine that is quitting may pull the device from under a compile, which is no fault of the PSO's.
        if (const Journal* const journal = entry.load(); journal != nullptr && journal->farewell() != Farewell::quit) {
            if (farewell == Farewell::crash) {
                journal->seal_fate(platform::thread_number(), Fate::faulted);
            }
            journal->bid(farewell);
        }
    }
    --journal_visitors;
}

} // namespace

void enrol(const Journal& journal) {
    replace_first(nullptr, &journal);
}

void disenrol(const Journal& journal) {
    replace_first(&journal, nullptr);
    while (journal_visitors.load() != 0) {
        std::this_thread::yield();
    }
}

} // namespace pso::store

void pso::note_crash() noexcept {
    store::bid_all(store::Farewell::crash);
}

void pso::note_quitting() noexcept {
    store::bid_all(store::Farewell::quit);
}
