// Other people's programs, with and without the layer, under the validation layer.
#include "store/layout.hpp"
#include "support/child_process.hpp"
#include "support/results.hpp"
#include "vulkan/support/drivers.hpp"

#include <psocache/list.hpp>
#include <psocache/report.hpp>

#include <gmock/gmock.h>
#include <layer_paths.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <sstream>
#include <thread>

namespace pso::test {
namespace {

struct Guest {
    const char* name;
    Arguments words;
    Environment environment{};
    /// What its output must have, to show that it has run.
    const char* sign;
};

void PrintTo(const Guest& guest, std::ostream* out) {
    *out << guest.name;
}

const Guest cube{"vkcube", {"vkcube", "--c", "3"}, {}, "llvmpipe"};
const Guest gears{"gears", {"vkd3d-gears"}, {}, ""};
const Guest glmark{
    "glmark2",
    {"glmark2", "--validate", "-b", "build", "-b", "texture", "-b", "shading:shading=phong", "-b",
     "bump:bump-render=normals"},
    {{"MESA_LOADER_DRIVER_OVERRIDE", "zink"}, {"GALLIUM_DRIVER", "zink"}, {"LIBGL_ALWAYS_SOFTWARE", "1"}},
    "Validation: Success"};
const Guest filters{"ffmpeg",
                    {"ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "vulkan=v", "-filter_hw_device", "v", "-f",
                     "lavfi", "-i", "testsrc=size=64x64:rate=1:duration=2", "-vf",
                     "format=yuv420p,hwupload,avgblur_vulkan,hflip_vulkan,hwdownload,format=yuv420p", "-f", "framemd5",
                     "-"},
                    {},
                    "6144"};

/// What a program has said: the kinds of validation message, which hold addresses, and the rest as it is.
struct Said {
    std::set<std::string> messages;
    std::string rest;
    friend bool operator==(const Said&, const Said&) = default;
};

void PrintTo(const Said& said, std::ostream* out) {
    *out << testing::PrintToString(said.messages) << "\n" << said.rest;
}

Said said_by(const Finished& finished) {
    Said said;
    std::istringstream lines(finished.out + finished.err);
    for (std::string line; std::getline(lines, line);) {
        if (const std::size_t end = line.find("): msgNum"); end != std::string::npos) {
            said.messages.insert(line.substr(0, end));
        } else if (const std::size_t id = line.find("] | MessageID"); id != std::string::npos) {
            // Newer layers write a paragraph.
            said.messages.insert(line.substr(0, id).substr(line.rfind('[', id)));
            while (std::getline(lines, line) && !line.empty()) {
            }
        } else if (line.starts_with("vkd3d:")) {
            // Without the thread's number.
            said.rest += line.substr(line.find_first_not_of("0123456789", line.find(':') + 1)) + "\n";
        } else if (!line.starts_with("    Objects: ") && !line.starts_with("        [") &&
                   !line.starts_with("psocache: pipelines") && !line.starts_with("psocache: precached") &&
                   !line.starts_with("psocache: missed") && !line.starts_with("psocache: time")) {
            said.rest += line + "\n";
        }
    }
    return said;
}

class Guests : public testing::Test {
protected:
    Guests()
        : display_({.program = "Xvfb",
                    .arguments = {"-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x768x24"}}) {
        use_driver(Driver::lavapipe);
        setenv("DISPLAY", (":" + display_.read_line().value()).c_str(), 1);
        setenv("XDG_RUNTIME_DIR", dir.path().c_str(), 1);
        setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
    }

    [[nodiscard]] static Command alone(const Guest& guest) {
        // Its messages would be lost in a buffer if it were killed.
        Arguments arguments{"-oL"};
        arguments.insert(arguments.end(), guest.words.begin(), guest.words.end());
        return {.program = "stdbuf", .arguments = arguments, .environment = guest.environment};
    }
    [[nodiscard]] Command attached(Command command) const {
        command.arguments.insert(command.arguments.begin(),
                                 {"run", "--cache", cache, "--report", dir / "play.psorun", "--wait", "300", "--",
                                  std::exchange(command.program, PSOCACHE_TOOL_PATH)});
        return command;
    }
    [[nodiscard]] Stats stats() const { return must(Report::load(dir / "play.psorun")).stats; }
    [[nodiscard]] std::size_t rows() const {
        const Result<List> recorded = List::load(cache + "/recorded.psolist");
        return recorded ? recorded->size() : 0;
    }

    void delete_blobs() const {
        for (const FileInfo& entry : must(native_storage().list(cache))) {
            if (store::is_folder_name(entry.name)) {
                std::filesystem::remove_all(store::join(cache, entry.name));
            }
        }
    }

