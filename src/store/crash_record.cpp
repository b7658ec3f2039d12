#include "store/crash_record.hpp"

#include "base/hash.hpp"

#include <algorithm>
#include <tuple>

namespace pso::store {
namespace {

constexpr std::int64_t day_in_seconds = std::int64_t{24} * 60 * 60;
constexpr std::size_t encoded_mark_size = 25;
constexpr std::size_t max_marks = 16'384;
constexpr std::uint32_t max_strikes = 100;

std::uint64_t hash_of_both(std::uint64_t first, std::uint64_t second) {
    Writer both;
    both.fixed(first);
    both.fixed(second);
    return hash64(both.view());
}

} // namespace

Accused::Accused(Kind kind, Digest content) : Accused(kind, 0, hash_of_both(content.high, content.low)) {}

Accused Accused::blob(const BlobId& blob, Kind kind) {
    // The same bytes, rebuilt in the writable directory, deserve their own trial.
    return {kind, static_cast<std::uint8_t>(blob.shard), blob.shipped ? ~blob.checksum : blob.checksum};
}

Accused Accused::with_layout(Kind kind, Tag tag, Tag layout) {
    return {kind, 1, hash_of_both(static_cast<std::uint64_t>(tag), static_cast<std::uint64_t>(layout))};
}

std::optional<Accused> Accused::from_key(Digest key) {
    const std::uint64_t kind = key.high >> 8;
    if (kind < static_cast<std::uint64_t>(Kind::blob) || kind > static_cast<std::uint64_t>(Kind::beside_export)) {
        return std::nullopt;
    }
    return Accused(static_cast<Kind>(kind), static_cast<std::uint8_t>(key.high), key.low);
}

std::uint32_t Accused::limit() const {
    switch (kind()) {
    case Kind::blob:
    case Kind::shipped_blobs:
    case Kind::ignored_blob:
    case Kind::pso_ban:
    case Kind::program_ban:
    case Kind::shader_ban: return 1;
    case Kind::blob_streak:
    case Kind::empty_cache:
    case Kind::serialize:
    case Kind::rebuilt_blobs:
    case Kind::shortcuts: return 2;
    case Kind::any_blob:
    case Kind::overlap:
    case Kind::precaching: return 3;
    case Kind::any_serialize:
    case Kind::shard: return 4;
    default: return max_strikes + 1;
    }
}

std::optional<Ban::Kind> Accused::ban_kind() const {
    switch (kind()) {
    case Kind::pso_ban: return Ban::Kind::pso;
    case Kind::program_ban: return Ban::Kind::program;
    case Kind::shader_ban: return Ban::Kind::shader;
    case Kind::precaching:
    case Kind::overlap: return Ban::Kind::precaching;
    case Kind::shortcuts: return Ban::Kind::shortcut;
    case Kind::blob_streak: return std::nullopt;
    default: return kind() < Kind::pso ? std::optional(Ban::Kind::cache) : std::nullopt;
    }
}

bool CrashRecord::merge(ByteView payload) {
    Reader reader(payload);
    std::vector<std::pair<Digest, Mark>> read(reader.count(encoded_mark_size));
    for (auto& [key, mark] : read) {
        key = reader.id<Digest>();
        mark = {.strikes = reader.fixed<std::uint8_t>(),
                .time = static_cast<std::int64_t>(reader.fixed<std::uint64_t>())};
    }
    if (!reader.finished()) {
        return false;
    }
    for (const auto& [key, mark] : read) {
        Mark& known = marks_.try_emplace(key, mark).first->second;
        if (std::tie(mark.time, mark.strikes) > std::tie(known.time, known.strikes)) {
            known = mark;
        }
    }
    return true;
}

Bytes CrashRecord::encode() const {
    Writer writer;
    if (!marks_.empty()) {
        writer.varint(marks_.size());
    }
    for (const auto& [key, mark] : marks_) {
        writer.id(key);
        writer.fixed(static_cast<std::uint8_t>(mark.strikes));
        writer.fixed(static_cast<std::uint64_t>(mark.time));
    }
    return std::move(writer).take();
}

const Mark* CrashRecord::find(const Accused& accused) const {
    const auto found = marks_.find(accused.key());
    return found == marks_.end() ? nullptr : &found->second;
}

std::uint32_t CrashRecord::strikes(const Accused& accused) const {
    const Mark* const mark = find(accused);
    return mark != nullptr ? mark->strikes : 0;
}

std::optional<std::int64_t> CrashRecord::barred_until(const Accused& accused, std::int64_t now) const {
    const Mark* const mark = find(accused);
    if (mark == nullptr || mark->strikes < accused.limit()) {
        return std::nullopt;
    }
    const std::int64_t term = day_in_seconds << (2 * std::min(mark->strikes - accused.limit(), 3U));
    // A mark from the future was made by a wrong clock, and must not last until that future.
    const bool holds = mark->time > now - term && mark->time < now + day_in_seconds;
    return holds ? std::optional(mark->time + term) : std::nullopt;
}

std::uint32_t CrashRecord::strike(const Accused& accused, std::uint32_t strikes, std::int64_t now) {
    Mark& mark = marks_[accused.key()];
    // Each step past the limit makes the bar longer, so no death takes more than one.
    const std::uint32_t most = std::max(accused.limit(), mark.strikes + 1);
    mark = {.strikes = std::min({mark.strikes + strikes, most, max_strikes}), .time = now};
    return mark.strikes;
}

void CrashRecord::convict(const Accused& accused, std::int64_t now) {
    strike(accused, accused.limit(), now);
}

void CrashRecord::forget_old(std::int64_t now) {
    // Longer than the longest bar, so that an offender is still known when its bar ends.
    constexpr std::int64_t memory = 96 * day_in_seconds;
    std::erase_if(marks_, [&](const auto& entry) { return entry.second.time < now - memory; });
    while (marks_.size() > max_marks) {
        marks_.erase(std::prev(marks_.end()));
    }
}

} // namespace pso::store
