// A spelling is a version, and then a varint for each member in the order of `each_member`. That order never changes.
#include "d3d12/spelling.hpp"

#include <cstring>

namespace pso::d3d12 {
namespace {

constexpr std::uint64_t spelling_version = 1;
/// No enum of a description has a larger value.
constexpr std::uint32_t largest_choice = 255;
constexpr std::size_t most_elements = 512;

template <class T>
using Unsigned = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint32_t>;

class Speller {
public:
    Speller() { out_.varint(spelling_version); }

    template <class... T>
    void numbers(const T&... values) {
        (out_.varint(bits(values)), ...);
    }
    template <class... T>
    void choices(const T&... values) {
        tidy_ = (tidy_ && ... && (bits(values) <= largest_choice));
        numbers(values...);
    }
    void name(const char* text) {
        out_.varint(text != nullptr ? 1 : 0);
        out_.text(text != nullptr ? text : "");
    }
    template <class T, class Each>
    void optional(const std::optional<T>& value, const Each& each) {
        out_.varint(value ? 1 : 0);
        if (value) {
            each(*value);
        }
    }
    template <class T, class Each>
    void list(const std::vector<T>& values, const Each& each) {
        out_.varint(values.size());
        std::ranges::for_each(values, each);
    }
    template <class T, class Each>
    void array(const T* first, UINT count, std::vector<T> Arrays::* /*home*/, const Each& each) {
        out_.varint(count);
        std::for_each(first, first + count, each);
    }

    [[nodiscard]] Bytes take() && { return tidy_ ? std::move(out_).take() : Bytes(); }

private:
    /// By its bytes, since an enum that the runtime ignores may hold anything.
    template <class T>
    static Unsigned<T> bits(const T& value) {
        Unsigned<T> bits = 0;
        static_assert(sizeof(bits) == sizeof(T));
        std::memcpy(&bits, &value, sizeof(bits));
        return bits;
    }

    Writer out_;
    bool tidy_ = true;
};

class SpellingReader {
public:
    SpellingReader(ByteView spelling, Arrays& arrays) : in_(spelling), arrays_(arrays) {
        if (in_.varint() != spelling_version) {
            in_.fail();
        }
    }

    template <class... T>
    void numbers(T&... values) {
        (read(values), ...);
    }
    template <class... T>
    void choices(T&... values) {
        numbers(values...);
    }
    void name(const char*& text) {
        const bool given = in_.varint() != 0;
        const std::string& kept = arrays_.names.emplace_back(in_.text());
        text = given ? kept.c_str() : nullptr;
    }
    template <class T, class Each>
    void optional(std::optional<T>& value, const Each& each) {
        if (in_.varint() != 0) {
            each(value.emplace());
        }
    }
    template <class T, class Each>
    void list(std::vector<T>& values, const Each& each) {
        values.resize(std::min(in_.count(), most_elements));
        std::ranges::for_each(values, each);
    }
    template <class T, class Each>
    void array(const T*& first, UINT& count, std::vector<T> Arrays::* home, const Each& each) {
        std::vector<T>& values = arrays_.*home;
        list(values, each);
        first = values.empty() ? nullptr : values.data();
        count = static_cast<UINT>(values.size());
    }

    [[nodiscard]] bool finished() const { return in_.finished(); }

private:
    template <class T>
    void read(T& value) {
        const auto bits = static_cast<Unsigned<T>>(in_.varint());
        std::memcpy(&value, &bits, sizeof(bits));
    }

