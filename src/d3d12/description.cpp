#include "d3d12/description.hpp"

#include "base/text.hpp"

#include <cstring>

namespace pso::d3d12 {
namespace {

using later::Subobject;

/// The subobjects that are versions of one another count as one.
Subobject family_of(Subobject type) {
    switch (type) {
    case Subobject::depth_stencil1:
    case Subobject::depth_stencil2: return Subobject::depth_stencil;
    case Subobject::rasterizer1:
    case Subobject::rasterizer2: return Subobject::rasterizer;
    default: return type;
    }
}

/// A stream is a row of structs {type, value}, each aligned to a pointer.
template <class Value>
struct alignas(void*) Element {
    Subobject type;
    Value value;
};

// Each of these hands `transfer` the subobject's value as the description has it, and takes it back afterwards.

template <class Rasterizer, class Transfer>
void exchange_rasterizer(Description& desc, const Transfer& transfer) {
    D3D12_RASTERIZER_DESC& old = desc.graphics.RasterizerState;
    Rasterizer value{old.FillMode,
                     old.CullMode,
                     old.FrontCounterClockwise,
                     desc.depth_bias.value_or(static_cast<float>(old.DepthBias)),
                     old.DepthBiasClamp,
                     old.SlopeScaledDepthBias,
                     old.DepthClipEnable};
    value.forced_samples = old.ForcedSampleCount;
    value.conservative = old.ConservativeRaster;
    if constexpr (std::is_same_v<Rasterizer, later::Rasterizer2>) {
        value.lines = desc.lines.value_or(later::Lines::aliased);
        transfer(value);
        desc.lines = value.lines;
    } else {
        value.multisample = old.MultisampleEnable;
        value.antialiased_lines = old.AntialiasedLineEnable;
        transfer(value);
        old.MultisampleEnable = value.multisample;
        old.AntialiasedLineEnable = value.antialiased_lines;
    }
    desc.depth_bias = value.bias;
    old = {value.fill,
           value.cull,
           value.counter_clockwise,
           0,
           value.bias_clamp,
           value.slope,
           value.depth_clip,
           old.MultisampleEnable,
           old.AntialiasedLineEnable,
           value.forced_samples,
           value.conservative};
}

template <class Transfer>
void exchange_depth_stencil1(Description& desc, const Transfer& transfer) {
    D3D12_DEPTH_STENCIL_DESC& old = desc.graphics.DepthStencilState;
    D3D12_DEPTH_STENCIL_DESC1 value{old.DepthEnable,   old.DepthWriteMask,  old.DepthFunc,
                                    old.StencilEnable, old.StencilReadMask, old.StencilWriteMask,
                                    old.FrontFace,     old.BackFace,        desc.depth_bounds};
    transfer(value);
    old = {value.DepthEnable,     value.DepthWriteMask,   value.DepthFunc, value.StencilEnable,
           value.StencilReadMask, value.StencilWriteMask, value.FrontFace, value.BackFace};
    desc.depth_bounds = value.DepthBoundsTestEnable;
}

template <class Transfer>
void exchange_depth_stencil2(Description& desc, const Transfer& transfer) {
    D3D12_DEPTH_STENCIL_DESC& old = desc.graphics.DepthStencilState;
    const later::StencilMasks front{old.StencilReadMask, old.StencilWriteMask};
    later::DepthStencil2 value{old.DepthEnable,        old.DepthWriteMask,
                               old.DepthFunc,          old.StencilEnable,
                               {old.FrontFace, front}, {old.BackFace, desc.back_masks.value_or(front)},
                               desc.depth_bounds};
    transfer(value);
    old = {value.depth_test,       value.depth_write,       value.depth_compare, value.stencil_test,
           value.front.masks.read, value.front.masks.write, value.front.ops,     value.back.ops};
    desc.back_masks = value.back.masks;
    desc.depth_bounds = value.depth_bounds;
}

template <class Transfer>
void exchange_formats(D3D12_GRAPHICS_PIPELINE_STATE_DESC& graphics, const Transfer& transfer) {
    D3D12_RT_FORMAT_ARRAY value{.NumRenderTargets = graphics.NumRenderTargets};
    std::ranges::copy(graphics.RTVFormats, value.RTFormats);
    transfer(value);
    std::ranges::copy(value.RTFormats, graphics.RTVFormats);
    graphics.NumRenderTargets = value.NumRenderTargets;
}

/// It leaves `transfer` uncalled for a type that is not known.
template <class Transfer>
void exchange(Description& desc, Subobject type, const Transfer& transfer) {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC& graphics = desc.graphics;
    switch (type) {
    case Subobject::root_signature: return transfer(graphics.pRootSignature);
    case Subobject::vs: return transfer(graphics.VS);
    case Subobject::ps: return transfer(graphics.PS);
    case Subobject::ds: return transfer(graphics.DS);
    case Subobject::hs: return transfer(graphics.HS);
    case Subobject::gs: return transfer(graphics.GS);
    case Subobject::cs: return transfer(desc.compute);
    case Subobject::as: return transfer(desc.task);
    case Subobject::ms: return transfer(desc.mesh);
    case Subobject::stream_output: return transfer(graphics.StreamOutput);
    case Subobject::blend: return transfer(graphics.BlendState);
    case Subobject::sample_mask: return transfer(graphics.SampleMask);
    case Subobject::rasterizer: return transfer(graphics.RasterizerState);
    case Subobject::rasterizer1: return exchange_rasterizer<later::Rasterizer1>(desc, transfer);
    case Subobject::rasterizer2: return exchange_rasterizer<later::Rasterizer2>(desc, transfer);
    case Subobject::depth_stencil: return transfer(graphics.DepthStencilState);
    case Subobject::depth_stencil1: return exchange_depth_stencil1(desc, transfer);
    case Subobject::depth_stencil2: return exchange_depth_stencil2(desc, transfer);
    case Subobject::input_layout: return transfer(graphics.InputLayout);
    case Subobject::strip_cut: return transfer(graphics.IBStripCutValue);
    case Subobject::topology: return transfer(graphics.PrimitiveTopologyType);
    case Subobject::target_formats: return exchange_formats(graphics, transfer);
    case Subobject::depth_format: return transfer(graphics.DSVFormat);
    case Subobject::sample_desc: return transfer(graphics.SampleDesc);
    case Subobject::node_mask: return transfer(graphics.NodeMask);
    case Subobject::cached_pso: return transfer(graphics.CachedPSO);
    case Subobject::flags: return transfer(graphics.Flags);
    case Subobject::view_instancing: return transfer(desc.views);
    }
}

/// What a stream means where it says nothing.
D3D12_GRAPHICS_PIPELINE_STATE_DESC stream_defaults() {
    constexpr D3D12_STENCIL_OP keep = D3D12_STENCIL_OP_KEEP;
    constexpr D3D12_DEPTH_STENCILOP_DESC face{keep, keep, keep, D3D12_COMPARISON_FUNC_ALWAYS};
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc{.SampleMask = UINT_MAX,
                                            .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID,
                                                                .CullMode = D3D12_CULL_MODE_BACK,
                                                                .DepthClipEnable = TRUE},
                                            .DepthStencilState = {FALSE, D3D12_DEPTH_WRITE_MASK_ALL,
                                                                  D3D12_COMPARISON_FUNC_LESS, FALSE, 0xff, 0xff, face,
                                                                  face},
                                            .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
                                            .SampleDesc = {1, 0}};
    std::ranges::fill(desc.BlendState.RenderTarget,
                      D3D12_RENDER_TARGET_BLEND_DESC{
                          FALSE, FALSE, D3D12_BLEND_ONE, D3D12_BLEND_ZERO, D3D12_BLEND_OP_ADD, D3D12_BLEND_ONE,
                          D3D12_BLEND_ZERO, D3D12_BLEND_OP_ADD, D3D12_LOGIC_OP_NOOP, D3D12_COLOR_WRITE_ENABLE_ALL});
    return desc;
}

} // namespace

