// A `.psocrashes`: what the deaths of earlier processes point to. A crash and a kill look alike, so a death is only a
// strike against whatever was under way, and nothing is barred for ever.
#pragma once

#include "base/envelope.hpp"
#include "store/journal.hpp"

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace pso::store {

inline constexpr FileFormat crash_record_format{
    .magic = "PSOCRASH", .name = "crash record", .version = 1, .max_size = std::uint64_t{1} << 20};

/// What a death can be held against.
class Accused {
public:
    enum class Kind : std::uint8_t {
        item,
        blob,          ///< One file that cannot be deleted.
        shard,         ///< Whatever blob the shard has: a rebuilt one crashed too.
        any_blob,      ///< No blob at all has been seen to load.
        blob_streak,   ///< Launch after launch dies on some blob.
        empty_cache,   ///< The driver's cache object itself.
        serialize,     ///< One shard's export.
        any_serialize, ///< Exports keep dying, in one shard after another.
        overlap,       ///< Launch after launch dies with several creations under way, none of which crashes alone.
        shipped_blobs, ///< All blobs were to be discarded, and these cannot be deleted.
        rebuilt_blobs, ///< Discarding all blobs after a streak did not end the streaks.
        ignored_blob,  ///< No death: a shipped file that the driver takes and does not use.
    };

    /// For the kinds that there is only one of.
    explicit Accused(Kind kind) : Accused(kind, {}) {}
    Accused(Kind kind, ShardId shard) : Accused(kind, shard, 0) {}
    [[nodiscard]] static Accused item(Digest content);
    [[nodiscard]] static Accused blob(const BlobId& blob, Kind kind = Kind::blob);

    [[nodiscard]] Digest key() const { return key_; }
    /// How many strikes bar it.
    [[nodiscard]] std::uint32_t limit() const;

private:
    Accused(Kind kind, ShardId shard, std::uint64_t detail);

    Kind kind_;
    Digest key_;
};

/// What has to be done about some deaths.
struct Verdict {
    std::vector<BlobId> blobs{}; ///< Not to be loaded again.
    bool discard_all_blobs = false;
    /// Opening a cache may have been the cause, so try an empty one before anything else can get in the way.
    bool probe_empty_cache = false;
};

/// What is held against one Accused.
struct Mark {
    std::uint32_t strikes = 0;
    std::int64_t time = 0; ///< Of the latest death.
    friend bool operator==(const Mark&, const Mark&) = default;
};

/// A value. Times are in seconds since 1970.
class CrashRecord {
public:
    /// Adds the marks of a payload, where they are the more recent. False, adding none, if it is malformed.
    [[nodiscard]] bool merge(ByteView payload);
    /// Empty if there is no mark.
    [[nodiscard]] Bytes encode() const;

    /// Weighs the journals of the processes that have died since the last launch, oldest first.
    /// With `others_running`, the lack of a death may only mean that one of them has just judged it.
    [[nodiscard]] Verdict judge(std::span<const std::vector<Note>> journals, std::int64_t now,
                                bool others_running = false);
    /// Bars at once; for longer, if it has been barred before.
    void convict(const Accused& accused, std::int64_t now);
    void acquit(Digest key) { marks_.erase(key); }

    /// Null if nothing is held against it.
    [[nodiscard]] const Mark* find(const Accused& accused) const;
    /// The first bar lasts a day, and each further one four times as long, up to 64 days.
    [[nodiscard]] bool bars(const Accused& accused, std::int64_t now) const;

    friend bool operator==(const CrashRecord&, const CrashRecord&) = default;

private:
    void strike(const Accused& accused, std::uint32_t strikes, std::int64_t now);
    void judge_item(const Note& note, bool only_cause, std::int64_t now);
    /// True if the death adds to the streak of those on blobs.
    bool judge_death(std::span<const Note> notes, std::int64_t now, Verdict& verdict);
    void forget_old(std::int64_t now);

    std::map<Digest, Mark> marks_;
};

} // namespace pso::store
