#ifndef _WIN32

#include "base/replace_file.hpp"
#include "support/child_process.hpp"
#include "support/results.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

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

const Role redirected_writer("redirected_writer", [](const Arguments& arguments) {
    const int file = open(arguments[0].c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    EXPECT_EQ(dup2(file, STDIN_FILENO), STDIN_FILENO);
    std::filesystem::create_symlink(arguments[0], arguments[1]);
    EXPECT_TRUE(failed_with(replace_file(native_storage(), arguments[1], {}), Errc::io, "standard stream"));
    return 0;
});

TEST(PosixStorage, ASaveNeverReplacesAFifoOrADeviceNodeOrALinkToOne) {
    const TempDir dir;
    std::vector<std::string> paths{dir / "fifo", dir / "link"};
    ASSERT_EQ(mkfifo(paths[0].c_str(), 0600), 0);
    std::filesystem::create_symlink(paths[0], paths[1]);
    // Not every account may make one. Its number is that of no device.
    if (mknod((dir / "device").c_str(), S_IFCHR | 0600, 0) == 0) {
        paths.push_back(dir / "device");
    }
    for (const std::string& path : paths) {
        EXPECT_TRUE(failed_with(replace_file(native_storage(), path, as_bytes("new")), Errc::io, "not a regular file"));
        EXPECT_TRUE(std::filesystem::is_other(path));
    }
    EXPECT_EQ(must(native_storage().list(dir.path())).size(), paths.size());
}

TEST(PosixStorage, ASaveReplacesALinkToAFileUnlessThatIsAStandardStream) {
    const TempDir dir;
    const Finished child = run(redirected_writer.command({dir / "file", dir / "link"}));
    EXPECT_EQ(child.status, 0) << child.out;
    EXPECT_TRUE(std::filesystem::is_symlink(dir / "link"));
    must(replace_file(native_storage(), dir / "link", {}));
    EXPECT_FALSE(std::filesystem::is_symlink(dir / "link"));
}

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
    Command command = limited_writer.command({dir / "file"});
    command.environment["LD_PRELOAD"] = ""; // Mesa's shim makes a large file of its own.
    const Finished child = run(command);
    EXPECT_EQ(child.status, 0) << child.out;
}

} // namespace
} // namespace pso::test

#endif
