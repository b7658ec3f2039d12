#include "base/envelope.hpp"

#include <gtest/gtest.h>

namespace pso {
namespace {

constexpr FileFormat sample_format{.magic = "PSOTEST\n", .name = "sample", .version = 2, .max_size = 100};

Bytes sample_file(const FileFormat& format = sample_format) {
    return seal(format, as_bytes("payload"), as_bytes("extra"));
}

TEST(Envelope, GivesBackWhatWasSealed) {
    const Bytes file = sample_file();
    const Envelope envelope = unseal(sample_format, file);
    EXPECT_FALSE(envelope.refusal);
    EXPECT_EQ(envelope.version, 2);
    EXPECT_EQ(as_text(envelope.extra), "extra");
    EXPECT_EQ(as_text(envelope.payload), "payload");
    EXPECT_EQ(file.size(), envelope_size + 12);
}

TEST(Envelope, CallsEveryPrefixTruncated) {
    const Bytes file = sample_file();
    for (std::size_t size = 0; size < file.size(); ++size) {
        EXPECT_EQ(unseal(sample_format, ByteView(file).first(size)).refusal, Refusal::truncated) << size;
    }
}

TEST(Envelope, NeverMistakesAFlippedByteForANewerFormat) {
    for (std::size_t at = 0; at < sample_file().size(); ++at) {
        Bytes file = sample_file();
        file[at] ^= std::byte{0x10};
        const Envelope envelope = unseal(sample_format, file);
        EXPECT_TRUE(envelope.refusal) << at;
        EXPECT_EQ(envelope.error.code, Errc::damaged) << at;
    }
}

TEST(Envelope, RefusesAppendedBytesNewerVersionsAndOversizedFiles) {
    Bytes longer = sample_file();
    longer.push_back({});
    EXPECT_EQ(unseal(sample_format, longer).refusal, Refusal::payload_damaged);

    FileFormat newer = sample_format;
    newer.version = 3;
    EXPECT_EQ(unseal(sample_format, sample_file(newer)).refusal, Refusal::newer_format);
    EXPECT_EQ(unseal(sample_format, seal(sample_format, Bytes(100))).refusal, Refusal::too_large);
}

TEST(Reader, RefusesACountThatTheInputCannotHold) {
    Writer writer;
    writer.varint(3);
    writer.fixed<std::uint64_t>(0);
    EXPECT_EQ(Reader(writer.view()).count(2), 3);
    Reader reader(writer.view());
    EXPECT_EQ(reader.count(4), 0);
    EXPECT_FALSE(reader.ok());
}

TEST(Reader, ReadsBackVarintsOfEveryLength) {
    for (unsigned bits = 0; bits < 64; ++bits) {
        Writer writer;
        writer.varint(~std::uint64_t{0} >> bits);
        Reader reader(writer.view());
        EXPECT_EQ(reader.varint(), ~std::uint64_t{0} >> bits);
        EXPECT_TRUE(reader.finished());
    }
}

} // namespace
} // namespace pso
