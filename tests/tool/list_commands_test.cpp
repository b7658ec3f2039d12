#include "base/clock.hpp"
#include "list/replay.hpp"
#include "store/crash_record.hpp"
#include "store/numbered_file.hpp"
#include "store/shard_file.hpp"
#include "support/list_samples.hpp"
#include "support/temp_dir.hpp"
#include "tool/run_tool.hpp"

#include <psocache/crash.hpp>
#include <psocache/pack.hpp>

#include <gmock/gmock.h>

#include <sys/stat.h>

namespace pso::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ListCommands : public testing::Test {
protected:
    std::string saved(std::string_view name, const List& list) {
        const std::string path = dir_ / name;
        must(list.save(path));
        return path;
    }

    std::string written(std::string_view name, std::string_view bytes) {
        const std::string path = dir_ / name;
        write_file(path, as_bytes(bytes));
        return path;
    }

    static nlohmann::json json_of(std::vector<std::string> arguments, int status = 0) {
        arguments.emplace_back("--json");
        const ToolRun run = run_tool(arguments);
        EXPECT_EQ(run.status, status) << run;
        return run.json();
    }

    static std::string refusal_of(const std::vector<std::string>& arguments) {
        return json_of(arguments, 2).value("error", "");
    }

    /// One launch that drew these programs, one a frame.
    static List launch(std::initializer_list<std::uint32_t> programs, std::int64_t day = 1) {
        List list;
        for (const std::uint32_t program : programs) {
            const auto frame = static_cast<std::uint32_t>(list.size());
            must(list.add(sample_desc(program),
                          {{0, frame, 1, day * 86'400, 4000 * program}, {}, fmt::format("p{}", program)}));
        }
        list::set_launches(list, 1);
        return list;
    }

    static std::string without_last_byte(const List& list) {
        const Bytes file = list.serialize();
        return std::string(as_text(file).substr(0, file.size() - 1));
    }

    const TempDir dir_;
    const std::string output_ = dir_ / "out.psolist";
};

TEST_F(ListCommands, MergeKeepsUseOrderAndCountsAndMayReplaceAnInput) {
    const std::string first = saved("a.psolist", launch({1, 2}));
    const nlohmann::json json = json_of({"merge", first, saved("b.psolist", launch({2, 3})), "-o", first});
    EXPECT_EQ(json["pipelines"], 3);
    EXPECT_EQ(json["launches"], 2);
    const List merged = must(List::load(first));
    EXPECT_EQ(merged.row(1), (Row{{0, 0, 2, 86'400, 8000}, {}, "p2"}));
    EXPECT_EQ(must(merged.desc(2)), sample_desc(3));
    EXPECT_EQ(must(native_storage().list(dir_.path())).size(), 2U) << "no temporary file is left";
}

TEST_F(ListCommands, MergeStopsAtAnUnusableInputUnlessToldToSalvage) {
    const std::string good = saved("good.psolist", launch({1}));
    const std::string cut = written("cut.psolist", without_last_byte(launch({2, 3, 4})));
    const Bytes before = read_file(good);
    EXPECT_THAT(refusal_of({"merge", good, cut, "-o", good}),
                AllOf(HasSubstr(cut), HasSubstr("--salvage` recovers 2")));
    EXPECT_THAT(refusal_of({"merge", good, dir_ / "absent", "-o", good}), HasSubstr("absent"));
    EXPECT_THAT(refusal_of({"merge", written("junk", "junk"), "--salvage", "-o", good}), HasSubstr("not written"));
    EXPECT_THAT(refusal_of({"merge", good, "-o", dir_ / "no/such/folder"}), HasSubstr("no/such/folder"));
    EXPECT_EQ(read_file(good), before);

    EXPECT_EQ(json_of({"merge", good, cut, "--salvage", "-o", good})["pipelines"], 3);
}

TEST_F(ListCommands, MergeCountsARecordingOnceUnderAnyNameAndInAnyRun) {
    const std::string rare = saved("rare.psolist", launch({1, 2}, 1));
    const std::string copy = saved("copy.psolist", launch({1, 2}, 1));
    const std::string other = saved("other.psolist", launch({1}, 2));
    const ToolRun run = run_tool({"merge", rare, other, rare, copy, "-o", output_, "--json"});
    EXPECT_EQ(run.json()["launches"], 2);
    EXPECT_EQ(run.json()["repeated"], (nlohmann::json{rare, copy}));
    EXPECT_THAT(run.err, HasSubstr(copy));

    const Bytes once = read_file(output_);
    json_of({"merge", output_, copy, other, "-o", output_});
    EXPECT_EQ(read_file(output_), once);
    json_of({"merge", copy, output_, "-o", output_});
    EXPECT_EQ(read_file(output_), once);
    EXPECT_EQ(must(List::load(output_)).row(0).usage.launches, 2U);

    EXPECT_EQ(json_of({"prune", output_, "--min-launches", "2", "-o", output_})["rare"], 1);
    json_of({"merge", output_, rare, "-o", output_});
    EXPECT_EQ(read_file(output_), once) << "what was pruned comes back with its own count";
}

TEST_F(ListCommands, MergeKnowsARecordingThatWasPruned) {
    List recording = launch({1, 2}, 1);
    must(recording.merge(launch({1}, 2)));
    const std::string recorded = saved("recorded.psolist", recording);
    json_of({"prune", recorded, "--min-launches", "2", "-o", output_});
    EXPECT_EQ(json_of({"merge", output_, recorded, "-o", output_})["launches"], 2);
    EXPECT_EQ(read_file(output_), read_file(recorded));
}

TEST_F(ListCommands, MergeDoesNotCountAgainWhatAGrowingRecordingDrewLongAgo) {
    List recording = launch({1, 2}, 1);
    saved("out.psolist", recording);
    for (std::int64_t day = 2; day < 5; ++day) {
        must(recording.merge(launch({1}, day)));
        json_of({"merge", output_, saved("recorded.psolist", recording), "-o", output_});
    }
    EXPECT_EQ(must(List::load(output_)).row(1).usage.launches, 1U);
}

TEST_F(ListCommands, MergeWarnsOfListsThatShareOnlySomeRecordings) {
    const std::string shared = saved("shared.psolist", launch({1}, 1));
    json_of({"merge", shared, saved("a.psolist", launch({2}, 2)), "-o", dir_ / "left"});
    json_of({"merge", shared, saved("b.psolist", launch({3}, 3)), "-o", dir_ / "right"});
    EXPECT_THAT(run_tool({"merge", dir_ / "left", dir_ / "right", "-o", output_}).err, HasSubstr("may count twice"));
}

TEST_F(ListCommands, PruneDoesNotCountFromALaunchWithAWrongClock) {
    const std::int64_t today = seconds_since_1970() / 86'400;
    const auto on = [](std::int64_t day) { return Row{{.launches = 1, .last_launch = day * 86'400}}; };
    const std::string damaged = saved("damaged.psolist", list_of({{sample_desc(1), on(today)},
                                                                  {sample_desc(2), on(today + 365)},
                                                                  {sample_desc(3), on(today - 89)},
                                                                  {sample_desc(4), on(today - 100)}}));
    const ToolRun run = run_tool({"prune", damaged, "--older-than", "90", "-o", output_, "--json"});
    EXPECT_EQ(run.json()["old"], 1);
    EXPECT_THAT(run.err, HasSubstr("kept 1 PSO of unknown age"));
    EXPECT_FALSE(must(List::load(output_)).find(sample_desc(4)));
}

TEST_F(ListCommands, ARecordingFromAClockThatIsAheadNeitherWinsAMergeNorPassesCoverage) {
    const std::int64_t now = seconds_since_1970();
    const auto seen = [](std::int64_t time, std::uint64_t hash) {
        return Row{{.launches = 1, .last_launch = time, .interface_hash = InterfaceHash{hash}}};
    };
    const std::string ahead =
        saved("ahead.psolist",
              list_of({{sample_desc(1), seen(now + 31'536'000, 1)}, {sample_desc(2), seen(now + 63'072'000, 1)}}));
    const std::string right = saved("right.psolist", list_of({{sample_desc(1), seen(now, 2)}}));
    EXPECT_EQ(json_of({"coverage", ahead, "--against", right}, 1)["missing"], 1);
    for (const auto& [first, second] : {std::pair(ahead, right), std::pair(right, ahead)}) {
        json_of({"merge", first, second, "-o", output_});
        const List merged = must(List::load(output_));
        EXPECT_EQ(merged.row(0).usage.interface_hash, InterfaceHash{2});
        EXPECT_EQ(merged.row(0).usage.last_launch, now);
        EXPECT_EQ(json_of({"coverage", output_, "--against", right})["missing"], 0);
    }
}

TEST_F(ListCommands, PruneDropsRowsWhoseLayoutOrPassThePackLacks) {
    PsoDesc old_layout = sample_desc(1);
    old_layout.layout = LayoutId::of("gone");
    PsoDesc old_pass = sample_desc(1);
    old_pass.targets.pass = PassId::of("gone");
    const std::string all = saved("all.psolist", list_of({{old_layout, {}}, {old_pass, {}}, {sample_desc(1), {}}}));
    const auto prune_with = [&](const char* api, LayoutId layout) {
        Pack pack(api);
        for (const ShaderStage& stage : sample_desc(1).program.stages) {
            pack.add(stage.shader, {.bytes = as_bytes("code")});
        }
        if (layout) {
            pack.add(layout, {.bytes = as_bytes("layout")});
        }
        return run_tool({"prune", all, "--pack", written("pack", as_text(pack.serialize())), "-o", output_, "--json"});
    };
    EXPECT_EQ(prune_with("vulkan", sample_layout).json()["gone"], 2);
    EXPECT_EQ(must(must(List::load(output_)).desc(0)), sample_desc(1));
    EXPECT_EQ(prune_with("vulkan", LayoutId::of("renamed")).json()["gone"], 3);
    EXPECT_EQ(prune_with("d3d12", sample_layout).json()["gone"], 1) << "D3D12 needs no pass";
    const ToolRun only_shaders = prune_with("vulkan", {});
    EXPECT_EQ(only_shaders.json()["gone"], 0);
    EXPECT_THAT(only_shaders.err, HasSubstr("has no layouts"));
}

TEST_F(ListCommands, PruneDropsWhatItIsToldTo) {
    List list = launch({1, 2}, 10);
    must(list.merge(launch({2, 3}, 40)));
    must(list.add(sample_desc(4)));
    const std::string all = saved("all.psolist", list);
    Pack pack("vulkan");
    for (const ShaderStage& stage : sample_desc(3).program.stages) {
        pack.add(stage.shader, {.bytes = as_bytes("code")});
    }
    const std::string pack_path = written("game.psopack", as_text(pack.serialize()));

    EXPECT_EQ(json_of({"prune", all, "--unused", "-o", output_})["unused"], 1);
    EXPECT_EQ(json_of({"prune", all, "--min-launches", "2", "-o", output_})["rare"], 2);
    EXPECT_EQ(json_of({"prune", all, "--older-than", "30", "-o", output_})["old"], 0);
    EXPECT_EQ(json_of({"prune", all, "--older-than", "29", "-o", output_})["old"], 1);
    EXPECT_EQ(json_of({"prune", all, "--older-than", "18446744073709551615", "-o", output_})["old"], 0);
    EXPECT_THAT(refusal_of({"prune", all, "-o", output_}), HasSubstr("--unused"));
    EXPECT_THAT(refusal_of({"prune", all, "--pack", pack_path, "-o", pack_path}), HasSubstr("would replace"));
    EXPECT_EQ(json_of({"prune", all, "--pack", pack_path, "-o", all})["gone"], 3);
    EXPECT_EQ(must(must(List::load(all)).desc(0)), sample_desc(3));
}

TEST_F(ListCommands, RemapTakesNamesAndIdsAndReportsWhatMatchedNothing) {
    PsoDesc desc = sample_desc(1);
    desc.program.stages[1].shader = ShaderId::of("Old");
    const std::string list = saved("old.psolist", list_of({{desc, {}}, {sample_compute(2), {}}}));
    const std::string map =
        written("map.json", "\xef\xbb\xbf{\"SHADERS\": {\"Old\": \"New\", \"old\": \"x\"},\r\n// Moved.\r\n"
                            "\"Layouts\": {\"" +
                                to_string(sample_layout) + "\": \"forward\"}}");
    const nlohmann::json json = json_of({"remap", list, "--map", map, "-o", list});
    EXPECT_EQ(json["remapped"], 2);
    EXPECT_EQ(json["unmatched"], nlohmann::json{"old"});
    desc.program.stages[1].shader = ShaderId::of("New");
    desc.layout = LayoutId::of("forward");
    EXPECT_EQ(must(must(List::load(list)).desc(0)), desc);
    EXPECT_THAT(refusal_of({"remap", list, "--map", map, "-o", map}), HasSubstr("would replace"));
}

TEST_F(ListCommands, AMistakeInARemapFileGetsItsPlace) {
    const std::string list = saved("old.psolist", launch({1}));
    const auto refusal = [&](const std::string& map) {
        return refusal_of({"remap", list, "--map", written("map.json", map), "-o", output_});
    };
    EXPECT_THAT(refusal(R"({"a": "b"})"), AllOf(HasSubstr("map.json:1:2"), HasSubstr("shaders, layouts, passes")));
    EXPECT_THAT(refusal(R"({"shaders": {"a": ""}})"), HasSubstr("shaders.a: expected a name"));
    EXPECT_THAT(refusal(R"({"shaders": {"a": 7}})"), HasSubstr("shaders.a: expected a string"));
    EXPECT_THAT(refusal(R"({"shaders": {"a": "0123456789abcdef0123456789abcde"}})"), HasSubstr("an id has 32"));
    EXPECT_THAT(refusal(R"({"shaders": {"a": "b", ")" + to_string(ShaderId::of("a")) + R"(": "c"}})"),
                HasSubstr("already has another"));
    EXPECT_TRUE(read_file(output_).empty());
}

TEST_F(ListCommands, DiffNamesWhatCameWentAndChanged) {
    const std::string before = saved("before.psolist", launch({1, 2, 3}));
    List later = launch({1, 2});
    must(later.add(sample_desc(2), {.groups = {"cave"}}));
    must(later.add(with_samples(sample_desc(3), 4), {.name = "new"}));
    const std::string after = saved("after.psolist", later);

    const nlohmann::json json = json_of({"diff", before, after});
    EXPECT_EQ(json["same"], 1);
    EXPECT_EQ(json["removed_pipelines"][0]["name"], "p3");
    EXPECT_EQ(json["added_pipelines"][0]["differences"][0]["field"], "targets.samples");
    EXPECT_EQ(json["changed_pipelines"][0]["groups"], nlohmann::json{"cave"});
    const ToolRun run = run_tool({"diff", before, after, "--check"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, AllOf(HasSubstr("targets.samples 4, was 1"), HasSubstr("1 added, 1 removed, 1 with")));
    EXPECT_EQ(run_tool({"diff", before, before, "--check"}).status, 0);
}

TEST_F(ListCommands, CoverageFailsNamesTheFieldAndPassesAfterAMerge) {
    const std::string shipped = saved("shipped.psolist", launch({1, 2}));
    List played = launch({1});
    must(played.add(with_samples(sample_desc(2), 4), {{.first_use = 77}, {}, "rock\x1b[2J"}));
    const std::string recorded = saved("recorded.psolist", played);

    const ToolRun run = run_tool({"coverage", shipped, "--against", recorded});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, AllOf(HasSubstr("rock\\x1b[2J (frame 77)"), HasSubstr("targets.samples 4, precached with 1")));
    const nlohmann::json json = json_of({"coverage", shipped, "--against", recorded, "--max-missing", "1"});
    EXPECT_EQ(json["missing"], 1);
    EXPECT_EQ(json["coverage"], 0.5);
    EXPECT_EQ(json["missing_pipelines"][0]["nearest"]["name"], "p2");
    EXPECT_EQ(json_of({"coverage", shipped, "--against", recorded, "--against", saved("more.psolist", launch({5})),
                       "--max-missing", "1"},
                      1)["missing"],
              2);

    json_of({"merge", shipped, recorded, "-o", shipped});
    EXPECT_EQ(json_of({"coverage", shipped, "--against", recorded})["missing"], 0);
}

TEST_F(ListCommands, CoverageFailsOnAPlayThroughThatRecordedNothing) {
    const std::string shipped = saved("shipped.psolist", launch({1}));
    const std::string empty = saved("empty.psolist", {});
    EXPECT_EQ(json_of({"coverage", shipped, "--against", empty, "--max-missing", "9"}, 1)["coverage"], 0);
    const ToolRun run = run_tool({"coverage", shipped, "--against", shipped, "--against", empty});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, HasSubstr("Failed: " + empty + " recorded no PSO"));
}

#ifndef _WIN32
TEST_F(ListCommands, AnOutputThatIsNotARegularFileIsRefusedAndStays) {
    const std::string fifo = dir_ / "fifo";
    ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    const std::string run = PSOCACHE_SOURCE_DIR "/tests/golden/v1.psorun";
    EXPECT_THAT(refusal_of({"merge", saved("a.psolist", launch({1})), "-o", fifo}), HasSubstr("not a regular file"));
    EXPECT_THAT(refusal_of({"report", run, "-o", dir_ / "page.html", "--trace", fifo}),
                HasSubstr("not a regular file"));
    EXPECT_TRUE(std::filesystem::is_fifo(fifo));
    EXPECT_EQ(must(native_storage().list(dir_.path())).size(), 2U) << "nothing was written";
}
#endif

TEST_F(ListCommands, CoverageCountsARowThatWouldNotBeReplayed) {
    const auto recording = [&](const char* name, std::int64_t launch) {
        return saved(name,
                     list_of({{sample_desc(1),
                               {{.last_launch = launch, .interface_hash = static_cast<InterfaceHash>(launch)}}}}));
    };
    const nlohmann::json json = json_of({"coverage", recording("a", 1), "--against", recording("b", 2)}, 1);
    EXPECT_EQ(json["missing_pipelines"][0]["outdated"], true);
}

TEST_F(ListCommands, BudgetWorksFromAGivenOrAMeasuredLatency) {
    const nlohmann::json given =
        json_of({"budget", "--stall-ms", "50", "--latency-ms", "8", "--pipelines", "10000", "--workers", "8"});
    EXPECT_EQ(given["misses"], 6);
    EXPECT_EQ(given["baked"], 9994);
    EXPECT_EQ(given["loading_ms"], 10'000);
    EXPECT_EQ(json_of({"budget", "--stall-ms", "0.3", "--latency-ms", "0.1", "--pipelines", "9"})["misses"], 3);

    const std::string list = saved("recorded.psolist", launch({1, 2, 3}));
    const nlohmann::json recorded = json_of({"budget", list, "--stall-ms", "10"});
    EXPECT_EQ(recorded["latency_ms"], 8);
    EXPECT_EQ(recorded["baked"], 2);
    const std::string run = PSOCACHE_SOURCE_DIR "/tests/golden/v1.psorun";
    EXPECT_EQ(json_of({"budget", list, "--stall-ms", "10", "--run", run})["latency_ms"], 54.5);
}

TEST_F(ListCommands, BudgetPredictsAnEarlyStart) {
    List route;
    for (std::uint32_t row = 0; row < 100; ++row) {
        must(route.add(sample_desc(row), {.usage = {.compile_us = 80'000, .needed_ms = row < 10 ? 0 : row * 1000},
                                          .groups = {row < 5 ? "menu" : "cave"}}));
    }
    const std::string list = saved("route.psolist", route);
    const auto playable_ms = [&](std::vector<std::string> arguments) -> double {
        arguments.insert(arguments.begin(), {"budget", list, "--stall-ms", "0", "--workers", "4"});
        return json_of(arguments)["playable_ms"];
    };
    EXPECT_NEAR(playable_ms({}), 200, 0.01);
    EXPECT_NEAR(playable_ms({"--group", "cave"}), 100, 0.01);
    EXPECT_NEAR(playable_ms({"--play-workers", "0"}), 2000, 0.1);
    EXPECT_THAT(refusal_of({"budget", list, "--stall-ms", "0", "--group", "Cave"}), HasSubstr("no group \"Cave\""));
    EXPECT_THAT(
        refusal_of({"budget", "--stall-ms", "0", "--pipelines", "9", "--latency-ms", "1", "--play-workers", "2"}),
        HasSubstr("needs a list"));
}

TEST_F(ListCommands, BudgetSaysWhatItLacks) {
    const std::string unmeasured = saved("matrix.psolist", list_of({{sample_desc(1), {}}}));
    EXPECT_THAT(refusal_of({"budget", unmeasured, "--stall-ms", "5"}), HasSubstr("no compile time"));
    EXPECT_THAT(refusal_of({"budget", "--stall-ms", "5", "--latency-ms", "1"}), HasSubstr("--pipelines"));
    EXPECT_THAT(refusal_of({"budget", "--stall-ms", "5", "--pipelines", "1"}), HasSubstr("--latency-ms"));
    EXPECT_THAT(refusal_of({"budget", unmeasured, "--stall-ms", "5", "--latency-ms", "0"}), HasSubstr("--latency-ms"));
    EXPECT_THAT(refusal_of({"budget", unmeasured, "--stall-ms", "1e300", "--latency-ms", "1"}),
                HasSubstr("--stall-ms"));
    EXPECT_THAT(refusal_of({"budget", unmeasured, "--stall-ms", "5", "--latency-ms", "1", "--workers", "0"}),
                HasSubstr("workers"));
}

TEST_F(ListCommands, InspectCountsAndDumpsAList) {
    List list = launch({1, 2});
    must(list.add(with_samples(sample_desc(1), 4), {.groups = {"cave"}, .name = "a\npso"}));
    add_row_from_later_version(list, sample_desc(1));
    const std::string path = saved("named anything", list);

    const nlohmann::json json = json_of({"inspect", path, "--dump"});
    EXPECT_EQ(json["type"], "list");
    EXPECT_EQ(json["pipelines"], 4);
    EXPECT_EQ(json["programs"], 2);
    EXPECT_EQ(json["unsupported"], 1);
    EXPECT_EQ(json["groups"][0]["pipelines"], 1);
    EXPECT_EQ(json["rows"][1]["fields"]["targets.samples"], "4");
    EXPECT_EQ(json["rows"][3]["usage"]["compile_us"], 8000);
    EXPECT_THAT(run_tool({"inspect", path, "--dump"}).out,
                AllOf(HasSubstr("a\\x0apso\n  group: cave\n"), HasSubstr("\n  targets.samples = 4\n"),
                      HasSubstr("\n  unsupported: ")));
    EXPECT_THAT(run_tool({"inspect", path}).out, Not(HasSubstr("targets.samples")));
}

TEST_F(ListCommands, ADumpDoesNotDependOnTheOrderOfRecording) {
    const auto rows_of = [&](const List& list) {
        const std::string dump = run_tool({"inspect", saved("list", list), "--dump", "--no-usage"}).out;
        return dump.substr(dump.find("\npso "));
    };
    EXPECT_EQ(rows_of(launch({1, 2, 3}, 1)), rows_of(launch({3, 1, 2}, 2)));
    EXPECT_THAT(rows_of(launch({3, 1, 2})), testing::StartsWith(rows_of(launch({2, 1}))));
}

TEST_F(ListCommands, InspectReadsPacksAndRuns) {
    const nlohmann::json pack = json_of({"inspect", PSOCACHE_SOURCE_DIR "/tests/golden/v1.psopack", "--dump"});
    EXPECT_EQ(pack["api"], "vulkan");
    EXPECT_EQ(pack["pipelines"], 0);
    EXPECT_EQ(pack["shaders"], 3);
    EXPECT_EQ(pack["items"][2]["specialised"], "fragment lit 1=0x2 3=0x4");

    const nlohmann::json run = json_of({"inspect", PSOCACHE_SOURCE_DIR "/tests/golden/v1.psorun"});
    EXPECT_EQ(run["device"], "Fake GPU");
    EXPECT_EQ(run["pipelines"], 10);
}

TEST_F(ListCommands, InspectReadsShardsAndCacheDirectories) {
    const Identity identity{.api = "vulkan", .vendor_id = 0x1002};
    const std::string folder = store::folder_name(identity);
    must(native_storage().create_directories(dir_ / folder));
    const store::Entry entries[] = {{{1, 1}, {1, 1}}, {{1, 1}, {2, 2}}, {{3, 3}, {3, 3}}};
    const std::string shard = written(folder + "/" + store::shard_name({}),
                                      as_text(store::encode_shard(identity, {}, entries, as_bytes("blob"))));
    saved(store::recording_name, launch({1}));

    const nlohmann::json one = json_of({"inspect", shard});
    EXPECT_EQ(one["pipelines"], 2);
    EXPECT_EQ(one["stale"], 1);
    EXPECT_EQ(one["vendor_id"], 0x1002);
    EXPECT_EQ(json_of({"inspect", dir_ / folder})["pipelines"], 2);
    EXPECT_EQ(json_of({"inspect", dir_.path()})["recorded"], 1);

    const std::string broken = written(folder + "/" + store::shard_name(store::ShardId{1}), "PSOSHARD");
    const nlohmann::json all = json_of({"inspect", dir_.path(), "--dump"}, 1);
    EXPECT_EQ(all["pipelines"], 2);
    EXPECT_EQ(all["identities"][0]["files"].size(), 1U);
    EXPECT_EQ(all["rejected"][0]["reason"], "truncated");
    EXPECT_THAT(refusal_of({"inspect", broken}), HasSubstr("header"));
}

TEST_F(ListCommands, BansListsAndLifts) {
    using store::Accused;
    const Log log;
    store::Folder folder{native_storage(), log, dir_.path(), store::folder_name({.api = "vulkan"})};
    must(native_storage().create_directories(folder.path()));
    store::CrashRecord record;
    for (const Accused::Kind kind : {Accused::Kind::program_ban, Accused::Kind::shader_ban}) {
        record.convict({kind, store::Tag{7}}, seconds_since_1970());
    }
    must(store::NumberedFile(folder, store::FileKind::crash_record, store::crash_record_format).write(record.encode()));

    const nlohmann::json bans = json_of({"bans", dir_.path()})["bans"];
    ASSERT_EQ(bans.size(), 2U);
    EXPECT_EQ(bans[1]["kind"], "shader");
    EXPECT_EQ(bans[1]["folder"], folder.name);
    EXPECT_GT(bans[1]["until"], seconds_since_1970());
    EXPECT_THAT(refusal_of({"bans", dir_.path(), "--lift", "7"}), HasSubstr("32 hexadecimal digits"));
    EXPECT_THAT(refusal_of({"bans", dir_.path(), "--lift", std::string(32, '1')}), HasSubstr("has no ban"));
    EXPECT_EQ(json_of({"bans", dir_.path(), "--lift", bans[1]["id"]})["bans"], nlohmann::json::array({bans[0]}));
    EXPECT_EQ(json_of({"bans", dir_.path(), "--lift-all"})["lifted"], 1);
    EXPECT_TRUE(must(list_bans(dir_.path())).empty());
}

TEST_F(ListCommands, InspectSaysWhatIsWrongWithAFile) {
    std::string list(as_text(launch({1, 2}).serialize()));
    list[0] = '?';
    EXPECT_THAT(refusal_of({"inspect", written("a.psolist", list)}), HasSubstr("recovers 2 PSOs"));
    EXPECT_THAT(refusal_of({"inspect", written("empty.psopack", "")}), HasSubstr("after 0 bytes"));
    EXPECT_THAT(refusal_of({"inspect", written("notes.txt", "hello")}), HasSubstr("not a psocache"));
    EXPECT_THAT(refusal_of({"inspect", dir_ / "absent"}), HasSubstr("absent"));
}

} // namespace
} // namespace pso::test
