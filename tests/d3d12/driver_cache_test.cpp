// The backend's two kinds of DriverCache, against the rules of the runtime.
#include "d3d12/strict_device.hpp"
#include "support/gate.hpp"

#include <gmock/gmock.h>

#include <future>
#include <thread>

namespace pso::d3d12::test {
namespace {

enum class CacheKind : std::uint8_t { library, cached_blobs };

class StrictCaches : public testing::Test {
protected:
    explicit StrictCaches(CacheKind kind = CacheKind::library) {
        if (kind == CacheKind::cached_blobs) {
            device.settings().caches = D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO;
        }
        backend = device.backend();
    }

    [[nodiscard]] std::unique_ptr<DriverCache> open(Bytes blob = {}) const {
        return must(backend->open_cache(std::move(blob)));
    }
    [[nodiscard]] Hit hit(DriverCache& cache, const PsoDesc& desc) const {
        return must(make(*backend, desc, &cache)).hit;
    }

    [[nodiscard]] Bytes saved(const std::vector<PsoDesc>& descs) const {
        const auto cache = open();
        for (const PsoDesc& desc : descs) {
            EXPECT_EQ(hit(*cache, desc), Hit::no);
        }
        return must(cache->serialize());
    }

    StrictDevice device;
    std::unique_ptr<Backend> backend;
};

class EitherCache : public StrictCaches, public testing::WithParamInterface<CacheKind> {
protected:
    EitherCache() : StrictCaches(GetParam()) {}

    /// For tests that inject nothing: a runtime that has libraries takes over.
    void prefer_real_device() {
        if (!own_runtime().empty() && GetParam() == CacheKind::library) {
            backend = must(create_backend({.device = gpu().device()}));
        }
    }
};

INSTANTIATE_TEST_SUITE_P(, EitherCache, testing::Values(CacheKind::library, CacheKind::cached_blobs),
                         [](const auto& test) {
                             return test.param == CacheKind::library ? "library" : "cached_blobs";
                         });

TEST_P(EitherCache, WhatWasSavedLoadsAndDrawsTheSame) {
    prefer_real_device();
    const auto cache = open(saved({tinted_desc(0.2F), tinted_desc(0.4F), fill_desc()}));
    (void)device.take_compiles();

    const Made dim = must(make(*backend, tinted_desc(0.2F), cache.get()));
    EXPECT_EQ(dim.hit, Hit::yes);
    EXPECT_EQ(drawn_red(StrictDevice::drawable(dim.state.Get())), 51);
    EXPECT_EQ(hit(*cache, fill_desc()), Hit::yes);
    EXPECT_EQ(device.take_compiles(), 0);
    EXPECT_EQ(hit(*cache, tinted_desc(0.6F)), Hit::no);

    // Neither the entry that this launch never asked for, nor the new one, is lost.
    const auto next = open(must(cache->serialize()));
    EXPECT_EQ(hit(*next, tinted_desc(0.4F)), Hit::yes);
    EXPECT_EQ(hit(*next, tinted_desc(0.6F)), Hit::yes);
}

TEST_P(EitherCache, APipelineMadeAgainIsAHitAndIsStoredOnce) {
    prefer_real_device();
    const auto cache = open();
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::no);
    const std::size_t size = must(cache->serialize()).size();
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::yes);
    EXPECT_EQ(must(cache->serialize()).size(), size);
}

TEST_P(EitherCache, AnEmptyOneSavesNothing) {
    prefer_real_device();
    EXPECT_TRUE(saved({}).empty());
}

TEST_P(EitherCache, StreamsAreKeptToo) {
    PsoDesc views = tinted_desc();
    views.targets.view_mask = 3;
    EXPECT_EQ(hit(*open(saved({views})), views), Hit::yes);
    EXPECT_EQ(device.take_compiles(), 1);
}

TEST_P(EitherCache, AnEntryThatNoLongerMatchesIsCompiledOnceAndReplaced) {
    PsoDesc desc = tinted_desc();
    desc.state.extension.resize(1);
    INT bias = 1;
    backend = device.backend({}, [&](const PsoDesc&, NativeInfo info, const auto& create) {
        info.graphics->RasterizerState.DepthBias = bias;
        return create();
    });
    const auto cache = open(saved({desc}));

    bias = 2;
    EXPECT_EQ(hit(*cache, desc), Hit::no);
    EXPECT_EQ(hit(*open(must(cache->serialize())), desc), Hit::yes);
}

TEST_P(EitherCache, EveryTruncatedBlobIsRefused) {
    const Bytes whole = saved({tinted_desc(), fill_desc()});
    for (std::size_t size = 1; size < whole.size(); ++size) {
        EXPECT_FALSE(backend->open_cache(Bytes(whole.data(), whole.data() + size))) << size;
    }
    EXPECT_TRUE(failed_with(backend->open_cache(Bytes(100, std::byte{0xff})), Errc::damaged));
}

