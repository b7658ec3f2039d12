// The commands that hold one list against another: diff and coverage.
#include "tool/list/commands.hpp"
#include "tool/list/rows.hpp"

#include <psocache/list_tools.hpp>

#include <spdlog/fmt/ranges.h>

namespace pso::tool::lists {
namespace {

/// Finding the nearest row reads the whole list, and nobody reads more explanations than this.
constexpr std::uint64_t default_explained = 1000;

Option explain_option(std::optional<std::uint64_t>& count) {
    return {"--explain", &count, "N", "Show the nearest PSO and the fields that differ for the first N (default 1000)"};
}

/// Adds the row of `known` that is most like one of `wanted`. `was` words the known value: "precached with".
void explain(const List& wanted, std::size_t row, const List& known, std::string_view was, Json& json,
             std::string& text) {
    const Result<PsoDesc> desc = wanted.desc(row);
    const std::optional<Nearest> nearest = desc ? known.nearest(*desc) : std::nullopt;
    if (!nearest) {
        return;
    }
    json["nearest"] = row_json(known, nearest->row);
    text += fmt::format("    nearest: {}\n", row_label(known, nearest->row));
    Json& fields = json["differences"] = Json::array();
    for (const Difference& field : nearest->differences) {
        fields.push_back({{"field", field.field}, {"wanted", field.wanted}, {"known", field.known}});
        text += fmt::format("    {} {}, {} {}\n", field.field, printable(field.wanted), was, printable(field.known));
    }
}

struct DiffArguments {
    std::string before;
    std::string after;
    bool check = false;
    std::optional<std::uint64_t> explained;
};

Synopsis describe_diff(DiffArguments& arguments) {
    return {"diff",
            "Show the PSOs that a list gained and lost",
            "psocache diff shipped.psolist candidate.psolist",
            {{"BEFORE", &arguments.before, "FILE", "The earlier list", true},
             {"AFTER", &arguments.after, "FILE", "The later list", true},
             {"--check", &arguments.check, "", "Exit with status 1 if a PSO was added or removed"},
             explain_option(arguments.explained)}};
}

void report_change(const Row& before, const Row& after, Json& json, std::string& text) {
    if (before.name != after.name) {
        json["name_before"] = before.name;
        text += fmt::format("    name was: {}\n", printable(before.name));
    }
    if (before.groups != after.groups) {
        json.update({{"groups", after.groups}, {"groups_before", before.groups}});
        text += printable(fmt::format("    groups: [{}], were [{}]", fmt::join(after.groups, ", "),
                                      fmt::join(before.groups, ", "))) +
                "\n";
    }
    if (before.usage != after.usage) {
        json.update({{"usage", usage_json(after.usage)}, {"usage_before", usage_json(before.usage)}});
        text += fmt::format("    usage: {}\n      was: {}\n", usage_text(after.usage), usage_text(before.usage));
    }
}

Answer run_diff(const DiffArguments& arguments, const Context& context) {
    const List before = load_list(arguments.before, context.log);
    const List after = load_list(arguments.after, context.log);
    const ListDiff found = diff(before, after);

    std::string text;
    Json removed = Json::array();
    for (const std::size_t row : found.removed) {
        removed.push_back(row_json(before, row));
        text += fmt::format("- {}\n", row_label(before, row));
    }
    Json added = Json::array();
    for (const std::size_t row : found.added) {
        added.push_back(row_json(after, row));
        text += fmt::format("+ {}\n", row_label(after, row));
        if (added.size() <= arguments.explained.value_or(default_explained)) {
            explain(after, row, before, "was", added.back(), text);
        }
    }
    Json changed = Json::array();
    for (const ListDiff::Change& change : found.changed) {
        changed.push_back(row_json(after, change.after));
        text += fmt::format("~ {}\n", row_label(after, change.after));
        report_change(before.row(change.before), after.row(change.after), changed.back(), text);
    }

    const std::size_t same = after.size() - added.size() - changed.size();
    text += fmt::format("{} added, {} removed, {} with another name, groups or usage, {} the same\n", added.size(),
                        removed.size(), changed.size(), same);
    return {.json = {{"added", found.added.size()},
                     {"removed", found.removed.size()},
                     {"changed", found.changed.size()},
                     {"same", same},
                     {"added_pipelines", std::move(added)},
                     {"removed_pipelines", std::move(removed)},
                     {"changed_pipelines", std::move(changed)}},
            .text = std::move(text),
            .ok = !arguments.check || (found.added.empty() && found.removed.empty())};
}

struct CoverageArguments {
    std::string list;
    std::vector<std::string> recordings;
    std::optional<std::uint64_t> max_missing;
    std::optional<std::uint64_t> explained;
};

Synopsis describe_coverage(CoverageArguments& arguments) {
    return {"coverage",
            "Fail if a play-through used more PSOs outside the shipped list than allowed",
            "psocache coverage shipped.psolist --against playtest.psolist --max-missing 6",
            {{"LIST", &arguments.list, "FILE", "The list that ships", true},
             {"--against", &arguments.recordings, "RECORDED", "A play-through's list; repeat it for several", true},
             {"--max-missing", &arguments.max_missing, "N", "How many may be missing (default 0)"},
             explain_option(arguments.explained)}};
}

Answer run_coverage(const CoverageArguments& arguments, const Context& context) {
    const List shipped = load_list(arguments.list, context.log);
    List recorded;
    std::vector<std::string> empty;
    for (const std::string& path : arguments.recordings) {
        const List one = load_list(path, context.log);
        unwrap(recorded.merge(one), path);
        if (one.size() == 0) {
            empty.push_back(path);
        }
    }

    std::string text;
    Json missing = Json::array();
    for (const std::size_t row : uncovered(shipped, recorded)) {
        const Result<PsoDesc> desc = recorded.desc(row);
        const bool outdated = desc && shipped.find(*desc);
        const std::uint32_t frame = recorded.row(row).usage.first_use;
        missing.push_back(row_json(recorded, row));
        missing.back().update({{"first_use", frame == Usage::never ? Json() : Json(frame)}, {"outdated", outdated}});
        text += fmt::format("missing: {}{}\n", row_label(recorded, row),
                            frame == Usage::never ? "" : fmt::format(" (frame {})", frame));
        if (outdated) {
            text += "    listed, but from before its shaders' inputs or bindings changed\n";
        } else if (missing.size() <= arguments.explained.value_or(default_explained)) {
            explain(recorded, row, shipped, "precached with", missing.back(), text);
        }
    }

    const std::size_t count = missing.size();
    const std::uint64_t allowed = arguments.max_missing.value_or(0);
    const std::size_t covered = recorded.size() - count;
    const double share = covered == 0 ? 0 : static_cast<double>(covered) / static_cast<double>(recorded.size());
    const bool passed = count <= allowed && empty.empty();
    for (const std::string& path : empty) {
        text += fmt::format("Failed: {} recorded no PSO, so it proves nothing\n", printable(path));
    }
    text += fmt::format("{}: the list covers {} of the {} used; {} missing, {} allowed\n", passed ? "Passed" : "Failed",
                        covered, counted(recorded.size(), "PSO"), count, allowed);
    return {.json = {{"missing", count},
                     {"max_missing", allowed},
                     {"used", recorded.size()},
                     {"covered", covered},
                     {"coverage", share},
                     {"pipelines", shipped.size()},
                     {"empty", empty},
                     {"missing_pipelines", std::move(missing)}},
            .text = std::move(text),
            .ok = passed};
}

} // namespace

Command diff_command() {
    return make_command(describe_diff, run_diff);
}

Command coverage_command() {
    return make_command(describe_coverage, run_coverage);
}

} // namespace pso::tool::lists
