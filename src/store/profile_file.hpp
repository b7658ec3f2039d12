// A `.psoprofile`: what earlier launches found out about one identity.
#pragma once

#include "base/envelope.hpp"

#include <psocache/profile.hpp>

#include <optional>

namespace pso::store {

inline constexpr FileFormat profile_format{.magic = "PSOPROFL", .name = "profile", .version = 1, .max_size = 4096};

struct Profile {
    Measurements measured{};
    /// Whether the driver ever answers `Hit::yes`. If not, a miss says nothing about a blob.
    Finding reports_hits = Finding::unknown;
    friend bool operator==(const Profile&, const Profile&) = default;
};

/// The payload.
[[nodiscard]] Bytes encode_profile(const Profile& profile);
[[nodiscard]] std::optional<Profile> parse_profile(ByteView payload);

/// Whether `now` knows something that `before` does not. Timings and worker counts differ in every launch, so only
/// their first measurement counts.
[[nodiscard]] bool has_learnt(const Profile& before, const Profile& now);

} // namespace pso::store