TEST_P(EitherCache, RunningOutOfMemoryDoesNotCondemnAnEntry) {
    const auto cache = open(saved({tinted_desc()}));
    device.settings().load = device.settings().create = E_OUTOFMEMORY;
    EXPECT_TRUE(failed_with(make(*backend, tinted_desc(), cache.get()), Errc::out_of_memory));
    device.settings().load = device.settings().create = S_OK;
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::yes);
}

using LibraryCache = StrictCaches;

TEST_F(LibraryCache, TheFirstFormatOpensAndGrows) {
    ComPtr<ID3D12Device1> with_libraries;
    ComPtr<ID3D12PipelineLibrary> library;
    ASSERT_EQ(device.get()->QueryInterface(IID_PPV_ARGS(&with_libraries)), S_OK);
    ASSERT_EQ(with_libraries->CreatePipelineLibrary(nullptr, 0, IID_PPV_ARGS(&library)), S_OK);
    const Digest name = must(digest(tinted_desc()));
    ASSERT_EQ(library->StorePipeline(platform::widen(to_string(name) + ".3").c_str(),
                                     must(make(*backend, tinted_desc())).state.Get()),
              S_OK);
    Writer index;
    index.raw(as_bytes("DXL1\1"));
    index.id(name);
    index.varint(3);
    Bytes blob = std::move(index).take();
    blob.resize(32 + library->GetSerializedSize());
    ASSERT_EQ(library->Serialize(&blob[32], blob.size() - 32), S_OK);

    const auto cache = open(blob);
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::yes);
    EXPECT_EQ(hit(*cache, fill_desc()), Hit::no);
    const auto next = open(must(cache->serialize()));
    EXPECT_EQ(hit(*next, tinted_desc()), Hit::yes);
    EXPECT_EQ(hit(*next, fill_desc()), Hit::yes);
}

TEST_F(LibraryCache, NoLoadWaitsForAnotherAndNoLibraryLoadsOnePipelineTwiceAtOnce) {
    const auto cache = open(saved({tinted_desc(), fill_desc()}));
    Gate loading;
    device.settings().on_load = [&] { loading.pass(); };

    std::vector<std::future<Hit>> loads;
    for (const PsoDesc& desc : {tinted_desc(), tinted_desc(), tinted_desc(), tinted_desc(), fill_desc()}) {
        loads.push_back(std::async(std::launch::async, [&, desc] { return hit(*cache, desc); }));
    }
    loading.await_arrivals(loads.size());
    loading.open();
    for (std::future<Hit>& load : loads) {
        EXPECT_EQ(load.get(), Hit::yes);
    }
}

TEST_F(LibraryCache, NothingWaitsForAStoreOrOutgrowsIt) {
    const auto cache = open(saved({tinted_desc()}));
    const auto on_another_thread = [&](const auto& work) { return std::async(std::launch::async, work).get(); };
    bool overtaken = false;
    device.settings().on_measured = [&] {
        if (!std::exchange(overtaken, true)) {
            EXPECT_EQ(on_another_thread([&] { return hit(*cache, tinted_desc()); }), Hit::yes);
            EXPECT_EQ(on_another_thread([&] { return hit(*cache, fill_desc()); }), Hit::no);
            EXPECT_TRUE(succeeded(on_another_thread([&] { return cache->serialize(); })));
        }
    };
    EXPECT_EQ(hit(*cache, fill_desc(0.5F)), Hit::no);

    const auto next = open(must(cache->serialize()));
    for (const PsoDesc& desc : {tinted_desc(), fill_desc(), fill_desc(0.5F)}) {
        EXPECT_EQ(hit(*next, desc), Hit::yes);
    }
}

TEST_F(LibraryCache, ACompileDoesNotWaitForAnotherOfTheSamePipelineAndItIsStoredOnce) {
    const auto cache = open();
    bool overtaken = false;
    device.settings().on_create = [&](const auto& /*described*/) {
        if (!std::exchange(overtaken, true)) {
            EXPECT_EQ(std::async(std::launch::async, [&] { return hit(*cache, fill_desc()); }).get(), Hit::no);
        }
    };
    EXPECT_EQ(hit(*cache, fill_desc()), Hit::no);
    EXPECT_EQ(hit(*open(must(cache->serialize())), fill_desc()), Hit::yes);
}

TEST_F(LibraryCache, AFailedStoreStillGivesThePipeline) {
    const auto cache = open();
    device.settings().store = E_OUTOFMEMORY;
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::no);
    device.settings().store = S_OK;
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::no);
    EXPECT_EQ(hit(*cache, tinted_desc()), Hit::yes);
}

} // namespace
} // namespace pso::d3d12::test