Description Description::of(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc) {
    return {.graphics = desc};
}

Description Description::of(const D3D12_COMPUTE_PIPELINE_STATE_DESC& desc) {
    return {.form = Form::compute,
            .graphics = {.pRootSignature = desc.pRootSignature,
                         .NodeMask = desc.NodeMask,
                         .CachedPSO = desc.CachedPSO,
                         .Flags = desc.Flags},
            .compute = desc.CS};
}

Result<Description> Description::of(const D3D12_PIPELINE_STATE_STREAM_DESC& desc) {
    Description read{.form = Form::stream, .graphics = stream_defaults()};
    Flags<Subobject> seen;
    const auto* const first = static_cast<const std::byte*>(desc.pPipelineStateSubobjectStream);
    for (ByteView rest(first, first != nullptr ? desc.SizeInBytes : 0); !rest.empty();) {
        const Subobject type{Reader(rest).fixed<UINT>()};
        Result<> taken =
            make_error(Errc::unsupported, "the stream has a subobject of type {}", static_cast<UINT>(type));
        exchange(read, type, [&]<class Value>(Value& value) {
            if (rest.size() < offsetof(Element<Value>, value) + sizeof(Value) || seen.has(family_of(type))) {
                taken = make_error(Errc::invalid, "the stream's subobject of type {} is repeated or cut short",
                                   static_cast<UINT>(type));
                return;
            }
            std::memcpy(static_cast<void*>(&value), rest.data() + offsetof(Element<Value>, value), sizeof(Value));
            rest = rest.subspan(std::min(rest.size(), sizeof(Element<Value>)));
            taken = {};
        });
        if (!taken) {
            return taken.error();
        }
        seen.add(family_of(type));
        read.subobjects.push_back(type);
    }
    if (!seen.has(Subobject::depth_stencil)) {
        read.graphics.DepthStencilState.DepthEnable = read.graphics.DSVFormat != DXGI_FORMAT_UNKNOWN;
    }
    return read;
}

