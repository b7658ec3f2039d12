#include "dxbc/conventions.hpp"
#include "dxbc/fit.hpp"
#include "key/interface.hpp"
#include "list/list_data.hpp"
#include "list/pack_contents.hpp"
#include "report/format.hpp"
#include "store/crash_record.hpp"
#include "store/inventory.hpp"
#include "store/profile_file.hpp"
#include "store/shard_file.hpp"
#include "tool/bytecode.hpp"
#include "tool/driver/commands.hpp"
#include "tool/driver/manifest.hpp"
#include "tool/packs.hpp"
#include "tool/paths.hpp"

#if PSOCACHE_VULKAN
#include "vulkan/fit.hpp"
#include "vulkan/registry.hpp"
#endif

#include <array>
#include <fstream>

namespace pso::tool {
namespace {

constexpr std::array verified_formats{list::list_format,       list::pack_format,     store::shard_format,
                                      pso::report::run_format, store::profile_format, store::crash_record_format};

struct VerifyArguments {
    std::vector<std::string> paths;
    std::string pack;
};

Synopsis describe_verify(VerifyArguments& to) {
    return {.name = "verify",
            .summary = "Check lists, packs, runs, shards, cache directories and manifests",
            .example = "psocache verify game.psolist baked/manifest.json --pack game.psopack",
            .options = {
                {.name = "PATH", .field = &to.paths, .help = "Files or cache directories", .required = true},
                {.name = "--pack",
                 .field = &to.pack,
                 .value_name = "FILE",
                 .help = "Also check that it has all that the lists need, and that its shaders fit their rows"},
            }};
}

/// By its first bytes, or else by its name, so that a file whose start is damaged is still reported as damaged.
std::string_view kind_to_verify(const std::string& path) {
    if (is_folder(path)) {
        return "cache";
    }
    std::ifstream file(to_path(path), std::ios::binary);
    if (!file) {
        (void)unwrap(native_storage().read(path, 0), path); // For its account of why not.
    }
    std::string magic(8, '\0');
    file.read(magic.data(), std::ssize(magic));
    for (const bool by_magic : {true, false}) {
        for (const FileFormat& format : verified_formats) {
            if (by_magic ? magic == format.magic : path.ends_with(fmt::format(".pso{}", format.name))) {
                return format.name;
            }
        }
    }
    if (!path.ends_with(".json") && magic.find('{') == std::string::npos) {
        fail(Errc::invalid, "{}: not a list, pack, run, shard, cache directory or manifest", path);
    }
    return "manifest";
}

/// What `Backend::fits` would answer on a device with the pack's features.
Result<> check_pack_fit(const CreateInfo& info, const Pack& pack) {
    if (pack.api() == "d3d12") {
        const Result<d3d12::Conventions> conventions = dxbc::conventions_from(pack.features());
        return conventions ? dxbc::check_fit(info, *conventions) : Result<>();
    }
#if PSOCACHE_VULKAN
    if (pack.api() == "vulkan") {
        const std::vector<std::string_view> any_of = vulkan::words(vulkan::default_attribute_features);
        const std::span<const std::string> enabled = pack.features();
        const bool allowed =
            std::find_first_of(enabled.begin(), enabled.end(), any_of.begin(), any_of.end()) != enabled.end();
        return vulkan::check_fit(info.desc, info.shaders, info.layout.bytes,
                                 allowed ? vulkan::MissingAttributes::allowed : vulkan::MissingAttributes::invalid);
    }
#endif
    return {};
}

/// What keeps a PSO from being baked from this pack. `invalid` means that its row is outdated.
Result<> check_row(const PsoDesc& desc, InterfaceHash recorded, Pack& pack) {
    std::vector<InterfaceHash> interfaces;
    std::vector<Input> shaders; // The pack keeps their bytes alive.
    for (const ShaderStage& stage : desc.program.stages) {
        const Result<Asset> shader = pack.shader(stage);
        if (!shader) {
            return shader.error();
        }
        interfaces.push_back(shader->interface_hash);
        shaders.push_back({shader->bytes});
    }
    std::vector<LayoutId> ids;
    std::ranges::transform(desc.program.d3d12.associations, std::back_inserter(ids), &D3d12Association::layout);
    ids.push_back(desc.layout);
    std::vector<Input> layouts;
    for (const LayoutId id : ids) {
        const Result<Asset> layout = id ? pack.layout(id) : Asset{};
        if (!layout) {
            return layout.error();
        }
        layouts.push_back({layout->bytes});
    }
    if (const Result<Asset> pass = pack.pass(desc.targets.pass); desc.targets.pass && pack.api() == "vulkan" && !pass) {
        return pass.error();
    }
    if (!key::compatible(recorded, key::combine(interfaces))) {
        return Error{Errc::invalid, "it was recorded for another shader interface than the pack's"};
    }
    const Result<> fitting = check_pack_fit({.desc = desc,
                                             .shaders = shaders,
                                             .layout = layouts.back(),
                                             .associated = std::span(layouts).first(layouts.size() - 1)},
                                            pack);
    return fitting ? fitting : with_context("outdated", fitting.error());
}

class Verifier {
public:
    Verifier(Pack* pack, const Log& log) : pack_(pack), log_(log) {}

