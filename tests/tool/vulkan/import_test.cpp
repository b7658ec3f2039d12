#include "list/pack_contents.hpp"
#include "tool/foz/archive.hpp"
#include "tool/vulkan/workspace.hpp"

#include <spdlog/fmt/fmt.h>

namespace pso::test {
namespace {

using testing::HasSubstr;

class Import : public Workspace {
protected:
    /// Why the one pipeline of the last records was skipped.
    std::string reason_for(const FozRecords& records) {
        const ToolRun run = import_records(records + objects);
        EXPECT_TRUE(answered(run, 1, R"({"read": 1, "imported": 0, "skipped": 1})"));
        EXPECT_THAT(list::contents(must(Pack::load(pack))), testing::IsEmpty());
        return run.json()["reasons"][0].value("reason", "");
    }

    [[nodiscard]] std::pair<Bytes, Bytes> outputs() const { return {read_file(list), read_file(pack)}; }

    const FozRecords objects = sample_objects(real_shaders());
};

TEST_F(Import, GivesTheSameFilesHoweverTheRecordsAreCodedOrSpread) {
    const FozRecords pipelines = sample_pipelines();
    ASSERT_TRUE(answered(import_records(objects + pipelines), 0, R"({"read": 10, "imported": 10, "skipped": 0})"));
    const auto expected = outputs();

    const FozRecords ignored{{8, 1, "{}"}, {10, 1, "bucket"}, {77, 1, ""}};
    std::string version_5 = foz_archive(pipelines + ignored + objects, Coding::unchecked);
    version_5[15] = 5;
    std::filesystem::create_directory(dir / "folder");
    write("folder/game.1.foz", foz_archive(pipelines, Coding::plain));
    write("folder/game.2.foz", foz_archive(objects + pipelines));
    write("folder/game.3.foz", "");
    write("folder/notes.txt", "not an archive");
    for (const std::string& path : {write("five.foz", version_5), dir / "folder",
                                    write("joined.foz", foz_archive(pipelines) + foz_archive(objects))}) {
        EXPECT_TRUE(answered(import_files({path}), 0, R"({"read": 10, "imported": 10})"));
        EXPECT_TRUE(outputs() == expected) << path;
    }
}

TEST_F(Import, NamesAShaderByItsContentAndARowByItsRecord) {
    ASSERT_EQ(import_records(objects + FozRecords{compute_pipeline(0xabc, 7)}).status, 0);
    const List imported = must(List::load(list));
    const ShaderStage stage = must(imported.desc(0)).program.stages.at(0);
    EXPECT_EQ(imported.row(0).name, "0000000000000abc");
    EXPECT_EQ(stage.shader, ShaderId::of(std::as_bytes(real_shaders().compute)));
    EXPECT_THAT(stage.constants, testing::ElementsAre(Constant{0, 7}));
    EXPECT_EQ(list::contents(must(Pack::load(pack))).size(), 2U) << "only what the pipeline needs";
}

TEST_F(Import, ALinkedPipelineIsTheSamePsoAsTheWholeOne) {
    EXPECT_TRUE(answered(import_records(objects + linked_pipeline(0x10) + FozRecords{graphics_pipeline(1)}), 0,
                         R"({"read": 6, "imported": 6, "pipelines": 1})"));

    FozRecords parts = linked_pipeline(0x10);
    parts.pop_back();
    const ToolRun run = import_records(objects + parts);
    EXPECT_TRUE(answered(run, 1, R"({"read": 4, "imported": 3, "skipped": 1, "pipelines": 3})"));
    EXPECT_TRUE(has_members(run.json()["reasons"][0], R"({"ids": ["0000000000000010"], "code": "not_found"})"));
    EXPECT_TRUE(must(must(List::load(list)).desc(0)).program.flags.has(ProgramFlag::library));
}

TEST_F(Import, ASteamFolderGivesItsNestedBucketsAndItsSideFilesHideNothing) {
    ASSERT_EQ(import_records(tagged_pipelines(2)).status, 0);
    const auto expected = outputs();
    FozRecords hollow = tagged_pipelines(2);
    for (FozRecord& record : hollow) {
        record.body.clear();
    }
    std::filesystem::create_directories(dir / "steam/fozpipelinesv6/bucket.1");
    write("steam/fozpipelinesv6/bucket.1/replay_cache.a1.1.foz", foz_archive(hollow));
    write("steam/fozpipelinesv6/a_whitelist.foz", foz_archive(hollow));
    write("steam/fozpipelinesv6/bucket.1/steam_pipeline_cache.foz", foz_archive(tagged_pipelines(2)));
    EXPECT_TRUE(answered(import_files({dir / "steam"}), 0, R"({"read": 2, "imported": 2})"));
    EXPECT_TRUE(outputs() == expected);
}

TEST_F(Import, ADirectoryDatabaseGivesTheSameFilesAsAnArchive) {
    const FozRecords records = objects + sample_pipelines();
    ASSERT_EQ(import_records(records).status, 0);
    const auto expected = outputs();
    std::filesystem::create_directory(dir / "exported");
    for (const FozRecord& record : records) {
        write(fmt::format("exported/{:02x}.{:016x}.json", record.kind, record.id), record.body);
    }
    EXPECT_TRUE(answered(import_files({dir / "exported"}), 0, R"({"read": 10, "imported": 10})"));
    EXPECT_TRUE(outputs() == expected);
}

TEST_F(Import, ExplainsEachPipelineThatItSkips) {
    const std::vector<std::pair<const char*, const char*>> patches{
        {R"({"layout": "00000000000000ee"})", "pipeline layout 00000000000000ee: it is in none of the archives"},
        {R"({"layout": "one"})", "layout is not an id"},
        {R"({"subpass": 1})", "render pass 0000000000000001"},
        {R"({"subpass": -1})", "subpass is not a whole number"},
        {R"({"rasterizationState": {"cullMode": null}})", "rasterizationState has no cullMode"},
        {R"({"rasterizationState": {"polygonMode": 77}})", "olygon"},
        {R"({"rasterizationState": null})", "asterization"},
        {R"({"viewportState": {"scissorCount": 2, "scissors": [{"x": 0, "y": 0, "width": 1, "height": 1}]}})",
         "disagrees with its count"},
        {R"({"pNext": [{"sType": 1234567}]})", "unknown type 1234567"},
        {R"({"pNext": [{"sType": 1000068000, "images": 2}]})", "has no storageBuffers"},
        {R"({"pNext": [{"sType": 1000470005, "flags": 4611686018427387904}]})", "bit 62"},
        {R"({"pNext": [{"sType": 1000290000, "libraries": ["0000000000000001"]}]})", "they link each other"},
    };
    for (const auto& [patch, reason] : patches) {
        EXPECT_THAT(reason_for({graphics_pipeline(1, patch)}), HasSubstr(reason)) << patch;
    }
    EXPECT_THAT(reason_for({foz_record("raytracingPipelines", 1, {})}), HasSubstr("has no flags"));
    EXPECT_THAT(reason_for({{6, 1, "{\"version\": 6, "}}), HasSubstr("is not JSON"));
    EXPECT_THAT(reason_for({{6, 1, "{\"version\": 7}"}}), HasSubstr("version 7"));
    EXPECT_THAT(reason_for({{6, 2, graphics_pipeline(1).body}}), HasSubstr("lacks the id"));
    EXPECT_THAT(reason_for({compute_pipeline(1, 1, R"({"stage": {"specializationInfo": {"mapEntries": [
                    {"constantID": 0, "offset": 6, "size": 4}]}}})")}),
                HasSubstr("points outside the data"));
    EXPECT_THAT(reason_for({compute_pipeline(1, 1), varint_shader(3, real_shaders().compute.first(7))}),
                HasSubstr("shader module 0000000000000003: the SPIR-V is cut short"));
}

