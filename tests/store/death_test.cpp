// What deaths cost a game that precaches and then draws everything: real processes, on the fake driver.
#include <psocache/crash.hpp>

#include "base/clock.hpp"
#include "store/game.hpp"
#include "store/judge.hpp"
#include "store/numbered_file.hpp"

#include <spdlog/fmt/ranges.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

namespace pso::store {
namespace {

using testing::HasSubstr;

constexpr int died_status = 3;
constexpr std::uint32_t scene_size = 64;
constexpr ShaderId bad_shader{.high = 77, .low = 1};
/// The vertex shader of the first program that has the bad one.
constexpr ShaderId beside_bad_shader = test::sample_shader(2, Stage::vertex);

/// How a launch ends that is not the driver's doing.
enum class Demise : std::uint8_t { kill, exit, quit, crash, noted_crash };
constexpr std::uint32_t demise_count = 5;

/// Ends the process from another thread, while this one is in the driver.
void meet(Demise demise) {
    std::thread([=] {
        switch (demise) {
        case Demise::kill: break;
        case Demise::exit: std::exit(died_status);
        case Demise::quit: note_quitting(); break;
        case Demise::crash:
        case Demise::noted_crash: std::raise(SIGSEGV); break;
        }
        test::exit_at_once(died_status);
    }).join();
}

/// Every four PSOs share a program, and every other program has the same vertex shader. With `sharing`, that many PSOs
/// from the ninth on have the bad shader.
PsoDesc scene_desc(std::uint32_t index, std::uint32_t sharing) {
    PsoDesc desc = test::sample_desc(index / 4, index % 4);
    desc.program.stages[0].shader = test::sample_shader(index / 4 % 2, Stage::vertex);
    if (index - 8 < sharing) {
        desc.program.stages[0].shader = test::sample_shader(index / 4 % 8, Stage::vertex);
        desc.program.stages[1].shader = bad_shader;
    }
    return desc;
}

bool uses_bad_shader(const PsoDesc& desc) {
    return std::any_of(desc.program.stages.begin(), desc.program.stages.end(),
                       [](const ShaderStage& stage) { return stage.shader == bad_shader; });
}

/// Makes the driver die where the settings say.
class Faults {
public:
    explicit Faults(Game& game) : game_(game) {
        std::signal(
            SIGSEGV, game.setting("handler", 0) != 0 ? +[](int) { note_crash(), test::exit_at_once(died_status); }
                                                     : +[](int) { test::exit_at_once(died_status); });
        game.driver.on_open_cache([this](ByteView) {
            crash_if(game_.setting("crash_in_open", 0) != 0);
            return count_call();
        });
        game.driver.on_serialize([this] { return repeats() ? Result<>() : count_call(); });
        game.driver.on_prepare([this](AssetKind, std::string_view bytes) {
            crash_if(game_.setting("crash_in_module", 0) != 0 && bytes == game_.source.content(bad_shader));
            // The process then dies of the bad shader while the driver still has this one.
            if (game_.setting("slow_module", 0) != 0 && bytes == game_.source.content(beside_bad_shader)) {
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
            }
            return count_call();
        });
        game.driver.on_create([this](const test::FakeCreation& creation) {
            const bool compiles = !creation.cached && creation.made != test::Made::linked;
            crash_if(compiles && uses_bad_shader(creation.desc) && game_.setting("crash_in_shader", 0) != 0);
            crash_if(static_cast<std::uint32_t>(creation.made) == game_.setting("crash_in_made"));
            crash_if(game_.setting("crash_in_everything_ahead", 0) != 0 && !is_drawing());
            return count_call();
        });
    }

private:
    void crash_if(bool fatal) const {
        if (fatal) {
            if (game_.setting("quitting", 0) != 0) {
                note_quitting();
            }
            std::raise(SIGSEGV);
        }
    }
    [[nodiscard]] bool is_drawing() const { return std::this_thread::get_id() == drawing_thread_; }
    [[nodiscard]] bool repeats() const { return game_.setting("repeats", 0) != 0; }

    /// Deaths that always fall in the same call of the drawing thread, or in the same export, are a crash for all that
    /// anyone can tell, so a repeated point is none of those.
    Result<> count_call() {
        if (!(repeats() && is_drawing()) && calls_++ == game_.setting("die_at")) {
            meet(static_cast<Demise>(game_.setting("demise")));
        }
        return {};
    }

