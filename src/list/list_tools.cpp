#include <psocache/list_tools.hpp>

#include "base/text.hpp"
#include "key/interface.hpp"
#include "list/launch_time.hpp"
#include "list/list_data.hpp"
#include "list/replay.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace pso::list {
namespace {

/// Asks the Source about each distinct program, layout and set of targets once.
class GoneAssets {
public:
    GoneAssets(const detail::ListData& data, const PruneOptions& options) : data_(data), options_(options) {
        for (std::size_t part = 0; part < answers_.size(); ++part) {
            answers_[part].resize(data.tables[part].size());
        }
    }

    bool in_row(std::size_t row) {
        return in_part(row, key::PartKind::program) || (options_.layouts && in_part(row, key::PartKind::layout)) ||
               (options_.passes && in_part(row, key::PartKind::targets));
    }

private:
    bool in_part(std::size_t row, key::PartKind kind) {
        const auto part = static_cast<std::size_t>(kind);
        std::optional<bool>& answer = answers_[part][data_.keys[row][part]];
        if (!answer) {
            // A part that this version cannot read may well have its assets.
            PsoDesc desc;
            answer = key::decode(kind, data_.encoded(row)[part], desc) && names_one(desc);
        }
        return *answer;
    }

    [[nodiscard]] bool names_one(const PsoDesc& desc) const {
        Source& source = *options_.source;
        const auto gone = [](const Result<Asset>& asset) { return !asset && asset.error().code == Errc::not_found; };
        const auto is_gone = [&](LayoutId id) { return id && gone(source.layout(id)); };
        return std::any_of(desc.program.stages.begin(), desc.program.stages.end(),
                           [&](const ShaderStage& stage) { return gone(source.shader(stage)); }) ||
               is_gone(desc.layout) ||
               std::ranges::any_of(desc.program.d3d12.associations, is_gone, &D3d12Association::layout) ||
               (desc.targets.pass && gone(source.pass(desc.targets.pass)));
    }

    const detail::ListData& data_;
    const PruneOptions& options_;
    std::array<std::vector<std::optional<bool>>, key::part_count> answers_;
};

/// Whether `desc` had an old id. The renames that it needed leave `unmatched`.
bool rename_ids(PsoDesc& desc, const Renames& renames, Renames& unmatched) {
    bool renamed = false;
    const auto rename = [&](auto& id, const auto& table, auto& unused) {
        if (const auto found = table.find(id); found != table.end()) {
            unused.erase(id);
            renamed = renamed || id != found->second;
            id = found->second;
        }
    };
    for (ShaderStage& stage : desc.program.stages) {
        rename(stage.shader, renames.shaders, unmatched.shaders);
    }
    rename(desc.layout, renames.layouts, unmatched.layouts);
    for (D3d12Association& association : desc.program.d3d12.associations) {
        rename(association.layout, renames.layouts, unmatched.layouts);
    }
    rename(desc.targets.pass, renames.passes, unmatched.passes);
    return renamed;
}

} // namespace
} // namespace pso::list

namespace pso {

ListDiff diff(const List& before, const List& after) {
    ListDiff found;
    std::vector<bool> stays(before.size());
    for (std::size_t row = 0; row < after.size(); ++row) {
        const std::optional<std::uint32_t> old =
            detail::ListData::of(before).find(detail::ListData::of(after).encoded(row));
        if (!old) {
            found.added.push_back(row);
            continue;
        }
        stays[*old] = true;
        if (before.row(*old) != after.row(row)) {
            found.changed.push_back({*old, row});
        }
    }
    for (std::size_t row = 0; row < before.size(); ++row) {
        if (!stays[row]) {
            found.removed.push_back(row);
        }
    }
    return found;
}

std::vector<std::size_t> uncovered(const List& shipped, const List& recorded) {
    const detail::ListData& known = detail::ListData::of(shipped);
    const detail::ListData& used = detail::ListData::of(recorded);
    const auto is_outdated = [](const Usage& listed, const Usage& seen) {
        return !key::compatible(listed.interface_hash, seen.interface_hash) &&
               !list::is_later(listed.last_launch, seen.last_launch);
    };

    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < recorded.size(); ++row) {
        const std::optional<std::uint32_t> listed = known.find(used.encoded(row));
        if (!listed || is_outdated(known.notes[*listed].usage, used.notes[row].usage)) {
            rows.push_back(row);
        }
    }
    std::sort(rows.begin(), rows.end(), [&](std::size_t a, std::size_t b) {
        return std::pair(used.notes[a].usage.first_use, a) < std::pair(used.notes[b].usage.first_use, b);
    });
    return rows;
}