Description Description::view() const {
    return {form, subobjects, graphics, compute, task, mesh, depth_bounds, views, depth_bias, lines, back_masks};
}

D3D12_COMPUTE_PIPELINE_STATE_DESC Description::compute_desc() const {
    return {graphics.pRootSignature, compute, graphics.NodeMask, graphics.CachedPSO, graphics.Flags};
}

Bytes Description::stream() const {
    Description copy = view();
    Bytes out;
    for (const Subobject type : subobjects) {
        exchange(copy, type, [&]<class Value>(const Value& value) {
            out.resize(out.size() + sizeof(Element<Value>));
            std::byte* const element = &out[out.size() - sizeof(Element<Value>)];
            std::memcpy(element, &type, sizeof(type));
            std::memcpy(element + offsetof(Element<Value>, value), static_cast<const void*>(&value), sizeof(Value));
        });
    }
    return out;
}

const D3D12_SHADER_BYTECODE* Description::shader(Stage stage) const {
    const std::array members{&graphics.VS, &graphics.HS, &graphics.DS, &graphics.GS,
                             &graphics.PS, &compute,     &task,        &mesh};
    const auto place = static_cast<std::size_t>(std::ranges::find(pipeline_stages, stage) - pipeline_stages.begin());
    return place < members.size() ? members[place] : nullptr;
}

D3D12_SHADER_BYTECODE* Description::shader(Stage stage) {
    return const_cast<D3D12_SHADER_BYTECODE*>(std::as_const(*this).shader(stage));
}

Result<> Description::check_arrays() const {
    const D3D12_STREAM_OUTPUT_DESC& output = graphics.StreamOutput;
    const D3D12_INPUT_LAYOUT_DESC& layout = graphics.InputLayout;
    const struct {
        std::string_view field;
        const void* first;
        UINT count;
        UINT most;
    } all[] = {
        {"InputLayout", layout.pInputElementDescs, layout.NumElements, D3D12_IA_VERTEX_INPUT_STRUCTURE_ELEMENT_COUNT},
        {"StreamOutput", output.pSODeclaration, output.NumEntries,
         D3D12_SO_STREAM_COUNT * D3D12_SO_OUTPUT_COMPONENT_COUNT},
        {"StreamOutput.pBufferStrides", output.pBufferStrides, output.NumEntries != 0 ? output.NumStrides : 0,
         D3D12_SO_BUFFER_SLOT_COUNT},
        {"ViewInstancing", views.pViewInstanceLocations, views.ViewInstanceCount, D3D12_MAX_VIEW_INSTANCE_COUNT},
        {"NumRenderTargets", graphics.RTVFormats, graphics.NumRenderTargets, D3D12_SIMULTANEOUS_RENDER_TARGET_COUNT}};
    for (const auto& [field, first, count, most] : all) {
        if (count > most || (count != 0 && first == nullptr)) {
            return make_error(Errc::invalid, "{}: its elements are missing, or more than {}", field, most);
        }
    }
    return {};
}

// Older headers' enum has no room for the later flags, so they go by its bytes.

UINT Description::flags() const {
    UINT bits = 0;
    std::memcpy(&bits, &graphics.Flags, sizeof(bits));
    return bits;
}

void Description::set_flags(UINT flags) {
    std::memcpy(&graphics.Flags, &flags, sizeof(flags));
}

} // namespace pso::d3d12