    Game& game_;
    const std::thread::id drawing_thread_ = std::this_thread::get_id();
    std::atomic<std::uint32_t> calls_{0};
};

/// Prints how many PSOs it could not draw, how many of those were innocent, and how many it drew only by a shortcut.
const test::Role whole_game("whole_game", [](const test::Arguments& arguments) {
    Game game(arguments);
    const Faults faults(game);
    game.options.fast_link = game.setting("fast_link", 0) != 0;
    game.driver.settings.device.capabilities.fast_link = game.setting("fast_link", 0) == 1;
    game.driver.settings.device.capabilities.quick_compile = game.setting("fast_link", 0) == 2;
    Cache& cache = game.open();
    const std::uint32_t sharing = game.setting("sharing", 0);
    std::vector<Handle> handles;
    handles.reserve(scene_size);
    for (std::uint32_t i = 0; i < scene_size; ++i) {
        handles.push_back(must(cache.declare(scene_desc(i, sharing))));
    }
    if (game.setting("precache", 1) != 0) {
        cache.precache(handles).wait();
    }

    std::uint32_t hidden = 0;
    std::uint32_t innocent = 0;
    for (std::uint32_t i = 0; i < scene_size; ++i) {
        Lookup lookup{.status = Status::pending};
        for (; lookup.status == Status::pending; std::this_thread::yield()) {
            lookup = cache.get(handles[i], game.setting("block", 0) != 0 ? OnMiss::block : OnMiss::skip);
        }
        hidden += lookup ? 0 : 1;
        innocent += lookup || uses_bad_shader(scene_desc(i, sharing)) ? 0 : 1;
    }
    while (cache.unoptimized() != 0) {
        std::this_thread::yield();
    }
    must(cache.flush());
    test::say(fmt::format("hidden={} innocent={} unoptimized={} {}", hidden, innocent,
                          cache.report().failures.size() - hidden, game.summary()));
    return 0;
});

struct Games : testing::Test {
    struct Streak {
        int deaths = 0;
        std::string outcome{}; ///< Of the launch that lived.
    };

    [[nodiscard]] test::Finished launch(test::Arguments settings) const {
        settings.insert(settings.begin(), directory);
        test::Finished finished = test::run(whole_game.command(std::move(settings)));
        EXPECT_THAT(finished.status, testing::AnyOf(0, died_status)) << finished.out << finished.err;
        return finished;
    }

    [[nodiscard]] Streak launch_until_one_lives(const test::Arguments& settings) const {
        Streak streak;
        for (test::Finished finished; streak.deaths < 20; ++streak.deaths) {
            if (finished = launch(settings); finished.status == 0) {
                streak.outcome = finished.out;
                break;
            }
        }
        return streak;
    }

    [[nodiscard]] bool is_paused() const {
        const std::vector<Ban> bans = must(list_bans(directory));
        return std::any_of(bans.begin(), bans.end(), [](const Ban& ban) { return ban.kind == Ban::Kind::precaching; });
    }