Pruned prune(const List& list, const PruneOptions& options) {
    const detail::ListData& data = detail::ListData::of(list);
    std::optional<list::GoneAssets> gone;
    if (options.source != nullptr) {
        gone.emplace(data, options);
    }

    Pruned pruned;
    list::RowCopier copier(data, detail::ListData::of(pruned.list));
    for (std::size_t row = 0; row < list.size(); ++row) {
        const Usage& usage = data.notes[row].usage;
        if (usage.launches < options.min_launches) {
            ++(usage.launches == 0 ? pruned.unused : pruned.rare);
        } else if (usage.last_launch != 0 && usage.last_launch < options.used_since) {
            ++pruned.old;
        } else if (gone && gone->in_row(row)) {
            ++pruned.gone;
        } else {
            copier.copy(row);
        }
    }
    return pruned;
}

namespace {

/// Renaming changes the digest of a library, so the rows that link it have to follow.
class LinkRenamer {
public:
    LinkRenamer(const List& list, const Renames& renames, Renames& unmatched)
        : list_(list), renames_(renames), unmatched_(unmatched) {}

    /// True if anything has changed.
    bool rename(PsoDesc& desc) {
        bool changed = list::rename_ids(desc, renames_, unmatched_);
        for (Digest& library : desc.program.libraries) {
            const Digest after = digest_after(library);
            changed = std::exchange(library, after) != after || changed;
        }
        return changed;
    }

private:
    Digest digest_after(Digest library) {
        for (std::size_t row = rows_.size(); row < list_.size(); ++row) {
            rows_.emplace(list_.digest(row), row);
        }
        const auto [known, fresh] = renamed_.try_emplace(library, library);
        const auto row = rows_.find(library);
        if (Result<PsoDesc> desc = fresh && row != rows_.end() ? list_.desc(row->second) : Error{};
            desc && rename(*desc)) {
            const Result<Digest> after = digest(*desc);
            known->second = after ? *after : library;
        }
        return known->second;
    }

    const List& list_;
    const Renames& renames_;
    Renames& unmatched_;
    std::map<Digest, std::size_t> rows_; ///< It is filled for the first link.
    std::map<Digest, Digest> renamed_;
};

} // namespace

Result<Remapped> remap(const List& list, const Renames& renames) {
    Remapped remapped{.unmatched = renames};
    detail::ListData& out = detail::ListData::of(remapped.list);
    list::RowCopier copier(detail::ListData::of(list), out);
    LinkRenamer renamer(list, renames, remapped.unmatched);
    for (std::size_t row = 0; row < list.size(); ++row) {
        Result<PsoDesc> desc = list.desc(row);
        if (!desc || !renamer.rename(*desc)) {
            remapped.unsupported += desc ? 0 : 1;
            copier.copy(row);
            continue;
        }
        const Result<key::EncodedParts> parts = key::encode(*desc);
        if (!parts) {
            return with_context("PSO " + to_string(list.digest(row)), parts.error());
        }
        out.insert(out.intern(key::views(*parts)), copier.notes(row));
        ++remapped.changed;
    }
    return remapped;
}

std::size_t count_folded(const List& list, DynamicSet states) {
    key::Interner interner;
    list::Replay replay(list, interner);
    std::unordered_set<PsoKey, key::KeyHash> folded;
    std::size_t unreadable = 0;
    for (std::uint32_t row = 0; row < list.size(); ++row) {
        if (const Result<PsoKey> key = replay.key(row)) {
            folded.insert(interner.fold(*key, states));
        } else {
            ++unreadable;
        }
    }
    return folded.size() + unreadable;
}

Result<Budget> budget(const BudgetOptions& options) {
    if (options.stall.count() < 0) {
        return make_error(Errc::invalid, "stall: must not be negative");
    }
    if (options.latency.count() <= 0) {
        return make_error(Errc::invalid, "latency: must be more than zero");
    }
    if (options.workers == 0) {
        return make_error(Errc::invalid, "workers: must be at least 1");
    }
    const std::uint64_t misses =
        std::min(static_cast<std::uint64_t>(options.stall / options.latency), options.pipelines);
    const std::uint64_t baked = options.pipelines - misses;
    const std::uint64_t rounds = baked / options.workers + (baked % options.workers != 0 ? 1 : 0);
    return Budget{.misses = misses,
                  .baked = baked,
                  .coverage = baked == 0 ? 0 : static_cast<double>(baked) / static_cast<double>(options.pipelines),
                  .loading = static_cast<double>(rounds) * options.latency};
}

} // namespace pso
