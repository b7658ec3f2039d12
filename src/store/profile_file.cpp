#include "store/profile_file.hpp"

#include <array>

namespace pso::store {
namespace {

/// Pointers to the findings of a Profile, const or not, in the file's order.
template <class AnyProfile>
auto findings_of(AnyProfile& profile) {
    return std::array{&profile.measured.cache_works, &profile.measured.compiles_at_first_draw,
                      &profile.measured.quick_compile_is_faster, &profile.reports_hits};
}

} // namespace

Bytes encode_profile(const Profile& profile) {
    Writer writer;
    writer.fixed(static_cast<std::uint64_t>(profile.measured.compile_time.count()));
    writer.fixed(static_cast<std::uint64_t>(profile.measured.hit_time.count()));
    writer.fixed(profile.measured.compile_workers);
    writer.fixed(profile.measured.hit_workers);
    for (const Finding* finding : findings_of(profile)) {
        writer.fixed(static_cast<std::uint8_t>(*finding));
    }
    return std::move(writer).take();
}

std::optional<Profile> parse_profile(ByteView payload) {
    Reader reader(payload);
    const auto duration = [&] {
        const std::chrono::nanoseconds time(static_cast<std::int64_t>(reader.fixed<std::uint64_t>()));
        if (time.count() < 0 || time > std::chrono::hours(24)) {
            reader.fail();
        }
        return time;
    };
    Profile profile{.measured = {.compile_time = duration(),
                                 .hit_time = duration(),
                                 .compile_workers = reader.fixed<std::uint32_t>(),
                                 .hit_workers = reader.fixed<std::uint32_t>()}};
    for (Finding* finding : findings_of(profile)) {
        *finding = Finding{reader.fixed<std::uint8_t>()};
        if (*finding > Finding::yes) {
            reader.fail();
        }
    }
    return reader.finished() ? std::optional(profile) : std::nullopt;
}

bool has_learnt(const Profile& before, const Profile& now) {
    const auto first_measured = [&]<class T>(T Measurements::* member) {
        return before.measured.*member == T{} && now.measured.*member != T{};
    };
    const auto found = [&](Finding Measurements::* member) {
        return now.measured.*member != Finding::unknown && now.measured.*member != before.measured.*member;
    };
    // That hits are reported is found again at no cost; that they are not takes an extra creation.
    return (now.reports_hits == Finding::no && before.reports_hits != Finding::no) ||
           found(&Measurements::cache_works) || found(&Measurements::compiles_at_first_draw) ||
           found(&Measurements::quick_compile_is_faster) || first_measured(&Measurements::compile_time) ||
           first_measured(&Measurements::hit_time) || first_measured(&Measurements::compile_workers) ||
           first_measured(&Measurements::hit_workers);
}

} // namespace pso::store
