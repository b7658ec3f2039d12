// A `.psojournal`: what one process is asking of the driver right now. It is a locked, mapped file, so a note costs a
// few stores, survives the process, and is known to be a dead process's when the lock can be taken.
#pragma once

#include "base/envelope.hpp"
#include "platform/thread.hpp"
#include "store/folder.hpp"
#include "store/item.hpp"

#include <array>
#include <atomic>
#include <optional>
#include <vector>

namespace pso::store {

inline constexpr std::size_t journal_slot_size = 128;
inline constexpr std::size_t journal_slots = 255;

/// The prefix header, with no payload, and the Farewell fill the place of one more slot.
inline constexpr FileFormat journal_format{
    .magic = "PSOJOURN", .name = "journal", .version = 2, .max_size = (journal_slots + 1) * journal_slot_size};

// The numbers of these four are stored.

enum class Activity : std::uint8_t {
    none,
    open_blob,
    open_empty,
    serialize,
    create,
    acquit, ///< Not under way: something that earlier deaths pointed to has gone well.
};

/// Why the driver was called.
enum class Purpose : std::uint8_t {
    ahead,    ///< No draw needed the result yet.
    for_draw, ///< A draw needed it, and another thread made the call.
    by_draw,  ///< The drawing thread made the call itself.
};

/// What is known for certain of one call.
enum class Fate : std::uint8_t {
    unknown,
    faulted, ///< The engine's crash handler ran on its thread.
    stuck,   ///< It did not return in time.
};

/// What the engine said before its process ended.
enum class Farewell : std::uint8_t { none, crash, quit };

/// Names a blob that the driver was given.
struct BlobId {
    ShardId shard{};
    bool shipped = false;
    std::uint64_t checksum = 0; ///< 0: the driver was given none.
    friend bool operator==(const BlobId&, const BlobId&) = default;
};

struct Note {
    Activity activity = Activity::none;
    BlobId blob{};
    /// Nothing of its kind has gone well in this process yet. For a whole pipeline, that is the use of any blob.
    bool unproven = false;
    bool first_use = false; ///< With `create`: no other creation has come back from this blob yet.
    bool listed = false;    ///< With `create`: the blob holds it.
    Digest subject{};       ///< The item's content; with `acquit`, the mark's key.
    Purpose purpose = Purpose::ahead;
    Shortcut shortcut = Shortcut::none;
    Ancestry ancestry{};
    Fate fate = Fate::unknown;
    friend bool operator==(const Note&, const Note&) = default;
};

/// What a dead process has left behind.
struct Testimony {
    std::vector<Note> notes{};
    Farewell farewell = Farewell::none;
    friend bool operator==(const Testimony&, const Testimony&) = default;
};

/// Notes that are torn or damaged are left out. Nothing if a later version wrote it.
[[nodiscard]] std::optional<Testimony> parse_journal(ByteView file);

/// This process's journal. Any thread may call any function; none makes a system call, waits or allocates.
class Journal {
public:
    /// Keeps a note in the journal for as long as it lives.
    class [[nodiscard]] Scope {
    public:
        Scope(Journal& journal, const Note& note);
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        Journal& journal_;
        std::optional<std::size_t> slot_;
    };

    /// If the file cannot be made, notes go nowhere.
    explicit Journal(Folder& folder);
    /// Leaves the file if a note is still there: someone has called `exit`, and it may have been the driver.
    ~Journal();

    /// Keeps a note for good, if there is room.
    void keep(const Note& note);
    /// Gives the calls that `thread` is in their fate. That thread must not leave them meanwhile.
    void seal_fate(platform::ThreadNumber thread, Fate fate) const;
    void bid(Farewell farewell) const;
    [[nodiscard]] Farewell farewell() const;

    /// The file as it stands. Only while no other thread writes a note.
    [[nodiscard]] ByteView bytes() const { return bytes_; }

private:
    /// The rest are for `keep`.
    static constexpr std::size_t scope_slots = 64;

    struct alignas(64) Claim {
        /// Its release hands the slot's bytes to the next thread that acquires it.
        std::atomic<platform::ThreadNumber> holder{platform::ThreadNumber::none};
    };

    [[nodiscard]] std::span<std::byte> slot(std::size_t index) const;
    void write(std::size_t index, const Note& note) const;

    std::array<Claim, scope_slots> claims_{};
    std::optional<FileLock> file_;
    std::span<std::byte> bytes_;
    /// Hands out the slots for `keep`. It orders nothing.
    std::atomic<std::size_t> next_kept_{scope_slots};
};

} // namespace pso::store
