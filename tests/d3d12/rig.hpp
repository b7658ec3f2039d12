// The real device, and content to make pipelines from.
#pragma once

#include "headless/d3d12/gpu.hpp"
#include "support/results.hpp"

#include <psocache/d3d12.hpp>

#include <map>
#include <mutex>

namespace pso::d3d12::test {

using namespace pso::test;
using platform::ComPtr;

/// The folder that PSOCACHE_RUNTIME names, with a D3D12 runtime that has pipeline libraries and streams. If it is
/// empty, the tests run on the system's.
[[nodiscard]] std::string own_runtime();

/// Made at first use. A machine without one fails the test.
[[nodiscard]] headless::d3d::Gpu& gpu();

/// What the vertex shaders read.
struct Vertex {
    std::array<float, 4> position{};
    std::array<float, 4> color{};
};

/// Passes a Vertex through, and multiplies its colour by the specialisation constant `gain`.
[[nodiscard]] PsoDesc tinted_desc(float gain = 1);
/// Writes `value` to a texture.
[[nodiscard]] PsoDesc fill_desc(float value = 1);
/// Its vertex shader reads POSITION and COLOR1 instead of TEXCOORD0 and 1.
[[nodiscard]] PsoDesc named_inputs_desc();

/// Compiles HLSL on demand, with the first constant written into the text. Any thread may call it.
class HlslSource final : public Source {
public:
    [[nodiscard]] Result<Asset> shader(const ShaderStage& stage) override;
    [[nodiscard]] Result<Asset> layout(LayoutId id) override;

private:
    std::mutex mutex_;
    std::map<std::string, Bytes> compiled_;
};

[[nodiscard]] HlslSource& hlsl_source();

struct Made {
    ComPtr<ID3D12PipelineState> state;
    Hit hit = Hit::unknown;
};

/// Calls the backend as the runtime would, but with no state folded out. The name is the description's digest.
[[nodiscard]] Result<Made> make(Backend& backend, const PsoDesc& desc, DriverCache* cache = nullptr,
                                std::string_view label = {});

/// Binds `vertices`, and the root signature of the graphics descriptions, for as long as it lives.
class Geometry {
public:
    explicit Geometry(std::span<const Vertex> vertices);
    void bind(ID3D12GraphicsCommandList& list) const;

private:
    ComPtr<ID3D12RootSignature> root_signature_;
    ComPtr<ID3D12Resource> buffer_;
    UINT size_;
};

/// The path of a program that was built beside this one.
[[nodiscard]] std::string sibling_program(std::string_view name);

/// The red that the pipeline leaves when it covers the canvas in white.
[[nodiscard]] int drawn_red(ID3D12PipelineState* state);

} // namespace pso::d3d12::test
