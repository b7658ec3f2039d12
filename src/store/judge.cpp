#include "store/judge.hpp"

#include <algorithm>
#include <set>

namespace pso::store {
namespace {

/// Within this many seconds, a second opener of the folder is taken to belong to the same launch as the first.
constexpr std::int64_t same_launch = 60;

/// How one call stands to the death of its process.
struct Evidence {
    std::uint32_t weight = 0;
    bool proof = false;     ///< This very call faulted or got stuck.
    bool witnessed = false; ///< The drawing thread was in it.
    bool sole = false;      ///< Every other call that was under way has never been in a death before.
};

class Judge {
public:
    using Kind = Accused::Kind;

    Judge(CrashRecord& record, std::int64_t now)
        : record_(record), now_(now), was_paused_(record.bars(Accused(Kind::precaching), now)) {}

    /// Version 1 of the journal led to marks under an item's whole content hash, and to bans that kills could earn.
    void convert_old_marks() {
        for (const auto& [key, mark] : std::map(record_.marks())) {
            if (key.high > 0xffff) {
                record_.acquit(key);
                record_.strike({Kind::pso, key}, mark.strikes < 2 ? threshold::suspect : threshold::shunned, mark.time);
            }
        }
    }

    void hear(const Testimony& journal) {
        std::vector<Note> faulted;
        std::vector<Note> stuck;
        std::vector<Note> others;
        for (const Note& note : journal.notes) {
            if (note.activity == Activity::acquit) {
                record_.acquit(note.subject);
            } else {
                (note.fate == Fate::faulted ? faulted : note.fate == Fate::stuck ? stuck : others).push_back(note);
            }
        }
        weighed_.clear();
        programs_.clear();
        // Of several calls that are stuck, all but one may only be waiting for that one inside the driver.
        weigh(stuck, stuck.size() == 1 ? Cause::these : Cause::unknown);
        if (!faulted.empty()) {
            weigh(faulted, Cause::these);
        } else if (journal.farewell != Farewell::quit) {
            weigh(others, journal.farewell == Farewell::crash ? Cause::elsewhere : Cause::unknown);
        }
    }

    [[nodiscard]] Verdict conclude(bool others_running) {
        const Accused precaching(Kind::precaching);
        if (!verdict_.blobs.empty()) {
            const Accused streak(Kind::blob_streak);
            verdict_.discard_all_blobs = record_.strike(streak, 1, now_) >= streak.limit() ||
                                         record_.bars(precaching, now_) ||
                                         record_.find(Accused(Kind::rebuilt_blobs)) != nullptr;
        }
        if (verdict_.discard_all_blobs) {
            record_.strike(Accused(Kind::rebuilt_blobs), 1, now_);
            record_.convict(Accused(Kind::shipped_blobs), now_);
            record_.acquit(Accused(Kind::blob_streak).key());
            record_.acquit(precaching.key());
        }
        if (!died_) {
            end_streaks(others_running);
        } else if (!was_paused_ && record_.bars(precaching, now_)) {
            // Each strike from the limit on is one launch without precaching: 1, 1, 2, 4 and so on, up to 64.
            const std::uint32_t pauses = std::clamp(record_.strike(Accused(Kind::pauses), 1, now_), 2U, 8U);
            record_.put(precaching, {.strikes = precaching.limit() - 1 + (1U << (pauses - 2)), .time = now_});
        }
        record_.forget_old(now_);
        return verdict_;
    }

private:
    enum class Cause : std::uint8_t { these, unknown, elsewhere };

    [[nodiscard]] bool has_past(const Note& note) const {
        const auto marked = [&](const Accused& accused) { return record_.find(accused) != nullptr; };
        if (note.activity != Activity::create) {
            return marked({note.activity == Activity::serialize ? Kind::serialize : Kind::load, note.blob.shard});
        }
        return marked({Kind::pso, note.subject}) || marked({Kind::shortcut, note.subject}) ||
               marked({Kind::hit, note.subject}) ||
               std::any_of(note.ancestry.shaders.begin(), note.ancestry.shaders.end(),
                           [&](Tag shader) { return marked({Kind::shader, shader}); });
    }

