// What only Windows does to files and threads. tests/platform has what every system promises.
#include "base/replace_file.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"
#include "platform/windows/win32.hpp"
#include "support/child_process.hpp"
#include "support/results.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

const Role echo("echo", [](const Arguments& arguments) {
    for (const std::string& argument : arguments) {
        say("[" + argument + "]");
    }
    return 0;
});

class WindowsFiles : public testing::Test {
protected:
    WindowsFiles() { must(storage.write_new(file, as_bytes("old"))); }

    /// Opens the file as a virus scanner might.
    [[nodiscard]] platform::UniqueHandle hold(DWORD sharing) const {
        return platform::UniqueHandle(
            CreateFileW(wide.c_str(), GENERIC_READ, sharing, nullptr, OPEN_EXISTING, 0, nullptr));
    }
    [[nodiscard]] std::string contents() { return std::string(as_text(must(storage.read(file, 100)))); }

    Storage& storage = native_storage();
    TempDir dir;
    std::string file = dir / "file";
    std::wstring wide = must(platform::long_path(file));
};

TEST_F(WindowsFiles, AFileThatStaysOpenElsewhereIsBusyAndKeepsItsBytes) {
    platform::UniqueHandle scanner = hold(FILE_SHARE_READ);
    EXPECT_TRUE(failed_with(replace_file(storage, file, as_bytes("new")), Errc::busy, file));
    EXPECT_TRUE(failed_with(storage.remove(file), Errc::busy));
    EXPECT_EQ(contents(), "old");
    EXPECT_EQ(must(storage.list(dir.path())).size(), 1U);

    scanner.reset();
    must(replace_file(storage, file, as_bytes("new")));
    EXPECT_EQ(contents(), "new");
}

