// A `.psocrashes`: what the deaths of earlier processes point to. judge.hpp decides what goes into it.
#pragma once

#include "base/envelope.hpp"
#include "store/journal.hpp"

#include <psocache/crash.hpp>

#include <cstdint>
#include <map>
#include <optional>

namespace pso::store {

inline constexpr FileFormat crash_record_format{
    .magic = "PSOCRASH", .name = "crash record", .version = 1, .max_size = std::uint64_t{1} << 20};

/// What a death can be held against.
class Accused {
public:
    /// The numbers are stored.
    enum class Kind : std::uint8_t {
        // Enough strikes bar one of these.
        blob = 1,      ///< One file that cannot be deleted.
        shard,         ///< Whatever blob the shard has: a rebuilt one crashed too.
        any_blob,      ///< Only releases that wrote version 1 of the journal made this mark. It still bars every blob.
        blob_streak,   ///< One launch after another has convicted a blob.
        empty_cache,   ///< The driver's cache object itself.
        serialize,     ///< One shard's export.
        any_serialize, ///< Exports keep dying, in one shard after another.
        overlap,       ///< Launch after launch dies with several creations under way.
        shipped_blobs, ///< All blobs were to be discarded, and these cannot be deleted.
        rebuilt_blobs, ///< Discarding all blobs did not help.
        ignored_blob,  ///< No death: a shipped file that the driver takes and does not use.
        precaching,    ///< Launch after launch dies with work ahead of need under way.
        shortcuts,     ///< One kind of them. The Shortcut takes the place of the shard.
        pso_ban,
        program_ban,
        shader_ban,
        // The strikes of these are a weight of evidence, which bars nothing by itself.
        pso,
        program,
        shader,
        shortcut,      ///< One part, quick compile or link.
        hit,           ///< Taking one item out of a blob.
        load,          ///< Opening one shard's cache.
        pauses,        ///< How often precaching has been paused since a launch last got through it.
        beside_export, ///< Another thread faulted during one shard's export.
    };

    /// For the kinds that there is only one of.
    explicit Accused(Kind kind) : Accused(kind, 0, 0) {}
    Accused(Kind kind, ShardId shard) : Accused(kind, static_cast<std::uint8_t>(shard), 0) {}
    Accused(Kind kind, Tag tag) : Accused(kind, 0, static_cast<std::uint64_t>(tag)) {}
    /// For one item, by its content.
    Accused(Kind kind, Digest content);
    explicit Accused(Shortcut shortcut) : Accused(Kind::shortcuts, static_cast<std::uint8_t>(shortcut), 0) {}
    [[nodiscard]] static Accused blob(const BlobId& blob, Kind kind = Kind::blob);
    /// A ban that holds only together with one layout.
    [[nodiscard]] static Accused with_layout(Kind kind, Tag tag, Tag layout);
    /// Nothing if this version does not know the key's kind.
    [[nodiscard]] static std::optional<Accused> from_key(Digest key);

    [[nodiscard]] Digest key() const { return key_; }
    [[nodiscard]] Kind kind() const { return static_cast<Kind>(key_.high >> 8); }
    /// How many strikes bar it.
    [[nodiscard]] std::uint32_t limit() const;
    /// What its bar is to an engine. Nothing if that keeps a launch from nothing.
    [[nodiscard]] std::optional<Ban::Kind> ban_kind() const;

private:
    Accused(Kind kind, std::uint8_t which, std::uint64_t detail)
        : key_{.high = static_cast<std::uint64_t>(kind) << 8 | which, .low = detail} {}

    Digest key_;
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

    /// Adds strikes, and answers how many there are now.
    std::uint32_t strike(const Accused& accused, std::uint32_t strikes, std::int64_t now);
    /// Bars at once; for longer, if it has been barred before.
    void convict(const Accused& accused, std::int64_t now);
    void put(const Accused& accused, const Mark& mark) { marks_[accused.key()] = mark; }
    void acquit(Digest key) { marks_.erase(key); }
    void forget_old(std::int64_t now);

    [[nodiscard]] const std::map<Digest, Mark>& marks() const { return marks_; }
    /// Null if nothing is held against it.
    [[nodiscard]] const Mark* find(const Accused& accused) const;
    [[nodiscard]] std::uint32_t strikes(const Accused& accused) const;
    /// When the bar that holds `now` ends. The first lasts a day, and each further one four times as long, up to 64.
    [[nodiscard]] std::optional<std::int64_t> barred_until(const Accused& accused, std::int64_t now) const;
    [[nodiscard]] bool bars(const Accused& accused, std::int64_t now) const {
        return barred_until(accused, now).has_value();
    }

    friend bool operator==(const CrashRecord&, const CrashRecord&) = default;

private:
    std::map<Digest, Mark> marks_;
};

} // namespace pso::store
