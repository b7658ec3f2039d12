// What every operating system's Storage promises.
#include "base/replace_file.hpp"
#include "support/child_process.hpp"
#include "support/results.hpp"
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace pso::test {
namespace {

const Role lock_holder("lock_holder", [](const Arguments& arguments) {
    const std::unique_ptr<LockedFile> file = must(native_storage().try_lock(arguments[0], 16));
    file->bytes()[3] = std::byte{42};
    say("locked");
    await_parent();
    return 0;
});

/// Like a global Cache, it is made before the storage is first asked for, and saves when it is destroyed.
struct SaverAtExit {
    ~SaverAtExit() {
        if (storage != nullptr) {
            (void)replace_file(*storage, path, as_bytes("saved"));
        }
    }

    Storage* storage = nullptr;
    std::string path;
};

const Role exiting_saver("exiting_saver", [](const Arguments& arguments) {
    static SaverAtExit saver;
    saver.storage = &native_storage();
    saver.path = arguments[0];
    return 0;
});

class NativeStorage : public testing::Test {
protected:
    [[nodiscard]] std::string text_of(const std::string& path) {
        return std::string(as_text(must(storage.read(path, 1000))));
    }

    Storage& storage = native_storage();
    TempDir dir;
    std::string file = dir / "file";
};

TEST_F(NativeStorage, ReadsUpToTheLimitAndNoFurther) {
    must(storage.write_new(file, as_bytes("hello")));
    EXPECT_EQ(as_text(must(storage.read(file, 5))), "hello");
    EXPECT_TRUE(failed_with(storage.read(file, 4), Errc::too_large, file));
}

TEST_F(NativeStorage, OutlivesEveryOtherStatic) {
    const Finished child = run(exiting_saver.command({file}));
    EXPECT_EQ(child.status, 0) << child.err;
    EXPECT_EQ(text_of(file), "saved");
}

TEST_F(NativeStorage, KeepsAnEmptyFile) {
    must(storage.write_new(file, {}));
    EXPECT_EQ(text_of(file), "");
}

TEST_F(NativeStorage, NamesWhatIsMissing) {
    EXPECT_TRUE(failed_with(storage.read(file, 10), Errc::not_found, file));
    EXPECT_TRUE(failed_with(storage.list(file), Errc::not_found, file));
    EXPECT_TRUE(failed_with(storage.remove(file), Errc::not_found, file));
    EXPECT_TRUE(failed_with(storage.write_new(file + "/below", {}), Errc::not_found, file));
    EXPECT_TRUE(failed_with(storage.try_lock(file + "/below", 0), Errc::not_found, file));
}

TEST_F(NativeStorage, NeverWritesOverAFileButRenamesOverIt) {
    must(storage.write_new(file, as_bytes("old")));
    EXPECT_FALSE(storage.write_new(file, as_bytes("new")));
    EXPECT_FALSE(storage.rename(dir / "missing", file));
    EXPECT_EQ(text_of(file), "old");

    must(replace_file(storage, file, as_bytes("new")));
    EXPECT_EQ(text_of(file), "new");
    EXPECT_EQ(must(storage.list(dir.path())).size(), 1U);
}

TEST_F(NativeStorage, ListsNamesKindsAndSizes) {
    must(storage.create_directories(dir / "a/b"));
    must(storage.create_directories(dir / "a/b"));
    must(storage.write_new(file, as_bytes("four")));

    std::vector<FileInfo> files = must(storage.list(dir.path()));
    std::sort(files.begin(), files.end(), [](const FileInfo& a, const FileInfo& b) { return a.name < b.name; });
    ASSERT_EQ(files.size(), 2U);
    EXPECT_EQ(files[0].name, "a");
    EXPECT_TRUE(files[0].is_directory);
    EXPECT_EQ(files[1].name, "file");
    EXPECT_FALSE(files[1].is_directory);
    EXPECT_EQ(files[1].size, 4U);
    EXPECT_GT(files[1].modified, 1'700'000'000);
}

TEST_F(NativeStorage, RemovesADirectoryOnlyWhenItIsEmpty) {
    must(storage.create_directories(dir / "a/b"));
    EXPECT_FALSE(storage.remove(dir / "a"));
    EXPECT_TRUE(succeeded(storage.remove(dir / "a/b")));
    EXPECT_TRUE(succeeded(storage.remove(dir / "a")));
}

TEST_F(NativeStorage, RefusesADirectoryInAFilesPlaceAndAFileInADirectorys) {
    must(storage.create_directories(file));
    EXPECT_FALSE(storage.read(file, 1 << 20));
    EXPECT_FALSE(storage.try_lock(file, 8));
    EXPECT_FALSE(replace_file(storage, file, as_bytes("x")));

    must(storage.write_new(dir / "plain", {}));
    EXPECT_FALSE(storage.create_directories(dir / "plain"));
    EXPECT_FALSE(storage.create_directories(dir / "plain/below"));
}

TEST_F(NativeStorage, TakesAnyUtf8PathOfAnyLength) {
    const std::string long_name = std::string(100, 'a') + "/" + std::string(100, 'b') + "/" + std::string(100, 'c');
    for (const std::string& name : {std::string("Příliš žluťoučký"), std::string("日本語 🎮"), long_name}) {
        const std::string folder = dir / name;
        must(storage.create_directories(folder));
        must(replace_file(storage, folder + "/ž 語", as_bytes(name)));
        EXPECT_EQ(text_of(folder + "/ž 語"), name);
        EXPECT_EQ(must(storage.list(folder)).at(0).name, "ž 語");
        EXPECT_TRUE(succeeded(storage.try_lock(folder + "/🔒", 8)));
    }
}

TEST_F(NativeStorage, ALockExcludesThisProcessUntilItIsDropped) {
    std::unique_ptr<LockedFile> held = must(storage.try_lock(file, 0));
    EXPECT_TRUE(held->bytes().empty());
    EXPECT_TRUE(failed_with(storage.try_lock(file, 0), Errc::busy));
    held.reset();
    EXPECT_TRUE(succeeded(storage.try_lock(file, 0)));
}

TEST_F(NativeStorage, ALockedFileGrowsWithZerosAndNeverShrinks) {
    must(storage.write_new(file, as_bytes("ab")));
    EXPECT_EQ(as_text(must(storage.try_lock(file, 4))->bytes()), std::string_view("ab\0\0", 4));
    EXPECT_EQ(as_text(must(storage.try_lock(file, 1))->bytes()), "a");
    EXPECT_EQ(text_of(file).size(), 4U);
}

TEST_F(NativeStorage, AKilledHolderLeavesItsBytesAndNoLock) {
    ChildProcess child(lock_holder.command({dir / "zámek"}));
    ASSERT_EQ(child.read_line(), "locked");
    EXPECT_TRUE(failed_with(storage.try_lock(dir / "zámek", 16), Errc::busy));

    child.kill();
    EXPECT_EQ(child.wait().status, 137);
    EXPECT_EQ(must(storage.try_lock(dir / "zámek", 16))->bytes()[3], std::byte{42});
}

TEST_F(NativeStorage, AChildDoesNotInheritALock) {
    std::unique_ptr<LockedFile> held = must(storage.try_lock(file, 8));
    ChildProcess child(lock_holder.command({dir / "other"}));
    ASSERT_EQ(child.read_line(), "locked");
    held.reset();
    EXPECT_TRUE(succeeded(storage.try_lock(file, 8)));
    EXPECT_EQ(child.wait().status, 0);
}

} // namespace
} // namespace pso::test
