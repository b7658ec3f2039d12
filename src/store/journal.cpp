#include "store/journal.hpp"

#include "base/hash.hpp"
#include "store/open_journals.hpp"

#include <algorithm>
#include <bitset>
#include <random>

namespace pso::store {
namespace {

using SlotBuffer = FixedBuffer<journal_slot_size>;

// These two bytes are written later than what surrounds them, so no checksum covers them.
constexpr std::size_t farewell_offset = envelope_size;
constexpr std::size_t fate_offset = journal_slot_size - 1;

/// In version 1 the slots were this long, and a note ended with its subject.
constexpr std::size_t first_slot_size = 64;

/// The first value if the byte is none of them.
template <class Enum>
Enum enum_from(std::byte stored, Enum last) {
    return static_cast<Enum>(stored) <= last ? static_cast<Enum>(stored) : Enum{};
}

template <class Enum>
void store_byte(std::byte& place, Enum value) {
    std::atomic_ref(place).store(static_cast<std::byte>(value), std::memory_order_relaxed);
}

std::optional<Note> parse_note(ByteView slot) {
    Reader reader(slot);
    const auto activity = Activity{reader.fixed<std::uint8_t>()};
    const auto shard = ShardId{reader.fixed<std::uint8_t>()};
    const std::bitset<8> flags(reader.fixed<std::uint8_t>());
    Note note{.activity = activity,
              .blob = {.shard = shard, .shipped = flags[0], .checksum = reader.fixed<std::uint64_t>()},
              .unproven = flags[1],
              .first_use = flags[2],
              .listed = flags[4],
              .subject = reader.id<Digest>()};
    if (slot.size() != first_slot_size) {
        note.purpose = enum_from(std::byte{reader.fixed<std::uint8_t>()}, Purpose::by_draw);
        note.shortcut = enum_from(std::byte{reader.fixed<std::uint8_t>()}, Shortcut::interface_part);
        note.ancestry.program = Tag{reader.fixed<std::uint64_t>()};
        note.ancestry.layout = Tag{reader.fixed<std::uint64_t>()};
        for (Tag& shader : note.ancestry.shaders) {
            shader = Tag{reader.fixed<std::uint64_t>()};
        }
        note.fate = enum_from(slot[fate_offset], Fate::stuck);
    }
    const ByteView checked = slot.first(slot.size() - reader.rest().size());
    const bool known = activity != Activity::none && activity <= Activity::acquit && shard <= engine_shard;
    return known && reader.fixed<std::uint64_t>() == hash64(checked) ? std::optional(note) : std::nullopt;
}

Result<FileLock> create_journal(Folder& folder) {
    if (const Result<> made = folder.storage.create_directories(folder.path()); !made) {
        return made.error();
    }
    // Between its creation and its lock, another process may take the file for a dead one's.
    std::random_device random;
    for (int attempts_left = 3;; --attempts_left) {
        const std::string name = numbered_name(FileKind::journal, std::uint64_t{random()} << 32 | random());
        Result<FileLock> file = FileLock::take(folder.storage, folder.path(name), journal_format.max_size);
        if (!file) {
            (void)folder.storage.remove(folder.path(name));
        }
        if (file || file.error().code != Errc::busy || attempts_left == 0) {
            return file;
        }
    }
}

} // namespace

std::optional<Testimony> parse_journal(ByteView file) {
    const Envelope header = unseal(journal_format, file.first(std::min(file.size(), envelope_size)));
    if (header.refusal == Refusal::newer_format) {
        return std::nullopt;
    }
    Testimony journal;
    const std::size_t slot_size = header.version == 1 ? first_slot_size : journal_slot_size;
    const std::size_t slots = header.refusal ? 0 : std::min(file.size() / slot_size, journal_slots + 1);
    for (std::size_t i = 1; i < slots; ++i) {
        if (const std::optional<Note> note = parse_note(file.subspan(i * slot_size, slot_size))) {
            journal.notes.push_back(*note);
        }
    }
    journal.farewell = slots > 0 ? enum_from(file[farewell_offset], Farewell::quit) : Farewell::none;
    return journal;
}

Journal::Journal(Folder& folder) {
    if (!folder.is_kept()) {
        return;
    }
    Result<FileLock> file = create_journal(folder);
    if (!file) {
        // Whatever stops this will stop a save too, and the warning is given there.
        folder.log.info("going on without a crash journal: {}", file.error().message);
        return;
    }
    bytes_ = file_.emplace(*std::move(file)).bytes();
    const Bytes header = seal(journal_format, {});
    std::copy(header.begin(), header.end(), bytes_.begin());
    enrol(*this);
}

Journal::~Journal() {
    disenrol(*this);
    const auto taken = [](const Claim& claim) { return claim.holder.load() != platform::ThreadNumber::none; };
    if (file_ && std::any_of(claims_.begin(), claims_.end(), taken)) {
        file_->leave();
    }
}

std::span<std::byte> Journal::slot(std::size_t index) const {
    return bytes_.subspan((index + 1) * journal_slot_size, journal_slot_size);
}

void Journal::write(std::size_t index, const Note& note) const {
    unsigned flags = 0;
    for (const bool flag : {note.listed, false, note.first_use, note.unproven, note.blob.shipped}) {
        flags = flags << 1 | (flag ? 1 : 0);
    }
    BasicWriter<SlotBuffer> writer;
    writer.fixed(static_cast<std::uint8_t>(note.activity));
    writer.fixed(static_cast<std::uint8_t>(note.blob.shard));
    writer.fixed(static_cast<std::uint8_t>(flags));
    writer.fixed(note.blob.checksum);
    writer.id(note.subject);
    writer.fixed(static_cast<std::uint8_t>(note.purpose));
    writer.fixed(static_cast<std::uint8_t>(note.shortcut));
    writer.fixed(static_cast<std::uint64_t>(note.ancestry.program));
    writer.fixed(static_cast<std::uint64_t>(note.ancestry.layout));
    for (const Tag shader : note.ancestry.shaders) {
        writer.fixed(static_cast<std::uint64_t>(shader));
    }
    writer.fixed(hash64(writer.view()));
    store_byte(slot(index)[fate_offset], note.fate);
    std::copy_n(writer.view().data(), writer.size(), slot(index).data());
}

void Journal::keep(const Note& note) {
    const std::size_t index = next_kept_.fetch_add(1, std::memory_order_relaxed);
    if (!bytes_.empty() && index < journal_slots) {
        write(index, note);
    }
}

void Journal::seal_fate(platform::ThreadNumber thread, Fate fate) const {
    for (std::size_t index = 0; index < scope_slots; ++index) {
        if (claims_[index].holder.load(std::memory_order_relaxed) == thread) {
            store_byte(slot(index)[fate_offset], fate);
        }
    }
}

void Journal::bid(Farewell farewell) const {
    store_byte(bytes_[farewell_offset], farewell);
}

Farewell Journal::farewell() const {
    return static_cast<Farewell>(std::atomic_ref(bytes_[farewell_offset]).load(std::memory_order_relaxed));
}

Journal::Scope::Scope(Journal& journal, const Note& note) : journal_(journal) {
    // Threads mostly keep to a slot, and a cache line, of their own.
    const platform::ThreadNumber thread = platform::thread_number();
    const auto home = static_cast<std::size_t>(mix(static_cast<std::uint64_t>(thread), 0));
    for (std::size_t i = 0; i < scope_slots && !journal.bytes_.empty(); ++i) {
        const std::size_t index = (home + i) % scope_slots;
        if (platform::ThreadNumber free = platform::ThreadNumber::none;
            journal.claims_[index].holder.compare_exchange_strong(free, thread, std::memory_order_acquire)) {
            journal.write(index, note);
            slot_ = index;
            break;
        }
    }
}

Journal::Scope::~Scope() {
    if (slot_) {
        journal_.slot(*slot_)[0] = static_cast<std::byte>(Activity::none);
        journal_.claims_[*slot_].holder.store(platform::ThreadNumber::none, std::memory_order_release);
    }
}

} // namespace pso::store
