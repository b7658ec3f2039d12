#include "runtime/fixture.hpp"

namespace pso {

void PrintTo(Status status, std::ostream* out) {
    constexpr std::array names{"ready", "waited", "fallback", "pending", "failed", "cancelled", "generic"};
    *out << names.at(static_cast<std::size_t>(status));
}

} // namespace pso

namespace pso::test {
namespace {

bool is_for(const FakeCreation& creation, std::uint32_t program) {
    return !creation.desc.program.stages.empty() && program_of(creation.desc) == program;
}

} // namespace

List sample_list(std::uint32_t count) {
    List list;
    for (std::uint32_t program = 0; program < count; ++program) {
        must(list.add(sample_desc(program), {.usage = {.first_use = program}}));
    }
    return list;
}

bool eventually(const std::function<bool()>& reached) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!reached()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::yield();
    }
    return true;
}

CacheTest::CacheTest()
    : options{.workers = {.deterministic = true},
              .disk = {.storage = &storage},
              .log = log.sink(),
              .clock = clock.reader()} {}

CacheTest::~CacheTest() {
    gate.open();
    storage.release();
    close();
}

void CacheTest::use_threads(std::uint32_t cap) {
    options.workers.deterministic = false;
    options.workers.cap = cap;
}

void CacheTest::use_executor(Executor& executor, std::uint32_t cap) {
    use_threads(cap);
    options.workers.executor = &executor;
}

void CacheTest::simulate(std::uint32_t cap, std::function<std::chrono::nanoseconds(const FakeCreation&)> cost) {
    use_executor(jobs, cap);
    driver.on_create([this, cost = std::move(cost)](const FakeCreation& creation) {
        jobs.spend(cost ? cost(creation) : 10ms);
        return Result<>();
    });
}

void CacheTest::use_directory() {
    options.directory = dir.emplace() / "cache";
}

void CacheTest::open() {
    close();
    driver.reset();
    storage.reset_counts();
    frame = 0;
    cache = Cache::open(driver.backend(), source, options);
}

void CacheTest::close() {
    jobs.run();
    cache.reset();
    jobs.run();
}

Handle CacheTest::declare(const PsoDesc& desc, std::string_view name) {
    return must(cache->declare(desc, name));
}

Handle CacheTest::declare(std::uint32_t program, std::uint32_t variant) {
    return declare(sample_desc(program, variant));
}

std::vector<Handle> CacheTest::declare_range(std::uint32_t first, std::uint32_t count) {
    std::vector<Handle> handles(count);
    for (Handle& handle : handles) {
        handle = declare(first++);
    }
    return handles;
}

Batch CacheTest::precache(std::initializer_list<std::uint32_t> programs, Priority priority) {
    std::vector<Handle> handles;
    for (const std::uint32_t program : programs) {
        handles.push_back(declare(program));
    }
    return cache->precache(handles, priority);
}

Pipeline CacheTest::draw(Handle handle) {
    const Lookup found = cache->get(handle, OnMiss::block);
    EXPECT_TRUE(found) << testing::PrintToString(found.status);
    EXPECT_TRUE(!found || driver.origin(found.pipeline).desc == cache->desc(handle)) << "the wrong pipeline";
    return found.pipeline;
}

Status CacheTest::status(Handle handle, OnMiss on_miss) {
    const Lookup found = cache->get(handle, on_miss);
    EXPECT_EQ(static_cast<bool>(found),
              found.status == Status::ready || found.status == Status::waited || found.status == Status::generic);
    return found.status;
}

void CacheTest::drain() {
    while (cache->work(1h)) {
    }
}

void CacheTest::end_frames(std::uint32_t count) {
    for (; count > 0; --count) {
        ++frame;
        cache->end_frame({.submitted = frame, .completed = frame});
    }
}

void CacheTest::hold_creations(std::optional<std::uint32_t> program) {
    driver.on_create([this, program](const FakeCreation& creation) {
        if (!program || is_for(creation, *program)) {
            gate.pass();
        }
        return Result<>();
    });
}

void CacheTest::fail_creations(std::uint32_t program, Errc code) {
    driver.on_create([=](const FakeCreation& creation) {
        return is_for(creation, program) ? Error{code, "the driver says no"} : Result<>();
    });
}

std::vector<std::uint32_t> CacheTest::order() const {
    std::vector<std::uint32_t> programs;
    for (const FakeCreation& creation : driver.history()) {
        if (creation.made != Made::part) {
            programs.push_back(program_of(creation.desc));
        }
    }
    return programs;
}

} // namespace pso::test
