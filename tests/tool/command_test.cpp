#include "tool/command.hpp"

#include "tool/run_tool.hpp"
#include "tool/typed_json.hpp"

#include <gmock/gmock.h>

namespace pso::tool {
namespace {

using testing::HasSubstr;

struct EchoArguments {
    std::vector<std::string> words;
    std::vector<std::string> groups;
    std::string api;
    std::optional<std::uint64_t> count;
    std::optional<double> time;
    bool fall_short = false;
};

Synopsis describe_echo(EchoArguments& to) {
    return {.name = "echo",
            .summary = "Repeats its arguments",
            .example = "psocache echo hello",
            .options = {{.name = "WORD", .field = &to.words, .help = "What to say", .required = true},
                        {.name = "--group", .field = &to.groups, .help = "A group"},
                        {.name = "--api", .field = &to.api, .help = "An API", .choices = {"vulkan", "d3d12"}},
                        {.name = "-n,--count", .field = &to.count, .help = "A count"},
                        {.name = "--time", .field = &to.time, .help = "A time"},
                        {.name = "--fall-short", .field = &to.fall_short}}};
}

Answer run_echo(const EchoArguments& arguments, const Context& context) {
    if (arguments.words[0] == "fail") {
        fail(Errc::damaged, "cannot use {}", arguments.words.back());
    }
    context.log.warn("about {}", arguments.words[0]);
    return {.json = {{"words", arguments.words},
                     {"groups", arguments.groups},
                     {"api", arguments.api},
                     {"count", arguments.count.value_or(0)},
                     {"time", arguments.time.value_or(0)}},
            .text = arguments.words[0] + "\n",
            .ok = !arguments.fall_short};
}

test::ToolRun echo(const std::vector<std::string>& arguments) {
    const Command command = make_command(describe_echo, run_echo);
    test::ToolRun run;
    run.status = run_command({&command, 1}, arguments, run.console());
    return run;
}

TEST(CommandLine, FillsEachKindOfField) {
    const test::ToolRun run = echo({"echo", "--group", "g", "a,b", "[c].d", "echo", "--group=h", "--api", "D3D12", "-n",
                                    "010", "--time", "0.5", "--json"});
    ASSERT_EQ(run.status, 0) << run;
    EXPECT_EQ(run.json(), R"({"words": ["a,b", "[c].d", "echo"], "groups": ["g", "h"], "api": "d3d12", "count": 10,
                              "time": 0.5})"_json);
}

TEST(CommandLine, ACheckThatFallsShortExitsWithOne) {
    const test::ToolRun run = echo({"echo", "hello", "--fall-short"});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.out, "hello\n");
}

TEST(CommandLine, AMistakeExitsWithTwoAndIsOneJsonObject) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{}, "no command was given; the commands are echo"},
        {{"ecko"}, "\"ecko\" is not a command"},
        {{"echo"}, "WORD is required"},
        {{"echo", ""}, "the value is empty"},
        {{"echo", "a", "--colour"}, "--colour"},
        {{"echo", "a", "--count=-1"}, "\"-1\" is not a whole number"},
        {{"echo", "a", "--count", "99999999999999999999"}, "is not a whole number"},
        {{"echo", "a", "--time", "1,5"}, "\"1,5\" is not a number"},
        {{"echo", "a", "--time", "nan"}, "\"nan\" is not a number"},
        {{"echo", "a", "--api", "metal"}, "not one of vulkan, d3d12"},
        {{"echo", "fail", "this"}, "cannot use this"},
    };
    for (auto [arguments, message] : cases) {
        const test::ToolRun plain = echo(arguments);
        EXPECT_EQ(plain.status, 2) << plain;
        EXPECT_EQ(plain.out, "");
        EXPECT_THAT(plain.err, HasSubstr(message));
        arguments.emplace_back("--json");
        EXPECT_THAT(echo(arguments).json()["error"].get<std::string>(), HasSubstr(message));
    }
}

