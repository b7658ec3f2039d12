#include "tool/list/merging.hpp"

#include "base/hash.hpp"
#include "list/launch_time.hpp"
#include "list/list_data.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace pso::tool::lists {
namespace {

/// The fingerprints of the recordings whose launches a list counts.
using Recordings = std::set<std::uint64_t>;

/// Starts the later fields of a list that names its recordings.
constexpr std::string_view recordings_marker = "RECS";

/// Of what the launches left in the list, whatever the order of its rows. Nothing if no launch is counted in it.
std::optional<std::uint64_t> fingerprint(const detail::ListData& data) {
    bool recorded = data.launches != 0;
    std::uint64_t sum = data.launches;
    for (std::size_t row = 0; row < data.keys.size(); ++row) {
        const Usage& usage = data.notes[row].usage;
        if (usage.launches != 0) {
            Writer record;
            record.fixed(key::digest(data.encoded(row)).low);
            record.fixed(usage.launches);
            record.fixed(static_cast<std::uint64_t>(usage.last_launch));
            record.fixed(usage.first_use);
            record.fixed(usage.compile_us);
            sum += hash64(record.view());
            recorded = true;
        }
    }
    return recorded ? std::optional(sum) : std::nullopt;
}

struct Origin {
    Recordings recordings;
    Bytes other_fields; ///< The list's later fields without them.
};

/// A list that names no recordings is itself one. So is a list to which something else has since added launches.
Origin origin_of(const detail::ListData& data) {
    Reader in(data.later_fields);
    const bool marked = as_text(in.raw(recordings_marker.size())) == recordings_marker;
    const auto launches = in.fixed<std::uint32_t>();
    Recordings found;
    for (auto left = in.fixed<std::uint32_t>(); marked && in.ok() && left > 0; --left) {
        found.insert(in.fixed<std::uint64_t>());
    }
    Origin origin = marked && in.ok() ? Origin{std::move(found), {in.rest().begin(), in.rest().end()}}
                                      : Origin{{}, data.later_fields};
    if (origin.recordings.empty() || launches != data.launches) {
        if (const std::optional<std::uint64_t> own = fingerprint(data)) {
            origin.recordings.insert(*own);
        }
    }
    return origin;
}

void put_recordings(const Recordings& recordings, detail::ListData& data) {
    if (recordings.empty() || (recordings.size() == 1 && *recordings.begin() == fingerprint(data))) {
        return;
    }
    Writer out;
    out.raw(as_bytes(recordings_marker));
    out.fixed(data.launches);
    out.fixed(static_cast<std::uint32_t>(recordings.size()));
    for (const std::uint64_t recording : recordings) {
        out.fixed(recording);
    }
    out.raw(data.later_fields);
    data.later_fields = std::move(out).take();
}

struct Plan {
    Recordings all;
    std::vector<bool> repeated;
};

/// The lists with the most recordings count first, so that a recording is found inside one that is given after it.
Plan plan_merge(std::span<const std::string> paths, const Log& log, Damage damage) {
    const Log silent([](LogLevel, std::string_view) {});
    std::vector<Recordings> inside;
    for (const std::string& path : paths) {
        const List input = load_list(path, silent, damage);
        inside.push_back(origin_of(detail::ListData::of(input)).recordings);
    }
    std::vector<std::size_t> order(paths.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return std::pair(inside[b].size(), a) < std::pair(inside[a].size(), b);
    });

    Plan plan{.repeated = std::vector<bool>(paths.size())};
    for (const std::size_t input : order) {
        const std::size_t before = plan.all.size();
        plan.all.insert(inside[input].begin(), inside[input].end());
        const std::size_t known = inside[input].size() - (plan.all.size() - before);
        plan.repeated[input] = known != 0 && known == inside[input].size();
        if (plan.repeated[input]) {
            log.warn("{}: another of the lists has its launches, so they count once", paths[input]);
        } else if (known != 0) {
            log.warn("{}: it shares {} with other lists, whose launches may count twice", paths[input],
                     counted(known, "recording"));
        }
    }
    return plan;
}

/// The game adds each launch to its recording, and leaves alone the rows that it did not draw with. So a row from an
/// earlier launch that `merged` has to the letter came from an earlier copy of this recording.
void uncount_unchanged_rows(detail::ListData& input, const detail::ListData& merged) {
    std::int64_t latest = 0;
    for (const list::Notes& notes : input.notes) {
        latest = list::is_later(notes.usage.last_launch, latest) ? notes.usage.last_launch : latest;
    }
    for (std::size_t row = 0; row < input.keys.size(); ++row) {
        Usage& usage = input.notes[row].usage;
        const bool earlier = usage.last_launch != 0 && usage.last_launch != latest;
        const std::optional<std::uint32_t> known = earlier ? merged.find(input.encoded(row)) : std::nullopt;
        if (known && merged.notes[*known].usage == usage) {
            usage.launches = 0;
        }
    }
}

} // namespace

Merged merge_recordings(std::span<const std::string> paths, const Log& log, Damage damage) {
    const Plan plan = plan_merge(paths, log, damage);
    Merged merged;
    // A repeated list may have rows that were pruned from the one that counts it. They come back with its counts.
    std::vector<std::uint32_t> least_launches;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        List input = load_list(paths[i], log, damage);
        detail::ListData& data = detail::ListData::of(input);
        data.later_fields = origin_of(data).other_fields;
        if (std::ranges::any_of(data.notes,
                                [](const auto& notes) { return list::is_ahead(notes.usage.last_launch); })) {
            log.warn("{}: a wrong clock dated a launch in the future, so it counts as the earliest", paths[i]);
        }
        std::vector<std::uint32_t> uncounted;
        if (plan.repeated[i]) {
            merged.repeated.push_back(paths[i]);
            data.launches = 0;
            for (list::Notes& notes : data.notes) {
                uncounted.push_back(std::exchange(notes.usage.launches, 0));
            }
        } else {
            uncount_unchanged_rows(data, detail::ListData::of(merged.list));
        }
        unwrap(merged.list.merge(input), paths[i]);
        least_launches.resize(merged.list.size());
        for (std::size_t row = 0; row < uncounted.size(); ++row) {
            std::uint32_t& least = least_launches[*detail::ListData::of(merged.list).find(data.encoded(row))];
            least = std::max(least, uncounted[row]);
        }
    }
    detail::ListData& all = detail::ListData::of(merged.list);
    for (std::size_t row = 0; row < least_launches.size(); ++row) {
        all.notes[row].usage.launches = std::max(all.notes[row].usage.launches, least_launches[row]);
    }
    put_recordings(plan.all, all);
    return merged;
}

void inherit_recordings(const List& source, List& made) {
    Origin origin = origin_of(detail::ListData::of(source));
    detail::ListData& data = detail::ListData::of(made);
    data.later_fields = std::move(origin.other_fields);
    put_recordings(origin.recordings, data);
}

} // namespace pso::tool::lists
