#include "store/absences.hpp"

#include <algorithm>

namespace pso::store {
namespace {

constexpr std::size_t encoded_absence_size = 17;
constexpr std::size_t max_absences = 900'000;
static_assert(max_absences * encoded_absence_size + 64 < absences_format.max_size);

/// Sorts them, and keeps the highest count of each PSO.
void consolidate(std::vector<Absence>& absences) {
    std::sort(absences.rbegin(), absences.rend());
    const auto same_pso = [](const Absence& a, const Absence& b) { return a.pso == b.pso; };
    absences.erase(std::unique(absences.begin(), absences.end(), same_pso), absences.end());
    std::reverse(absences.begin(), absences.end());
}

} // namespace

Bytes encode_absences(std::span<const Absence> absences) {
    Writer writer;
    if (!absences.empty()) {
        writer.varint(absences.size());
    }
    for (const Absence& absence : absences) {
        writer.id(absence.pso);
        writer.fixed(absence.launches);
    }
    return std::move(writer).take();
}

std::optional<std::vector<Absence>> parse_absences(ByteView payload) {
    Reader reader(payload);
    std::vector<Absence> absences(reader.count(encoded_absence_size));
    for (Absence& absence : absences) {
        absence = {.pso = reader.id<Digest>(), .launches = reader.fixed<std::uint8_t>()};
    }
    return reader.finished() ? std::optional(std::move(absences)) : std::nullopt;
}

Absences::Absences(Folder& folder, std::span<const FileInfo> files)
    : file_(folder, FileKind::absences, absences_format) {
    file_.read(files, [&](ByteView payload) {
        const std::optional<std::vector<Absence>> read = parse_absences(payload);
        if (read) {
            earlier_.insert(earlier_.end(), read->begin(), read->end());
        }
        return read.has_value();
    });
    consolidate(earlier_);
}

std::uint8_t Absences::earlier_launches(Digest pso) const {
    const auto found = std::lower_bound(earlier_.begin(), earlier_.end(), Absence{pso});
    return found != earlier_.end() && found->pso == pso ? found->launches : 0;
}

bool Absences::is_forgotten(Digest pso) const {
    if (earlier_launches(pso) < launches_to_forget) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    return !present_.contains(pso);
}

bool Absences::note_gone(Digest pso, std::uint8_t launches) {
    const std::lock_guard lock(mutex_);
    missed_any_.store(true, std::memory_order_relaxed);
    const bool news = earlier_launches(pso) < launches_to_forget && gone_.insert(pso).second;
    if (news) {
        newly_gone_.push_back({pso, static_cast<std::uint8_t>(earlier_launches(pso) + launches)});
    }
    return news;
}

bool Absences::note_present(Digest pso) {
    const bool was_absent = earlier_launches(pso) != 0;
    if (!was_absent && !missed_any_.load(std::memory_order_relaxed)) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    const bool news = (was_absent || gone_.contains(pso)) && present_.insert(pso).second;
    if (news) {
        newly_present_.push_back(pso);
    }
    return news;
}

Result<> Absences::save() {
    std::unique_lock lock(mutex_);
    const std::vector<Absence> gone = std::exchange(newly_gone_, {});
    const std::vector<Digest> present = std::exchange(newly_present_, {});
    lock.unlock();
    if (gone.empty() && present.empty() && !write_failed_ && !file_.needs_repair()) {
        return {};
    }
    saved_gone_.insert(saved_gone_.end(), gone.begin(), gone.end());
    saved_present_.insert(present.begin(), present.end());

    std::vector<Absence> absences = earlier_;
    absences.insert(absences.end(), saved_gone_.begin(), saved_gone_.end());
    std::erase_if(absences, [&](const Absence& each) { return saved_present_.contains(each.pso); });
    consolidate(absences);
    absences.resize(std::min(absences.size(), max_absences));

    Result<> written = file_.write(encode_absences(absences));
    write_failed_ = !written;
    return written;
}

} // namespace pso::store