    Reader in_;
    Arrays& arrays_;
};

template <class Desc, class Io>
void each_fixed_function(Desc& desc, Io& io) {
    auto& graphics = desc.graphics;
    io.choices(graphics.BlendState.AlphaToCoverageEnable, graphics.BlendState.IndependentBlendEnable);
    for (auto& blend : graphics.BlendState.RenderTarget) {
        io.choices(blend.BlendEnable, blend.LogicOpEnable, blend.SrcBlend, blend.DestBlend, blend.BlendOp,
                   blend.SrcBlendAlpha, blend.DestBlendAlpha, blend.BlendOpAlpha, blend.LogicOp,
                   blend.RenderTargetWriteMask);
    }
    auto& raster = graphics.RasterizerState;
    io.choices(raster.FillMode, raster.CullMode, raster.FrontCounterClockwise, raster.DepthClipEnable,
               raster.MultisampleEnable, raster.AntialiasedLineEnable, raster.ForcedSampleCount,
               raster.ConservativeRaster);
    io.numbers(raster.DepthBias, raster.DepthBiasClamp, raster.SlopeScaledDepthBias, graphics.SampleMask);
    io.optional(desc.depth_bias, [&](auto& bias) { io.numbers(bias); });
    io.optional(desc.lines, [&](auto& lines) { io.choices(lines); });

    auto& tests = graphics.DepthStencilState;
    io.choices(tests.DepthEnable, tests.DepthWriteMask, tests.DepthFunc, tests.StencilEnable, tests.StencilReadMask,
               tests.StencilWriteMask, desc.depth_bounds);
    for (auto* const face : {&tests.FrontFace, &tests.BackFace}) {
        io.choices(face->StencilFailOp, face->StencilDepthFailOp, face->StencilPassOp, face->StencilFunc);
    }
    io.optional(desc.back_masks, [&](auto& masks) { io.choices(masks.read, masks.write); });
}

template <class Desc, class Io>
void each_member(Desc& desc, Io& io) {
    auto& graphics = desc.graphics;
    io.choices(desc.form, graphics.Flags);
    io.numbers(graphics.NodeMask);
    io.list(desc.subobjects, [&](auto& type) { io.choices(type); });
    if (desc.form == Form::compute) {
        return;
    }
    each_fixed_function(desc, io);
    io.choices(graphics.IBStripCutValue, graphics.PrimitiveTopologyType, graphics.NumRenderTargets, graphics.DSVFormat,
               desc.views.Flags);
    io.numbers(graphics.SampleDesc.Count, graphics.SampleDesc.Quality);
    for (auto& format : graphics.RTVFormats) {
        io.choices(format);
    }
    io.array(graphics.InputLayout.pInputElementDescs, graphics.InputLayout.NumElements, &Arrays::elements,
             [&](auto& input) {
                 io.name(input.SemanticName);
                 io.numbers(input.SemanticIndex, input.Format, input.InputSlot, input.AlignedByteOffset,
                            input.InputSlotClass, input.InstanceDataStepRate);
             });
    io.array(desc.views.pViewInstanceLocations, desc.views.ViewInstanceCount, &Arrays::views,
             [&](auto& view) { io.numbers(view.ViewportArrayIndex, view.RenderTargetArrayIndex); });
    auto& output = graphics.StreamOutput;
    io.array(output.pSODeclaration, output.NumEntries, &Arrays::outputs, [&](auto& entry) {
        io.name(entry.SemanticName);
        io.numbers(entry.SemanticIndex, entry.Stream, entry.StartComponent, entry.ComponentCount, entry.OutputSlot);
    });
    if (output.NumEntries != 0) {
        io.array(output.pBufferStrides, output.NumStrides, &Arrays::strides, [&](auto& stride) { io.numbers(stride); });
        io.numbers(output.RasterizedStream);
    }
}

} // namespace

Bytes spell(const Description& desc) {
    Speller speller;
    each_member(desc, speller);
    return std::move(speller).take();
}

std::optional<Description> read_spelling(ByteView spelling) {
    Description desc{.arrays = std::make_unique<Arrays>()};
    SpellingReader reader(spelling, *desc.arrays);
    each_member(desc, reader);
    return reader.finished() && desc.form <= Form::stream && desc.check_arrays() ? std::optional(std::move(desc))
                                                                                 : std::nullopt;
}

} // namespace pso::d3d12