    /// Makes every mark two days older.
    void let_bans_lapse() const {
        const Log log;
        Folder folder{native_storage(), log, directory, folder_name(test::FakeSettings().device.identity)};
        NumberedFile file(folder, FileKind::crash_record, crash_record_format);
        CrashRecord record;
        file.read(folder.files(), [&](ByteView payload) { return record.merge(payload); });
        for (const auto& [key, mark] : std::map(record.marks())) {
            record.put(Accused::from_key(key).value(), {mark.strikes, mark.time - 2 * std::int64_t{86'400}});
        }
        must(file.write(record.encode()));
    }

    test::TempDir dir;
    std::string directory = dir / "cache";
};

class Trials : public Games, public testing::WithParamInterface<std::uint32_t> {};

TEST_P(Trials, OfDeathsThatAreNotTheDriversHideNothingAndCostNoCache) {
    const std::uint32_t trials = test::full_size ? 50 : 2;
    int deaths = 0;
    for (std::uint32_t seed = GetParam() * trials; seed < (GetParam() + 1) * trials; ++seed) {
        std::mt19937 random(seed);
        const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
        directory = dir / std::to_string(seed);
        const bool starts_warm = seed % 2 != 0;
        const bool repeats = below(2) != 0;
        const std::uint32_t fast_link = below(3);
        const test::Arguments game{fmt::format("fast_link={}", fast_link), fmt::format("block={}", below(2)),
                                   fmt::format("workers={}", 1U << below(4)), fmt::format("precache={}", below(4))};
        SCOPED_TRACE(fmt::format("seed {}: warm={} repeats={} {}", seed, starts_warm, repeats, fmt::join(game, " ")));
        if (starts_warm) {
            ASSERT_EQ(launch(game).status, 0);
        }

        std::uint32_t point = below(110);
        for (std::uint32_t left = 1 + below(10); left > 0; --left) {
            point = repeats ? point : below(130);
            const auto demise = static_cast<Demise>(below(demise_count));
            test::Arguments settings = game;
            settings.push_back(fmt::format("die_at={}", point));
            settings.push_back(fmt::format("repeats={:d}", repeats));
            settings.push_back(fmt::format("demise={}", static_cast<int>(demise)));
            settings.push_back(fmt::format("handler={:d}", demise == Demise::noted_crash));
            const test::Finished finished = launch(settings);
            deaths += finished.status != 0 ? 1 : 0;
            ASSERT_TRUE(finished.status != 0 || finished.out.find("hidden=0") != std::string::npos) << finished.out;
        }

        // A cold game has yet to fill its cache, and while precaching is paused `fast_link` optimises nothing.
        for (int launches = starts_warm ? 0 : 2; launches > 0; launches -= is_paused() ? 0 : 1) {
            ASSERT_THAT(launch(game).out, HasSubstr("hidden=0"));
        }
        const std::string last = launch(game).out;
        const std::size_t unoptimized = std::stoul(last.substr(last.find("unoptimized=") + 12));
        ASSERT_LE(unoptimized, fast_link != 0 && !starts_warm ? 2U : 0U) << "deaths may take a PSO out of optimising";
        ASSERT_THAT(last, HasSubstr("hidden=0"));
        ASSERT_THAT(last, testing::ContainsRegex(fmt::format("hits={} refused=\r?\n", scene_size - unoptimized)));
    }
    EXPECT_GT(deaths, trials);
    RecordProperty("deaths", deaths);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Trials, testing::Range(0U, 4U));

class BadShader : public Games, public testing::WithParamInterface<const char*> {
protected:
    void expect_deaths(int most, bool handler) {
        for (const int sharing : test::full_size ? std::vector{8, 32} : std::vector{32}) {
            directory = dir / std::to_string(sharing);
            const test::Arguments settings{GetParam(), "crash_in_shader=1", fmt::format("sharing={}", sharing),
                                           fmt::format("handler={:d}", handler)};
            const Streak streak = launch_until_one_lives(settings);
            // Without a list those deaths all fall in one program, and do not say which of its shaders is to blame.
            EXPECT_LE(streak.deaths, GetParam() == std::string_view("precache=0") ? most + 1 : most)
                << sharing << " share it";
            EXPECT_THAT(streak.outcome, HasSubstr(fmt::format("hidden={} innocent=0", sharing)));
            EXPECT_EQ(launch_until_one_lives(settings).deaths, 0);
            RecordProperty(fmt::format("deaths_with_{}", sharing), streak.deaths);

            let_bans_lapse();
            EXPECT_EQ(launch_until_one_lives(settings).deaths, 1);
            let_bans_lapse();
            EXPECT_EQ(launch_until_one_lives(settings).deaths, 0) << "the second ban is longer";
        }
    }
};

TEST_P(BadShader, CostsAFewDeathsHoweverManyShareIt) {
    expect_deaths(4, false);
}

TEST_P(BadShader, CostsTwoDeathsWithTheCrashCall) {
    expect_deaths(2, true);
}

INSTANTIATE_TEST_SUITE_P(Ways, BadShader,
                         testing::Values("workers=8", "workers=1", "block=1", "fast_link=1", "fast_link=2",
                                         "precache=0", "crash_in_module=1"));

TEST_F(Games, DoNotBlameAShaderWhoseModuleIsSlowToMakeAsMuchAsTheBadOne) {
    const Streak streak = launch_until_one_lives({"fast_link=1", "slow_module=1", "crash_in_shader=1", "sharing=32"});
    EXPECT_LE(streak.deaths, 4);
    EXPECT_THAT(streak.outcome, HasSubstr("hidden=32 innocent=0"));
}

TEST_F(Games, WhosePrecachingAlwaysCrashesDieThreeTimesRunningAtMostAndEverMoreRarely) {
    int late_deaths = 0;
    for (int plays = 0; plays < 20; ++plays) {
        const Streak streak = launch_until_one_lives({"crash_in_everything_ahead=1", "block=1"});
        EXPECT_LE(streak.deaths, 3);
        EXPECT_THAT(streak.outcome, HasSubstr("hidden=0"));
        late_deaths += plays >= 10 ? streak.deaths : 0;
    }
    EXPECT_LE(late_deaths, 2);
}

TEST_F(Games, WhoseShortcutsCrashCompileWholePipelines) {
    for (const test::Made made : {test::Made::part, test::Made::linked, test::Made::quick}) {
        directory = dir / std::to_string(static_cast<int>(made));
        const Streak streak = launch_until_one_lives({made == test::Made::quick ? "fast_link=2" : "fast_link=1",
                                                      fmt::format("crash_in_made={}", static_cast<int>(made))});
        EXPECT_LE(streak.deaths, 2) << static_cast<int>(made);
        EXPECT_THAT(streak.outcome, HasSubstr("hidden=0"));
    }
}

TEST_F(Games, WhoseDriverCannotEvenMakeAnEmptyCacheEndUpDrawingWithoutOne) {
    EXPECT_THAT(launch_until_one_lives({"crash_in_open=1", "workers=1"}).outcome, HasSubstr("hidden=0"));
}

TEST_F(Games, KilledTwiceWhileLoadingAShardGetItBackThoughTheyCouldLink) {
    ASSERT_EQ(launch({"fast_link=1"}).status, 0);
    for (int kills = 0; kills < 2; ++kills) {
        ASSERT_EQ(launch({"fast_link=1", "workers=1", "die_at=0", "demise=0"}).status, died_status);
    }
    EXPECT_THAT(launch({"fast_link=1"}).out, HasSubstr(fmt::format("unoptimized=0 hits={}", scene_size)));
}

TEST_F(Games, ThatFaultWhileQuittingBanNothing) {
    EXPECT_EQ(launch({"crash_in_shader=1", "sharing=8", "handler=1", "quitting=1"}).status, died_status);
    EXPECT_THAT(launch({"sharing=8"}).out, HasSubstr("hidden=0"));
}

TEST_F(Games, CanListAndLiftTheirBans) {
    EXPECT_TRUE(test::failed_with(list_bans(directory), Errc::not_found));
    const test::Arguments crashing{"crash_in_shader=1", "sharing=8", "handler=1", "workers=1"};
    ASSERT_THAT(launch_until_one_lives(crashing).outcome, HasSubstr("hidden=8"));
    const std::vector<Ban> bans = must(list_bans(directory));
    ASSERT_THAT(bans, SizeIs(2));
    EXPECT_EQ(bans[0].kind, Ban::Kind::pso);
    EXPECT_EQ(bans[1].kind, Ban::Kind::shader);
    EXPECT_GT(bans[1].until, seconds_since_1970());
    {
        Game running({directory});
        Cache& cache = running.open();
        EXPECT_FALSE(cache.get(must(cache.declare(scene_desc(15, 8))), OnMiss::block));
        EXPECT_THAT(cache.report().failures.at(0).error.message, HasSubstr(to_string(bans[1].id)));
        EXPECT_TRUE(test::failed_with(lift_bans(directory), Errc::busy));
    }

    EXPECT_EQ(must(lift_bans(directory, Digest{1, 2})), 0U);
    EXPECT_EQ(must(lift_bans(directory, bans[1].id)), 1U);
    EXPECT_THAT(launch({"sharing=8"}).out, HasSubstr("hidden=1"));
    EXPECT_EQ(must(lift_bans(directory)), 1U);
    EXPECT_THAT(launch({"sharing=8"}).out, HasSubstr("hidden=0"));
    EXPECT_THAT(must(list_bans(directory)), IsEmpty());
}

} // namespace
} // namespace pso::store
