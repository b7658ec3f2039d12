// Each way of taking psocache into a project, built outside the checkout, and each of the manual's examples.
#include "support/child_process.hpp"
#include "vulkan/support/drivers.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

using testing::HasSubstr;

const std::string source_dir = PSOCACHE_SOURCE_DIR;
const std::string binary_dir = PSOCACHE_BINARY_DIR;

std::string must_run(const Command& command) {
    const Finished finished = run(command);
    if (finished.status != 0) {
        throw std::runtime_error(command.program + " failed:\n" + finished.out + finished.err);
    }
    return finished.out;
}

/// Launches the program twice on one cache directory, on a driver whose cache is real.
void expect_warm_second_launch(const std::string& program, std::string_view first, std::string_view second) {
    use_driver(Driver::radv_null);
    const TempDir cache;
    EXPECT_THAT(must_run({.program = program, .arguments = {cache.path(), "--no-draw"}}), HasSubstr(first));
    EXPECT_THAT(must_run({.program = program, .arguments = {cache.path(), "--no-draw"}}), HasSubstr(second));
}

struct Example {
    const char* name;
    const char* first;
    const char* second;
};

constexpr Example minimal{"minimal", "compiled 1, cache hits 0, missed 1", "compiled 0, cache hits 1, missed 0"};
constexpr Example existing_rhi{"existing_rhi", "compiled 3, cache hits 0, missed 3",
                               "compiled 0, cache hits 3, missed 0"};
constexpr Example job_system{"job_system", "compiled 3, cache hits 0, missed 0", "compiled 0, cache hits 3, missed 0"};
constexpr Example fewer_pipelines{"fewer_pipelines", "3 draws, 1 bind", ""};
constexpr Example reports{"reports", "rock: targets.samples 4, precached with 1", ""};
constexpr Example custom_backend{"custom_backend", minimal.first, minimal.second};
constexpr Example disk_cache_alone{"disk_cache_alone", "cold start, cache hits 0", "warm start, cache hits 1"};
constexpr Example attach_volk{"attach_volk", minimal.first, minimal.second};
constexpr Example attach_hpp{"attach_hpp", minimal.first, minimal.second};
constexpr Example attach_plain{"attach_plain", minimal.first, minimal.second};
constexpr Example capturing{"capturing", minimal.first, minimal.second};
constexpr Example from_c{"from_c", "missed 1, attached hit 0, disk cache hit 0",
                         "missed 0, attached hit 1, disk cache hit 1"};

TEST(Examples, StartWarmAtTheSecondLaunch) {
    for (const Example& example : {minimal, existing_rhi, job_system, custom_backend, disk_cache_alone, attach_volk,
                                   attach_hpp, attach_plain, capturing, from_c}) {
        SCOPED_TRACE(example.name);
        expect_warm_second_launch(binary_dir + "/bin/example_" + example.name, example.first, example.second);
    }
}

TEST(Examples, PassValidation) {
    use_driver(Driver::lavapipe);
    for (const Example& example : {minimal, existing_rhi, job_system, disk_cache_alone, fewer_pipelines, reports,
                                   attach_volk, attach_hpp, attach_plain, capturing, from_c}) {
        const TempDir cache;
        const Finished finished =
            run({.program = binary_dir + "/bin/example_" + example.name,
                 .arguments = {cache.path()},
                 .environment = {{"VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"}, {"VK_LOADER_DEBUG", "layer"}}});
        EXPECT_EQ(finished.status, 0) << example.name;
        EXPECT_THAT(finished.out, HasSubstr(example.first));
        EXPECT_THAT(finished.err, HasSubstr("Insert instance layer \"VK_LAYER_KHRONOS_validation\""));
        EXPECT_THAT(finished.out, testing::Not(HasSubstr("Validation"))) << example.name;
    }
}

