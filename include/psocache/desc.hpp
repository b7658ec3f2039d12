// The API-neutral description of a pipeline. Enumerator values and member defaults are part of the file formats:
// they never change. Any thread may call anything here.
#pragma once

#include <psocache/flags.hpp>
#include <psocache/format.hpp>
#include <psocache/id.hpp>
#include <psocache/render_state.hpp>
#include <psocache/result.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace pso {

enum class PipelineKind : std::uint8_t {
    graphics,
    mesh,
    compute,
    ray_tracing,
};

enum class Stage : std::uint8_t {
    vertex,
    tess_control,
    tess_evaluation,
    geometry,
    fragment,
    compute,
    task,
    mesh,
    ray_generation,
    any_hit,
    closest_hit,
    miss,
    intersection,
    callable,
    /// A function or a subobject of a DXIL library, which is in no group. The entry "*" takes all that the library has.
    dxil_export,
};

/// The separately compiled parts of a graphics pipeline.
enum class Part : std::uint8_t { vertex_input, pre_raster, fragment, output };

/// A specialisation constant: the low `size` bytes (1, 2, 4 or 8) of `bits`. A boolean takes 4.
struct Constant {
    std::uint32_t id = 0;
    std::uint64_t bits = 0;
    std::uint8_t size = 4;

    [[nodiscard]] static constexpr Constant of_float(std::uint32_t id, float value) {
        return {.id = id, .bits = std::bit_cast<std::uint32_t>(value)};
    }
    friend bool operator==(const Constant&, const Constant&) = default;
};

enum class StageFlag : std::uint8_t { varying_subgroup_size, full_subgroups };

struct ShaderStage {
    Stage stage = Stage::vertex;
    ShaderId shader{};
    std::string entry = "main";
    std::vector<Constant> constants{}; ///< In any order.
    std::uint32_t subgroup_size = 0;   ///< 0 leaves it to the driver.
    Flags<StageFlag> flags{};
    VulkanState vulkan{}; ///< Such as the bindings' mappings to a descriptor heap.
    /// What a D3D12 state object exports it as; without a name, the backend makes one up. Named stages that follow each
    /// other and have the same shader are one DXIL library, for which the Source is asked once.
    std::string d3d12_name{};
    friend bool operator==(const ShaderStage&, const ShaderStage&) = default;
};

/// Create flags that change what a pipeline is or where it may be used.
enum class ProgramFlag : std::uint8_t {
    disable_optimization,
    view_index_from_device_index,
    dispatch_base,
    shading_rate_attachment,
    density_map_attachment,
    color_feedback_loop,
    depth_stencil_feedback_loop,
    descriptor_buffer,
    indirect_bindable,
    no_protected_access,
    protected_access_only,
    library,         ///< It is not drawn with, but linked into other pipelines.
    skip_triangles,  ///< Rays never hit triangles.
    skip_procedural, ///< Rays never hit procedural geometry.
};

enum class GroupKind : std::uint8_t {
    general,    ///< A ray generation, miss or callable shader.
    triangles,  ///< The hit shaders of triangles.
    procedural, ///< An intersection shader, and its hit shaders.
};

/// What one entry of a shader binding table runs. Each number is a position in `Program::stages`.
struct ShaderGroup {
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    GroupKind kind = GroupKind::general;
    std::uint32_t general = none;
    std::uint32_t closest_hit = none;
    std::uint32_t any_hit = none;
    std::uint32_t intersection = none;
    D3d12Group d3d12{};
    friend bool operator==(const ShaderGroup&, const ShaderGroup&) = default;
};

/// A pipeline and the libraries that it links must agree on the three numbers.
struct RayTracing {
    std::vector<ShaderGroup> groups{}; ///< Their order counts. The groups of each library follow them.
    std::uint32_t max_recursion = 1;
    std::uint32_t payload_size = 0;   ///< In bytes. Vulkan needs it only for libraries and links; D3D12 always.
    std::uint32_t attribute_size = 0; ///< Likewise.
    bool dynamic_stack_size = false;  ///< The engine sets the stack size on the command buffer.
    friend bool operator==(const RayTracing&, const RayTracing&) = default;
};

