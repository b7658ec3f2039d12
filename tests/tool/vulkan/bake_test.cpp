#include "headless/device.hpp"
#include "tool/vulkan/workspace.hpp"

#include <psocache/cache.hpp>

#include <faulty_driver_path.hpp>
#include <tool_path.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace pso::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Bake : public Workspace {
protected:
    void SetUp() override { ASSERT_EQ(import_records(tagged_pipelines(40)).status, 0); }

    /// RADV's null device behind the driver in faulty_driver/.
    [[nodiscard]] Environment with_faults(Environment faults, const char* library = PSOCACHE_FAULTY_DRIVER_PATH) const {
        const json manifest{{"file_format_version", "1.0.0"},
                            {"ICD", {{"api_version", "1.3.0"}, {"library_path", library}}}};
        faults["FAULTY_DRIVER_REAL"] = "libvulkan_radeon.so";
        faults["VK_ICD_FILENAMES"] = faults["VK_DRIVER_FILES"] = write("faulty_icd.json", manifest.dump());
        faults.merge(environment_of(Driver::radv_null));
        return faults;
    }
};

TEST_F(Bake, AnEngineWithThePacksFeaturesStartsWarmFromIt) {
    const FozRecords features{application(1, R"({"robustBufferAccess": 1})")};
    ASSERT_EQ(import_records(features + tagged_pipelines(40)).status, 0);
    const ToolRun cold = bake({"--workers", "3"});
    EXPECT_TRUE(answered(cold, 0, R"({"pipelines": 40, "compiled": 40, "cache_hits": 0, "unsupported": 0, "failed": 0,
                                      "rejected": [], "restarts": 0})"));
    EXPECT_GT(cold.json()["wall_ms"], 0);
    EXPECT_THAT(cold.err, testing::Not(HasSubstr("\r"))) << "no progress bar without a terminal";
    EXPECT_THAT(files_under(cache, ".psolist"), testing::IsEmpty());
    EXPECT_TRUE(answered(bake(), 0, R"({"compiled": 0, "cache_hits": 40})"));

    use_driver(Driver::radv_null);
    const auto device = must(headless::Device::create({.features = {"robustBufferAccess"}}));
    Pack assets = must(Pack::load(pack));
    const auto engine =
        Cache::open(must(vulkan::create_backend(device->config())), assets, {.disk = {.shipped = {cache}}});
    engine->precache(must(List::load(list))).wait();
    EXPECT_EQ(engine->stats().cache_hits, 40U);
}

TEST_F(Bake, StartsItsChildThroughTheLoaderThatStartedIt) {
    Dl_info loader{};
    ASSERT_NE(dladdr(std::bit_cast<void*>(getauxval(AT_BASE)), &loader), 0);
    Command command = psocache_command(bake_arguments(), environment_of(Driver::radv_null));
    // The driver is found only on the loader's own path, so the child needs the loader's options too.
    std::filesystem::create_symlink(PSOCACHE_FAULTY_DRIVER_PATH, dir / "libprivate_driver.so");
    command.environment = with_faults({}, "libprivate_driver.so");
    command.arguments.insert(command.arguments.begin(), {"--library-path", dir.path(), command.program});
    command.program = loader.dli_fname;
    const Finished baked = run(command);
    EXPECT_TRUE(answered({baked.status, baked.out, baked.err}, 0, R"({"compiled": 40})"));
}

TEST_F(Bake, EveryKindOfImportedStateBakesWithValidationSilent) {
    ASSERT_EQ(import_records(sample_objects(real_shaders()) + sample_pipelines()).status, 0);
    const ToolRun run = bake({"--validate"}, environment_of(Driver::lavapipe));
    EXPECT_TRUE(answered(run, 0, R"({"compiled": 10, "validation_messages": 0})"));
    EXPECT_THAT(run.err, HasSubstr("this driver keeps nothing"));
}

