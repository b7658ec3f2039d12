#pragma once

#include "runtime/simulated_jobs.hpp"
#include "support/fake_backend.hpp"
#include "support/fake_clock.hpp"
#include "support/fake_source.hpp"
#include "support/faulty_storage.hpp"
#include "support/gate.hpp"
#include "support/log_collector.hpp"
#include "support/results.hpp"
#include "support/samples.hpp"
#include "support/temp_dir.hpp"

#include <psocache/cache.hpp>

#include <gmock/gmock.h>

#include <future>
#include <optional>
#include <vector>

namespace pso {

void PrintTo(Status status, std::ostream* out);

} // namespace pso

namespace pso::test {

using std::chrono_literals::operator""ns;
using std::chrono_literals::operator""us;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""h;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

/// Samples 0 to `count - 1`, first used in that order.
[[nodiscard]] List sample_list(std::uint32_t count);

/// Runs `body` on a thread of its own.
template <class Body>
[[nodiscard]] auto on_thread(Body body) {
    return std::async(std::launch::async, std::move(body));
}

/// Waits for something that another thread brings about and that no gate can observe.
[[nodiscard]] bool eventually(const std::function<bool()>& reached);

/// A Cache on the fake driver. Until told otherwise it is deterministic and has no directory.
class CacheTest : public testing::Test {
protected:
    CacheTest();
    ~CacheTest() override;

    // Before `open`:
    void use_threads(std::uint32_t cap);
    void use_executor(Executor& executor, std::uint32_t cap);
    /// Workers run as `jobs`, and each creation takes `cost` of simulated time.
    void simulate(std::uint32_t cap, std::function<std::chrono::nanoseconds(const FakeCreation&)> cost = {});
    void use_directory();

    /// Ends the launch, if one is running, and starts another with the driver's counts at zero.
    void open();
    void close();

    [[nodiscard]] Handle declare(const PsoDesc& desc, std::string_view name = {});
    [[nodiscard]] Handle declare(std::uint32_t program, std::uint32_t variant = 0);
    [[nodiscard]] std::vector<Handle> declare_range(std::uint32_t first, std::uint32_t count);
    Batch precache(std::initializer_list<std::uint32_t> programs, Priority priority = Priority::normal);
    /// Gets the pipeline, blocking, and checks that it was made from the handle's description.
    Pipeline draw(Handle handle);
    [[nodiscard]] Status status(Handle handle, OnMiss on_miss = OnMiss::skip);
    /// Does all queued work on this thread.
    void drain();
    /// Submits frames, each of which completes at once.
    void end_frames(std::uint32_t count = 1);

    /// Every creation stops at `gate`, or only those of one program.
    void hold_creations(std::optional<std::uint32_t> program = {});
    void fail_creations(std::uint32_t program, Errc code = Errc::failed);
    /// The program of each creation, parts aside, in the order in which they started.
    [[nodiscard]] std::vector<std::uint32_t> order() const;
    [[nodiscard]] std::size_t started() const { return driver.counts().started; }
    [[nodiscard]] Capabilities& capabilities() { return driver.settings.device.capabilities; }

    std::optional<TempDir> dir;
    FaultyStorage storage;
    FakeClock clock;
    LogCollector log;
    Gate gate;
    FakeSource source;
    FakeDriver driver;
    SimulatedJobs jobs{clock};
    Options options;
    std::unique_ptr<Cache> cache;
    std::uint64_t frame = 0;
};

} // namespace pso::test
