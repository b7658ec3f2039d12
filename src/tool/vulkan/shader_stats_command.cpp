#include "key/names.hpp"
#include "platform/thread.hpp"
#include "tool/driver/commands.hpp"
#include "tool/driver/device.hpp"
#include "tool/packs.hpp"
#include "tool/typed_json.hpp"
#include "vulkan/executables.hpp"

#include <psocache/list.hpp>

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <atomic>

namespace pso::tool {
namespace {

struct StatsArguments {
    std::string list;
    std::string pack;
    std::string match;
    std::string sort;
    std::vector<std::string> columns;
    std::optional<std::uint64_t> top;
    bool ascending = false;
    bool disassembly = false;
    DeviceRequest device;
};

Synopsis describe_stats(StatsArguments& to) {
    std::vector<Option> options{
        {.name = "LIST", .field = &to.list, .help = "The PSOs to compile", .required = true},
        {.name = "--pack",
         .field = &to.pack,
         .value_name = "FILE",
         .help = "Their shaders and layouts",
         .required = true},
        {.name = "--match",
         .field = &to.match,
         .value_name = "TEXT",
         .help = "Only PSOs with this in their name or digest"},
        {.name = "--sort",
         .field = &to.sort,
         .value_name = "STATISTIC",
         .help = "By one of the driver's statistics, largest first"},
        {.name = "--ascending", .field = &to.ascending, .help = "Smallest first"},
        {.name = "--top", .field = &to.top, .value_name = "N", .help = "Only the first N executables"},
        {.name = "--column",
         .field = &to.columns,
         .value_name = "STATISTIC",
         .help = "Only these statistics in the table"},
        {.name = "--disassembly", .field = &to.disassembly, .help = "Add the compiler's listings"},
    };
    const std::vector<Option> device = device_options(to.device);
    options.insert(options.end(), device.begin(), device.end());
    return {.name = "shader-stats",
            .summary = "Show registers, spills and instructions for each PSO, as the Vulkan driver reports them",
            .example = "psocache shader-stats game.psolist --pack game.psopack --sort VGPRs --top 10",
            .options = options};
}

struct Compiled {
    std::size_t row = 0;
    std::string digest{};
    std::string name{};
    Result<std::vector<vulkan::Executable>> executables = Error{};

    [[nodiscard]] const std::string& label() const { return name.empty() ? digest : name; }
};

struct StatsRow {
    const Compiled* pso = nullptr;
    const vulkan::Executable* executable = nullptr;