    TempDir dir;
    std::string cache = dir / "cache";

private:
    ChildProcess display_;
};

class EndingGuests : public Guests, public testing::WithParamInterface<Guest> {
protected:
    /// Only ffmpeg tells.
    [[nodiscard]] static bool uses_shader_objects(Guest guest) {
        std::ranges::replace(guest.words, std::string("error"), std::string("verbose"));
        return run(alone(guest)).err.find("Using device extension VK_EXT_shader_object") != std::string::npos;
    }
};

TEST_P(EndingGuests, SayTheSameAndMissNothingAtTheSecondLaunch) {
    const Finished plain = run(alone(GetParam()));
    ASSERT_EQ(plain.status, 0) << plain.out << plain.err;
    ASSERT_THAT(plain.out + plain.err, testing::HasSubstr(GetParam().sign));

    std::uint64_t pipelines = 0;
    for (int launch = 0; launch < 3; ++launch) {
        if (launch == 2) {
            delete_blobs();
        }
        const Finished finished = run(attached(alone(GetParam())));
        EXPECT_EQ(finished.status, 0);
        EXPECT_EQ(said_by(finished), said_by(plain));
        pipelines = launch == 0 ? stats().missed : pipelines;
        EXPECT_EQ(stats().hit, launch == 0 ? 0 : pipelines);
        EXPECT_EQ(stats().missed + stats().late + stats().unsupported, launch == 0 ? pipelines : 0);
    }
    if (pipelines == 0 && uses_shader_objects(GetParam())) {
        GTEST_SKIP() << "this version makes shader objects, and no pipelines";
    }
    EXPECT_GT(pipelines, 0U);
}

INSTANTIATE_TEST_SUITE_P(Debian, EndingGuests, testing::Values(cube, glmark, filters),
                         [](const auto& guest) { return guest.param.name; });

TEST_F(Guests, ThatAreKilledMissNothingAtTheNextLaunch) {
    constexpr std::size_t pipelines = 14;
    // The script lets the program run until its own input ends, and then kills it.
    const auto killable = [](Command command) {
        command.arguments.insert(command.arguments.begin(), {"-c", "\"$@\" & read -r line; kill -KILL $!", "sh",
                                                             std::exchange(command.program, "sh")});
        return command;
    };
    const auto play_until = [&](const std::function<bool()>& enough) {
        Command command = attached(killable(alone(gears)));
        command.environment["TMPDIR"] = dir.path();
        ChildProcess game(command);
        for (int waits = 0; waits < 1'500 && !enough(); ++waits) {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
        return said_by(game.wait());
    };
    const auto has_reported_hits = [&] {
        std::error_code vanished;
        return std::ranges::any_of(std::filesystem::recursive_directory_iterator(dir.path(), vanished),
                                   [&](const auto& file) {
                                       const Result<Report> report = file.path().parent_path() != dir.path() &&
                                                                             file.path().extension() == ".psorun"
                                                                         ? Report::load(file.path().string())
                                                                         : Error{};
                                       return report && report->stats.hit == pipelines;
                                   });
    };

    const Said first = play_until([&] { return rows() == pipelines; });
    Command plain = alone(gears);
    plain.arguments.insert(plain.arguments.begin(), {"2", std::exchange(plain.program, "timeout")});
    // On a busy machine it may not have said everything by then.
    EXPECT_THAT(first.rest, testing::StartsWith(said_by(run(plain)).rest));
    EXPECT_THAT(first.rest, testing::Not(testing::HasSubstr("psocache")));
    // Newer layers warn about one of its shaders.
    EXPECT_THAT(first.messages, testing::Each(testing::HasSubstr("OutputNotWritten")));
    for (const bool updated : {false, true}) {
        if (updated) {
            delete_blobs();
        }
        EXPECT_EQ(play_until(has_reported_hits), first);
        EXPECT_EQ(stats().hit, pipelines);
        EXPECT_EQ(stats().missed, 0U);
    }
}

TEST_F(Guests, AreUnderTheValidationLayerAndSoAreOurCalls) {
    Command command = attached(alone(cube));
    command.environment["VK_LOADER_DEBUG"] = "layer";
    const std::string log = run(command).err;
    const std::size_t chain = log.find("vkCreateDevice layer callstack");
    ASSERT_NE(chain, std::string::npos) << log;
    EXPECT_LT(log.find("VK_LAYER_PSOCACHE_attach", chain), log.find("VK_LAYER_KHRONOS_validation", chain));
    EXPECT_NE(log.find("VK_LAYER_KHRONOS_validation", chain), std::string::npos);
}

TEST_F(Guests, RunWithNoLayerBelowOursAndWithTheirSystemsAboveIt) {
    for (const bool warm : {false, true}) {
        Command command = attached(alone(cube));
        command.environment = {{"VK_INSTANCE_LAYERS", std::nullopt},
                               {"NODEVICE_SELECT", warm ? std::optional<std::string>("1") : std::nullopt}};
        EXPECT_EQ(run(command).status, 0);
        EXPECT_EQ(stats().hit, warm ? 1U : 0U);
    }
}

TEST_F(Guests, LeaveADirectoryThatBakesForTheIdentityThatTheyHad) {
    ASSERT_EQ(run(attached(alone(cube))).status, 0);
    const Finished baked = run({.program = PSOCACHE_TOOL_PATH,
                                .arguments = {"bake", cache, "--pack", cache, "--cache", dir / "baked", "--json"}});
    ASSERT_EQ(baked.status, 0) << baked.out << baked.err;
    const nlohmann::json answer = nlohmann::json::parse(baked.out);
    EXPECT_EQ(answer["compiled"], 1);
    EXPECT_TRUE(
        std::filesystem::exists(cache / std::filesystem::path(answer["directory"].get<std::string>()).filename()));
}

} // namespace
} // namespace pso::test