TEST_F(Bake, ACrashInTheDriverCostsOnlyThatPso) {
    const Environment crashing = with_faults({{"FAULTY_DRIVER_CRASH", "7 8 31"}});
    const ToolRun run = bake({"--workers", "8"}, crashing);
    EXPECT_TRUE(answered(run, 1, R"({"pipelines": 40, "failed": 3, "banned": 3})"));
    EXPECT_GE(run.json()["restarts"], 3);
    std::vector<std::string> blamed;
    const json failures = run.json()["failures"];
    for (const json& failure : failures) {
        blamed.push_back(failure["name"]);
    }
    EXPECT_THAT(blamed, testing::UnorderedElementsAre(foz_id(7), foz_id(8), foz_id(31)));
    EXPECT_TRUE(answered(bake({}, crashing), 1, R"({"cache_hits": 37, "compiled": 0, "restarts": 0})"));
}

TEST_F(Bake, GivesUpOnADriverThatCannotStart) {
    const ToolRun run = bake({}, with_faults({{"FAULTY_DRIVER_CRASH_AT_START", "1"}}));
    EXPECT_TRUE(answered(run, 1, R"({"compiled": 0, "restarts": 0})"));
    EXPECT_THAT(run.err, HasSubstr("died before its first PSO"));
}

TEST_F(Bake, ARefusedPsoFailsTheBakeAndTheDriversChatterStaysOutOfTheJson) {
    const ToolRun run = bake({}, with_faults({{"FAULTY_DRIVER_REFUSE", "5"}}));
    EXPECT_TRUE(answered(run, 1, R"({"compiled": 39, "failed": 1, "banned": 0})"));
    EXPECT_THAT(run.err, HasSubstr("no, not 5"));
}

TEST_F(Bake, ResumesAfterItWasKilled) {
    // Whichever PSO hangs, it must come after some shard has been saved.
    for (const char* const tag : {"1", "2", "3", "4"}) {
        const std::string latch = dir / tag;
        ASSERT_EQ(mkfifo(latch.c_str(), 0600), 0);
        std::filesystem::remove_all(cache);
        ChildProcess baking(
            psocache_command(bake_arguments({"--workers", "1"}),
                             with_faults({{"FAULTY_DRIVER_HANG", tag}, {"FAULTY_DRIVER_LATCH", latch}})));
        std::ifstream child_is_alive(latch);
        std::string line;
        ASSERT_TRUE(std::getline(child_is_alive, line));
        baking.kill();
        EXPECT_FALSE(std::getline(child_is_alive, line)) << "the baking child follows its parent";
        if (!files_under(cache, ".psoshard").empty()) {
            break;
        }
    }
    const auto saved = files_under(cache, ".psoshard").size();
    ASSERT_GT(saved, 0U);
    const ToolRun resumed = bake();
    EXPECT_TRUE(answered(resumed, 0, R"({"pipelines": 40, "failed": 0, "rejected": []})"));
    EXPECT_GE(resumed.json()["cache_hits"], saved);
    EXPECT_EQ(resumed.json()["compiled"], 40 - resumed.json()["cache_hits"].get<int>());
}

TEST_F(Bake, SlicesFromGnuParallelAreSimplyCopiedTogether) {
    const Finished slices =
        run({.program = "parallel",
             .arguments = {"--will-cite", "-q", PSOCACHE_TOOL_PATH, "bake", list, "--pack", pack, "--cache",
                           dir / "slice{}", "--slice", "{}/3", "--json", ":::", "1", "2", "3"},
             .environment = environment_of(Driver::radv_null)});
    ASSERT_EQ(slices.status, 0) << slices.err;
    std::istringstream lines(slices.out);
    int compiled = 0;
    for (std::string line; std::getline(lines, line);) {
        EXPECT_GT(json::parse(line)["compiled"], 0);
        EXPECT_EQ(json::parse(line)["compiled"], json::parse(line)["pipelines"]);
        compiled += json::parse(line)["compiled"].get<int>();
    }
    EXPECT_EQ(compiled, 40);
    for (const char* const slice : {"slice1", "slice2", "slice3"}) {
        using std::filesystem::copy_options;
        std::filesystem::copy(dir / slice, cache, copy_options::recursive | copy_options::overwrite_existing);
    }
    EXPECT_TRUE(answered(bake(), 0, R"({"compiled": 0, "cache_hits": 40, "rejected": []})"));
}