struct Program {
    PipelineKind kind = PipelineKind::graphics;
    std::vector<ShaderStage> stages{}; ///< In any order, but for ray tracing, where their order counts.
    Flags<ProgramFlag> flags{};
    /// State that has no field above. It is part of the key, and the backend's extension hook interprets it.
    std::vector<std::byte> extension{};
    VulkanState vulkan{}; ///< Such as robustness, and further create flags.
    /// For a graphics library, the parts that it holds. The stages and state of the others must be left out.
    Flags<Part> parts{};
    /// The libraries that it links, in order, each by the `digest` of its description. A graphics pipeline that links
    /// libraries has no stages or state of its own.
    std::vector<Digest> libraries{};
    RayTracing ray_tracing{};
    D3d12Program d3d12{};
    friend bool operator==(const Program&, const Program&) = default;
};

enum class Topology : std::uint8_t {
    point_list,
    line_list,
    line_strip,
    triangle_list,
    triangle_strip,
    triangle_fan,
    line_list_adjacency,
    line_strip_adjacency,
    triangle_list_adjacency,
    triangle_strip_adjacency,
    patch_list,
};

enum class StepRate : std::uint8_t { vertex, instance };

struct VertexBinding {
    std::uint32_t binding = 0;
    std::uint32_t stride = 0;
    StepRate rate = StepRate::vertex;
    std::uint32_t divisor = 1; ///< Instances for each step; 0 never steps.
    friend bool operator==(const VertexBinding&, const VertexBinding&) = default;
};

struct VertexAttribute {
    std::uint32_t location = 0;
    std::uint32_t binding = 0;
    Format format = Format::undefined;
    std::uint32_t offset = 0;
    friend bool operator==(const VertexAttribute&, const VertexAttribute&) = default;
};

struct VertexInput {
    std::vector<VertexBinding> bindings{};     ///< In any order.
    std::vector<VertexAttribute> attributes{}; ///< In any order.
    Topology topology = Topology::triangle_list;
    bool primitive_restart = false;
    std::uint32_t patch_size = 0;
    D3d12Input d3d12{};
    friend bool operator==(const VertexInput&, const VertexInput&) = default;
};

struct Targets {
    std::vector<Format> colors{}; ///< At most `max_color_targets`; `undefined` marks an unused one.
    Format depth = Format::undefined;
    Format stencil = Format::undefined;
    std::uint32_t samples = 1;
    std::uint32_t view_mask = 0;
    /// A classic render pass; none means dynamic rendering. Fill in the subpass's formats as well: they say which
    /// state matters, and let the same description serve D3D12.
    PassId pass{};
    std::uint32_t subpass = 0;
    /// Draws use a target that has no format here, so the state of `undefined` targets counts. It is for a D3D12 depth
    /// view that the PSO does not name, and for Android's external formats.
    bool formatless = false;
    friend bool operator==(const Targets&, const Targets&) = default;
};

/// A compute pipeline needs only the first two parts.
struct PsoDesc {
    Program program{};
    LayoutId layout{};
    VertexInput vertex_input{};
    RenderState state{};
    Targets targets{};
    friend bool operator==(const PsoDesc&, const PsoDesc&) = default;
};

/// `desc` with the state that every API ignores reset and its lists sorted, or `invalid` with the field named.
/// Two descriptions are one PSO exactly when their canonical forms are equal.
[[nodiscard]] Result<PsoDesc> canonical(PsoDesc desc);

/// The name of the PSO in files and tools, or `invalid` with the field named.
[[nodiscard]] Result<Digest> digest(const PsoDesc& desc);

/// A field in which two descriptions differ, such as {"targets.samples", "4", "1"}.
struct Difference {
    std::string field{};
    std::string wanted{};
    std::string known{};
    friend bool operator==(const Difference&, const Difference&) = default;
};

/// Compares two canonical descriptions.
[[nodiscard]] std::vector<Difference> differences(const PsoDesc& wanted, const PsoDesc& known);

} // namespace pso