    void weigh(std::span<const Note> notes, Cause cause) {
        std::vector<const Note*> known;
        for (const Note& note : notes) {
            if (has_past(note)) {
                known.push_back(&note);
            }
        }
        std::size_t creations = 0;
        for (const Note& note : notes) {
            died_ = true;
            const std::uint32_t usual = note.purpose == Purpose::ahead ? weight::ahead : weight::draw;
            const Evidence evidence{.weight = cause == Cause::these     ? weight::proof
                                              : cause == Cause::unknown ? usual
                                                                        : weight::elsewhere,
                                    .proof = cause == Cause::these,
                                    .witnessed = cause != Cause::these && note.purpose == Purpose::by_draw,
                                    .sole = notes.size() == 1 || (known.size() == 1 && known[0] == &note)};
            if (note.activity == Activity::serialize) {
                weigh_export(note, evidence);
                continue;
            }
            if (note.purpose == Purpose::ahead) {
                add(Accused(Kind::precaching), 1);
            }
            if (note.activity == Activity::create) {
                ++creations;
                weigh_creation(note, evidence);
            } else {
                weigh_cache(note, evidence, {Kind::load, note.blob.shard});
            }
        }
        if (creations > 1 && cause != Cause::elsewhere) {
            add(Accused(Kind::overlap), 1);
        }
    }

    /// Once for each death. Answers the new total.
    std::uint32_t add(const Accused& accused, std::uint32_t strikes) {
        const bool first = weighed_.insert(accused.key()).second;
        return first ? record_.strike(accused, strikes, now_) : record_.strikes(accused);
    }

    void weigh_export(const Note& note, const Evidence& evidence) {
        if (evidence.weight == weight::elsewhere) {
            // The thread that faulted may be the driver's own, so even these deaths must come to an end.
            if (add({Kind::beside_export, note.blob.shard}, evidence.weight) >= threshold::convicted) {
                record_.convict(Accused(Kind::any_serialize), now_);
            }
            return;
        }
        const Accused shard(Kind::serialize, note.blob.shard);
        // Kills fall in any export, but a crash keeps to the first one, or to the same one.
        if (add(shard, evidence.proof ? 2 : 1) >= shard.limit() || note.unproven) {
            add(Accused(Kind::any_serialize), evidence.proof && note.unproven ? 4 : 2);
        }
    }

    void weigh_creation(const Note& note, const Evidence& evidence) {
        if (note.shortcut != Shortcut::none) {
            // The whole pipeline can be compiled instead, so a shortcut is given up early and convicts no shader.
            const Accused shortcut(Kind::shortcut, note.subject);
            const bool was_taken = record_.strikes(shortcut) < threshold::shunned;
            const bool is_taken =
                add(shortcut, evidence.proof ? threshold::shunned : evidence.weight) < threshold::shunned;
            if ((was_taken && !is_taken) || (note.unproven && evidence.weight != weight::elsewhere)) {
                add(Accused(note.shortcut), 1);
            }
        } else if (!note.listed) {
            add({Kind::pso, note.subject}, evidence.weight);
        }
        if (note.listed || note.first_use) {
            weigh_cache(note, evidence, {Kind::hit, note.subject});
        }
        // The compiler has managed whatever a blob lists.
        if (note.listed) {
            return;
        }
        if (note.ancestry.program != Tag::none) {
            add({Kind::program, note.ancestry.program}, evidence.weight);
        }
        for (const Tag shader : note.ancestry.shaders) {
            const Accused accused(Kind::shader, shader);
            if (shader == Tag::none) {
                continue;
            }
            // A little more for one that several programs had in common, so that it stands out from their others.
            const auto [first, is_new] = programs_.try_emplace(shader, note.ancestry.program);
            if (is_new) {
                add(accused, evidence.weight);
            } else if (first->second != Tag::none && first->second != note.ancestry.program) {
                first->second = Tag::none;
                record_.strike(accused, evidence.weight == weight::elsewhere ? 0 : 1, now_);
            }
        }
        if (note.shortcut == Shortcut::none && !note.first_use && evidence.sole &&
            (evidence.proof || evidence.witnessed)) {
            ban(note, evidence);
        }
    }

    /// The shader that has more against it than any other of the note's. Of two that have only died together, either
    /// may be innocent.
    [[nodiscard]] Tag most_blamed_shader(const Note& note) const {
        std::array shaders = note.ancestry.shaders;
        const auto blame = [&](Tag shader) { return record_.strikes({Kind::shader, shader}); };
        std::sort(shaders.begin(), shaders.end(), [&](Tag a, Tag b) { return blame(a) > blame(b); });
        return blame(shaders[0]) > blame(shaders[1]) ? shaders[0] : Tag::none;
    }

