#include "key/field_text.hpp"
#include "key/names.hpp"
#include "list/list_data.hpp"
#include "list/pack_contents.hpp"
#include "report/format.hpp"
#include "store/inventory.hpp"
#include "store/shard_file.hpp"
#include "tool/list/commands.hpp"
#include "tool/list/rows.hpp"
#include "tool/packs.hpp"
#include "tool/paths.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace pso::tool::lists {
namespace {

struct InspectArguments {
    std::string path;
    std::string pack;
    bool dump = false;
    bool no_usage = false;
};

Synopsis describe_inspect(InspectArguments& arguments) {
    return {"inspect",
            "Describe a list, a pack, a run, a cache shard or a cache directory",
            "psocache inspect shipped.psolist --dump",
            {{"FILE", &arguments.path, "PATH", "What to describe", true},
             {"--dump", &arguments.dump, "", "Also every PSO, asset or shard, in an order that diffs well"},
             {"--no-usage", &arguments.no_usage, "", "Leave out of a list's dump what changes with every launch"},
             {"--pack", &arguments.pack, "PACK",
              "Print a list's ids by this pack's names; by default, by those captured beside it"}}};
}

/// Adds a fact to the JSON, and as "name: value" to the text.
void state(Answer& answer, const char* name, Json value) {
    answer.text +=
        fmt::format("{}: {}\n", name, value.is_string() ? printable(value.get<std::string>()) : to_text(value));
    answer.json[name] = std::move(value);
}

// Lists.

/// By name and then digest, so that a PSO keeps its place however the list was put together.
std::vector<std::size_t> dump_order(const List& list) {
    std::vector<std::tuple<std::string, Digest, std::size_t>> sorted;
    sorted.reserve(list.size());
    for (std::size_t row = 0; row < list.size(); ++row) {
        sorted.emplace_back(list.row(row).name, list.digest(row), row);
    }
    std::sort(sorted.begin(), sorted.end());
    std::vector<std::size_t> rows(sorted.size());
    std::transform(sorted.begin(), sorted.end(), rows.begin(), [](const auto& entry) { return std::get<2>(entry); });
    return rows;
}

/// From an id, as text, to the name that it was made from.
using IdNames = std::map<std::string, std::string>;

IdNames names_for_ids(const InspectArguments& arguments, const Log& log) {
    IdNames names;
    for (const std::string& path :
         arguments.pack.empty() ? captures_in(beside(arguments.path, ".")) : std::vector{arguments.pack}) {
        for (const list::PackItem& item :
             list::contents(arguments.pack.empty() ? load_capture(path, log) : load_pack(path, log))) {
            if (!item.name.empty()) {
                names[to_string(item.id)] = item.name;
            }
        }
    }
    return names;
}

std::string dump_as_text(const List& list, std::size_t index, bool with_usage, const IdNames& names) {
    const Row row = list.row(index);
    std::string text = fmt::format("\npso {}\n", row_label(list, index));
    for (const std::string& group : row.groups) {
        text += fmt::format("  group: {}\n", printable(group));
    }
    if (with_usage && row.usage != Usage{}) {
        text += fmt::format("  usage: {}\n", usage_text(row.usage));
    } else if (row.usage.mask != 0) {
        text += fmt::format("  usage: mask {:#x}\n", row.usage.mask);
    }
    const Result<PsoDesc> desc = list.desc(index);
    if (!desc) {
        return text + fmt::format("  unsupported: {}\n", printable(desc.error().message));
    }
    for (const key::FieldText& field : key::dump(*desc)) {
        const auto name = names.find(field.value);
        text += fmt::format("  {} = {}\n", field.path, printable(name != names.end() ? name->second : field.value));
    }
    return text;
}

Json dump_as_json(const List& list, std::size_t index, bool with_usage) {
    const Row row = list.row(index);
    Json json = row_json(list, index);
    json["groups"] = row.groups;
    json["usage"] = with_usage ? usage_json(row.usage) : Json{{"mask", row.usage.mask}};
    if (const Result<PsoDesc> desc = list.desc(index)) {
        Json& fields = json["fields"];
        for (const key::FieldText& field : key::dump(*desc)) {
            fields[field.path] = field.value;
        }
    } else {
        json["unsupported"] = desc.error().message;
    }
    return json;
}

void summarize_list(const List& list, Answer& answer) {
    std::size_t unsupported = 0;
    std::size_t used = 0;
    std::set<ShaderId> shaders;
    std::map<std::string, std::size_t> groups;
    for (std::size_t index = 0; index < list.size(); ++index) {
        const Row row = list.row(index);
        used += row.usage.launches != 0 ? 1 : 0;
        for (const std::string& group : row.groups) {
            ++groups[group];
        }
        const Result<PsoDesc> desc = list.desc(index);
        unsupported += desc ? 0 : 1;
        for (const ShaderStage& stage : desc ? std::span(desc->program.stages) : std::span<const ShaderStage>()) {
            shaders.insert(stage.shader);
        }
    }
    state(answer, "pipelines", list.size());
    state(answer, "used", used);
    state(answer, "unsupported", unsupported);
    state(answer, "launches", list.launches());
    state(answer, "shaders", shaders.size());
    const char* const part_names[] = {"programs", "layouts", "vertex_inputs", "states", "targets"};
    for (std::size_t part = 0; part < key::part_count; ++part) {
        std::set<std::uint32_t> distinct;
        for (const list::PartIds& parts : detail::ListData::of(list).keys) {
            distinct.insert(parts[part]);
        }
        state(answer, part_names[part], distinct.size());
    }
    Json& listed = answer.json["groups"] = Json::array();
    for (const auto& [name, count] : groups) {
        listed.push_back({{"name", name}, {"pipelines", count}});
        answer.text += fmt::format("group {}: {}\n", printable(name), counted(count, "PSO"));
    }
}

void inspect_list(const InspectArguments& arguments, const Context& context, ByteView bytes, Answer& answer) {
    const List list = parse_list(arguments.path, bytes, context.log);
    summarize_list(list, answer);
    if (!arguments.dump) {
        return;
    }
    const IdNames names = names_for_ids(arguments, context.log);
    answer.json["names"] = names;
    Json& rows = answer.json["rows"] = Json::array();
    for (const std::size_t row : dump_order(list)) {
        if (context.json) {
            rows.push_back(dump_as_json(list, row, !arguments.no_usage));
        } else {
            answer.text += dump_as_text(list, row, !arguments.no_usage, names);
        }
    }
}

// Packs.

void dump_item(const list::PackItem& item, Json& items, std::string& text) {
    const Asset& asset = item.asset;
    const std::string hash = fmt::format("{:016x}", static_cast<std::uint64_t>(asset.interface_hash));
    items.push_back({{"kind", to_string(item.kind)},
                     {"id", to_string(item.id)},
                     {"name", item.name},
                     {"bytes", asset.bytes.size()},
                     {"content", to_string(asset.content)},
                     {"interface", hash}});
    text += fmt::format("{} {}: {} bytes, content {}, interface {}", to_string(item.kind),
                        item.name.empty() ? to_string(item.id) : printable(item.name), asset.bytes.size(),
                        to_string(asset.content), hash);
    if (item.specialised) {
        std::string use = fmt::format("{} {}", key::name_of(item.specialised->stage), item.specialised->entry);
        for (const Constant& constant : item.specialised->constants) {
            use += fmt::format(" {}={:#x}", constant.id, constant.bits);
        }
        text += ", for " + printable(use);
        items.back()["specialised"] = std::move(use);
    }
    text += "\n";
}

void inspect_pack(const InspectArguments& arguments, const Pack& pack, Answer& answer) {
    const std::vector<list::PackItem> items = list::contents(pack);
    const auto count = [&](list::AssetKind kind) {
        return std::count_if(items.begin(), items.end(), [&](const list::PackItem& item) { return item.kind == kind; });
    };
    answer.json["pipelines"] = 0;
    state(answer, "api", pack.api());
    state(answer, "shaders", count(list::AssetKind::shader));
    state(answer, "layouts", count(list::AssetKind::layout));
    state(answer, "passes", count(list::AssetKind::pass));
    Json& features = answer.json["features"] = Json::array();
    for (const std::string& feature : pack.features()) {
        features.push_back(feature);
        answer.text += fmt::format("feature: {}\n", printable(feature));
    }
    if (arguments.dump) {
        Json& dumped = answer.json["items"] = Json::array();
        for (const list::PackItem& item : items) {
            dump_item(item, dumped, answer.text);
        }
    }
}

// Runs.

void inspect_run(const std::string& path, Answer& answer) {
    const Report run = unwrap(Report::load(path), path);
    const Stats& stats = run.stats;
    state(answer, "device", run.device);
    state(answer, "pipelines", stats.hit + stats.late + stats.missed + stats.never_used);
    state(answer, "hit", stats.hit);
    state(answer, "late", stats.late);
    state(answer, "missed", stats.missed);
    state(answer, "never_used", stats.never_used);
    state(answer, "compiled", stats.compiled);
    state(answer, "cache_hits", stats.cache_hits);
    state(answer, "failed", stats.failed);
    state(answer, "frames", run.frames.size());
}

// Caches.

void describe_identity(const Identity& identity, Answer& answer) {
    state(answer, "api", identity.api);
    state(answer, "vendor_id", identity.vendor_id);
    state(answer, "device_id", identity.device_id);
    state(answer, "driver_id", identity.driver_id);
    state(answer, "driver_version", identity.driver_version);
    state(answer, "driver_build", to_string(identity.driver_build));
    state(answer, "cache_uuid", fmt::format("{:02x}", fmt::join(identity.cache_uuid, "")));
    state(answer, "features", to_string(identity.features));
    state(answer, "pointer_size", identity.pointer_size);
    state(answer, "translated", identity.translated);
}

void inspect_shard(const std::string& path, Answer& answer) {
    const store::ShardSummary shard = store::summarize_shard(path);
    if (shard.refusal) {
        fail(shard.refusal == Refusal::newer_format ? Errc::newer_format : Errc::damaged, "{}: {}", path,
             shard.message);
    }
    state(answer, "shard", static_cast<unsigned>(shard.shard));
    state(answer, "pipelines", shard.live);
    state(answer, "stale", shard.stale);
    state(answer, "driver_bytes", shard.blob_size);
    describe_identity(shard.identity, answer);
}

Answer describe_folder(const store::FolderSummary& folder, bool dump, Json& rejected) {
    std::uint64_t live = 0;
    std::uint64_t stale = 0;
    std::uint64_t bytes = 0;
    Json files = Json::array();
    std::string lines;
    for (const store::ShardSummary& shard : folder.shards) {
        live += shard.live;
        stale += shard.stale;
        bytes += shard.size;
        if (shard.refusal) {
            rejected.push_back(
                {{"path", shard.path}, {"reason", to_string(*shard.refusal)}, {"message", shard.message}});
            lines += fmt::format("rejected {}: {}\n", printable(shard.path), printable(shard.message));
        } else if (dump) {
            files.push_back(
                {{"path", shard.path}, {"pipelines", shard.live}, {"stale", shard.stale}, {"bytes", shard.size}});
            lines += fmt::format("{}: {}, {} stale, {} bytes\n", printable(shard.path), counted(shard.live, "PSO"),
                                 shard.stale, shard.size);
        }
    }
    Answer answer;
    state(answer, "folder", folder.name);
    state(answer, "pipelines", live);
    state(answer, "stale", stale);
    state(answer, "shards", folder.shards.size());
    state(answer, "bytes", bytes);
    if (folder.identity) {
        describe_identity(*folder.identity, answer);
    }
    if (dump) {
        answer.json["files"] = std::move(files);
    }
    answer.text += lines;
    return answer;
}

/// A cache directory, or one identity's folder in it.
Answer inspect_directory(const InspectArguments& arguments, const Context& context,
                         const std::vector<FileInfo>& files) {
    std::vector<store::FolderSummary> folders = unwrap(store::summarize_directory(arguments.path), arguments.path);
    store::FolderSummary here{.name = "."};
    Answer answer;
    state(answer, "type", "cache");
    Json rejected = Json::array();
    for (const FileInfo& file : files) {
        const std::string path = store::join(arguments.path, file.name);
        if (store::shard_named(file.name)) {
            const store::ShardSummary& shard = here.shards.emplace_back(store::summarize_shard(path));
            here.identity = shard.refusal ? here.identity : shard.identity;
        } else if (file.name == store::recording_name) {
            if (const Result<List> recorded = List::load(path)) {
                state(answer, "recorded", recorded->size());
            } else {
                context.log.warn("{}", recorded.error().message);
                answer.ok = false;
            }
        }
    }
    if (!here.shards.empty()) {
        std::sort(here.shards.begin(), here.shards.end(), [](const auto& a, const auto& b) { return a.path < b.path; });
        folders.push_back(std::move(here));
    }

    const std::vector<std::string> captures = captures_in(arguments.path);
    if (folders.empty() && captures.empty() && answer.ok && !answer.json.contains("recorded")) {
        context.log.warn("{} has no shards and no recording", arguments.path);
    }

    std::uint64_t pipelines = 0;
    Json identities = Json::array();
    std::string details;
    for (const store::FolderSummary& folder : folders) {
        Answer described = describe_folder(folder, arguments.dump, rejected);
        pipelines += described.json["pipelines"].get<std::uint64_t>();
        identities.push_back(std::move(described.json));
        details += "\n" + described.text;
    }
    for (const std::string& capture : captures) {
        Answer described;
        state(described, "folder", from_path(resolved(capture).filename()));
        inspect_pack(arguments, load_capture(capture, context.log), described);
        answer.json["captures"].push_back(std::move(described.json));
        details += "\n" + described.text;
    }
    state(answer, "pipelines", pipelines);
    answer.text += details;
    answer.ok = answer.ok && rejected.empty();
    answer.json.update({{"identities", std::move(identities)}, {"rejected", std::move(rejected)}});
    return answer;
}

/// By its magic; failing that by its name, so that damage there gets the right message.
const FileFormat& format_of(std::string_view path, ByteView bytes) {
    static constexpr const FileFormat* formats[] = {&list::list_format, &list::pack_format, &pso::report::run_format,
                                                    &store::shard_format};
    for (const FileFormat* const format : formats) {
        if (as_text(bytes).starts_with(format->magic)) {
            return *format;
        }
    }
    for (const FileFormat* const format : formats) {
        if (path.ends_with(fmt::format(".pso{}", format->name))) {
            return *format;
        }
    }
    fail(Errc::invalid, "{}: not a psocache list, pack, run or shard", path);
}

Answer run_inspect(const InspectArguments& arguments, const Context& context) {
    if (const Result<std::vector<FileInfo>> files = native_storage().list(arguments.path)) {
        return inspect_directory(arguments, context, *files);
    }
    Bytes bytes = unwrap(native_storage().read(arguments.path, list::pack_format.max_size), arguments.path);
    const FileFormat& format = format_of(arguments.path, bytes);
    Answer answer;
    state(answer, "type", format.name);
    state(answer, "bytes", bytes.size());
    if (&format == &list::list_format) {
        inspect_list(arguments, context, bytes, answer);
    } else if (&format == &list::pack_format) {
        inspect_pack(arguments, unwrap(Pack::parse(std::move(bytes)), arguments.path), answer);
    } else if (&format == &pso::report::run_format) {
        inspect_run(arguments.path, answer);
    } else {
        inspect_shard(arguments.path, answer);
    }
    return answer;
}

} // namespace

Command inspect_command() {
    return make_command(describe_inspect, run_inspect);
}

} // namespace pso::tool::lists