TEST_F(WindowsFiles, AReaderThatSharesDeletionKeepsTheOldBytesAndDoesNotStopASave) {
    const platform::UniqueHandle reader = hold(FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
    const Result<> saved = replace_file(storage, file, as_bytes("new"));

    std::string read(3, ' ');
    DWORD count = 0;
    EXPECT_TRUE(ReadFile(reader.get(), read.data(), 3, &count, nullptr));
    EXPECT_EQ(read, "old");
    EXPECT_EQ(must(storage.list(dir.path())).size(), 1U);

    if (platform::is_translated() && !saved) {
        EXPECT_TRUE(failed_with(saved, Errc::busy, file));
        EXPECT_EQ(contents(), "old");
        GTEST_SKIP() << "Wine replaces no file that is open";
    }
    EXPECT_TRUE(succeeded(saved));
    EXPECT_EQ(contents(), "new");
}

TEST_F(WindowsFiles, ASharingViolationOnReadIsBusyRatherThanMissing) {
    const platform::UniqueHandle scanner = hold(0);
    EXPECT_TRUE(failed_with(storage.read(file, 100), Errc::busy, file));
}

TEST_F(WindowsFiles, WhatCanNeverBeReplacedIsDeniedRatherThanBusy) {
    must(storage.create_directories(dir / "folder"));
    EXPECT_TRUE(failed_with(storage.rename(file, dir / "folder"), Errc::denied, "folder"));
    EXPECT_EQ(contents(), "old");
}

TEST_F(WindowsFiles, ALockedFileCanStillBeReadAndRemoved) {
    std::unique_ptr<LockedFile> locked = must(storage.try_lock(file, 3));
    locked->bytes()[0] = std::byte{'O'};
    EXPECT_EQ(contents(), "Old");

    // Some versions of Windows refuse while it is mapped.
    const bool removed = static_cast<bool>(storage.remove(file));
    locked.reset();
    EXPECT_TRUE(removed || storage.remove(file));
    EXPECT_TRUE(must(storage.list(dir.path())).empty());
}

TEST_F(WindowsFiles, EverySpellingOfAPathIsTheSameFile) {
    const std::string prefixed = platform::narrow(wide);
    for (const std::string& path : {prefixed, prefixed.substr(4), dir / "missing/../file", dir / ".//file"}) {
        EXPECT_EQ(as_text(must(storage.read(path, 100))), "old") << path;
    }
    EXPECT_TRUE(succeeded(storage.create_directories(dir / "a/b/")));
    EXPECT_TRUE(must(storage.list(dir / "a/b/")).empty());
    EXPECT_TRUE(succeeded(storage.create_directories(prefixed.substr(4, 3)))) << "the root of the drive";
}

TEST_F(WindowsFiles, APathInTheAnsiCodePageIsRefusedRatherThanGuessed) {
    EXPECT_TRUE(failed_with(storage.create_directories(dir / "P\xf8\xedli\x9a"), Errc::invalid, "not UTF-8"));
    EXPECT_TRUE(failed_with(storage.read(file + std::string("\0x", 2), 100), Errc::invalid));
    EXPECT_EQ(must(storage.list(dir.path())).size(), 1U);
}

TEST(WindowsPaths, NetworkAndRelativePathsGetTheLongForm) {
    EXPECT_EQ(must(platform::long_path("//server/share/a/../b")), LR"(\\?\UNC\server\share\b)");
    EXPECT_EQ(must(platform::long_path("C:/games/ž")), L"\\\\?\\C:\\games\\\u017e");
    const std::wstring relative = must(platform::long_path(std::string(300, 'a')));
    EXPECT_TRUE(relative.starts_with(LR"(\\?\)") && relative.ends_with(L"\\" + std::wstring(300, L'a')));
}

TEST(WindowsRetries, OutlastABriefSharingViolationAndGiveUpOnALongOne) {
    const auto attempts_until = [](int successful, DWORD failure) {
        int attempts = 0;
        const DWORD code =
            platform::retry_while_shared([&] { return ++attempts == successful ? ERROR_SUCCESS : failure; });
        return std::pair(attempts, code);
    };
    EXPECT_THAT(attempts_until(4, ERROR_SHARING_VIOLATION), testing::Pair(4, ERROR_SUCCESS));
    EXPECT_THAT(attempts_until(99, ERROR_SHARING_VIOLATION), testing::Pair(10, ERROR_SHARING_VIOLATION));
    EXPECT_THAT(attempts_until(99, ERROR_DISK_FULL), testing::Pair(1, ERROR_DISK_FULL));
}

TEST(WindowsErrors, KeepTheirKindAndTheSystemsWords) {
    const Error error = platform::system_error(ERROR_DISK_FULL, "write", "a.psolist");
    EXPECT_EQ(error.code, Errc::no_space);
    EXPECT_THAT(error.message, testing::MatchesRegex("cannot write a.psolist: .+ \\(error 112\\)"));
}

TEST(WindowsThreads, GetTheirStackPriorityAndName) {
    constexpr std::size_t stack_size = std::size_t{24} << 20;
    ULONG_PTR bottom = 0;
    ULONG_PTR top = 0;
    int priority = 0;
    wchar_t* name = nullptr;
    must(platform::start_thread({.name = "pso ž", .stack_size = stack_size, .priority = ThreadPriority::low}, [&] {
        GetCurrentThreadStackLimits(&bottom, &top);
        priority = GetThreadPriority(GetCurrentThread());
        platform::find_function<HRESULT WINAPI(HANDLE, PWSTR*)>(L"kernelbase.dll",
                                                                "GetThreadDescription")(GetCurrentThread(), &name);
    })).reset();

    EXPECT_GE(top - bottom, stack_size);
    EXPECT_EQ(priority, THREAD_PRIORITY_LOWEST);
    ASSERT_NE(name, nullptr);
    EXPECT_EQ(platform::narrow(name), "pso ž");
    LocalFree(name);
}

TEST(WindowsThreads, ASemaphoreCountsAndTimesOut) {
    platform::Semaphore semaphore;
    semaphore.post();
    semaphore.post();
    semaphore.wait();
    EXPECT_TRUE(semaphore.wait_for(std::chrono::nanoseconds::max()));
    EXPECT_FALSE(semaphore.wait_for(std::chrono::nanoseconds(1)));
    EXPECT_FALSE(semaphore.wait_for(std::chrono::nanoseconds::min()));
}

TEST(WindowsProcess, KnowsWhetherItRunsUnderWine) {
    // Wine sets this variable for every process that it starts.
    EXPECT_EQ(platform::is_translated(), GetEnvironmentVariableW(L"WINECONFIGDIR", nullptr, 0) != 0);
}

TEST(WindowsProcess, ArgumentsReachAChildAsTheyWere) {
    const Arguments arguments{"", "two words", R"(C:\dir\)", R"(say \"hi")", "語 🎮", "*", "%PATH%"};
    std::string expected;
    for (const std::string& argument : arguments) {
        expected += "[" + argument + "]\n";
    }
    EXPECT_EQ(run(echo.command(arguments)).out, expected);
}

} // namespace
} // namespace pso::test