TEST_F(Bake, ADamagedShardIsReportedAndBakedAgain) {
    ASSERT_EQ(bake().status, 0);
    const std::string shard = files_under(cache, ".psoshard").at(0);
    Bytes bytes = read_file(shard);
    bytes.back() ^= std::byte{1};
    write_file(shard, bytes);
    EXPECT_THAT(run_tool({"verify", cache}).out, HasSubstr("payload_damaged"));
    EXPECT_TRUE(answered(run_tool({"manifest", cache, "-o", dir / "m.json", "--json"}), 2, R"({"code": "damaged"})"));

    const ToolRun run = bake();
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_TRUE(has_members(run.json()["rejected"].at(0), json{{"path", shard}, {"reason", "payload_damaged"}}.dump()));
    EXPECT_EQ(run_tool({"verify", cache}).status, 0);
}

/// Watches the system calls of a bake, since nothing else shows what a power cut would leave.
class BakeFlushes : public Bake {
protected:
    ToolRun traced_bake(Arguments options = {}) {
        Environment environment = environment_of(Driver::radv_null);
        environment["ASAN_OPTIONS"] = "detect_leaks=0"; // That check cannot run under a tracer.
        const Arguments baking = bake_arguments();
        options.insert(options.end(), {"-f", "-y", "-e", "trace=/^(fsync|rename)", "-o", dir / "trace", "--"});
        options.emplace_back(PSOCACHE_TOOL_PATH);
        options.insert(options.end(), baking.begin(), baking.end());
        const Finished finished = run({.program = "strace", .arguments = options, .environment = environment});
        return {finished.status, finished.out, finished.err};
    }

    /// The calls whose first file is `path`, or a temporary file for it, in order.
    [[nodiscard]] std::vector<std::string> calls_on(const std::filesystem::path& path) const {
        const std::string name = "/" + path.filename().string();
        std::vector<std::string> calls;
        std::ifstream trace(dir / "trace");
        for (std::string line; std::getline(trace, line);) {
            if (line.find(name + ">") != std::string::npos) {
                calls.emplace_back("flush");
            } else if (line.find(name + ".") != std::string::npos) {
                calls.emplace_back(line.find(" fsync(") != std::string::npos ? "flush temporary" : "rename");
            }
        }
        return calls;
    }

    void expect_every_shard_flushed() const {
        const std::vector<std::string> shards = files_under(cache, ".psoshard");
        ASSERT_GT(shards.size(), 10U);
        for (const std::string& shard : shards) {
            const std::vector<std::string> calls = calls_on(shard);
            ASSERT_FALSE(calls.empty()) << shard;
            EXPECT_EQ(calls.back(), "flush") << shard;
        }
        const std::filesystem::path folder = std::filesystem::path(shards.front()).parent_path();
        const std::string trace(as_text(read_file(dir / "trace")));
        EXPECT_THAT(trace.substr(trace.rfind(".psoshard>")), HasSubstr(folder.filename().string() + ">"));
        EXPECT_FALSE(std::filesystem::exists(folder / "unflushed"));
    }
};

TEST_F(BakeFlushes, NewShardsTogetherAtTheEndAndAReplacementBeforeItsRename) {
    ASSERT_TRUE(answered(traced_bake(), 0, R"({"compiled": 40})"));
    expect_every_shard_flushed();
    const std::filesystem::path shard = files_under(cache, ".psoshard").at(0);
    EXPECT_THAT(calls_on(shard), testing::ElementsAre("rename", "flush"));
    EXPECT_THAT(calls_on(shard.parent_path()), testing::SizeIs(testing::Le(4)));

    ASSERT_TRUE(answered(traced_bake(), 0, R"({"cache_hits": 40})"));
    EXPECT_THAT(calls_on(shard), testing::IsEmpty());

    // What a power cut may leave of a new shard.
    std::filesystem::resize_file(shard, 0);
    ASSERT_EQ(traced_bake().status, 0);
    EXPECT_THAT(calls_on(shard), testing::ElementsAre("flush temporary", "rename"));
    EXPECT_TRUE(answered(bake(), 0, R"({"cache_hits": 40, "rejected": []})"));
}

TEST_F(BakeFlushes, OrFailsAndLeavesItToTheNextBakeEvenIfThatWritesNothing) {
    ASSERT_EQ(bake().status, 0);
    const std::string shard = std::filesystem::canonical(files_under(cache, ".psoshard").at(0));
    std::filesystem::remove_all(cache);

    const ToolRun failed = traced_bake({"-P", shard, "-e", "inject=fsync:error=EIO"});
    EXPECT_TRUE(answered(failed, 1, R"({"compiled": 40})"));
    EXPECT_THAT(failed.err, testing::ContainsRegex("the cache cannot be written: cannot flush .*psoshard: "));

    ASSERT_TRUE(answered(traced_bake(), 0, R"({"cache_hits": 40, "rejected": []})"));
    expect_every_shard_flushed();
}

