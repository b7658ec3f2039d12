// A folder with a list and a pack, and the ways to run the psocache command on them.
#pragma once

#include "support/child_process.hpp"
#include "support/results.hpp"
#include "support/temp_dir.hpp"
#include "tool/run_tool.hpp"
#include "tool/vulkan/foz_samples.hpp"
#include "vulkan/support/drivers.hpp"

#include <psocache/list.hpp>
#include <psocache/pack.hpp>

#include <gmock/gmock.h>

namespace pso::test {

[[nodiscard]] SampleShaders real_shaders();
/// Compute pipelines with the tags and ids 1 to `count`, and what they need.
[[nodiscard]] FozRecords tagged_pipelines(std::uint32_t count);

[[nodiscard]] Environment environment_of(Driver driver);
[[nodiscard]] Command psocache_command(Arguments arguments, Environment environment);
/// The real program, in a process of its own.
[[nodiscard]] ToolRun run_psocache(Arguments arguments, Environment environment = environment_of(Driver::radv_null));

/// `json` has the members of `expected`, and perhaps more.
[[nodiscard]] testing::AssertionResult has_members(const nlohmann::json& json, const std::string& expected);
/// The run had this exit status and printed JSON that `has_members`.
[[nodiscard]] testing::AssertionResult answered(const ToolRun& run, int status, const std::string& members);

class Workspace : public testing::Test {
protected:
    /// Returns its path.
    std::string write(std::string_view name, std::string_view contents) const;

    ToolRun import_files(Arguments paths) const;
    ToolRun import_records(const FozRecords& records) const {
        return import_files({write("a.foz", foz_archive(records))});
    }

    [[nodiscard]] Arguments bake_arguments(const Arguments& more = {}) const;
    ToolRun bake(const Arguments& more = {}, Environment environment = environment_of(Driver::radv_null)) const {
        return run_psocache(bake_arguments(more), std::move(environment));
    }

    /// Everything with this extension under `folder`, sorted.
    [[nodiscard]] static std::vector<std::string> files_under(const std::string& folder, std::string_view extension);

    TempDir dir;
    std::string list = dir / "game.psolist";
    std::string pack = dir / "game.psopack";
    std::string cache = dir / "cache \xc3\xa9";
};

} // namespace pso::test
