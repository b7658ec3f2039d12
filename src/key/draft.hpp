// The rules of the canonical form. A draft is a part with its ignored state cleared. It borrows the part's lists, so
// making one allocates nothing; sorting them is left to the writer. Drafts are made before validation, because
// applications leave garbage in ignored fields, so any input is safe here. Any thread may call anything.
#pragma once

#include "base/bytes.hpp"

#include <psocache/desc.hpp>

#include <cstdint>
#include <span>

namespace pso::key {

/// All that the other parts depend on in a program. The default is the one for which most state matters.
struct Shape {
    PipelineKind kind = PipelineKind::graphics;
    bool tessellation = true;
    bool geometry = true;
    bool library = false;  ///< Others may link it.
    bool growable = false; ///< It is such a library, and rays are traced with it all the same.
    bool links = false;    ///< It has libraries, and then no state of its own.

    /// Whether rays are traced with it, so that it has group handles.
    [[nodiscard]] bool traces() const { return kind == PipelineKind::ray_tracing && (!library || growable); }
    [[nodiscard]] bool involves_libraries() const { return library || links; }
    /// Whether it has the other three parts of a description.
    [[nodiscard]] bool draws() const {
        return (kind == PipelineKind::graphics || kind == PipelineKind::mesh) && !links;
    }
};

/// All that the render state depends on in the targets. The default is the one for which most state matters.
struct Attachments {
    bool known = false;         ///< Not for a classic pass whose formats were left out.
    std::uint8_t colors = 0xff; ///< A bit for each colour target in use.
    bool depth = true;
    bool stencil = true;
    std::uint8_t samples = 64;
};

[[nodiscard]] Shape shape_of(const Program& program);
[[nodiscard]] Attachments attachments_of(const Targets& targets);

struct BindingsDraft {
    using value_type = VertexBinding;

    std::span<const VertexBinding> given{};
    bool dynamic_stride = false;

    [[nodiscard]] bool empty() const { return given.empty(); }
    [[nodiscard]] std::size_t size() const { return given.size(); }
    [[nodiscard]] VertexBinding operator[](std::size_t index) const {
        VertexBinding binding = given[index];
        binding.stride = dynamic_stride ? 0 : binding.stride;
        binding.divisor = binding.rate == StepRate::vertex ? 1 : binding.divisor;
        return binding;
    }
};

struct D3d12InputDraft {
    using Model = D3d12Input;

    std::span<const std::string> semantics{};
    d3d12::StripCut strip_cut = d3d12::StripCut::none;
};

struct InputDraft {
    using Model = VertexInput;

    BindingsDraft bindings{};
    std::span<const VertexAttribute> attributes{};
    Topology topology = Topology::triangle_list;
    bool primitive_restart = false;
    std::uint32_t patch_size = 0;
    D3d12InputDraft d3d12{};
};

struct ViewportsDraft {
    using Model = Viewports;

    std::uint32_t count = 1;
    std::span<const Viewport> fixed{};
    std::span<const Scissor> fixed_scissors{};
};

struct StreamOutputDraft {
    using Model = D3d12StreamOutput;

    std::span<const D3d12Output> outputs{};
    std::span<const std::uint32_t> strides{};
    std::uint32_t rasterized_stream = 0;
};

struct D3d12StateDraft {
    using Model = D3d12State;

    Flags<D3d12StateFlag> flags{};
    std::uint32_t sample_quality = 0;
    std::uint32_t forced_sample_count = 0;
    StreamOutputDraft stream_output{};
    std::span<const D3d12View> views{};
    ByteView spelling{};
};

struct StateDraft {
    using Model = RenderState;

    Raster raster{};
    ViewportsDraft viewports{};
    Multisample multisample{};
    DepthStencil depth_stencil{};
    Blend blend{};
    ShadingRate shading_rate{};
    DynamicSet dynamic{};
    ByteView extension{};
    ByteView vulkan{};
    D3d12StateDraft d3d12{};
};

struct TargetsDraft {
    using Model = Targets;

    std::span<const Format> colors{};
    Format depth = Format::undefined;
    Format stencil = Format::undefined;
    std::uint32_t samples = 1;
    std::uint32_t view_mask = 0;
    PassId pass{};
    std::uint32_t subpass = 0;
    bool formatless = false;
};

/// The only dynamic states that the draft of a vertex input depends on.
inline constexpr DynamicSet input_states{Dynamic::topology, Dynamic::vertex_stride, Dynamic::primitive_restart,
                                         Dynamic::patch_size, Dynamic::vertex_input};

// The default arguments give a part alone. A program has no ignored state, and so is its own draft.

[[nodiscard]] InputDraft draft(const VertexInput& input, Shape shape = {}, DynamicSet dynamic = {});
/// `added` is dynamic as well as `state.dynamic`.
[[nodiscard]] StateDraft draft(const RenderState& state, Shape shape = {}, Attachments attachments = {},
                               DynamicSet added = {});
[[nodiscard]] TargetsDraft draft(const Targets& targets, DynamicSet dynamic = {});

/// The three parts that depend on each other and on the program.
struct Drafts {
    InputDraft input{};
    StateDraft state{};
    TargetsDraft targets{};
};

[[nodiscard]] Drafts draft(const PsoDesc& desc, Shape shape);

/// Those of `wanted` that may become dynamic in a PSO whose engine sets `engine` itself.
[[nodiscard]] DynamicSet foldable(DynamicSet wanted, DynamicSet engine, Shape shape, Attachments attachments);

} // namespace pso::key
