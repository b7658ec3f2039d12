// Residency, Batches and the Builder, each without a Cache, a thread or the other two's decisions.
#include "runtime/batches.hpp"
#include "runtime/builder.hpp"
#include "runtime/fixture.hpp"
#include "runtime/slot_table.hpp"

namespace pso::runtime {
namespace {

using test::must;
using testing::ElementsAre;

class Component : public testing::Test {
protected:
    Slot& slot(std::uint32_t program, std::uint32_t variant = 0) {
        return slots.declare_canonical(must(interner.intern(test::sample_desc(program, variant))), Variant::exact);
    }

    NativePtr new_pipeline() {
        const Pipeline made = must(backend->create({.desc = PsoDesc{}})).pipeline;
        return std::make_shared<Native>(residency.graveyard(), made, Grade::optimized);
    }

    static std::unique_ptr<Backend> linking_backend(test::FakeDriver& driver) {
        driver.settings.device.capabilities.fast_link = true;
        return driver.backend();
    }

    test::FakeSource source;
    test::FakeDriver driver;
    test::FakeClock time;
    const std::unique_ptr<Backend> backend = linking_backend(driver);
    const Options options{.fast_link = true, .resident_budget = 2, .workers = {.deterministic = true}};
    const Clock clock{time.reader()};
    const Log log;
    std::atomic<detail::Stamp> stamp{detail::Stamp{}};
    Stamps stamps{stamp};
    Counters counters;
    WaitGraph graph;
    key::Interner interner;
    store::Store store{*backend, "", options.disk, log};
    store::Saver saver{store::Saver::Mode::on_flush, {}, options.disk, clock, log, {}};
    Assets assets{*backend, source, interner};
    Residency residency{*backend, options, clock, stamps};
    SlotTable slots{interner, *backend, false};
};

class ResidencyAlone : public Component {
protected:
    void give(Slot& holder, NativePtr native) {
        holder.native = std::move(native);
        residency.touch(holder);
        residency.admit(holder);
    }

    /// Answers the programs that the frame evicted.
    std::vector<std::uint32_t> end_frame(const Slot* busy = nullptr) {
        std::vector<std::uint32_t> victims;
        residency.end_frame({}, [&](Slot& victim) {
            if (&victim != busy) {
                victims.push_back(test::program_of(interner.desc(victim.key)));
                residency.leave(victim);
                victim.native.reset();
            }
            return &victim != busy;
        });
        return victims;
    }
};

TEST_F(ResidencyAlone, RanksASharedPipelineByItsLatestUseAndEvictsAllOfItsSlots) {
    give(slot(1), new_pipeline());
    give(slot(2), slot(1).native);
    give(slot(3), new_pipeline());
    EXPECT_THAT(end_frame(), ElementsAre());
    slot(2).last_used = stamps.now();
    EXPECT_THAT(end_frame(), ElementsAre());
    give(slot(4), new_pipeline());
    EXPECT_THAT(end_frame(), ElementsAre(3));
    give(slot(5), new_pipeline());
    EXPECT_THAT(end_frame(), ElementsAre(2, 1));
    EXPECT_EQ(residency.evicted(), 2U);
}

TEST_F(ResidencyAlone, PassesOverABusySlot) {
    for (const std::uint32_t program : {1U, 2U, 3U}) {
        give(slot(program), new_pipeline());
    }
    (void)end_frame();
    EXPECT_THAT(end_frame(&slot(1)), ElementsAre(2));
}

TEST_F(ResidencyAlone, StopsAFramesWorkWhenItsTimeIsUp) {
    for (std::uint32_t program = 0; program < 100; ++program) {
        give(slot(program), new_pipeline());
    }
    (void)end_frame();
    residency.end_frame({}, [&](Slot& victim) {
        time.advance(std::chrono::milliseconds(1));
        residency.leave(victim);
        victim.native.reset();
        return true;
    });
    EXPECT_EQ(residency.evicted(), 8U);
}

class BatchesAlone : public Component {
protected:
    Batch submit(std::initializer_list<std::uint32_t> programs) {
        std::vector<Member> members;
        for (const std::uint32_t program : programs) {
            members.emplace_back(slot(program), Want::pipeline);
        }
        return batches.submit(batches.open(schedule::Lane::normal), std::move(members));
    }

