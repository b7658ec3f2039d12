// The whole public API at once, on real threads, against a model of what a draw may get: a live pipeline for its own
// key, with code no older than the last finished reload. The seed fixes what each thread asks for. The interleaving is
// the machine's.
#include "runtime/command_model.hpp"
#include "runtime/fixture.hpp"

#include <psocache/binder.hpp>

#include <map>
#include <random>

namespace pso::test {
namespace {

class Stress : public CacheTest, public testing::WithParamInterface<std::uint32_t> {
protected:
    static constexpr std::uint32_t programs = 12;
    static constexpr std::uint32_t keys = programs * 6;

    /// The bits of the seed choose the options.
    Stress() {
        const auto bit = [](unsigned index) { return (GetParam() >> index & 1) != 0; };
        use_threads(4);
        use_directory();
        options.trace = bit(4);
        options.fast_link = bit(0);
        options.fold = bit(1);
        options.prime = bit(2);
        options.resident_budget = bit(3) ? 10 : 0;
        options.workers.serialize = GetParam() % 5 == 0;
        options.disk.quiet_time = options.disk.max_delay = 200ms;
        capabilities().fast_link = GetParam() % 3 != 0;
        capabilities().quick_compile = true;
        capabilities().foldable = modelled_foldable;
        driver.on_create([this](const FakeCreation& creation) {
            std::this_thread::yield();
            return faults_ && (creation.name.low + driver.counts().started) % 41 == 0
                       ? Error{creation.name.high % 2 == 0 ? Errc::failed : Errc::out_of_memory, "bad luck"}
                       : Result<>();
        });
    }
    ~Stress() override { close(); }

    static PsoDesc desc_of(std::uint64_t number) {
        const auto key = static_cast<std::uint32_t>(number % keys);
        PsoDesc desc = sample_desc(key / 6, key % 2);
        desc.state.raster.cull = static_cast<Cull>(key % 3);
        return desc;
    }

    /// Records one command buffer, and returns the pipelines in it.
    std::vector<Pipeline> record(std::uint32_t seed, CommandBuffer commands) {
        std::mt19937 random(seed);
        Binder binder(*cache);
        CommandModel model(driver, commands);
        binder.begin(commands);
        std::vector<Pipeline> used;
        for (int i = 0; i < 8; ++i) {
            const PsoDesc desc = desc_of(random());
            const std::uint32_t oldest = oldest_allowed_[program_of(desc)];
            binder.set(must(cache->intern(desc)));
            const Lookup found =
                i % 3 == 0 ? binder.bind(declare(desc_of(0))) : binder.bind(i % 3 == 1 ? OnMiss::block : OnMiss::skip);
            if (found) {
                EXPECT_EQ(model.effective(), found.status == Status::fallback ? desc_of(0) : desc);
                EXPECT_TRUE(found.status == Status::fallback || edition_of(found.pipeline) >= oldest) << "stale code";
                used.push_back(found.pipeline);
            }
        }
        return used;
    }

    std::uint32_t edition_of(Pipeline pipeline) {
        const std::string code = driver.origin(pipeline).shaders.at(1);
        const std::lock_guard lock(editions_mutex_);
        const auto found = editions_.find(code);
        return found != editions_.end() ? found->second : 0;
    }

    void edit_and_reload(std::uint32_t program, bool wait) {
        {
            const std::lock_guard lock(editions_mutex_);
            source.edit(sample_shader(program));
            editions_[source.content(sample_shader(program))] = ++edits_;
        }
        const Batch batch = batches_.emplace_back(cache->reload(sample_shader(program)));
        EXPECT_TRUE(!wait || batch.wait_for(patience));
        if (batch.done() && batch.progress().ready == batch.progress().total) {
            oldest_allowed_[program] = edits_;
        }
    }

    /// What a streaming thread, an editor and a debug overlay might do meanwhile.
    void meddle(std::uint32_t seed) {
        std::mt19937 random(seed);
        for (int i = 0; i < 6; ++i) {
            const auto program = static_cast<std::uint32_t>(random() % programs);
            const auto priority = static_cast<Priority>(random() % 3);
            const std::array handles{declare(desc_of(random())), declare(desc_of(random()))};
            const Batch earlier = batches_[random() % batches_.size()];
            switch (random() % 19) {
            case 0: batches_.push_back(cache->precache(handles, priority)); break;
            case 1: batches_.push_back(cache->precache_programs(handles, priority)); break;
            case 2: batches_.push_back(cache->precache_recorded({.discard = random() % 2 == 0})); break;
            case 3: edit_and_reload(program, false); break;
            case 4: source.withhold(sample_shader(program), Errc::not_yet); break;
            case 5: mount_everything(); break;
            case 6: cache->request(handles[0], priority); break;
            case 7: earlier.cancel(); break;
            case 8: earlier.set_priority(priority), earlier.mark_cold(); break;
            case 9: EXPECT_TRUE(earlier.wait_for(patience)); break;
            case 10: cache->set_phase(static_cast<Phase>(random() % 4)); break;
            case 11: cache->set_worker_limit(static_cast<std::uint32_t>(random() % 5)); break;
            case 12: EXPECT_TRUE(succeeded(cache->flush())); break;
            case 13: cache->record_as(random() % 2 == 0 ? "cave" : "city"), (void)cache->work(0ns); break;
            case 14: EXPECT_LE(cache->report().misses.size(), keys); break;
            case 15: edit_and_reload(program, true); break;
            case 16: cache->release(handles[0]); break;
            case 17: earlier.wait(); break;
            default: pin_ = cache->pin(handles[0]); break;
            }
        }
    }

