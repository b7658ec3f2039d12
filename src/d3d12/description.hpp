// A graphics, mesh or compute pipeline in D3D12's own terms, in whichever of its three forms.
#pragma once

#include "base/bytes.hpp"
#include "d3d12/later.hpp"

#include <psocache/desc.hpp>

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pso::d3d12 {

/// The numbers are stored in spellings.
enum class Form : std::uint8_t { graphics, compute, stream };

/// What the pointers of a Description lead to, unless they are the engine's. Moving it leaves them valid.
struct Arrays {
    std::deque<std::string> names{};
    std::vector<D3D12_INPUT_ELEMENT_DESC> elements{};
    std::vector<D3D12_SO_DECLARATION_ENTRY> outputs{};
    std::vector<UINT> strides{};
    std::vector<D3D12_VIEW_INSTANCE_LOCATION> views{};
};

struct Description {
    [[nodiscard]] static Description of(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc);
    [[nodiscard]] static Description of(const D3D12_COMPUTE_PIPELINE_STATE_DESC& desc);
    /// `unsupported` if it has a subobject that is not known here, and `invalid` if it is malformed.
    [[nodiscard]] static Result<Description> of(const D3D12_PIPELINE_STATE_STREAM_DESC& desc);

    /// A copy that borrows the arrays.
    [[nodiscard]] Description view() const;
    [[nodiscard]] D3D12_COMPUTE_PIPELINE_STATE_DESC compute_desc() const;
    /// The bytes of a stream that has `subobjects`.
    [[nodiscard]] Bytes stream() const;

    /// Null for a stage that no such pipeline has.
    [[nodiscard]] const D3D12_SHADER_BYTECODE* shader(Stage stage) const;
    [[nodiscard]] D3D12_SHADER_BYTECODE* shader(Stage stage);
    /// Whether every pointer leads to as many elements as its count says, and no count is past D3D12's limit.
    [[nodiscard]] Result<> check_arrays() const;

    [[nodiscard]] UINT flags() const;
    void set_flags(UINT flags);

    Form form = Form::graphics;
    std::vector<later::Subobject> subobjects{}; ///< Of a stream, in order.

    /// It also holds what a compute description has in common with it.
    D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics{};
    D3D12_SHADER_BYTECODE compute{};
    D3D12_SHADER_BYTECODE task{};
    D3D12_SHADER_BYTECODE mesh{};
    BOOL depth_bounds = FALSE;
    D3D12_VIEW_INSTANCING_DESC views{};
    // Each of these takes the place of what `graphics` says.
    std::optional<float> depth_bias{};
    std::optional<later::Lines> lines{};
    std::optional<later::StencilMasks> back_masks{};

    std::unique_ptr<Arrays> arrays{};
};

[[nodiscard]] inline ByteView bytes_of(const D3D12_SHADER_BYTECODE& shader) {
    return {static_cast<const std::byte*>(shader.pShaderBytecode),
            shader.pShaderBytecode != nullptr ? shader.BytecodeLength : 0};
}

inline constexpr std::array pipeline_stages{Stage::vertex,   Stage::tess_control, Stage::tess_evaluation,
                                            Stage::geometry, Stage::fragment,     Stage::compute,
                                            Stage::task,     Stage::mesh};

} // namespace pso::d3d12
