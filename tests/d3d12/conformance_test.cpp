#include "conformance/suite.hpp"
#include "d3d12/strict_device.hpp"

namespace pso::test {
namespace {

class RealD3D12 : public Subject {
public:
    std::unique_ptr<Backend> backend() override {
        return must(d3d12::create_backend({.device = d3d12::test::gpu().device()}));
    }
    Source& source() override { return d3d12::test::hlsl_source(); }
    PsoDesc graphics() override {
        PsoDesc desc = d3d12::test::tinted_desc();
        desc.targets = {.colors = {Format::rgba8_unorm}};
        return desc;
    }
    PsoDesc compute() override { return d3d12::test::fill_desc(); }
    bool keeps_pipelines() override { return backend()->device().capabilities.hit_feedback; }
};

template <D3D12_SHADER_CACHE_SUPPORT_FLAGS Caches>
class StrictD3D12 final : public RealD3D12 {
public:
    std::unique_ptr<Backend> backend() override { return device_.backend(); }
    bool keeps_pipelines() override { return true; }

private:
    d3d12::test::StrictDevice device_{{.caches = Caches}};
};

INSTANTIATE_TEST_SUITE_P(D3D12, Conformance, testing::Values(&make_subject<RealD3D12>));
INSTANTIATE_TEST_SUITE_P(D3D12Library, Conformance,
                         testing::Values(&make_subject<StrictD3D12<D3D12_SHADER_CACHE_SUPPORT_LIBRARY>>));
INSTANTIATE_TEST_SUITE_P(D3D12CachedBlobs, Conformance,
                         testing::Values(&make_subject<StrictD3D12<D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO>>));

} // namespace
} // namespace pso::test
