#include <psocache/list_tools.hpp>

#include "base/text.hpp"
#include "key/interface.hpp"
#include "list/launch_time.hpp"
#include "list/list_data.hpp"
#include "list/replay.hpp"

#include <algorithm>
#include <unordered_set>

namespace pso::list {
namespace {

/// Asks the Source about each program once.
class GoneShaders {
public:
    GoneShaders(const detail::ListData& data, Source& source)
        : data_(data), source_(source), answers_(data.table(Table::program).size()) {}

    bool in_row(std::size_t row) {
        const std::uint32_t program = data_.keys[row][0];
        if (!answers_[program]) {
            const std::vector<ShaderStage>& stages = desc_.program.stages;
            // A program that this version cannot read may well have its shaders.
            answers_[program] =
                key::decode(key::PartKind::program, data_.table(Table::program)[program], desc_) &&
                std::any_of(stages.begin(), stages.end(), [&](const ShaderStage& stage) { return is_gone(stage); });
        }
        return *answers_[program];
    }

private:
    bool is_gone(const ShaderStage& stage) {
        const Result<Asset> asset = source_.shader(stage);
        return !asset && asset.error().code == Errc::not_found;
    }

    const detail::ListData& data_;
    Source& source_;
    std::vector<std::optional<bool>> answers_;
    PsoDesc desc_;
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
    std::optional<list::GoneShaders> gone;
    if (options.source != nullptr) {
        gone.emplace(data, *options.source);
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

Result<Remapped> remap(const List& list, const Renames& renames) {
    Remapped remapped{.unmatched = renames};
    detail::ListData& out = detail::ListData::of(remapped.list);
    list::RowCopier copier(detail::ListData::of(list), out);
    for (std::size_t row = 0; row < list.size(); ++row) {
        Result<PsoDesc> desc = list.desc(row);
        if (!desc || !list::rename_ids(*desc, renames, remapped.unmatched)) {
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
