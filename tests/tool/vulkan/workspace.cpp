#include "tool/vulkan/workspace.hpp"

#include <plain_frag.spv.h>
#include <plain_vert.spv.h>
#include <tagged_comp.spv.h>
#include <tool_path.hpp>

namespace pso::test {

SampleShaders real_shaders() {
    return {plain_vert, plain_frag, tagged_comp};
}

FozRecords tagged_pipelines(std::uint32_t count) {
    FozRecords records = sample_objects(real_shaders());
    for (std::uint32_t tag = 1; tag <= count; ++tag) {
        records.push_back(compute_pipeline(tag, tag));
    }
    return records;
}

Environment environment_of(Driver driver) {
    const auto variables = driver_environment(driver);
    return {variables.begin(), variables.end()};
}

Command psocache_command(Arguments arguments, Environment environment) {
    return {.program = PSOCACHE_TOOL_PATH, .arguments = std::move(arguments), .environment = std::move(environment)};
}

ToolRun run_psocache(Arguments arguments, Environment environment) {
    const Finished finished = run(psocache_command(std::move(arguments), std::move(environment)));
    return {finished.status, finished.out, finished.err};
}

testing::AssertionResult has_members(const nlohmann::json& json, const std::string& expected) {
    nlohmann::json updated = json;
    updated.update(nlohmann::json::parse(expected));
    return testing::AssertionResult(updated == json) << json.dump() << " against " << expected;
}

testing::AssertionResult answered(const ToolRun& run, int status, const std::string& members) {
    return testing::AssertionResult(run.status == status && has_members(run.json(), members)) << run;
}

std::string Workspace::write(std::string_view name, std::string_view contents) const {
    write_file(dir / name, as_bytes(contents));
    return dir / name;
}

ToolRun Workspace::import_files(Arguments paths) const {
    paths.insert(paths.begin(), {"import", "--json", "--list", list, "--pack", pack});
    return run_tool(paths);
}

Arguments Workspace::bake_arguments(const Arguments& more) const {
    Arguments arguments{"bake", list, "--pack", pack, "--cache", cache, "--json"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
}

std::vector<std::string> Workspace::files_under(const std::string& folder, std::string_view extension) {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.path().extension() == extension) {
            files.push_back(entry.path().string());
        }
    }
    std::sort(files.begin(), files.end());
    return files;
}

} // namespace pso::test
