#include "store/crash_record.hpp"

#include <algorithm>
#include <tuple>

namespace pso::store {
namespace {

using Kind = Accused::Kind;

constexpr std::int64_t day_in_seconds = std::int64_t{24} * 60 * 60;
/// Within this many seconds, a second opener of the folder is taken to belong to the same launch as the first.
constexpr std::int64_t same_launch = 60;
constexpr std::size_t encoded_mark_size = 25;
constexpr std::size_t max_marks = 16'384;
constexpr std::uint32_t max_strikes = 100;
/// With this many deaths before any blob has loaded, the rest are not worth a launch each.
constexpr std::uint32_t strikes_to_discard_all = 2;

/// A blob that only crashes when it is used leaves the same trace as a crashing PSO, so it is the first to go.
bool blames_blob(const Note& note) {
    return note.activity == Activity::open_blob ||
           (note.activity == Activity::create && (note.first_use || (note.alone && note.listed)));
}

/// A suspect that had to be compiled, in a process that died again: almost surely the cause.
bool is_prime_suspect(const Note& note) {
    return note.activity == Activity::create && note.alone && !note.listed;
}

} // namespace

// Keys other than an item's are small numbers, which no hash will be.
Accused::Accused(Kind kind, ShardId shard, std::uint64_t detail)
    : kind_(kind),
      key_{.high = static_cast<std::uint64_t>(kind) << 8 | static_cast<std::uint8_t>(shard), .low = detail} {}

Accused Accused::item(Digest content) {
    Accused accused(Kind::item);
    accused.key_ = content;
    return accused;
}

Accused Accused::blob(const BlobId& blob, Kind kind) {
    // The same bytes, rebuilt in the writable directory, deserve their own trial.
    return {kind, blob.shard, blob.shipped ? ~blob.checksum : blob.checksum};
}

std::uint32_t Accused::limit() const {
    switch (kind_) {
    case Kind::blob:
    case Kind::shipped_blobs:
    case Kind::ignored_blob: return 1;
    case Kind::empty_cache:
    case Kind::item:
    case Kind::serialize:
    case Kind::rebuilt_blobs: return 2;
    case Kind::any_blob:
    case Kind::blob_streak:
    case Kind::overlap: return 3;
    case Kind::any_serialize:
    case Kind::shard: return 4;
    }
    return max_strikes;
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

bool CrashRecord::bars(const Accused& accused, std::int64_t now) const {
    const Mark* const mark = find(accused);
    if (mark == nullptr || mark->strikes < accused.limit()) {
        return false;
    }
    const std::int64_t term = day_in_seconds << (2 * std::min(mark->strikes - accused.limit(), 3U));
    // A mark from the future was made by a wrong clock, and must not last until that future.
    return mark->time > now - term && mark->time < now + day_in_seconds;
}

void CrashRecord::strike(const Accused& accused, std::uint32_t strikes, std::int64_t now) {
    Mark& mark = marks_[accused.key()];
    // Each step past the limit makes the bar longer, so no death takes more than one.
    const std::uint32_t most = std::max(accused.limit(), mark.strikes + 1);
    mark = {.strikes = std::min({mark.strikes + strikes, most, max_strikes}), .time = now};
}

void CrashRecord::convict(const Accused& accused, std::int64_t now) {
    const std::uint32_t strikes = marks_[accused.key()].strikes;
    strike(accused, strikes < accused.limit() ? accused.limit() - strikes : 1, now);
}

void CrashRecord::judge_item(const Note& note, bool only_cause, std::int64_t now) {
    const Accused item = Accused::item(note.subject);
    if (!note.alone) {
        // A mark with no strike makes it a suspect. The time of an earlier one stays, or a lapsed ban would return.
        marks_.try_emplace(item.key(), Mark{.time = now});
    } else if (!note.listed) {
        only_cause ? convict(item, now) : strike(item, 1, now);
    } else if (marks_[item.key()].strikes == 0) {
        strike(item, 1, now);
    } else {
        // The compiler has managed it before, so it is never banned: the driver cannot read what it wrote.
        convict({Kind::shard, note.blob.shard}, now);
    }
}

bool CrashRecord::judge_death(std::span<const Note> notes, std::int64_t now, Verdict& verdict) {
    const auto all = [&](const auto& test) { return std::all_of(notes.begin(), notes.end(), test); };
    const bool explained = !all([](const Note& note) { return !is_prime_suspect(note); });
    std::vector<BlobId> blobs;
    bool no_blob_proven = true;

    for (const Note& note : notes) {
        const ShardId shard = note.blob.shard;
        if (blames_blob(note) && std::find(blobs.begin(), blobs.end(), note.blob) == blobs.end()) {
            blobs.push_back(note.blob);
            no_blob_proven = no_blob_proven && note.unproven;
            if (!explained) {
                // A kill is far likelier to fall in a compile than in a load.
                strike({Kind::shard, shard}, note.activity == Activity::open_blob ? 2 : 1, now);
            }
        }
        if (note.activity == Activity::create) {
            judge_item(note, notes.size() == 1 && !note.first_use, now);
        } else if (note.activity == Activity::serialize && !explained) {
            strike({Kind::serialize, shard}, 1, now);
            strike(Accused(Kind::any_serialize), note.unproven ? 2 : 1, now);
        } else if (note.activity != Activity::serialize) {
            verdict.probe_empty_cache = true;
        }
    }
    if (explained) {
        acquit(Accused(Kind::overlap).key());
    } else if (std::count_if(notes.begin(), notes.end(),
                             [](const Note& note) { return note.activity == Activity::create; }) > 1) {
        strike(Accused(Kind::overlap), 1, now);
    }
    if (all([](const Note& note) { return note.activity == Activity::open_empty; })) {
        // Once the driver has made one, a single death is likelier a kill.
        const bool none_made = all([](const Note& note) { return note.unproven; });
        strike(Accused(Kind::empty_cache), none_made ? 2 : 1, now);
    }

    verdict.blobs.insert(verdict.blobs.end(), blobs.begin(), blobs.end());
    if (blobs.empty() || explained) {
        // Kills on a warm loading screen look the same, but believing three in a row costs only a cold start.
        return all([](const Note& note) { return note.activity == Activity::create && note.listed; });
    }
    if (no_blob_proven) {
        strike(Accused(Kind::any_blob), 1, now);
        verdict.discard_all_blobs |= find(Accused(Kind::any_blob))->strikes >= strikes_to_discard_all;
    }
    return true;
}

Verdict CrashRecord::judge(std::span<const std::vector<Note>> journals, std::int64_t now, bool others_running) {
    Verdict verdict;
    bool died = false;
    bool died_on_blob = false;
    for (const std::vector<Note>& journal : journals) {
        std::vector<Note> under_way;
        for (const Note& note : journal) {
            note.activity == Activity::acquit ? acquit(note.subject) : under_way.push_back(note);
        }
        died = died || !under_way.empty();
        if (!under_way.empty() && judge_death(under_way, now, verdict)) {
            died_on_blob = true;
        }
    }
    const Accused streak(Kind::blob_streak);
    if (died_on_blob) {
        strike(streak, 1, now);
        if (bars(streak, now)) {
            verdict.discard_all_blobs = true;
            strike(Accused(Kind::rebuilt_blobs), 1, now);
        }
    }
    if (verdict.discard_all_blobs) {
        convict(Accused(Kind::shipped_blobs), now);
        acquit(streak.key());
    }
    // Kills look the same, so these must not linger. A launch that got through has left a cache, and little to compile.
    for (const Accused& passing : {streak, Accused(Kind::overlap)}) {
        const Mark* const mark = find(passing);
        const bool just_judged = others_running && mark != nullptr && mark->time > now - same_launch;
        if (!died && !just_judged) {
            acquit(passing.key());
        }
    }
    forget_old(now);
    return verdict;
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