class Consumer : public testing::Test {
protected:
    /// Unpacks the CPack archive, which was made for another place, and returns the prefix.
    std::string unpack_archive() {
        must_run({.program = CPACK_PROGRAM,
                  .arguments = {"--config", binary_dir + "/CPackConfig.cmake", "-B", scratch / "archive", "-D",
                                "CPACK_PACKAGE_FILE_NAME=psocache"}});
        must_run({.program = CMAKE_PROGRAM,
                  .arguments = {"-E", "tar", "xf", "archive/psocache.tar.gz"},
                  .directory = scratch.path()});
        std::filesystem::remove_all(scratch / "archive");
        return scratch / "psocache";
    }

    void build_and_run(const std::string& project, const Example& example, const Arguments& settings) {
        std::filesystem::copy(source_dir + "/tests/package", scratch / "engine",
                              std::filesystem::copy_options::recursive);
        Arguments arguments{"-G",
                            "Ninja",
                            "-S",
                            scratch / ("engine/" + project),
                            "-B",
                            scratch / "build",
                            "-DCMAKE_UNITY_BUILD=ON",
                            "-DCMAKE_UNITY_BUILD_BATCH_SIZE=64",
                            "-DEXAMPLES=" + source_dir + "/docs/examples",
                            "-DSPIRV_HEADERS=" + binary_dir + "/docs/examples/example_engine_spirv"};
        arguments.insert(arguments.end(), settings.begin(), settings.end());
        must_run({.program = CMAKE_PROGRAM, .arguments = arguments});
        must_run({.program = CMAKE_PROGRAM, .arguments = {"--build", scratch / "build"}});
        expect_warm_second_launch(scratch / "build/consumer", example.first, example.second);
    }

    TempDir scratch;
};

TEST_F(Consumer, FindsTheArchiveAndLinksTheLoader) {
    const std::string prefix = unpack_archive();
    build_and_run("installed", minimal, {"-DCMAKE_PREFIX_PATH=" + prefix});
    EXPECT_THAT(must_run({.program = prefix + "/bin/psocache", .arguments = {"--help"}}), HasSubstr("bake"));
}

TEST_F(Consumer, FindsAMovedInstallationAndBringsItsOwnVolk) {
    must_run({.program = CMAKE_PROGRAM, .arguments = {"--install", binary_dir, "--prefix", scratch / "before"}});
    std::filesystem::rename(scratch / "before", scratch / "after");
    build_and_run("own_volk", existing_rhi, {"-DCMAKE_PREFIX_PATH=" + scratch / "after"});

    const Finished attached = run({.program = scratch / "after/bin/psocache",
                                   .arguments = {"run", "--cache", scratch / "cache", "--", scratch / "build/consumer",
                                                 scratch / "own", "--no-draw"}});
    EXPECT_THAT(attached.err, HasSubstr("missed:          3"));
}

TEST_F(Consumer, WrittenInCLinksAnInstallation) {
    must_run({.program = CMAKE_PROGRAM, .arguments = {"--install", binary_dir, "--prefix", scratch / "prefix"}});
    build_and_run("in_c", from_c, {"-DCMAKE_PREFIX_PATH=" + scratch / "prefix"});
}

TEST_F(Consumer, AddsASubdirectoryWithoutExceptionsOrRtti) {
    build_and_run("subdirectory", job_system, {"-DPSOCACHE_SOURCE=" + source_dir});

    const Finished misused = run({.program = scratch / "build/misuse"});
    EXPECT_EQ(misused.status, 3);
    EXPECT_EQ(misused.out, "engine assert: index < size()\n");

    const Bytes rules = read_file(scratch / "build/build.ninja");
    for (const char* mark : {"spdlog__spdlog", "xxHash__xxhash", "volk__volk_headers", "Vulkan__Headers"}) {
        EXPECT_THAT(as_text(rules), HasSubstr(std::string("-Dengine_") + mark));
    }
    const std::string engine_flags = must_run({.program = "ninja",
                                               .arguments = {"-C", scratch / "build", "-t", "commands", "-s",
                                                             "CMakeFiles/consumer.dir/Unity/unity_0_cxx.cxx.o"}});
    EXPECT_THAT(engine_flags, testing::AllOf(HasSubstr("-fno-rtti"), testing::Not(HasSubstr("-W")),
                                             testing::Not(HasSubstr("VK_NO_PROTOTYPES"))));
}

