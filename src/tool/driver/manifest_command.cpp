#include "tool/driver/commands.hpp"
#include "tool/driver/manifest.hpp"
#include "tool/paths.hpp"

namespace pso::tool {
namespace {

struct ManifestArguments {
    std::vector<std::string> caches;
    std::string output;
    std::string platform;
};

Synopsis describe_manifest(ManifestArguments& to) {
    return {.name = "manifest",
            .summary = "List baked caches by platform and driver, with checksums",
            .example = "psocache manifest baked/deck --platform steam-deck -o baked/manifest.json",
            .options = {
                {.name = "DIR", .field = &to.caches, .help = "Cache directories", .required = true},
                {.name = "-o,--output",
                 .field = &to.output,
                 .value_name = "FILE",
                 .help = "The manifest to write or add to",
                 .required = true},
                {.name = "--platform",
                 .field = &to.platform,
                 .value_name = "NAME",
                 .help = "Default: each directory's name"},
            }};
}

Answer run_manifest(const ManifestArguments& arguments, const Context& /*context*/) {
    check_output(arguments.output, {});
    Manifest manifest = Manifest::load_or_start(arguments.output);
    for (const std::string& cache : arguments.caches) {
        if (manifest.enter(cache, arguments.platform) == 0) {
            fail(Errc::not_found, "{}: no shards here; give the directory that bake got as --cache", cache);
        }
    }
    manifest.save();

    Answer answer;
    std::uint64_t pipelines = 0;
    for (const Manifest::Entry& entry : manifest.entries()) {
        pipelines += entry.pipelines;
        answer.text += fmt::format("{}: {}, {} in {}\n", printable(entry.platform), printable(entry.directory),
                                   counted(entry.pipelines, "pipeline"), counted(entry.files.size(), "shard"));
    }
    answer.json = {{"caches", manifest.entries().size()}, {"pipelines", pipelines}};
    return answer;
}

} // namespace

Command manifest_command() {
    return make_command(describe_manifest, run_manifest);
}

} // namespace pso::tool