TEST_F(Bake, AnUnwritableCacheIsAFailure) {
    const std::string writable = std::exchange(cache, write("a file", "") + "/cache");
    const ToolRun at_once = bake();
    EXPECT_TRUE(answered(at_once, 1, R"({"compiled": 0})"));
    EXPECT_THAT(at_once.err, HasSubstr("the cache cannot be written"));

    cache = writable;
    ASSERT_EQ(bake().status, 0);
    const std::string shard = files_under(cache, ".psoshard").at(0);
    std::filesystem::remove(shard);
    std::filesystem::create_directories(shard + "/in the way");
    const ToolRun one_shard = bake();
    EXPECT_EQ(one_shard.status, 1) << one_shard;
    EXPECT_THAT(one_shard.err, HasSubstr("the cache cannot be written"));
}

TEST_F(Bake, RefusesArgumentsThatItCannotUse) {
    const std::vector<std::pair<Arguments, const char*>> cases{
        {{"--slice", "0/4"}, "I from 1 to N"},
        {{"--slice", "5/4"}, "I from 1 to N"},
        {{"--slice", "2"}, "I from 1 to N"},
        {{"--workers", "0"}, "--workers must be"},
        {{"--api", "D3D12"}, "the pack holds shaders for vulkan"},
        {{"--group", "castle"}, "has no group"},
        {{"--gpu", "no such"}, "no such"},
        {{"--slice", "1/2", "--manifest", dir / "m.json"}, "copy the slices together"},
        {{"--manifest", write("other.json", "{}")}, "not a manifest"},
    };
    for (const auto& [arguments, message] : cases) {
        const ToolRun run = bake(arguments);
        EXPECT_EQ(run.status, 2) << run;
        EXPECT_THAT(run.json().value("error", ""), HasSubstr(message));
    }
    std::swap(list, pack);
    EXPECT_EQ(bake().status, 2);
}

TEST_F(Bake, VerifyChecksAManifestOfSeveralPlatformsWhereverItIsMoved) {
    std::filesystem::create_directory(dir / "out");
    cache = dir / "out/deck/";
    ASSERT_EQ(bake({"--manifest", dir / "out/manifest.json", "--platform", "steam-deck"}).status, 0);
    ASSERT_EQ(bake({"--manifest", dir / "out/manifest.json"}).status, 0);
    cache = dir / "out/desktop";
    ASSERT_EQ(bake({}, environment_of(Driver::radv_null_other)).status, 0);
    EXPECT_TRUE(answered(run_tool({"manifest", cache, "-o", dir / "out/manifest.json", "--json"}), 0,
                         R"({"caches": 2, "pipelines": 80})"));

    std::filesystem::rename(dir / "out", dir / "moved");
    const std::string manifest = dir / "moved/manifest.json";
    const json caches = json::parse(as_text(read_file(manifest)))["caches"];
    EXPECT_EQ(caches[0]["platform"], "desktop");
    EXPECT_EQ(caches[1]["platform"], "steam-deck");
    EXPECT_NE(caches[0]["driver"], caches[1]["driver"]);
    const std::vector<std::string> deck = files_under(dir / "moved/deck", ".psoshard");
    EXPECT_EQ(caches[1]["files"][0]["xxh128"], to_string(ContentHash::of(read_file(deck[0]))));
    EXPECT_TRUE(answered(run_tool({"verify", manifest, "--json"}), 0, R"({"problems": []})"));

    std::filesystem::remove(deck[0]);
    write_file(deck[1], read_file(deck[2]));
    const ToolRun run = run_tool({"verify", manifest, "--json"});
    EXPECT_EQ(run.status, 1);
    ASSERT_EQ(run.json()["problems"].size(), 2U) << run;
    EXPECT_EQ(run.json()["problems"][0]["path"], deck[0]);
    EXPECT_THAT(run.json()["problems"][1]["message"].get<std::string>(), HasSubstr("checksum"));

    json shorter = json::parse(as_text(read_file(manifest)));
    shorter["caches"].erase(1);
    shorter["caches"][0]["files"].erase(0);
    EXPECT_THAT(run_tool({"verify", write("moved/shorter.json", shorter.dump())}).out, HasSubstr("does not list it"));
}