TEST_F(Import, RefusesSizesBeforeItAllocatesThem) {
    const auto claiming = [&](const FozRecord& record, std::uint32_t size) {
        std::string archive = foz_archive({record});
        std::memcpy(&archive[16 + 52], &size, sizeof(size));
        return import_files({write("a.foz", archive)}).json()["reasons"][0].value("reason", "");
    };
    EXPECT_THAT(claiming(graphics_pipeline(1), 0xffffffff), HasSubstr("lengths disagree"));
    EXPECT_THAT(claiming(graphics_pipeline(1), 100), HasSubstr("does not inflate"));
    EXPECT_THAT(reason_for({{6, 1, std::string(tool::foz::max_other_record + 1, ' ')}}), HasSubstr("limit of 4 MiB"));
    EXPECT_THAT(reason_for({{6, 1, std::string(20'000, '[') + std::string(20'000, ']')}}), HasSubstr("is not JSON"));
    const FozRecord huge =
        foz_record("shaderModules", 3, {{"codeSize", 1ULL << 40}, {"varintOffset", 0}, {"varintSize", 0}});
    EXPECT_THAT(reason_for({compute_pipeline(1, 1), huge}), HasSubstr("codeSize does not fit"));
    const FozRecord wide = foz_record("pipelineLayouts", 2, {{"setLayouts", std::vector(65, foz_id(1))}});
    EXPECT_THAT(reason_for({compute_pipeline(1, 1), wide}), HasSubstr("limit of 64 sets"));
}

TEST_F(Import, KeepsWhatComesBeforeACutAndAroundDamage) {
    const std::string archive = foz_archive(tagged_pipelines(3));
    const std::size_t second = foz_archive(tagged_pipelines(1)).size();
    const std::size_t third = foz_archive(tagged_pipelines(2)).size();
    for (const std::size_t size : {third + 1, third + 56, archive.size() - 1}) {
        const ToolRun run = import_files({write("cut.foz", archive.substr(0, size))});
        EXPECT_TRUE(answered(run, 0, R"({"read": 2, "imported": 2})"));
        EXPECT_EQ(run.json()["incomplete_archives"][0]["cut_bytes"], size - third);
        EXPECT_THAT(run.err, HasSubstr("cut.foz: truncated"));
    }

    std::string bad_length = archive;
    bad_length[second + 43] = 0x7f;
    const ToolRun run = import_files({write("length.foz", bad_length)});
    EXPECT_TRUE(answered(run, 0, R"({"read": 2, "imported": 2})"));
    EXPECT_EQ(run.json()["incomplete_archives"][0]["damaged_bytes"], third - second);

    std::string flipped = archive;
    flipped[second + 70] ^= 1;
    EXPECT_TRUE(answered(import_files({write("flipped.foz", flipped)}), 1, R"({"read": 3, "imported": 2})"));
    EXPECT_TRUE(answered(import_files({dir / "flipped.foz", write("good.foz", archive)}), 0, R"({"imported": 3})"));
}

TEST_F(Import, TheFirstOfTwoRecordsWithOneIdStays) {
    ASSERT_TRUE(
        answered(import_records(tagged_pipelines(1) + FozRecords{compute_pipeline(1, 2)}), 0, R"({"read": 1})"));
    EXPECT_EQ(must(must(List::load(list)).desc(0)).program.stages[0].constants[0].bits, 1U);
}

TEST_F(Import, ThePackRecordsTheApplicationsFeatures) {
    const FozRecords game{application(1, R"({"robustBufferAccess": 1, "pNext": [
        {"sType": 1000286000, "robustBufferAccess2": 0, "robustImageAccess2": 0, "nullDescriptor": 1}]})")};
    EXPECT_THAT(import_records(game).err, HasSubstr("hold no pipeline"));
    EXPECT_EQ(import_records(game + tagged_pipelines(1)).err, "");
    EXPECT_THAT(must(Pack::load(pack)).features(), testing::ElementsAre("nullDescriptor", "robustBufferAccess"));
    EXPECT_THAT(import_records(game + FozRecords{application(2, R"({"robustBufferAccess": 0})")}).err,
                HasSubstr("different features"));
}

TEST_F(Import, UnusableInputLeavesTheOutputsAsTheyWere) {
    ASSERT_EQ(import_records(tagged_pipelines(1)).status, 0);
    const auto before = outputs();
    const std::string good = write("good.foz", foz_archive(tagged_pipelines(2)));
    std::string newer = foz_archive({});
    newer[15] = 7;
    EXPECT_TRUE(answered(import_files({good, write("new.foz", newer)}), 2, R"({"code": "newer_format"})"));
    EXPECT_THAT(import_files({good, write("text.foz", "hello")}).err, HasSubstr("text.foz: not a Fossilize archive"));
    EXPECT_TRUE(answered(import_files({good, dir / "absent.foz"}), 2, R"({"code": "not_found"})"));
    for (const std::string& bad_list : {dir / "absent/a.psolist", dir.path(), pack, good}) {
        EXPECT_EQ(run_tool({"import", good, "--list", bad_list, "--pack", pack}).status, 2) << bad_list;
    }
    EXPECT_TRUE(outputs() == before);
}

} // namespace
} // namespace pso::test
