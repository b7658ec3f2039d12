// A file system with neither locks nor preallocation, as Android's shared storage may be.
#ifdef __linux__

#include "support/fake_backend.hpp"
#include "support/fake_source.hpp"
#include "support/log_collector.hpp"
#include "support/results.hpp"
#include "support/samples.hpp"
#include "support/temp_dir.hpp"

#include <psocache/cache.hpp>

#include <gmock/gmock.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace {

/// What the two calls below answer instead of working, unless it is 0.
std::atomic<int> bare_answer{0};

} // namespace

// These take the place of the C library's in the whole test program.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int flock(int file, int operation) noexcept {
    if (bare_answer != 0) {
        errno = bare_answer;
        return -1;
    }
    return static_cast<int>(syscall(SYS_flock, file, operation));
}

extern "C" int posix_fallocate(int file, off_t offset, off_t size) {
    return bare_answer != 0 ? bare_answer.load() : fallocate(file, 0, offset, size) == 0 ? 0 : errno;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace pso::test {
namespace {

class BareFileSystem : public testing::TestWithParam<int> {
protected:
    BareFileSystem() { bare_answer = GetParam(); }
    ~BareFileSystem() override { bare_answer = 0; }

    TempDir dir;
};

TEST_P(BareFileSystem, StillGrowsAFileAndExcludesTheRestOfTheProcess) {
    write_file(dir / "journal", as_bytes("kept"));
    {
        const std::unique_ptr<LockedFile> lock = must(native_storage().try_lock(dir / "journal", 10'000));
        EXPECT_TRUE(failed_with(native_storage().try_lock(dir / "journal", 0), Errc::busy));
        EXPECT_TRUE(succeeded(native_storage().try_lock(dir / "other", 0)));
    }
    EXPECT_TRUE(succeeded(native_storage().try_lock(dir / "journal", 0)));
    EXPECT_EQ(as_text(read_file(dir / "journal")), "kept" + std::string(9'996, '\0'));
}

TEST_P(BareFileSystem, KeepsTheListAndTheCache) {
    FakeDriver driver;
    FakeSource source;
    LogCollector log;
    for (std::uint32_t launch = 0; launch < 3; ++launch) {
        const auto cache = Cache::open(driver.backend(), source, {.directory = dir / "cache", .log = log.sink()});
        cache->precache_recorded().wait();
        EXPECT_EQ(cache->stats().cache_hits, launch);
        EXPECT_TRUE(cache->get(must(cache->declare(sample_desc(launch))), OnMiss::block));
    }
    EXPECT_EQ(must(List::load(dir / "cache/recorded.psolist")).size(), 3U);
    EXPECT_THAT(log.warnings(), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Answers, BareFileSystem, testing::Values(ENOSYS, EOPNOTSUPP, ENOLCK));

} // namespace
} // namespace pso::test

#endif
