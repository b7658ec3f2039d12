// The paths that a draw takes allocate nothing.
#include "runtime/fixture.hpp"
#include "support/allocation_counter.hpp"

#include <psocache/binder.hpp>

#include <algorithm>

namespace pso::test {
namespace {

class NoAllocation : public CacheTest {
protected:
    NoAllocation() {
        use_directory();
        options.trace = true;
    }

    static void expect_none(const std::function<bool()>& succeeds) {
        bool succeeded = false;
        EXPECT_EQ(allocations_in([&] { succeeded = succeeds(); }).count, 0U);
        EXPECT_TRUE(succeeded);
    }
};

TEST_F(NoAllocation, InALookupOfSomethingSeenBefore) {
    open();
    const PsoDesc desc = sample_desc(1);
    const Handle handle = declare(desc, "a name too long for the small string buffer");
    const Pipeline pipeline = draw(handle);
    const auto look_up = [&] {
        const PsoKey key = *cache->intern(desc);
        return cache->intern(desc.program) && cache->intern(desc.layout) && cache->intern(desc.vertex_input) &&
               cache->intern(desc.state) && cache->intern(desc.targets) && cache->find(key) == handle &&
               *cache->declare(key) == handle && *cache->declare(desc, "another name of a good length") == handle &&
               cache->get(handle, OnMiss::skip).pipeline == pipeline && cache->get(handle, handle).pipeline == pipeline;
    };
    ASSERT_TRUE(look_up());
    end_frames();
    expect_none(look_up);
}

TEST_F(NoAllocation, InTheFirstDrawWithAPrecachedPipeline) {
    open();
    const std::vector<Handle> handles = declare_range(0, 200);
    cache->precache(handles).wait();
    expect_none([&] {
        return std::all_of(handles.begin(), handles.end(),
                           [&](Handle handle) { return cache->get(handle, OnMiss::skip).status == Status::ready; });
    });
}

TEST_F(NoAllocation, InABindOfStateSeenBefore) {
    options.fold = true;
    capabilities().foldable = {Dynamic::cull, Dynamic::topology};
    open();
    const PsoKey key = must(cache->intern(sample_desc(1)));
    Binder binder(*cache);
    binder.begin(CommandBuffer{1});
    // The fake driver allocates for each command, so this always arrives at the state that is bound.
    const auto bind = [&] {
        binder.set(key);
        binder.set(Raster{.cull = Cull::back});
        binder.set(Topology::triangle_strip);
        return static_cast<bool>(binder.bind(OnMiss::block));
    };
    ASSERT_TRUE(bind());
    expect_none(bind);
}

} // namespace
} // namespace pso::test