    void mount_everything() {
        for (std::uint32_t program = 0; program < programs; ++program) {
            source.mount(sample_shader(program));
        }
        batches_.push_back(cache->content_mounted());
    }

    void prime() {
        cache->prime(1h, [&](const Primer& primer) {
            EXPECT_EQ(program_of(driver.origin(primer.pipeline).desc), program_of(primer.desc));
            return Primed::recorded;
        });
    }

    /// Frames complete two behind their submission, and until then their pipelines must be alive.
    void play(std::uint32_t frames) {
        std::vector<std::vector<Pipeline>> in_flight;
        for (std::uint32_t number = 2; number < frames && !HasFailure(); ++number) {
            const std::uint32_t seed = GetParam() * 10'000 + number * 3;
            auto first = on_thread([=, this] { return record(seed, CommandBuffer{1}); });
            auto second = on_thread([=, this] { return record(seed + 1, CommandBuffer{2}); });
            auto meddling = on_thread([=, this] { meddle(seed + 2); });
            prime();
            clock.advance(16ms);
            // The last frame is submitted while this one is being recorded.
            cache->end_frame({.submitted = number, .completed = number - 2});
            in_flight.push_back(first.get());
            in_flight.push_back(second.get());
            meddling.get();
            for (std::size_t i = std::max<std::size_t>(in_flight.size(), 6) - 6; i < in_flight.size(); ++i) {
                EXPECT_THAT(in_flight[i], Each(testing::Truly([&](Pipeline used) { return driver.alive(used); })));
            }
            EXPECT_TRUE(!pin_ || driver.alive(*pin_));
        }
        frame = frames;
    }

    /// With the faults gone, every batch ends and every key draws with its shader's present code.
    void settle() {
        faults_ = false;
        pin_.reset();
        mount_everything();
        for (std::uint32_t program = 0; program < programs; ++program) {
            source.edit(sample_shader(program));
            batches_.push_back(cache->reload(sample_shader(program)));
        }
        for (const Batch& batch : batches_) {
            EXPECT_TRUE(batch.wait_for(patience));
        }
        prime();
        for (const Batch& batch : batches_) {
            const Progress ended = batch.progress();
            EXPECT_EQ(ended.ready + ended.failed + ended.skipped + ended.not_yet + ended.cancelled, ended.total);
            EXPECT_TRUE(eventually([&] { return prime(), batch.done(); }));
        }
        Binder binder(*cache);
        binder.begin(CommandBuffer{3});
        for (std::uint32_t key = 0; key < keys; ++key) {
            binder.set(must(cache->intern(desc_of(key))));
            const Lookup found = binder.bind(OnMiss::block);
            ASSERT_TRUE(found) << "key " << key << " is " << testing::PrintToString(found.status);
            EXPECT_THAT(driver.origin(found.pipeline).shaders, Contains(source.content(sample_shader(key / 6))));
        }
    }

private:
    /// Only a switch: it orders nothing.
    std::atomic<bool> faults_{true};
    std::vector<Batch> batches_{Batch()};
    Pin pin_;

    std::mutex editions_mutex_;
    std::map<std::string, std::uint32_t> editions_; ///< Numbers the code of fragment shaders in the order of editing.
    std::uint32_t edits_ = 0;
    /// Storing here publishes the end of a reload to the draws that read it.
    std::array<std::atomic<std::uint32_t>, programs> oldest_allowed_{};
};

TEST_P(Stress, EveryDrawGetsALivePipelineForItsOwnKey) {
    open();
    play(40);
    settle();
    EXPECT_TRUE(cache->shutdown());
    end_frames(8);
    const Stats stats = cache->stats();
    EXPECT_LE(stats.hit + stats.late + stats.missed, keys);
    EXPECT_EQ(stats.never_used + stats.failed + stats.not_yet, 0U);
    EXPECT_EQ(stats.resident, driver.counts().live_pipelines);
    EXPECT_TRUE(!options.workers.serialize || driver.counts().peak_running == 1);
    EXPECT_EQ(cache->recording().size(), keys);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Stress, testing::Range(0U, full_size ? 32U : 12U));

} // namespace
} // namespace pso::test
