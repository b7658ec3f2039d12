// From testers' captures to one pack.
#include "support/results.hpp"
#include "support/samples.hpp"
#include "support/temp_dir.hpp"
#include "tool/run_tool.hpp"

#include <psocache/capture.hpp>
#include <psocache/list.hpp>
#include <psocache/pack.hpp>

#include <gmock/gmock.h>

namespace pso::test {
namespace {

using testing::HasSubstr;

class Packs : public testing::Test {
protected:
    /// A cache directory with one row, whose fragment shader has this name, and with one shader that no row names.
    std::string tester(const std::string& name, std::string_view shader, std::string_view code,
                       std::string_view api = "vulkan") {
        std::string directory = dir_ / name;
        Capture capture(api, {.directory = directory});
        PsoDesc desc = sample_desc(0);
        desc.program.stages[0].shader = capture.add_shader({.bytes = as_bytes("vertex")});
        desc.program.stages[1].shader = capture.add_shader({.bytes = as_bytes(code)}, shader);
        desc.layout = capture.add_layout({.bytes = as_bytes("layout")}, "materials");
        capture.add_shader({.bytes = as_bytes(name)});
        capture.set_features({"depthClamp", name});
        must(capture.flush());
        List rows;
        must(rows.add(desc));
        must(rows.save(directory + "/recorded.psolist"));
        return directory;
    }

    TempDir dir_;
    const std::string pack_ = dir_ / "game.psopack";
    const std::string list_ = dir_ / "game.psolist";
};

TEST_F(Packs, CapturesAreMergedPrunedAndListedByName) {
    const std::string first = tester("first", "rock.frag", "rock");
    const std::string second = tester("second", "moss.frag", "moss");
    EXPECT_EQ(run_tool({"merge", first, second, "-o", list_, "--json"}).json()["pipelines"], 2);
    const nlohmann::json merged = run_tool({"merge", first, second, "-o", pack_, "--json"}).json();
    EXPECT_EQ(merged["shaders"], 5);
    EXPECT_EQ(merged["features"], nlohmann::json({"depthClamp", "first", "second"}));

    const nlohmann::json pruned = run_tool({"prune", pack_, "--list", list_, "-o", pack_, "--json"}).json();
    EXPECT_EQ(pruned["removed"], 2);
    EXPECT_EQ(pruned["features"], merged["features"]);
    EXPECT_EQ(as_text(must(must(Pack::load(pack_)).shader({.shader = ShaderId::of("moss.frag")})).bytes), "moss");

    EXPECT_THAT(run_tool({"inspect", pack_, "--dump"}).out,
                testing::AllOf(HasSubstr("shader rock.frag: 4 bytes"), HasSubstr("layout materials:")));
    EXPECT_THAT(run_tool({"inspect", list_, "--dump", "--pack", pack_}).out, HasSubstr("shader = moss.frag"));
    EXPECT_THAT(run_tool({"inspect", first + "/recorded.psolist", "--dump"}).out, HasSubstr("shader = rock.frag"));
    EXPECT_EQ(run_tool({"inspect", first, "--json"}).json()["captures"][0]["shaders"], 3);
}

TEST_F(Packs, TheLaterOfTwoVersionsOfANameStaysWithAWarning) {
    const ToolRun run =
        run_tool({"merge", tester("old", "rock.frag", "before"), tester("new", "rock.frag", "after"), "-o", pack_});
    EXPECT_THAT(run.err, HasSubstr("shader rock.frag differs"));
    EXPECT_EQ(as_text(must(must(Pack::load(pack_)).shader({.shader = ShaderId::of("rock.frag")})).bytes), "after");
}

TEST_F(Packs, ADamagedFileOfACaptureIsNamedAndTheRestIsTaken) {
    const std::string directory = tester("first", "rock.frag", "rock");
    write_file(directory + "/captured-vulkan/shader-" + to_string(ShaderId::of("rock.frag")) + ".psopack",
               as_bytes("PSOPACK"));
    const ToolRun run = run_tool({"merge", directory, "-o", pack_, "--json"});
    EXPECT_EQ(run.json()["shaders"], 2);
    EXPECT_THAT(run.err, HasSubstr(to_string(ShaderId::of("rock.frag"))));
}

TEST_F(Packs, WhatCannotBeCombinedIsRefusedByName) {
    const std::string vulkan = tester("first", "rock.frag", "rock");
    const std::string d3d12 = tester("second", "rock.frag", "rock", "d3d12");
    EXPECT_THAT(run_tool({"merge", vulkan, d3d12, "-o", pack_}).err, HasSubstr("it is for d3d12"));
    EXPECT_THAT(run_tool({"merge", dir_.path(), "-o", pack_}).err, HasSubstr("nothing is captured"));
    EXPECT_THAT(run_tool({"merge", vulkan + "/recorded.psolist", "-o", pack_}).err, HasSubstr("not a psocache pack"));
    EXPECT_THAT(run_tool({"prune", vulkan, "--list", vulkan, "--unused", "-o", pack_}).err, HasSubstr("only --list"));
    tester("first", "rock.frag", "rock", "d3d12");
    EXPECT_THAT(run_tool({"merge", vulkan, "-o", pack_}).err, HasSubstr("several APIs"));
    EXPECT_FALSE(std::filesystem::exists(pack_));
    EXPECT_EQ(run_tool({"merge", vulkan + "/captured-d3d12", "-o", pack_, "--json"}).json()["api"], "d3d12");
}

} // namespace
} // namespace pso::test