    /// The slots of the jobs that the pool has.
    std::vector<Slot*> run_jobs() {
        while (pool.run_one({})) {
        }
        return std::exchange(ran, {});
    }

    std::vector<Slot*> ran;
    schedule::Pool pool{options.workers, {}, clock, log, [this](schedule::Turn& turn) {
                            auto& member = static_cast<Member&>(turn.job());
                            member.queued = false;
                            ran.push_back(member.slot);
                            return true;
                        }};
    SlotKeeper keeper{residency, pool, graph, counters, clock, stamps};
    Batches batches{{keeper, residency, pool, assets, store, saver, interner, graph, log}, nullptr, false};
};

TEST_F(BatchesAlone, SettleEveryBatchThatWaitsForASlotAndQueueAgainWhatIsLeft) {
    const Batch first = submit({1, 2});
    const Batch second = submit({2});
    EXPECT_THAT(run_jobs(), ElementsAre(&slot(1), &slot(2), &slot(2)));
    for (const std::uint32_t program : {1U, 2U}) {
        SlotLock lock = keeper.lock(slot(program));
        if (program == 2) {
            keeper.apply(lock, Event::made_optimized, {.goal = Goal::drawable}, {.pipeline = new_pipeline()});
        }
        batches.settle(lock, std::nullopt, [](Member&) { return std::nullopt; });
        batches.put_back(lock);
    }
    EXPECT_TRUE(second.done());
    EXPECT_EQ(first.progress().ready, 1U);
    EXPECT_THAT(run_jobs(), ElementsAre(&slot(1)));

    graph.stop();
    batches.cancel_all();
    EXPECT_EQ(first.progress().cancelled, 1U);
    EXPECT_EQ(slot(1).members, nullptr);
}

class BuilderAlone : public Component {
protected:
    Expected<Product> build(Slot& wanted, Goal goal, Haste haste = Haste::none) {
        Errand errand(graph, haste);
        return builder.build(wanted, {}, goal, {.errand = &errand, .for_draw = haste != Haste::none},
                             [](InterfaceHash) { return true; });
    }

    Timings timings;
    Trace trace{false, clock};
    schedule::Watchdog watchdog{Nanoseconds{}, "", log, [] {}};
    Builder builder{
        *backend,
        interner,
        slots,
        {options, clock, assets, store, saver, residency.graveyard(), counters, timings, trace, watchdog, 1}};
};

TEST_F(BuilderAlone, LinksForASkippingDrawOnlyWhileSomeoneHoldsCurrentParts) {
    const auto links_at_once = [&] { return static_cast<bool>(build(slot(1, 1), Goal::drawable, Haste::impatient)); };
    EXPECT_FALSE(links_at_once());
    KitPtr held = build(slot(1), Goal::parts)->parts;
    EXPECT_TRUE(links_at_once());
    builder.forget(test::sample_shader(1));
    EXPECT_FALSE(links_at_once());
    held = build(slot(1), Goal::parts)->parts;
    EXPECT_TRUE(links_at_once());
    held.reset();
    EXPECT_FALSE(links_at_once());
}

TEST_F(BuilderAlone, TellsCausesApartWhateverCodesTheEngineUses) {
    source.withhold(test::sample_shader(1), Errc::not_found);
    EXPECT_EQ(build(slot(1), Goal::optimized).obstacle().cause, Cause::gone);
    for (const Errc code : {Errc::denied, Errc::newer_format, Errc::busy, Errc::not_found}) {
        driver.on_create([=](const test::FakeCreation&) { return Result<>(Error{code, "no"}); });
        const Obstacle obstacle = build(slot(2), Goal::optimized).obstacle();
        EXPECT_EQ(obstacle.cause, Cause::refused);
        EXPECT_EQ(obstacle.error.code, code);
    }
}

TEST_F(BuilderAlone, CompilesWholeWhatTheDriverRefusesInParts) {
    driver.on_create([](const test::FakeCreation& one) { return one.made == test::Made::part ? Error{} : Result<>(); });
    EXPECT_EQ(build(slot(1), Goal::drawable)->pipeline->grade, Grade::optimized);
}

} // namespace
} // namespace pso::runtime