TEST_F(Consumer, FetchesFromGitWithClangAndNothingElseInstalled) {
    // A repository of the files as they stand, committed or not.
    const auto snapshot = [&](const std::string& name, const std::string& tree, Arguments paths) {
        const auto git = [&](Arguments arguments) {
            must_run({.program = "git",
                      .arguments = std::move(arguments),
                      .environment = {{"GIT_DIR", scratch / name}, {"GIT_WORK_TREE", tree}},
                      .directory = tree});
        };
        git({"init", "--initial-branch=main"});
        paths.insert(paths.begin(), "add");
        git(std::move(paths));
        git({"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign",
             "--message=Snapshot"});
        return "-D" + name + "_URL=file://" + scratch / name;
    };
    Arguments settings{snapshot("PSOCACHE", source_dir, {"CMakeLists.txt", "cmake", "debug", "include", "src"}),
                       "-DCMAKE_CXX_COMPILER=clang++-19"};
    must_run({.program = CMAKE_PROGRAM,
              .arguments = {"-S", source_dir + "/tests/package/fetch_content", "-B", scratch / "without fetching", "-G",
                            "Ninja", "-DEXAMPLES=" + source_dir + "/docs/examples", settings[0]}});

    // The system's headers stand in for the dependencies' own repositories.
    settings.insert(settings.end(),
                    {"-DPSOCACHE_FETCH_DEPENDENCIES=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON",
                     snapshot("PSOCACHE_SPDLOG", "/usr", {"include/spdlog", "include/fmt"}),
                     snapshot("PSOCACHE_XXHASH", "/usr/include", {"xxhash.h"}),
                     snapshot("PSOCACHE_VULKAN_HEADERS", "/usr", {"include/vulkan", "include/vk_video"}),
                     snapshot("PSOCACHE_VOLK", "/usr/include", {"volk.h"})});
    for (const std::string name : {"SPDLOG", "XXHASH", "VULKAN_HEADERS", "VOLK"}) {
        settings.push_back("-DPSOCACHE_" + name + "_COMMIT=main");
    }
    build_and_run("fetch_content", custom_backend, settings);
    const std::string used = must_run({.program = "ninja", .arguments = {"-C", scratch / "build", "-t", "deps"}});
    for (const char* fetched :
         {"spdlog-src/include/spdlog/", "xxhash-src/xxhash.h", "volk-src/volk.h", "headers-src/include/vulkan/"}) {
        EXPECT_NE(used.find(fetched), std::string::npos) << fetched;
    }
}

TEST_F(Consumer, LinksAnInstallationThroughPkgConfigAndDebugsItWithOurViews) {
    must_run({.program = CMAKE_PROGRAM, .arguments = {"--install", binary_dir, "--prefix", scratch / "prefix"}});
    must_run({.program = "sh",
              .arguments = {"-c", "c++ -std=c++20 -g -o debugged \"$0\" $(pkg-config --cflags --libs psocache-vulkan)",
                            source_dir + "/tests/package/debugged/main.cpp"},
              .environment = {{"PKG_CONFIG_PATH", scratch / "prefix/lib/pkgconfig"}},
              .directory = scratch.path()});
    const std::string shown =
        must_run({.program = "gdb",
                  .arguments = {"-nx", "-batch", "-iex", "set debuginfod enabled off", "-x",
                                scratch / "prefix/share/psocache/psocache_gdb.py", "-ex", "break look", "-ex", "run",
                                "-ex", "up", "-ex", "info locals", scratch / "debugged"}});
    for (const char* line : {"shader = ShaderId 00000000000000ab00000000000000cd", "no_layout = LayoutId none",
                             "empty = Handle (empty)", "waiting = Handle 0x", "(no pipeline)", "(pipeline 0x2a)",
                             "number = ok = {value = 7}", "done = ok", "missing = not_found: \"no such list\"",
                             "refused = invalid: \"why not\"", "states = {depth_bias, stencil_reference}"}) {
        EXPECT_THAT(shown, HasSubstr(line));
    }
}

} // namespace
} // namespace pso::test
