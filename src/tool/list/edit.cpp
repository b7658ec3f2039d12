// The commands that make a list from lists: merge, prune and remap.
#include "list/launch_time.hpp"
#include "list/pack_contents.hpp"
#include "tool/list/commands.hpp"
#include "tool/list/edit_packs.hpp"
#include "tool/list/merging.hpp"
#include "tool/list/rows.hpp"
#include "tool/list/settings.hpp"
#include "tool/packs.hpp"

#include <psocache/list_tools.hpp>
#include <psocache/pack.hpp>

#include <algorithm>

namespace pso::tool::lists {
namespace {

struct MergeArguments {
    std::vector<std::string> lists;
    std::string output;
    bool salvage = false;
};

Synopsis describe_merge(MergeArguments& arguments) {
    return {"merge",
            "Combine lists, keeping the order of first use and adding up the launches, or combine packs",
            "psocache merge shipped.psolist testers/*.psolist -o shipped.psolist",
            {{"LIST", &arguments.lists, "FILE", "The lists, packs or cache directories to combine", true},
             {"-o,--output", &arguments.output, "FILE",
              "The list to write, or a pack if it ends in .psopack; it may be an input", true},
             {"--salvage", &arguments.salvage, "", "Take what is intact of a damaged list instead of stopping"}}};
}

Answer run_merge(const MergeArguments& arguments, const Context& context) {
    if (names_a_pack(arguments.output)) {
        return merge_packs(arguments.lists, arguments.output, context.log);
    }
    const auto [merged, repeated] =
        merge_recordings(arguments.lists, context.log, arguments.salvage ? Damage::salvage : Damage::refuse);
    if (arguments.salvage && merged.size() == 0) {
        fail(Errc::damaged, "no PSO could be salvaged, so {} was not written", arguments.output);
    }
    Answer answer = save_list(merged, arguments.output);
    answer.json["lists"] = arguments.lists.size();
    answer.json["launches"] = merged.launches();
    answer.json["repeated"] = repeated;
    answer.text += fmt::format("Lists: {}, launches: {}\n", arguments.lists.size(), merged.launches());
    return answer;
}

struct PruneArguments {
    std::string list;
    std::string output;
    bool unused = false;
    std::optional<std::uint64_t> min_launches;
    std::optional<std::uint64_t> older_than;
    std::string pack;
    std::vector<std::string> lists;
};

Synopsis describe_prune(PruneArguments& arguments) {
    return {"prune",
            "Drop PSOs that are unused, rare or old, or whose shaders, layout or pass are gone; or drop unused assets",
            "psocache prune all.psolist --min-launches 3 --pack game.psopack -o shipped.psolist",
            {{"LIST", &arguments.list, "FILE", "The list to prune, or with --list the pack or cache directory", true},
             output_option(arguments.output),
             {"--unused", &arguments.unused, "", "Drop what no launch drew with"},
             {"--min-launches", &arguments.min_launches, "N", "Drop what fewer launches drew with"},
             {"--older-than", &arguments.older_than, "DAYS",
              "Drop what was last used more than this long before the list's latest launch"},
             {"--pack", &arguments.pack, "PACK", "Drop what needs a shader, layout or pass that this pack lacks"},
             {"--list", &arguments.lists, "LIST", "Write a pack, without the assets that no such list names"}}};
}

/// Counted from the list and not from today, so that the same list always gives the same result.
std::int64_t days_before_latest_launch(const List& list, std::uint64_t days, const Log& log) {
    constexpr std::int64_t day = 86'400;
    std::int64_t latest = 0;
    std::size_t ahead = 0;
    for (std::size_t row = 0; row < list.size(); ++row) {
        const std::int64_t launch = list.row(row).usage.last_launch;
        ahead += list::is_ahead(launch) ? 1 : 0;
        latest = list::is_ahead(launch) ? latest : std::max(latest, launch);
    }
    if (ahead != 0) {
        log.warn("kept {} of unknown age: a wrong clock dated the last launch in the future", counted(ahead, "PSO"));
    }
    return days > static_cast<std::uint64_t>(latest / day) ? 0 : latest - static_cast<std::int64_t>(days) * day;
}

bool has_layouts(const Pack& pack) {
    return std::ranges::any_of(list::contents(pack),
                               [](const list::PackItem& item) { return item.kind == list::AssetKind::layout; });
}

Answer run_prune(const PruneArguments& arguments, const Context& context) {
    const bool drops_rows =
        arguments.unused || arguments.min_launches || arguments.older_than || !arguments.pack.empty();
    if (drops_rows == !arguments.lists.empty()) {
        fail(
            Errc::invalid,
            "say what to drop: --unused, --min-launches, --older-than or --pack for a list, or only --list for a pack");
    }
    if (!drops_rows) {
        return prune_pack(arguments.list, arguments.lists, arguments.output, context.log);
    }
    const List list = load_list(arguments.list, context.log);
    PruneOptions options{.min_launches = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
                             arguments.min_launches.value_or(0), arguments.unused ? 1 : 0, UINT32_MAX))};
    if (arguments.older_than) {
        options.used_since = days_before_latest_launch(list, *arguments.older_than, context.log);
    }
    std::optional<Pack> pack;
    if (!arguments.pack.empty()) {
        refuse_to_overwrite(arguments.pack, arguments.output);
        options.source = &pack.emplace(load_pack(arguments.pack, context.log));
        options.layouts = has_layouts(*pack);
        options.passes = options.layouts && pack->api() != "d3d12";
        if (!options.layouts) {
            context.log.warn("{} has no layouts, so only shaders were looked for", arguments.pack);
        }
    }

