// A `.psogone`: the recorded PSOs whose content the Source no longer had, and for how many launches.
#pragma once

#include "base/envelope.hpp"
#include "store/numbered_file.hpp"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace pso::store {

inline constexpr FileFormat absences_format{
    .magic = "PSOGONE\n", .name = "list of absent PSOs", .version = 1, .max_size = std::uint64_t{16} << 20};

struct Absence {
    Digest pso{};
    std::uint8_t launches = 0; ///< How many launches have found it gone since one last made it.
    friend auto operator<=>(const Absence&, const Absence&) = default;
};

/// The payload, which is empty if `absences` is. They are in ascending order of their PSOs.
[[nodiscard]] Bytes encode_absences(std::span<const Absence> absences);
[[nodiscard]] std::optional<std::vector<Absence>> parse_absences(ByteView payload);

/// Tells a PSO that a patch has removed from one that was unlucky once. Any thread may call any function but `save`,
/// which is for one at a time.
class Absences {
public:
    /// A PSO is forgotten after this many launches have found it gone.
    static constexpr std::uint8_t launches_to_forget = 3;

    Absences(Folder& folder, std::span<const FileInfo> files);

    /// Whether earlier launches found any PSO gone. It takes no lock.
    [[nodiscard]] bool any() const { return !earlier_.empty(); }
    [[nodiscard]] bool is_forgotten(Digest pso) const;

    // Both answer true if that is news. A launch counts once, as `launches`, and finding a PSO outweighs missing it.
    bool note_gone(Digest pso, std::uint8_t launches = 1);
    bool note_present(Digest pso);

    /// Writes the file if it has changed.
    [[nodiscard]] Result<> save();

private:
    [[nodiscard]] std::uint8_t earlier_launches(Digest pso) const;

    NumberedFile file_;
    /// It is sorted, and unchanged once constructed, so that it is read without a lock.
    std::vector<Absence> earlier_;

    // Only `save` uses these three.
    std::vector<Absence> saved_gone_;
    std::set<Digest> saved_present_;
    bool write_failed_ = false;

    mutable std::mutex mutex_;
    std::set<Digest> gone_;
    std::set<Digest> present_;
    /// What the two sets have gained since the last save. A draw may need the mutex, so `save` copies nothing under it.
    std::vector<Absence> newly_gone_;
    std::vector<Digest> newly_present_;
    /// Whether `gone_` has had anything. It saves taking the lock for each creation, and orders nothing.
    std::atomic<bool> missed_any_{false};
};

} // namespace pso::store
