// `psocache run` as a shell sees it.
#include "support/child_process.hpp"

#include <gmock/gmock.h>
#include <layer_paths.hpp>

namespace pso::test {
namespace {

using testing::HasSubstr;

class RunCommand : public testing::Test {
protected:
    [[nodiscard]] Command command(const Arguments& program) const {
        Arguments arguments{"run", "--cache", "my cache", "--"};
        arguments.insert(arguments.end(), program.begin(), program.end());
        return {.program = PSOCACHE_TOOL_PATH, .arguments = arguments, .directory = dir.path()};
    }
    [[nodiscard]] Finished run_tool(const Arguments& arguments) const {
        return run({.program = PSOCACHE_TOOL_PATH, .arguments = arguments, .directory = dir.path()});
    }

    TempDir dir;
};

TEST_F(RunCommand, PassesOnArgumentsOutputAndStatus) {
    const Finished finished =
        run(command({"sh", "-c", "printf '[%s]' \"$@\"; exit 7", "sh", "", "--json", "--", "a b", "$HOME"}));
    EXPECT_EQ(finished.status, 7);
    EXPECT_EQ(finished.out, "[][--json][--][a b][$HOME]");
    EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("no Vulkan device"), HasSubstr("pipelines:       0")));
}

TEST_F(RunCommand, DiesByTheSignalThatEndedTheProgram) {
    const Finished finished =
        run({.program = "python3",
             .arguments = {"-c", "import subprocess, sys; print(subprocess.run(sys.argv[1:]).returncode)",
                           PSOCACHE_TOOL_PATH, "run", "--cache", dir.path(), "--", "sh", "-c", "kill -SEGV $$"},
             .directory = dir.path()});
    EXPECT_EQ(finished.out, "-11\n");
    EXPECT_THAT(finished.err, HasSubstr("time in creates"));
}

TEST_F(RunCommand, PassesSignalsOnToTheProgram) {
    EXPECT_EQ(run(command({"sh", "-c", "trap 'exit 9' TERM; kill -TERM $PPID; while :; do sleep 0.01; done"})).status,
              9);
}

TEST_F(RunCommand, KeepsTheUsersLayersAndGivesTheLayerAnAbsoluteDirectory) {
    Command printing = command({"sh", "-c", "echo $VK_INSTANCE_LAYERS $VK_LAYER_PATH $PSOCACHE_DIRECTORY"});
    printing.environment = {{"VK_INSTANCE_LAYERS", "mine"}, {"VK_LAYER_PATH", "/mine"}};
    EXPECT_THAT(run(printing).out,
                testing::MatchesRegex("VK_LAYER_PSOCACHE_attach:mine /.*/psocache:/mine /.*/my cache\n"));
}

TEST_F(RunCommand, NamesWhatIsWrongBeforeItStartsAnything) {
    const std::pair<Arguments, const char*> cases[] = {
        {{"run", "--cache", "c", "true"}, "put --"},
        {{"run", "--cache", "c", "--"}, "put --"},
        {{"run", "--", "true"}, "--cache"},
        {{"run", "--cache", "c", "--", "no-such-program"}, "cannot start no-such-program"},
        {{"run", "--cache", "c", "--report", "absent/play.psorun", "--", "true"}, "its folder does not exist"},
        {{"run", "--cache", "c", "--shipped", "absent", "--", "true"}, "not a folder"},
    };
    for (const auto& [arguments, message] : cases) {
        const Finished finished = run_tool(arguments);
        EXPECT_EQ(finished.status, 2) << message;
        EXPECT_THAT(finished.err, HasSubstr(message));
    }
    EXPECT_THAT(run_tool({"run", "--help"}).out, HasSubstr("-- PROGRAM"));
}

TEST(Layer, ExportsOnlyItsEntryPoint) {
    EXPECT_THAT(run({.program = "nm", .arguments = {"-D", "--defined-only", PSOCACHE_LAYER_PATH}}).out,
                testing::MatchesRegex("[0-9a-f]+ T vkNegotiateLoaderLayerInterfaceVersion\n"));
}

} // namespace
} // namespace pso::test