TEST_F(Bake, ShowsAProgressBarOnATerminal) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ASSERT_EQ(unlockpt(terminal), 0);
    Command command = psocache_command(
        bake_arguments(), with_faults({{"FAULTY_DRIVER_HANG", "1"}, {"FAULTY_DRIVER_LATCH", dir / "latch"}}));
    command.arguments.insert(command.arguments.begin(),
                             {"-c", R"(exec "$@" 2>"$0")", ptsname(terminal), command.program});
    command.program = "sh";
    const ChildProcess baking(command);
    std::string shown;
    for (char c = 0; !shown.ends_with("/40") && read(terminal, &c, 1) == 1;) {
        shown += c;
    }
    close(terminal);
    EXPECT_THAT(shown, testing::ContainsRegex("\r\\[[#-]{30}\\] +[0-9]+%  [0-9]+/40$"));
}

TEST_F(Bake, ProfilePrintsWhatTheBakeMeasuredAndOtherwiseMeasures) {
    ASSERT_EQ(bake().status, 0);
    const ToolRun stored = run_psocache({"profile", "--cache", cache, "--pack", pack, "--json"});
    EXPECT_TRUE(answered(stored, 0, R"({"source": "cache"})"));
    EXPECT_GT(stored.json()["measured"]["compile_ms"], 0);

    const ToolRun radv = run_psocache({"profile", "--json"});
    EXPECT_TRUE(answered(radv, 0, R"({"source": "workload"})"));
    EXPECT_TRUE(has_members(radv.json()["measured"], R"({"cache_works": true, "compiles_at_first_draw": null})"));
    EXPECT_GT(radv.json()["measured"]["hit_ms"], 0);
    EXPECT_THAT(radv.json()["features"], testing::Contains("geometryShader"));

    const ToolRun lavapipe = run_psocache({"profile", "--validate"}, environment_of(Driver::lavapipe));
    EXPECT_EQ(lavapipe.status, 0) << lavapipe;
    EXPECT_THAT(lavapipe.out, testing::ContainsRegex("compiles_at_first_draw +yes"));
    EXPECT_THAT(lavapipe.out, testing::ContainsRegex("cache_works +no"));
}

TEST_F(Bake, ShaderStatsSortsTheDriversStatistics) {
    ASSERT_EQ(import_records(tagged_pipelines(2) + FozRecords{graphics_pipeline(9)}).status, 0);
    const auto stats = [&](Arguments arguments, Driver driver = Driver::radv_null) {
        arguments.insert(arguments.begin(), {"shader-stats", list, "--pack", pack});
        return run_psocache(arguments, environment_of(driver));
    };
    const ToolRun sorted = stats({"--sort", "code_size", "--json"});
    ASSERT_TRUE(answered(sorted, 0, R"({"pipelines": 3, "failed": 0})"));
    std::vector<int> sizes;
    const json executables = sorted.json()["executables"];
    for (const json& executable : executables) {
        sizes.push_back(executable["statistics"]["Code size"]);
        EXPECT_GT(executable["statistics"]["VGPRs"], 0);
    }
    ASSERT_EQ(sizes.size(), 4U);
    EXPECT_TRUE(std::is_sorted(sizes.rbegin(), sizes.rend()));
    EXPECT_GT(sizes.front(), sizes.back());

    const ToolRun smallest = stats({"--sort", "Code size", "--ascending", "--top", "1", "--column", "code size"});
    EXPECT_THAT(smallest.out,
                testing::MatchesRegex("PSO +Stages +Code size\n.* " + std::to_string(sizes.back()) + "\n"));
    EXPECT_THAT(stats({"--match", foz_id(9), "--disassembly"}).out, HasSubstr("s_endpgm"));
    EXPECT_THAT(stats({"--sort", "speed"}).err, HasSubstr("Spilled VGPRs"));
    EXPECT_THAT(stats({}, Driver::lavapipe).err, HasSubstr("does not have VK_KHR_pipeline_executable_properties"));
}

} // namespace
} // namespace pso::test