    /// Null if the driver does not report it for this executable.
    [[nodiscard]] Json value(std::string_view name) const {
        for (const vulkan::Statistic& statistic : executable->statistics) {
            if (statistic.name == name) {
                return std::visit([](auto number) { return Json(number); }, statistic.value);
            }
        }
        return nullptr;
    }
};

std::vector<Compiled> matching_psos(const List& list, const std::string& match) {
    std::vector<Compiled> psos;
    for (std::size_t i = 0; i < list.size(); ++i) {
        Compiled pso{.row = i, .digest = to_string(list.digest(i)), .name = list.row(i).name};
        if (pso.name.find(match) != std::string::npos || pso.digest.find(match) != std::string::npos) {
            psos.push_back(std::move(pso));
        }
    }
    if (psos.empty() && !match.empty()) {
        fail(Errc::not_found, "--match: no PSO has \"{}\" in its name or digest", match);
    }
    return psos;
}

void compile_all(std::span<Compiled> psos, const List& list, Pack& pack, Backend& backend, vulkan::Listings listings) {
    std::atomic<std::size_t> next{0}; // Only hands out indices; joining the threads publishes the results.
    const auto work = [&] {
        for (std::size_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < psos.size();) {
            const Result<PsoDesc> desc = list.desc(psos[i].row);
            psos[i].executables = desc ? vulkan::executables(backend, pack, *desc, listings) : desc.error();
        }
    };
    std::vector<std::unique_ptr<platform::Thread>> threads;
    while (threads.size() < std::min<std::size_t>(platform::core_count(), 8)) {
        threads.push_back(
            unwrap(platform::start_thread({.name = "psocache", .stack_size = WorkerOptions().stack_size}, work)));
    }
}

/// In the driver's order.
std::vector<std::string> statistic_names(const std::vector<StatsRow>& rows) {
    std::vector<std::string> names;
    for (const StatsRow& row : rows) {
        for (const vulkan::Statistic& statistic : row.executable->statistics) {
            if (std::find(names.begin(), names.end(), statistic.name) == names.end()) {
                names.push_back(statistic.name);
            }
        }
    }
    return names;
}

std::string statistic_named(const std::string& typed, const std::vector<std::string>& names) {
    const auto found = std::find_if(names.begin(), names.end(), [&](auto& name) { return same_name(name, typed); });
    if (found == names.end() && !names.empty()) {
        fail(Errc::invalid, "\"{}\" is not a statistic of this driver; the choices are {}", typed,
             fmt::join(names, ", "));
    }
    return names.empty() ? typed : *found;
}

void sort_rows(std::vector<StatsRow>& rows, const std::string& statistic, bool ascending) {
    std::sort(rows.begin(), rows.end(), [&](const StatsRow& a, const StatsRow& b) {
        const Json first = a.value(statistic);
        const Json second = b.value(statistic);
        if (first == second) {
            return std::tie(a.pso, a.executable) < std::tie(b.pso, b.executable); // The list's order.
        }
        if (first.is_null() || second.is_null()) {
            return !first.is_null();
        }
        return ascending ? first < second : second < first;
    });
}

Json stats_json(const StatsRow& row) {
    Json json{{"pso", row.pso->digest},
              {"name", row.pso->name},
              {"executable", row.executable->name},
              {"stages", key::name_of(row.executable->stages)},
              {"subgroup_size", row.executable->subgroup_size},
              {"statistics", Json::object()}};
    for (const vulkan::Statistic& statistic : row.executable->statistics) {
        json["statistics"][statistic.name] = row.value(statistic.name);
    }
    for (const vulkan::Listing& listing : row.executable->listings) {
        json["listings"][listing.name] = listing.text;
    }
    return json;
}

std::string stats_text(const std::vector<StatsRow>& rows, const std::vector<std::string>& columns) {
    std::vector<std::vector<std::string>> table{{"PSO", "Stages"}};
    table[0].insert(table[0].end(), columns.begin(), columns.end());
    std::string listings;
    for (const StatsRow& row : rows) {
        auto& cells =
            table.emplace_back(std::vector{printable(row.pso->label()), key::name_of(row.executable->stages)});
        for (const std::string& column : columns) {
            cells.push_back(row.value(column).is_null() ? "-" : row.value(column).dump());
        }
        for (const vulkan::Listing& listing : row.executable->listings) {
            listings +=
                fmt::format("\n== {}, {}: {} ==\n{}\n", cells[0], row.executable->name, listing.name, listing.text);
        }
    }
    std::vector<std::size_t> widths(table[0].size());
    for (const std::vector<std::string>& cells : table) {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            widths[i] = std::max(widths[i], cells[i].size());
        }
    }
    std::string text;
    for (const std::vector<std::string>& cells : table) {
        text += fmt::format("{:<{}}  {:<{}}", cells[0], widths[0], cells[1], widths[1]);
        for (std::size_t i = 2; i < cells.size(); ++i) {
            text += fmt::format("  {:>{}}", cells[i], widths[i]);
        }
        text += '\n';
    }
    return text + listings;
}

/// Adds the rows, as the arguments sort and cut them.
void present_stats(std::vector<StatsRow> rows, const StatsArguments& arguments, Answer& answer) {
    const std::vector<std::string> names = statistic_names(rows);
    std::vector<std::string> columns = arguments.columns;
    for (std::string& column : columns) {
        column = statistic_named(column, names);
    }
    if (!arguments.sort.empty()) {
        sort_rows(rows, statistic_named(arguments.sort, names), arguments.ascending);
    }
    rows.resize(static_cast<std::size_t>(std::min<std::uint64_t>(rows.size(), arguments.top.value_or(rows.size()))));
    Json& executables = answer.json["executables"] = Json::array();
    for (const StatsRow& row : rows) {
        executables.push_back(stats_json(row));
    }
    answer.text = stats_text(rows, columns.empty() ? names : columns);
}

Answer run_stats(const StatsArguments& arguments, const Context& context) {
    const List list = unwrap(List::load(arguments.list), arguments.list);
    Pack pack = load_pack(arguments.pack, context.log);
    if (pack.api() != "vulkan") {
        fail(Errc::unsupported, "{}: a pack for {}; only Vulkan drivers report statistics", arguments.pack, pack.api());
    }
    std::vector<Compiled> psos = matching_psos(list, arguments.match);

    const std::string needed = "pipelineExecutableInfo";
    DeviceRequest request = arguments.device;
    request.features = {needed};
    const std::unique_ptr<Device> device = open_device(request, &pack);
    const std::unique_ptr<Backend> backend = device->create_backend();
    if (const auto missing = device->missing_features(); std::count(missing.begin(), missing.end(), needed) != 0) {
        fail(Errc::unsupported, "{} does not have VK_KHR_pipeline_executable_properties", backend->device().name);
    }
    compile_all(psos, list, pack, *backend, arguments.disassembly ? vulkan::Listings::yes : vulkan::Listings::no);

    std::vector<StatsRow> rows;
    std::size_t unsupported = 0;
    std::size_t failed = 0;
    for (const Compiled& pso : psos) {
        if (!pso.executables) {
            ++(pso.executables.error().code == Errc::unsupported ? unsupported : failed);
            context.log.warn("{}: {}", pso.label(), pso.executables.error().message);
            continue;
        }
        for (const vulkan::Executable& executable : *pso.executables) {
            rows.push_back({&pso, &executable});
        }
    }
    Answer answer{.json = {{"device", backend->device().name},
                           {"pipelines", psos.size()},
                           {"unsupported", unsupported},
                           {"failed", failed}},
                  .ok = failed == 0 && device->validation_messages() == 0};
    present_stats(std::move(rows), arguments, answer);
    return answer;
}

} // namespace

Command shader_stats_command() {
    return make_command(describe_stats, run_stats);
}

} // namespace pso::tool
