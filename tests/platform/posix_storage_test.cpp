#ifndef _WIN32

#include "base/replace_file.hpp"
#include "support/child_process.hpp"
#include "support/results.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace pso::test {
namespace {

const Role limited_writer("limited_writer", [](const Arguments& arguments) {
    const rlimit limit{.rlim_cur = 1000, .rlim_max = 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_TRUE(
        failed_with(replace_file(native_storage(), arguments[0], Bytes(1001)), Errc::no_space, arguments[0] + ": "));
    EXPECT_TRUE(failed_with(native_storage().try_lock(arguments[0], 1001), Errc::no_space));
    return 0;
});

const Role other_account("other_account", [](const Arguments& arguments) {
    constexpr uid_t nobody = 65534;
    EXPECT_TRUE(geteuid() != 0 || seteuid(nobody) == 0);
    const std::unique_ptr<LockedFile> lock = must(native_storage().try_lock(arguments[0], 0));
    EXPECT_TRUE(failed_with(native_storage().try_lock(arguments[0], 0), Errc::busy));
    // LeakSanitizer cannot inspect a process that has changed its user.
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
    return 0;
});

TEST(PosixStorage, ALockLeftByAnotherAccountBlocksNobody) {
    const TempDir dir;
    write_file(dir / "lock", {});
    ASSERT_EQ(chmod(dir.path().c_str(), 0755), 0);
    ASSERT_EQ(chmod((dir / "lock").c_str(), 0444), 0);
    const Finished child = run(other_account.command({dir / "lock"}));
    EXPECT_EQ(child.status, 0) << child.out;
}

TEST(PosixStorage, AFifoInAFilesPlaceIsRefusedAtOnce) {
    const TempDir dir;
    const std::string fifo = dir / "fifo";
    ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    EXPECT_TRUE(failed_with(native_storage().read(fifo, 100), Errc::io, "not a regular file"));
    EXPECT_TRUE(failed_with(native_storage().try_lock(fifo, 8), Errc::io, "not a regular file"));
    EXPECT_FALSE(native_storage().list(fifo));
    EXPECT_FALSE(native_storage().write_new(fifo, {}));
}

TEST(PosixStorage, ALockedFileHasItsBlocks) {
    const TempDir dir;
    const std::unique_ptr<LockedFile> file = must(native_storage().try_lock(dir / "file", 1 << 16));
    struct stat status{};
    ASSERT_EQ(stat((dir / "file").c_str(), &status), 0);
    EXPECT_GE(status.st_blocks * 512, 1 << 16);
}

TEST(PosixStorage, AFileSizeLimitIsAnErrorAndNotASignal) {
    const TempDir dir;
    const Finished child = run(limited_writer.command({dir / "file"}));
    EXPECT_EQ(child.status, 0) << child.out;
}

} // namespace
} // namespace pso::test

#endif
