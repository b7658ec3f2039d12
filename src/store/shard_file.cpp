#include "store/shard_file.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <functional>

namespace pso::store {
namespace {

constexpr std::size_t encoded_entry_size = 32;

Identity read_identity(Reader& reader) {
    Identity identity;
    identity.api = reader.text();
    identity.vendor_id = reader.fixed<std::uint32_t>();
    identity.device_id = reader.fixed<std::uint32_t>();
    identity.driver_id = reader.fixed<std::uint32_t>();
    identity.driver_version = reader.fixed<std::uint64_t>();
    identity.driver_build = reader.id<ContentHash>();
    for (std::uint8_t& byte : identity.cache_uuid) {
        byte = reader.fixed<std::uint8_t>();
    }
    identity.features = reader.id<ContentHash>();
    identity.pointer_size = reader.fixed<std::uint8_t>();
    identity.translated = reader.fixed<std::uint8_t>() != 0;
    return identity;
}

ShardFile refused_shard(Refusal refusal, std::string message) {
    return {.refusal = refusal, .message = std::move(message)};
}

} // namespace

void write_identity(Writer& writer, const Identity& identity) {
    writer.text(identity.api);
    writer.fixed(identity.vendor_id);
    writer.fixed(identity.device_id);
    writer.fixed(identity.driver_id);
    writer.fixed(identity.driver_version);
    writer.id(identity.driver_build);
    writer.raw(std::as_bytes(std::span(identity.cache_uuid)));
    writer.id(identity.features);
    writer.fixed(identity.pointer_size);
    writer.fixed<std::uint8_t>(identity.translated ? 1 : 0);
}

std::size_t live_count(std::span<const Entry> entries) {
    std::size_t live = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        live += i == 0 || entries[i].pso != entries[i - 1].pso ? 1 : 0;
    }
    return live;
}

Bytes encode_shard(const Identity& identity, ShardId shard, std::span<const Entry> entries, ByteView blob) {
    Writer header;
    write_identity(header, identity);
    header.fixed(static_cast<std::uint8_t>(shard));
    header.varint(entries.size());
    for (const Entry& entry : entries) {
        header.id(entry.pso);
        header.id(entry.content);
    }
    return seal(shard_format, blob, header.view());
}

std::uint64_t shard_checksum(ByteView file, std::size_t blob_size) {
    return Reader(file.last(blob_size + sizeof(std::uint64_t))).fixed<std::uint64_t>();
}

ShardFile parse_shard(ByteView file) {
    const Envelope envelope = unseal(shard_format, file);
    if (envelope.refusal) {
        return refused_shard(*envelope.refusal, envelope.error.message);
    }
    Reader header(envelope.extra);
    ShardFile parsed{.identity = read_identity(header),
                     .shard = ShardId{header.fixed<std::uint8_t>()},
                     .blob = envelope.payload,
                     .checksum = shard_checksum(file, envelope.payload.size())};
    const std::size_t count = header.count(encoded_entry_size);
    if (count > max_shard_entries) {
        return refused_shard(Refusal::too_large,
                             fmt::format("the shard lists {} entries; the limit is {}", count, max_shard_entries));
    }
    parsed.entries.resize(count);
    for (Entry& entry : parsed.entries) {
        entry = {.pso = header.id<Digest>(), .content = header.id<Digest>()};
    }
    const bool sorted =
        std::adjacent_find(parsed.entries.begin(), parsed.entries.end(), std::greater_equal()) == parsed.entries.end();
    if (!header.finished() || !sorted || parsed.shard > engine_shard) {
        return refused_shard(Refusal::header_damaged, "the shard's listing is malformed");
    }
    return parsed;
}

ShardFile parse_shard(ByteView file, std::string_view folder, ShardId shard) {
    ShardFile parsed = parse_shard(file);
    if (!parsed.refusal && (parsed.shard != shard || folder_name(parsed.identity) != folder)) {
        return refused_shard(
            Refusal::other_identity,
            fmt::format("the shard was written as {}/{}", folder_name(parsed.identity), shard_name(parsed.shard)));
    }
    return parsed;
}

} // namespace pso::store
