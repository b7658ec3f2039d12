#pragma once

#include <psocache/backend.hpp>

#include <atomic>
#include <cstdint>

namespace bench {

/// Does nothing, so that what is left to measure is the library. Its pipelines are numbered from 1.
class NullBackend final : public pso::Backend {
public:
    [[nodiscard]] const pso::DeviceInfo& device() const override { return device_; }

    [[nodiscard]] pso::Result<pso::Created> create(const pso::CreateInfo& /*info*/) override {
        return pso::Created{pso::Pipeline{made_.fetch_add(1, std::memory_order_relaxed) + 1}};
    }
    void destroy(pso::Pipeline /*pipeline*/) override { ++destroyed_by_this_thread; }

    /// An object, so that the library shares and releases it as it would a shader module.
    [[nodiscard]] pso::Result<pso::NativeObject> prepare(pso::AssetKind /*kind*/,
                                                         std::span<const std::byte> /*bytes*/) override {
        return pso::NativeObject{1};
    }

    static inline thread_local std::uint64_t destroyed_by_this_thread = 0;

private:
    using Dynamic = pso::Dynamic;

    pso::DeviceInfo device_{
        .name = "nothing",
        .identity = {.api = "null"},
        .capabilities = {.foldable = {Dynamic::cull, Dynamic::front_face, Dynamic::topology, Dynamic::depth_test,
                                      Dynamic::depth_write, Dynamic::depth_compare, Dynamic::blend_enable,
                                      Dynamic::blend_equation, Dynamic::write_mask}}};
    std::atomic<std::uint64_t> made_{0}; ///< It orders nothing.
};

} // namespace bench
