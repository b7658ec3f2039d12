// The parts of a description that only D3D12 has. `d3d12::describe` fills them in, and other backends answer
// `unsupported` for a description that has any. Enumerator values and member defaults are part of the file formats.
#pragma once

#include <psocache/flags.hpp>
#include <psocache/id.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace pso {

namespace d3d12 {

/// The size of the indices that the engine restarts strips with.
enum class StripCut : std::uint8_t {
    none, ///< Not known. With no size at all, `VertexInput::primitive_restart` is `unsupported`.
    index16,
    index32,
};

} // namespace d3d12

/// Each member that is set takes the place of the backend's `Conventions`.
struct D3d12Input {
    std::vector<std::string> semantics{}; ///< Of each vertex location, such as "TEXCOORD1".
    d3d12::StripCut strip_cut = d3d12::StripCut::none;
    friend bool operator==(const D3d12Input&, const D3d12Input&) = default;
};

/// A `D3D12_SO_DECLARATION_ENTRY`.
struct D3d12Output {
    std::string semantic{}; ///< With its index, such as "TEXCOORD1". Empty leaves a gap in the buffer.
    std::uint32_t stream = 0;
    std::uint8_t first_component = 0;
    std::uint8_t components = 4;
    std::uint8_t slot = 0;
    friend bool operator==(const D3d12Output&, const D3d12Output&) = default;
};

struct D3d12StreamOutput {
    std::vector<D3d12Output> outputs{};
    std::vector<std::uint32_t> strides{};
    std::uint32_t rasterized_stream = 0; ///< Or `D3D12_SO_NO_RASTERIZED_STREAM`.
    friend bool operator==(const D3d12StreamOutput&, const D3d12StreamOutput&) = default;
};

/// A `D3D12_VIEW_INSTANCE_LOCATION`.
struct D3d12View {
    std::uint32_t viewport = 0;
    std::uint32_t layer = 0;
    friend bool operator==(const D3d12View&, const D3d12View&) = default;
};

enum class D3d12StateFlag : std::uint8_t {
    /// The command list may change these two. Unlike a `Dynamic` state, they go back to the description's values
    /// whenever the pipeline is set.
    dynamic_depth_bias,
    dynamic_strip_cut,
    narrow_lines, ///< `LineMode::rectangular` is 1 pixel wide, and not 1.4.
    view_masking, ///< `SetViewInstanceMask` applies.
};

struct D3d12State {
    Flags<D3d12StateFlag> flags{};
    std::uint32_t sample_quality = 0;
    std::uint32_t forced_sample_count = 0;
    D3d12StreamOutput stream_output{};
    std::vector<D3d12View> views{}; ///< Instead of `Targets::view_mask`, which draws view N to layer N.
    /// The very description that an attached engine gave, less its shaders and its root signature. A pipeline library
    /// hands a pipeline only to an equal one. It is used only if it means the same as all the other fields.
    std::vector<std::byte> spelling{};
    friend bool operator==(const D3d12State&, const D3d12State&) = default;
};

/// How a state object names a hit group, and those of its shaders that are not among the stages.
struct D3d12Group {
    std::string name{}; ///< Empty: the backend makes one up. A general group has its stage's name instead.
    std::string closest_hit{};
    std::string any_hit{};
    std::string intersection{};
    bool in_bytecode = false; ///< A DXIL library declares it, so only `name` counts.
    friend bool operator==(const D3d12Group&, const D3d12Group&) = default;
};

enum class D3d12AssociationKind : std::uint8_t { local_root_signature, global_root_signature, in_bytecode };

/// Gives a root signature, or a subobject that a DXIL library declares, to some of a state object's exports.
struct D3d12Association {
    D3d12AssociationKind kind = D3d12AssociationKind::local_root_signature;
    LayoutId layout{};                  ///< The root signature, which the Source gives like any other layout.
    std::string subobject{};            ///< The name of one that is `in_bytecode`.
    std::vector<std::string> exports{}; ///< Shaders and hit groups. Empty: every export that has no other.
    bool implicit = false;              ///< The root signature is only declared, which is the weakest kind of default.
    friend bool operator==(const D3d12Association&, const D3d12Association&) = default;
};

/// One export of a linked collection. A collection that has none of these is linked whole.
struct D3d12Import {
    std::uint32_t library = 0; ///< A position in `Program::libraries`.
    std::string name{};
    std::string renames{}; ///< Its name in the collection, if that differs.
    friend bool operator==(const D3d12Import&, const D3d12Import&) = default;
};

enum class D3d12ProgramFlag : std::uint8_t {
    needs_external_definitions, ///< `ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS`.
    offers_definitions,         ///< `ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS`.
    allows_additions,           ///< A pipeline with this can be traced with, and can be grown too.
    /// It is made with `AddToStateObject` from the first of its libraries, whose groups come before its own.
    addition,
    // These two come from its bytecode or from what it is linked with, so `RayTracing` does not say.
    no_shader_config,
    no_pipeline_config,
};

/// What a state object has beyond its stages, groups and libraries, and the one thing that a compute pipeline has.
struct D3d12Program {
    Flags<D3d12ProgramFlag> flags{};
    std::vector<D3d12Association> associations{};
    std::vector<D3d12Import> imports{};
    std::vector<std::byte> spelling{}; ///< As in `D3d12State`, for a compute pipeline.
    friend bool operator==(const D3d12Program&, const D3d12Program&) = default;
};

} // namespace pso
