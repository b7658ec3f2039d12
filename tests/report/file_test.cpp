#include "report/format.hpp"
#include "support/results.hpp"
#include "support/sample_run.hpp"
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

class RunFile : public testing::Test {
protected:
    [[nodiscard]] Bytes saved(const Report& run) const {
        must(run.save(path));
        return read_file(path);
    }

    [[nodiscard]] Result<Report> loaded(ByteView file) const {
        write_file(path, file);
        return Report::load(path);
    }

    TempDir dir;
    std::string path = dir / "play.psorun";
    std::string golden = PSOCACHE_SOURCE_DIR "/tests/golden/v1.psorun";
};

TEST_F(RunFile, IsWrittenAsTheGoldenBytes) {
    EXPECT_EQ(saved(sample_run()), read_file(golden));
}

TEST_F(RunFile, GoldenBytesGiveBackEveryField) {
    const Report run = must(Report::load(golden));
    EXPECT_EQ(run.device, "Fake GPU");
    EXPECT_EQ(run.stats.skipped_draws, 16U);
    EXPECT_THAT(run.misses.at(0).differences, testing::ElementsAre(Difference{"targets.samples", "4", "1"}));
    EXPECT_EQ(run.frames.at(1).stall, std::chrono::milliseconds(80));
    EXPECT_TRUE(run.creations.at(2).blocking);
    EXPECT_EQ(saved(run), read_file(golden));
}

TEST_F(RunFile, TheSecondVersionAddsMarginsAndGenericDraws) {
    const std::string second = PSOCACHE_SOURCE_DIR "/tests/golden/v2.psorun";
    EXPECT_EQ(saved(sample_early_run()), read_file(second));
    const Report run = must(Report::load(second));
    EXPECT_EQ(run.stats.generic_draws, 18U);
    EXPECT_EQ(run.margins.at(1).in_hand, std::chrono::milliseconds(900));
    EXPECT_EQ(saved(run), read_file(second));
}

TEST_F(RunFile, KeepsAnEmptyRunAnyBytesInANameAndExtremeTimes) {
    EXPECT_TRUE(must(loaded(saved({}))).frames.empty());

    const std::string name("a\0\xff\"<", 5);
    const Report odd{.device = name, .frames = {{std::chrono::nanoseconds::min(), std::chrono::nanoseconds::max()}}};
    const Report run = must(loaded(saved(odd)));
    EXPECT_EQ(run.device, name);
    EXPECT_EQ(run.frames.at(0).start, std::chrono::nanoseconds::min());
    EXPECT_EQ(run.frames.at(0).duration, std::chrono::nanoseconds::max());
}

TEST_F(RunFile, EveryTruncationAndFlippedByteIsRefusedWithThePath) {
    const Bytes good = saved(sample_run());
    for (std::size_t at = 0; at < good.size(); ++at) {
        Bytes flipped = good;
        flipped[at] ^= std::byte{0x10};
        EXPECT_TRUE(failed_with(loaded(flipped), Errc::damaged, path)) << at;
        EXPECT_TRUE(failed_with(loaded(ByteView(good).first(at)), Errc::damaged, path)) << at;
    }
}

TEST_F(RunFile, MalformedRecordsBehindAGoodChecksumAreRefused) {
    const Bytes good = saved(sample_early_run());
    Bytes payload(good.begin() + envelope_size, good.end());
    for (std::size_t size = 0; size < payload.size(); ++size) {
        EXPECT_TRUE(failed_with(loaded(seal(report::run_format, ByteView(payload).first(size))), Errc::damaged));
    }
    payload.emplace_back();
    EXPECT_TRUE(failed_with(loaded(seal(report::run_format, payload)), Errc::damaged, "malformed"));

    Report run = sample_run();
    run.creations[0].work = static_cast<Report::Work>(5);
    EXPECT_TRUE(failed_with(loaded(saved(run)), Errc::damaged, "malformed"));
}

TEST_F(RunFile, TooManyRecordsAreRefusedBeforeTheyAreRead) {
    const Bytes empty = saved({});
    Writer payload;
    payload.raw(ByteView(empty).subspan(envelope_size, empty.size() - envelope_size - 1));
    payload.varint(report::max_records + 1);
    payload.raw(Bytes(report::max_records + 1));
    EXPECT_TRUE(failed_with(loaded(seal(report::run_format, payload.view())), Errc::too_large, "8000000"));
}

TEST_F(RunFile, SaysWhyItCannotUseAPath) {
    FileFormat later = report::run_format;
    ++later.version;
    EXPECT_TRUE(failed_with(loaded(seal(later, {})), Errc::newer_format, "version 3"));
    EXPECT_TRUE(failed_with(loaded(as_bytes("some other file")), Errc::damaged, "not a psocache run"));
    EXPECT_TRUE(failed_with(Report::load(dir / "absent.psorun"), Errc::not_found, "absent.psorun"));
    EXPECT_TRUE(failed_with(sample_run().save(dir / "no/folder.psorun"), Errc::not_found, "folder.psorun"));
}

} // namespace
} // namespace pso::test
