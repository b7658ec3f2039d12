#include "tool/driver/commands.hpp"
#include "tool/foz/import.hpp"
#include "tool/paths.hpp"

#include <algorithm>
#include <map>

namespace pso::tool {
namespace {

struct ImportArguments {
    std::vector<std::string> archives;
    std::string list;
    std::string pack;
};

Synopsis describe_import(ImportArguments& to) {
    return {
        .name = "import",
        .summary = "Turn Fossilize archives into a list and a pack",
        .example = "psocache import capture.*.foz --list game.psolist --pack game.psopack",
        .options = {
            {.name = "FOZ",
             .field = &to.archives,
             .help = "Archives, or folders of them at any depth, such as Steam's; or directory databases",
             .required = true},
            {.name = "--list", .field = &to.list, .value_name = "FILE", .help = "The list to write", .required = true},
            {.name = "--pack", .field = &to.pack, .value_name = "FILE", .help = "The pack to write", .required = true},
        }};
}

/// Steam nests its archives three deep. The limit also ends a link that leads back up.
constexpr unsigned deepest_folder = 8;

void add_files_in(const std::string& folder, unsigned depth, std::vector<std::string>& files) {
    for (const FileInfo& file : unwrap(native_storage().list(folder), folder)) {
        const std::string path = from_path(to_path(folder) / to_path(file.name));
        if (file.is_directory && depth < deepest_folder) {
            add_files_in(path, depth + 1, files);
        } else if (!file.is_directory && (file.name.ends_with(".foz") || foz::key_of_file(file.name))) {
            files.push_back(path);
        }
    }
}

std::vector<std::string> archive_files(const std::vector<std::string>& paths) {
    std::vector<std::string> files;
    for (const std::string& path : paths) {
        if (!is_folder(path)) {
            files.push_back(path);
            continue;
        }
        const auto first = static_cast<std::ptrdiff_t>(files.size());
        add_files_in(path, 0, files);
        if (std::ssize(files) == first) {
            fail(Errc::not_found, "{}: the folder has no .foz files, and is no directory database", path);
        }
        std::sort(files.begin() + first, files.end());
    }
    return files;
}

/// Returns the files that have bytes which belong to no record.
Json read_archives(const std::vector<std::string>& files, foz::Archives& archives, Json& side_files, const Log& log) {
    Json incomplete = Json::array();
    for (const std::string& file : files) {
        if (const std::optional<foz::Key> key = foz::key_of_file(from_path(to_path(file).filename()))) {
            archives.add(*key, unwrap(native_storage().read(file, foz::max_shader_record), file));
            continue;
        }
        Bytes bytes = unwrap(native_storage().read(file, foz::max_archive_size), file);
        const Result<foz::Losses> losses = attempt([&] { return archives.add(std::move(bytes)); });
        if (!losses) {
            throw Failure(with_context(file, losses.error()));
        }
        if (losses->side_file) {
            side_files.push_back(file);
        }
        if (losses->cut != 0) {
            log.warn("{}: truncated; its last {} bytes are not a whole record", file, losses->cut);
        }
        if (losses->damaged != 0) {
            log.warn("{}: damaged; {} bytes between its records cannot be read", file, losses->damaged);
        }
        if (losses->cut + losses->damaged != 0) {
            incomplete.push_back({{"path", file}, {"cut_bytes", losses->cut}, {"damaged_bytes", losses->damaged}});
        }
    }
    return incomplete;
}

struct SkipReason {
    Error why;
    std::vector<foz::Key> pipelines;
};

/// The commonest first.
std::vector<SkipReason> group_by_reason(const std::vector<foz::Skipped>& skipped) {
    std::vector<SkipReason> reasons;
    std::map<std::string_view, std::size_t> positions;
    for (const auto& [pipeline, why] : skipped) {
        const auto [position, fresh] = positions.try_emplace(why.message, reasons.size());
        (fresh ? reasons.emplace_back(SkipReason{why, {}}) : reasons[position->second]).pipelines.push_back(pipeline);
    }
    std::sort(reasons.begin(), reasons.end(), [](const SkipReason& a, const SkipReason& b) {
        return a.pipelines.size() != b.pipelines.size() ? a.pipelines.size() > b.pipelines.size()
                                                        : a.why.message < b.why.message;
    });
    return reasons;
}

void explain_skipped(const std::vector<SkipReason>& reasons, Answer& answer) {
    constexpr std::size_t shown = 20;
    Json& all = answer.json["reasons"] = Json::array();
    for (const auto& [why, pipelines] : reasons) {
        Json ids = Json::array();
        for (const foz::Key key : pipelines) {
            ids.push_back(fmt::format("{:016x}", key.id));
        }
        all.push_back({{"reason", why.message}, {"code", to_string(why.code)}, {"count", ids.size()}, {"ids", ids}});
        if (all.size() <= shown) {
            answer.text += fmt::format("{:7} skipped, such as {}: {}\n", pipelines.size(), to_string(pipelines[0]),
                                       printable(why.message));
        }
    }
    if (reasons.size() > shown) {
        answer.text += fmt::format("and {} more reasons, which --json lists\n", reasons.size() - shown);
    }
}

Answer run_import(const ImportArguments& arguments, const Context& context) {
    std::vector<std::string> files = archive_files(arguments.archives);
    check_output(arguments.list, files);
    check_output(arguments.pack, files);
    check_output(arguments.pack, {&arguments.list, 1});

    Json incomplete;
    Json side_files = Json::array();
    const foz::Import result = [&] {
        foz::Archives archives;
        incomplete = read_archives(files, archives, side_files, context.log);
        return foz::import_pipelines(archives, context.log);
    }();
    if (result.read == 0) {
        context.log.warn("the archives hold no pipeline, so the list and the pack are empty");
    }
    // The pack goes first: it is the larger, so the likelier to fail, and then both files are as they were.
    unwrap(result.pack.save(arguments.pack), arguments.pack);
    unwrap(result.list.save(arguments.list), arguments.list);

    const std::size_t imported = result.read - result.skipped.size();
    Answer answer{.json = {{"read", result.read},
                           {"imported", imported},
                           {"skipped", result.skipped.size()},
                           {"pipelines", result.list.size()},
                           {"archives", files.size()},
                           {"incomplete_archives", incomplete},
                           {"side_files", side_files}},
                  .text = fmt::format("Imported {} of {} as {}\n", imported, counted(result.read, "pipeline"),
                                      counted(result.list.size(), "PSO")),
                  .ok = result.skipped.empty()};
    if (!side_files.empty()) {
        answer.text +=
            fmt::format("Left out {}, which Fossilize keeps notes in\n", counted(side_files.size(), "side file"));
    }
    explain_skipped(group_by_reason(result.skipped), answer);
    return answer;
}

} // namespace

Command import_command() {
    return make_command(describe_import, run_import);
}

} // namespace pso::tool