    Pruned pruned = prune(list, options);
    inherit_recordings(list, pruned.list);
    if (pruned.list.size() == 0 && list.size() != 0) {
        context.log.warn("nothing is left of {}", arguments.list);
    }
    Answer answer = save_list(pruned.list, arguments.output);
    answer.json.update({{"removed", list.size() - pruned.list.size()},
                        {"unused", pruned.unused},
                        {"rare", pruned.rare},
                        {"old", pruned.old},
                        {"gone", pruned.gone}});
    answer.text += fmt::format("Dropped {} unused, {} rare, {} old and {} whose assets are gone\n", pruned.unused,
                               pruned.rare, pruned.old, pruned.gone);
    return answer;
}

struct RemapArguments {
    std::string list;
    std::string map;
    std::string output;
};

Synopsis describe_remap(RemapArguments& arguments) {
    return {
        "remap",
        "Carry a list over to renamed shader variants, layouts and passes",
        "psocache remap old.psolist --map renames.json -o new.psolist",
        {{"LIST", &arguments.list, "FILE", "The list with the old ids", true},
         {"--map", &arguments.map, "FILE", R"({"shaders": {"old": "new"}, "layouts": {...}, "passes": {...}})", true},
         output_option(arguments.output)}};
}

std::span<const JsonNode> renames_in(const JsonNode& root, std::string_view section) {
    const JsonNode* const node = root.find(section);
    return node != nullptr ? node->members() : std::span<const JsonNode>();
}

template <class IdType>
std::map<IdType, IdType> read_renames(const JsonNode& root, std::string_view section) {
    std::map<IdType, IdType> renames;
    for (const JsonNode& member : renames_in(root, section)) {
        const auto from = read_id<IdType>(member.key(), member);
        const auto to = read_id<IdType>(member.text(), member);
        if (renames.emplace(from, to).first->second != to) {
            member.mistake("this id already has another new one");
        }
    }
    return renames;
}

template <class IdType>
void report_unmatched(const JsonNode& root, std::string_view section, const std::map<IdType, IdType>& unmatched,
                      const Log& log, Json& names) {
    for (const JsonNode& member : renames_in(root, section)) {
        if (unmatched.contains(read_id<IdType>(member.key(), member))) {
            log.warn("{}: no PSO of the list has this id", member.place());
            names.push_back(member.key());
        }
    }
}

Answer run_remap(const RemapArguments& arguments, const Context& context) {
    refuse_to_overwrite(arguments.map, arguments.output);
    const std::unique_ptr<const JsonNode> root = read_typed_json(arguments.map);
    root->allow_only({"shaders", "layouts", "passes"});
    const Renames renames{read_renames<ShaderId>(*root, "shaders"), read_renames<LayoutId>(*root, "layouts"),
                          read_renames<PassId>(*root, "passes")};
    const List list = load_list(arguments.list, context.log);
    Remapped remapped = unwrap(remap(list, renames), arguments.list);
    inherit_recordings(list, remapped.list);

    Json unmatched = Json::array();
    report_unmatched(*root, "shaders", remapped.unmatched.shaders, context.log, unmatched);
    report_unmatched(*root, "layouts", remapped.unmatched.layouts, context.log, unmatched);
    report_unmatched(*root, "passes", remapped.unmatched.passes, context.log, unmatched);
    if (remapped.unsupported != 0) {
        context.log.warn("kept {} that this version cannot read, with the old ids",
                         counted(remapped.unsupported, "PSO"));
    }

    Answer answer = save_list(remapped.list, arguments.output);
    const std::size_t combined = list.size() - remapped.list.size();
    answer.json.update({{"remapped", remapped.changed},
                        {"combined", combined},
                        {"unsupported", remapped.unsupported},
                        {"unmatched", std::move(unmatched)}});
    answer.text += fmt::format("Remapped: {}, now the same as another: {}\n", remapped.changed, combined);
    return answer;
}

} // namespace

Command merge_command() {
    return make_command(describe_merge, run_merge);
}

Command prune_command() {
    return make_command(describe_prune, run_prune);
}

Command remap_command() {
    return make_command(describe_remap, run_remap);
}

} // namespace pso::tool::lists