    /// Bans the widest thing that the evidence is enough for.
    void ban(const Note& note, const Evidence& evidence) {
        const auto convicts = [&](Kind weight, Kind ban, Tag tag) {
            if (record_.strikes({weight, tag}) < (evidence.proof ? threshold::proven : threshold::convicted + 1)) {
                return false;
            }
            // A row from before a patch may crash only because of its old layout, which the game never draws with.
            const Accused narrow = Accused::with_layout(ban, tag, note.ancestry.layout);
            const Accused banned = note.purpose == Purpose::ahead ? narrow : Accused(ban, tag);
            if (const Mark* const earlier = record_.find(narrow);
                earlier != nullptr && record_.find(banned) == nullptr) {
                record_.put(banned, *earlier);
            }
            record_.convict(banned, now_);
            return true;
        };
        if (convicts(Kind::shader, Kind::shader_ban, most_blamed_shader(note)) ||
            convicts(Kind::program, Kind::program_ban, note.ancestry.program)) {
            return;
        }
        if (evidence.proof || record_.strikes({Kind::pso, note.subject}) >= threshold::convicted) {
            record_.convict({Kind::pso_ban, note.subject}, now_);
        }
    }

    /// A death while the driver opened a cache, or may have been reading one.
    void weigh_cache(const Note& note, const Evidence& evidence, const Accused& accused) {
        const bool reads = note.activity != Activity::create || note.listed;
        const std::uint32_t before = record_.strikes(accused);
        // With no success of its kind before it, a death has had less room to be a coincidence.
        const bool counts_double = evidence.witnessed && evidence.weight != weight::elsewhere && note.unproven &&
                                   reads && note.shortcut == Shortcut::none;
        const std::uint32_t total = add(accused, evidence.weight * (counts_double ? 2 : 1));
        const Accused shard(Kind::shard, note.blob.shard);
        const bool on_probation =
            note.activity != Activity::open_empty && reads && evidence.weight != weight::elsewhere &&
            (record_.find(shard) != nullptr || record_.find(Accused(Kind::rebuilt_blobs)) != nullptr);
        const bool proven = evidence.proof && (reads || total >= threshold::proven);
        const bool convicted = evidence.witnessed && total >= threshold::convicted;
        if (!on_probation && !proven && !convicted) {
            return;
        }
        if (note.activity == Activity::open_empty) {
            record_.convict(Accused(Kind::empty_cache), now_);
        } else if (std::find(verdict_.blobs.begin(), verdict_.blobs.end(), note.blob) == verdict_.blobs.end()) {
            verdict_.blobs.push_back(note.blob);
            // If the rebuilt blob has done the same, the driver cannot read what it writes.
            const bool again = before >= threshold::convicted || record_.find(shard) != nullptr;
            again ? record_.convict(shard, now_) : (void)record_.strike(shard, 1, now_);
            record_.put(accused, {.strikes = threshold::convicted, .time = now_});
        }
    }

    /// Kills look the same as these streaks, so they must not linger.
    void end_streaks(bool others_running) {
        const auto just_judged = [&](const Accused& streak) {
            const Mark* const mark = record_.find(streak);
            return others_running && mark != nullptr && mark->time > now_ - same_launch;
        };
        const Accused precaching(Kind::precaching);
        if (record_.bars(precaching, now_)) {
            // The launch that lived did not precache, so the first that does gets a single try.
            if (!just_judged(precaching)) {
                record_.put(precaching, {.strikes = record_.strikes(precaching) - 1, .time = now_});
            }
            return;
        }
        for (const Accused& streak :
             {precaching, Accused(Kind::pauses), Accused(Kind::overlap), Accused(Kind::blob_streak)}) {
            if (!just_judged(streak)) {
                record_.acquit(streak.key());
            }
        }
    }

    CrashRecord& record_;
    const std::int64_t now_;
    const bool was_paused_;
    Verdict verdict_;
    std::set<Digest> weighed_;    ///< What the death that is being heard has added to.
    std::map<Tag, Tag> programs_; ///< For each of its shaders, the one program that has had it, if it is only one.
    bool died_ = false;
};

} // namespace

Verdict judge(CrashRecord& record, std::span<const Testimony> journals, std::int64_t now, bool others_running) {
    Judge judge(record, now);
    judge.convert_old_marks();
    for (const Testimony& journal : journals) {
        judge.hear(journal);
    }
    return judge.conclude(others_running);
}

} // namespace pso::store
