// The first byte picks one of the readers of a cache directory, and the rest is what its checksums would cover.
#include "base/hash.hpp"
#include "fuzz/fuzzer.hpp"
#include "store/absences.hpp"
#include "store/judge.hpp"
#include "store/listing.hpp"
#include "store/profile_file.hpp"

namespace pso::fuzz {
namespace {

enum class CacheReader : std::uint8_t { shard, profile, crash_record, journal, names, absences };

constexpr std::int64_t fuzz_time = 1'800'000'000;
/// The bytes of a journal's slot that come before its checksum.
constexpr std::size_t note_size = 85;

void run_shard(ByteView input) {
    (void)store::parse_shard(input);
    const Bytes file = seal(store::shard_format, as_bytes("blob"), input);
    const store::ShardFile shard = store::parse_shard(file);
    if (shard.refusal) {
        return;
    }
    require(store::is_folder_name(store::folder_name(shard.identity)), "any identity has a folder of ours");
    const Bytes written = store::encode_shard(shard.identity, shard.shard, shard.entries, shard.blob);
    const store::ShardFile again = store::parse_shard(written, store::folder_name(shard.identity), shard.shard);
    require(!again.refusal && again.entries == shard.entries, "what was read is written and read again unchanged");
    const store::Listing listing(shard.entries);
    for (const store::Entry& entry : shard.entries) {
        require(listing.find(entry).listed == store::Listed::yes, "a listed entry is found");
    }
}

void run_crash_record(ByteView input) {
    store::CrashRecord record;
    if (record.merge(input)) {
        const store::Accused any_blob(store::Accused::Kind::any_blob);
        (void)record.bars(any_blob, fuzz_time);
        record.convict(any_blob, fuzz_time);
        (void)store::judge(record, {}, fuzz_time);
        require(!record.bars(any_blob, fuzz_time + std::int64_t{65} * 86'400), "no bar lasts for ever");
    }
}

void run_journal(ByteView input) {
    (void)store::parse_journal(input);
    Writer file;
    file.raw(seal(store::journal_format, {}));
    for (; input.size() >= note_size; input = input.subspan(note_size)) {
        file.raw(Bytes(store::journal_slot_size - file.size() % store::journal_slot_size));
        file.raw(input.first(note_size));
        file.fixed(hash64(input.first(note_size)));
    }
    file.raw(Bytes(store::journal_slot_size));
    const std::vector journals(3, store::parse_journal(file.view()).value());
    store::CrashRecord record;
    (void)store::judge(record, journals, fuzz_time);
    store::CrashRecord again;
    require(record == again || (again.merge(record.encode()) && again == record), "a verdict can be read back");
}

} // namespace

std::vector<Bytes> seeds() {
    const auto seed = [](CacheReader reader, ByteView body) {
        Writer writer;
        writer.fixed(static_cast<std::uint8_t>(reader));
        writer.raw(body);
        return std::move(writer).take();
    };
    const std::vector<store::Entry> entries{{{1, 2}, {3, 4}}, {{1, 2}, {5, 6}}};
    const Bytes shard = store::encode_shard({.api = "vulkan"}, store::ShardId{7}, entries, as_bytes("blob"));
    store::CrashRecord record;
    record.convict(store::Accused(store::Accused::Kind::any_blob), fuzz_time);
    return {seed(CacheReader::shard, shard),
            seed(CacheReader::shard, unseal(store::shard_format, shard).extra),
            seed(CacheReader::profile, store::encode_profile({})),
            seed(CacheReader::crash_record, record.encode()),
            seed(CacheReader::journal, Bytes(2 * note_size, std::byte{4})),
            seed(CacheReader::names, as_bytes("07.psoshard.0123456789abcdef.psotmp")),
            seed(CacheReader::absences, store::encode_absences(std::array{store::Absence{{1, 2}, 3}}))};
}

void run(ByteView input) {
    Reader reader(input);
    const auto chosen = CacheReader{reader.fixed<std::uint8_t>()};
    const ByteView body = reader.rest();
    switch (chosen) {
    case CacheReader::shard: run_shard(body); break;
    case CacheReader::profile:
        if (const std::optional<store::Profile> profile = store::parse_profile(body)) {
            require(as_text(store::encode_profile(*profile)) == as_text(body), "a profile has one encoding");
        }
        break;
    case CacheReader::crash_record: run_crash_record(body); break;
    case CacheReader::journal: run_journal(body); break;
    case CacheReader::absences:
        if (const auto absences = store::parse_absences(body); absences && !absences->empty()) {
            require(store::parse_absences(store::encode_absences(*absences)) == absences, "absences are read back");
        }
        break;
    case CacheReader::names:
        (void)store::kind_of(as_text(body));
        (void)store::is_folder_name(as_text(body));
        break;
    }
}

} // namespace pso::fuzz