    std::vector<Problem> verify(std::string_view kind, const std::string& path) {
        if (kind == "cache") {
            verify_cache(path);
        } else if (kind == "manifest") {
            problems_ = Manifest::load(path).check();
        } else if (kind == list::list_format.name) {
            verify_list(path);
        } else if (kind == list::pack_format.name) {
            verify_pack(path);
        } else if (kind == store::shard_format.name) {
            note_shard(path, store::summarize_shard(path));
        } else if (kind == pso::report::run_format.name) {
            holds(path, Report::load(path));
        } else {
            verify_seal(path, kind == store::profile_format.name ? store::profile_format : store::crash_record_format);
        }
        return std::exchange(problems_, {});
    }

    /// Rows, in all of the lists so far.
    [[nodiscard]] std::size_t outdated() const { return outdated_; }

private:
    template <class T>
    bool holds(const std::string& path, const Result<T>& result, std::string_view subject = {}) {
        if (!result) {
            problems_.push_back(
                {path, (subject.empty() ? result.error() : with_context(subject, result.error())).message});
        }
        return bool{result};
    }

    void note_shard(const std::string& path, const store::ShardSummary& shard) {
        if (shard.refusal) {
            problems_.push_back({path, fmt::format("{} ({})", shard.message, to_string(*shard.refusal))});
        }
    }

    void verify_seal(const std::string& path, const FileFormat& format) {
        const Result<Bytes> bytes = native_storage().read(path, format.max_size);
        if (holds(path, bytes)) {
            const Envelope envelope = unseal(format, *bytes);
            holds(path, envelope.refusal ? Result<>(envelope.error) : Result<>());
        }
    }

    void verify_list(const std::string& path) {
        const Result<List> list = List::load(path);
        if (!holds(path, list)) {
            return;
        }
        std::size_t later = 0;
        for (std::size_t i = 0; i < list->size(); ++i) {
            const Result<PsoDesc> desc = list->desc(i);
            if (!desc && desc.error().code == Errc::unsupported) {
                ++later;
                continue;
            }
            const Row row = list->row(i);
            const std::string subject = "PSO " + (row.name.empty() ? to_string(list->digest(i)) : row.name);
            if (holds(path, desc, subject) && pack_ != nullptr) {
                const Result<> checked = check_row(*desc, row.usage.interface_hash, *pack_);
                if (!holds(path, checked, subject) && checked.error().code == Errc::invalid) {
                    ++outdated_;
                }
            }
        }
        if (later != 0) {
            log_.warn("{}: {} PSOs are from a later version of psocache, and cannot be checked", path, later);
        }
    }

    void verify_pack(const std::string& path) {
        const Result<Pack> pack = Pack::load(path);
        // The bytecode of a studio's own backend is not ours to judge.
        if (!holds(path, pack) || (pack->api() != "vulkan" && pack->api() != "d3d12")) {
            return;
        }
        for (const list::PackItem& item : list::contents(*pack)) {
            if (item.kind == list::AssetKind::shader) {
                holds(path, check_bytecode(item.asset.bytes, pack->api()), "shader " + to_string(item.id));
            }
        }
    }

    void verify_cache(const std::string& directory) {
        const std::vector<store::FolderSummary> folders = unwrap(store::summarize_directory(directory));
        for (const store::FolderSummary& folder : folders) {
            for (const store::ShardSummary& shard : folder.shards) {
                note_shard(store::join(directory, shard.path), shard);
            }
        }
        const std::string recording = store::join(directory, store::recording_name);
        if (std::filesystem::exists(to_path(recording))) {
            verify_list(recording);
        } else if (folders.empty()) {
            problems_.push_back(
                {directory,
                 "it has no shards and no recording; name the cache directory, not the folder of one driver in it"});
        }
    }

    Pack* pack_;
    const Log& log_;
    std::vector<Problem> problems_;
    std::size_t outdated_ = 0;
};

/// A message may name its file already.
std::string problem_line(const Problem& problem) {
    const bool named = problem.message.find(problem.path) != std::string::npos;
    return fmt::format("  {}\n", printable(named ? problem.message : problem.path + ": " + problem.message));
}

Answer run_verify(const VerifyArguments& arguments, const Context& context) {
    constexpr std::size_t shown = 20;
    std::optional<Pack> pack;
    if (!arguments.pack.empty()) {
        pack = load_pack(arguments.pack, context.log);
    }
    Verifier verifier(pack ? &*pack : nullptr, context.log);
    Answer answer;
    Json checked = Json::array();
    Json all = Json::array();
    for (const std::string& path : arguments.paths) {
        const std::string_view kind = kind_to_verify(path);
        const std::vector<Problem> problems = verifier.verify(kind, path);
        checked.push_back({{"path", path}, {"kind", kind}, {"ok", problems.empty()}});
        answer.text += fmt::format("{}: {} {}\n", printable(path), kind, problems.empty() ? "ok" : "FAILED");
        for (std::size_t i = 0; i < problems.size(); ++i) {
            all.push_back({{"path", problems[i].path}, {"message", problems[i].message}});
            answer.text += i < shown ? problem_line(problems[i]) : "";
        }
        if (problems.size() > shown) {
            answer.text += fmt::format("  and {} more, which --json lists\n", problems.size() - shown);
        }
    }
    answer.ok = all.empty();
    answer.json = {{"ok", answer.ok}, {"checked", checked}, {"problems", all}};
    if (pack) {
        answer.json["outdated"] = verifier.outdated();
    }
    return answer;
}

} // namespace

Command verify_command() {
    return make_command(describe_verify, run_verify);
}

} // namespace pso::tool