TEST(CommandLine, NamesNeverReachTheTerminalRaw) {
    const std::string name = "caf\xc3\xa9\x1b[2J\xc2\x9b\xff\r";
    const std::string shown = "caf\xc3\xa9\\x1b[2J\\xc2\\x9b\\xff\\x0d";
    const test::ToolRun run = echo({"echo", name});
    EXPECT_EQ(run.out, shown + "\n");
    EXPECT_EQ(run.err, "psocache: warning: about " + shown + "\n");
    EXPECT_THAT(echo({"echo", name, "--json"}).out, HasSubstr(R"("caf\u00e9\u001b[2J\u009b\ufffd\r")"));
    EXPECT_EQ(printable("a\nb \xf0\x9f\x8e\xae \xed\xa0\x80 \xe2\x82"),
              "a\\x0ab \xf0\x9f\x8e\xae \\xed\\xa0\\x80 \\xe2\\x82");
}

TEST(CommandLine, EveryCommandHasHelpWithAnExample) {
    const test::ToolRun help = echo({"echo", "--help"});
    EXPECT_THAT(help.out, HasSubstr("Example:\n  psocache echo hello"));
    EXPECT_THAT(help.out, testing::Not(HasSubstr("--fall-short")));
    for (const std::vector<Command>& group : {list_commands(), driver_commands(), report_commands()}) {
        for (const Command& command : group) {
            const test::ToolRun run = test::run_tool({command.synopsis.name, "--help"});
            EXPECT_EQ(run.status, 0);
            EXPECT_THAT(run.out, HasSubstr("Example:\n  psocache " + command.synopsis.name));
        }
    }
    EXPECT_THAT(test::run_tool({"--version"}).out, testing::StartsWith("psocache 1."));
    EXPECT_TRUE(test::run_tool({"--json", "--help"}).json().contains("help"));
}

std::string typed_mistake(std::string_view text, const std::function<void(const JsonNode&)>& use = [](auto&) {}) {
    try {
        use(*parse_typed_json("m.json", as_bytes(text)));
    } catch (const Failure& failure) {
        return failure.what();
    }
    return "no mistake";
}

TEST(TypedJson, ReadsAFileHoweverItWasSaved) {
    const std::u16string text = u"\ufeff// axes\r\n{\"Depth-Test\": /* on */ true,\r\n \"name\": \"\u00e9\U0001F3AE\"}";
    std::string little;
    std::string big;
    for (const char16_t unit : text) {
        little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
        big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
    }
    const std::string utf8 = "\xef\xbb\xbf// axes\r{\"depthTest\": true,\r \"NAME\": \"\xc3\xa9\xf0\x9f\x8e\xae\"}";
    for (const std::string& file : {little, big, utf8}) {
        const auto root = parse_typed_json("m.json", as_bytes(file));
        EXPECT_TRUE(root->at("depth_test").boolean());
        EXPECT_EQ(root->at("name").text(), "\xc3\xa9\xf0\x9f\x8e\xae");
        EXPECT_THAT(root->at("name").place(), testing::StartsWith("m.json:3:2: "));
    }
}

TEST(TypedJson, AMistakeGetsItsPlaceAndTheChoices) {
    constexpr std::array<std::string_view, 2> modes{"none", "back"};
    const std::string_view file = "{\"a\": {\"b\": [1/**/, 4.0,\n  // why\n  \"bak\", -1]},\n \"c\": 1, \"C\": 2}";
    const auto item = [](const JsonNode& root, std::size_t i) -> auto& { return root.at("a").at("b").elements()[i]; };
    EXPECT_EQ(typed_mistake(file, [&](auto& root) { (void)item(root, 2).choice(modes); }),
              "m.json:3:3: a.b[2]: expected one of none, back, found \"bak\"");
    EXPECT_EQ(typed_mistake(file, [&](auto& root) { (void)item(root, 3).whole(item(root, 1).whole()); }),
              "m.json:3:10: a.b[3]: expected a whole number from 0 to 4, found -1");
    EXPECT_EQ(typed_mistake(file, [](auto& root) { root.allow_only({"a", "b"}); }),
              "m.json:4:2: c: unknown name; the choices are a, b");
    EXPECT_EQ(typed_mistake(file, [](auto& root) { (void)root.at("c"); }),
              "m.json:4:10: C: already given as \"c\" on line 4");
    EXPECT_EQ(typed_mistake(file, [](auto& root) { (void)root.at("d"); }), "m.json:1:1: \"d\" is missing");
    EXPECT_EQ(typed_mistake("{\"a\": 1,\n\"a\": 2}"), "m.json:2:1: \"a\" is already given on line 1");
    EXPECT_THAT(typed_mistake("[1,\r\n 2,]"), testing::StartsWith("m.json:2:4: JSON allows no comma before ']'"));
    EXPECT_THAT(typed_mistake("[1,\n 2 3]"), testing::StartsWith("m.json:2:4: unexpected number"));
    EXPECT_THAT(typed_mistake("[1 /* open"), HasSubstr("missing closing '*/'"));
    EXPECT_THAT(typed_mistake(""), HasSubstr("unexpected end of input"));
    EXPECT_THAT(typed_mistake("[1e999]"), HasSubstr("number overflow"));
    EXPECT_THAT(typed_mistake(std::string("{}\0junk", 7)), HasSubstr("m.json:1:3: a zero byte"));
    EXPECT_THAT(typed_mistake(std::string(100'000, '[')), HasSubstr("nested more than 64 deep"));
}

} // namespace
} // namespace pso::tool
