#include "base/envelope.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace pso {

Bytes seal(const FileFormat& format, ByteView payload, ByteView extra) {
    PSOCACHE_ASSERT(format.magic.size() == 8);
    Writer file;
    file.raw(as_bytes(format.magic));
    file.fixed(format.version);
    file.fixed(static_cast<std::uint32_t>(extra.size()));
    file.fixed<std::uint64_t>(payload.size());
    file.fixed(hash64(payload));
    file.raw(extra);
    file.fixed(hash64(file.view()));
    file.raw(payload);
    return std::move(file).take();
}

Envelope unseal(const FileFormat& format, ByteView file) {
    Envelope envelope;
    const auto refuse = [&](Refusal refusal, Error error) {
        envelope.refusal = refusal;
        envelope.error = std::move(error);
        return envelope;
    };

    if (!format.magic.starts_with(as_text(file.first(std::min(file.size(), format.magic.size()))))) {
        return refuse(Refusal::not_ours, make_error(Errc::damaged, "not a psocache {}", format.name));
    }
    Reader reader(file);
    (void)reader.raw(format.magic.size());
    const auto version = reader.fixed<std::uint32_t>();
    const auto extra_size = reader.fixed<std::uint32_t>();
    const auto payload_size = reader.fixed<std::uint64_t>();
    const auto payload_hash = reader.fixed<std::uint64_t>();
    const ByteView extra = reader.raw(extra_size);
    const ByteView header = file.first(file.size() - reader.rest().size());
    const auto header_hash = reader.fixed<std::uint64_t>();
    if (!reader.ok()) {
        return refuse(Refusal::truncated, make_error(Errc::damaged, "the {} ends inside its header, after {} bytes",
                                                     format.name, file.size()));
    }
    if (header_hash != hash64(header) || version == 0) {
        return refuse(Refusal::header_damaged, make_error(Errc::damaged, "the {}'s header is damaged", format.name));
    }
    if (version > format.version) {
        return refuse(Refusal::newer_format,
                      make_error(Errc::newer_format, "the {} has format version {}; this library reads up to {}",
                                 format.name, version, format.version));
    }
    if (payload_size > format.max_size || file.size() > format.max_size) {
        return refuse(Refusal::too_large,
                      make_error(Errc::too_large, "the {} has {} bytes; the limit is {}", format.name,
                                 std::max<std::uint64_t>(payload_size, file.size()), format.max_size));
    }

    envelope.version = version;
    envelope.extra = extra;
    envelope.payload = reader.rest();
    if (envelope.payload.size() < payload_size) {
        return refuse(Refusal::truncated, make_error(Errc::damaged, "the {} is truncated: {} of {} bytes are there",
                                                     format.name, envelope.payload.size(), payload_size));
    }
    if (envelope.payload.size() > payload_size || hash64(envelope.payload) != payload_hash) {
        return refuse(Refusal::payload_damaged,
                      make_error(Errc::damaged, "the {}'s contents do not match its checksum", format.name));
    }
    return envelope;
}

} // namespace pso
