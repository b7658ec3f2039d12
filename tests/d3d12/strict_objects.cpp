#include "d3d12/strict_objects.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

#include <directx/d3dx12.h>

#include <set>

namespace pso::d3d12::test {
namespace {

/// What the pretend driver saves: the settings' version, then the body, then a checksum.
Bytes sealed(const StrictState& state, ByteView body) {
    Writer out;
    out.fixed(state.settings.version);
    out.sized(body);
    out.fixed(hash64(out.view()));
    return std::move(out).take();
}

HRESULT unseal(const StrictState& state, ByteView blob, ByteView& body) {
    Reader in(blob);
    const auto version = in.fixed<std::uint32_t>();
    body = in.sized();
    const std::uint64_t checksum = hash64(blob.first(blob.size() - in.rest().size()));
    if (in.fixed<std::uint64_t>() != checksum || !in.finished()) {
        return E_INVALIDARG;
    }
    return version == state.settings.version ? S_OK : state.settings.stale_code;
}

class StrictBlob final : public Counted<ID3DBlob> {
public:
    StrictBlob(StrictState& state, Bytes bytes) : Counted(state), bytes_(std::move(bytes)) {}

    void* STDMETHODCALLTYPE GetBufferPointer() override { return bytes_.data(); }
    SIZE_T STDMETHODCALLTYPE GetBufferSize() override { return bytes_.size(); }

private:
    Bytes bytes_;
};

class StrictPipeline final : public StrictObject<ID3D12PipelineState, ID3D12PipelineState> {
public:
    /// Only this class answers to it.
    static constexpr GUID own_id{0x7a90c3de, 0x5b12, 0x4f88, {8, 7, 6, 5, 4, 3, 2, 1}};

    static HRESULT create(StrictState& state, Described desc, REFIID wanted, void** object) {
        const ComPtr<StrictPipeline> made(new StrictPipeline(state, desc.fingerprint()));
        D3D12_GRAPHICS_PIPELINE_STATE_DESC& graphics = desc.graphics;
        graphics.CachedPSO = {};
        const D3D12_COMPUTE_PIPELINE_STATE_DESC compute{graphics.pRootSignature, desc.compute};
        HRESULT code = S_OK;
        if (state.settings.compile && desc.compute.BytecodeLength != 0) {
            code = gpu().device()->CreateComputePipelineState(&compute, IID_PPV_ARGS(&made->real));
        } else if (state.settings.compile && desc.mesh.BytecodeLength == 0) {
            code = gpu().device()->CreateGraphicsPipelineState(&graphics, IID_PPV_ARGS(&made->real));
        }
        return FAILED(code) ? code : made->QueryInterface(wanted, object);
    }

    HRESULT STDMETHODCALLTYPE QueryInterface(REFIID wanted, void** object) override {
        return StrictObject::QueryInterface(wanted == own_id ? __uuidof(IUnknown) : wanted, object);
    }
    HRESULT STDMETHODCALLTYPE GetCachedBlob(ID3DBlob** blob) override {
        return hand_over(new StrictBlob(state_, sealed(state_, as_bytes(fingerprint))), __uuidof(IUnknown),
                         reinterpret_cast<void**>(blob));
    }
    PSOCACHE_UNEXPECTED(HRESULT, GetDevice, REFIID, void**)

    const std::string fingerprint;
    ComPtr<ID3D12PipelineState> real;

private:
    StrictPipeline(StrictState& state, std::string print) : StrictObject(state), fingerprint(std::move(print)) {}
};

/// Copies nothing from the blob that it was made with: it reads it again at every call, and as it dies. As on a
/// real runtime, it holds each pipeline that it has stored or loaded, and hands that same one out again.
class StrictLibrary final : public StrictObject<ID3D12PipelineLibrary1, ID3D12PipelineLibrary1, ID3D12PipelineLibrary> {
public:
    StrictLibrary(StrictState& state, ByteView blob) : StrictObject(state), blob_(blob), blob_hash_(hash64(blob)) {}
    ~StrictLibrary() override { (void)entries(); }

    HRESULT STDMETHODCALLTYPE StorePipeline(LPCWSTR name, ID3D12PipelineState* stored) override {
        const std::lock_guard lock(mutex_);
        if (entries().contains(platform::narrow(name))) {
            ADD_FAILURE() << "a name was stored twice";
            return E_INVALIDARG;
        }
        if (SUCCEEDED(state_.settings.store)) {
            added_[platform::narrow(name)] = static_cast<StrictPipeline*>(stored)->fingerprint;
            held_[platform::narrow(name)] = stored;
        }
        return state_.settings.store;
    }

    HRESULT STDMETHODCALLTYPE LoadGraphicsPipeline(LPCWSTR name, const D3D12_GRAPHICS_PIPELINE_STATE_DESC* desc,
                                                   REFIID wanted, void** object) override {
        return load(platform::narrow(name), described(*desc), wanted, object);
    }
    HRESULT STDMETHODCALLTYPE LoadComputePipeline(LPCWSTR name, const D3D12_COMPUTE_PIPELINE_STATE_DESC* desc,
                                                  REFIID wanted, void** object) override {
        return load(platform::narrow(name), described(*desc), wanted, object);
    }
    HRESULT STDMETHODCALLTYPE LoadPipeline(LPCWSTR name, const D3D12_PIPELINE_STATE_STREAM_DESC* desc, REFIID wanted,
                                           void** object) override {
        return load(platform::narrow(name), described(*desc), wanted, object);
    }

    SIZE_T STDMETHODCALLTYPE GetSerializedSize() override {
        const std::size_t size = serialized().size();
        if (state_.settings.on_measured) {
            state_.settings.on_measured();
        }
        return size;
    }
    HRESULT STDMETHODCALLTYPE Serialize(void* data, SIZE_T size) override {
        const Bytes bytes = serialized();
        if (size < bytes.size()) {
            return E_INVALIDARG;
        }
        EXPECT_NE(data, blob_.data()) << "a library was serialised over its own blob";
        std::copy(bytes.begin(), bytes.end(), static_cast<std::byte*>(data));
        return S_OK;
    }
    PSOCACHE_UNEXPECTED(HRESULT, GetDevice, REFIID, void**)

private:
    /// Fingerprints by name.
    using Entries = std::map<std::string, std::string>;

    [[nodiscard]] Entries entries() const {
        EXPECT_EQ(hash64(blob_), blob_hash_) << "a library's blob was changed or freed before the library";
        Entries all = added_;
        ByteView body;
        (void)unseal(state_, blob_, body);
        for (Reader in(body); !in.rest().empty();) {
            const std::string name(in.text());
            all[name] = in.text();
        }
        return all;
    }

    [[nodiscard]] Bytes serialized() {
        const std::lock_guard lock(mutex_);
        Writer body;
        for (const auto& [name, fingerprint] : entries()) {
            body.text(name);
            body.text(fingerprint);
        }
        EXPECT_NE(body.size(), 0U) << "an empty library was serialised";
        return sealed(state_, body.view());
    }

    HRESULT load(const std::string& name, const Described& desc, REFIID wanted, void** object) {
        std::unique_lock lock(mutex_);
        EXPECT_TRUE(loading_.insert(name).second) << "one pipeline was loaded twice at once";
        const bool matches = entries()[name] == desc.fingerprint();
        ComPtr<ID3D12PipelineState> state = held_[name];
        lock.unlock();
        if (state_.settings.on_load) {
            state_.settings.on_load();
        }
        HRESULT code = matches ? state_.settings.load : E_INVALIDARG;
        code = FAILED(code) || state ? code : StrictPipeline::create(state_, desc, IID_PPV_ARGS(&state));
        lock.lock();
        loading_.erase(name);
        held_[name] = state;
        return FAILED(code) ? code : state->QueryInterface(wanted, object);
    }

    ByteView blob_;
    std::uint64_t blob_hash_;
    std::mutex mutex_;
    Entries added_;
    std::map<std::string, ComPtr<ID3D12PipelineState>> held_;
    std::set<std::string> loading_;
};

/// Moves the subobjects of types 26 to 28 to `later`, and gives the others. Sizes are in words, as on a 64-bit system.
std::vector<UINT> without_later(const D3D12_PIPELINE_STATE_STREAM_DESC& desc,
                                std::map<UINT, std::vector<UINT>>& later) {
    constexpr std::array<std::size_t, 29> sizes{4,  6, 6, 6, 6, 6, 6,  10, 84, 2, 12, 14, 6,  2, 2,
                                                10, 2, 4, 2, 6, 2, 16, 8,  2,  6, 6,  16, 12, 12};
    constexpr std::array<std::size_t, 3> later_sizes{15, 11, 10};
    std::vector<UINT> rest;
    for (std::span words(static_cast<const UINT*>(desc.pPipelineStateSubobjectStream), desc.SizeInBytes / 4);
         !words.empty();) {
        const std::span one = words.first(words[0] < sizes.size() ? sizes[words[0]] : words.size());
        if (one[0] >= 26) {
            later[one[0]].assign(&one[1], &one[1] + (one[0] < sizes.size() ? later_sizes[one[0] - 26] : 1));
        } else {
            rest.insert(rest.end(), one.begin(), one.end());
        }
        words = words.subspan(one.size());
    }
    // The padding after each face's masks.
    for (const std::size_t masks : later.contains(26) ? std::vector<std::size_t>{8, 13} : std::vector<std::size_t>()) {
        later[26][masks] &= 0xffff;
    }
    return rest;
}

} // namespace

std::uint64_t hash_of(ID3D12RootSignature* signature) {
    std::uint64_t hash = 0;
    if (UINT size = sizeof(hash); signature != nullptr) {
        signature->GetPrivateData(root_signature_hash_slot, &size, &hash);
    }
    return hash;
}

std::string Described::fingerprint() const {
    Writer out;
    const auto add = [&](const auto&... values) { (out.raw(std::as_bytes(std::span(&values, 1))), ...); };
    for (const auto& shader : {graphics.VS, graphics.HS, graphics.DS, graphics.GS, graphics.PS, compute, task, mesh}) {
        out.sized({static_cast<const std::byte*>(shader.pShaderBytecode), shader.BytecodeLength});
    }
    for (const auto& input : std::span(graphics.InputLayout.pInputElementDescs, graphics.InputLayout.NumElements)) {
        out.text(input.SemanticName);
        add(input.SemanticIndex, input.Format, input.InputSlot, input.AlignedByteOffset, input.InputSlotClass,
            input.InstanceDataStepRate);
    }
    // Member by member where a struct has padding.
    for (const auto& blend : graphics.BlendState.RenderTarget) {
        add(blend.BlendEnable, blend.LogicOpEnable, blend.SrcBlend, blend.DestBlend, blend.BlendOp, blend.SrcBlendAlpha,
            blend.DestBlendAlpha, blend.BlendOpAlpha, blend.LogicOp, blend.RenderTargetWriteMask);
    }
    const D3D12_DEPTH_STENCIL_DESC& tests = graphics.DepthStencilState;
    add(tests.DepthEnable, tests.DepthWriteMask, tests.DepthFunc, tests.StencilEnable, tests.StencilReadMask,
        tests.StencilWriteMask, tests.FrontFace, tests.BackFace, depth_bounds);
    add(hash_of(graphics.pRootSignature), view_flags, graphics.StreamOutput.NumEntries,
        graphics.BlendState.AlphaToCoverageEnable, graphics.BlendState.IndependentBlendEnable, graphics.SampleMask,
        graphics.RasterizerState, graphics.IBStripCutValue, graphics.PrimitiveTopologyType, graphics.NumRenderTargets,
        graphics.RTVFormats, graphics.DSVFormat, graphics.SampleDesc, graphics.NodeMask, graphics.Flags);
    out.raw(std::as_bytes(views));
    for (const auto& [type, words] : later) {
        out.sized(std::as_bytes(std::span(words)));
    }
    if (const D3D12_STREAM_OUTPUT_DESC& output = graphics.StreamOutput; output.NumEntries != 0) {
        for (const auto& entry : std::span(output.pSODeclaration, output.NumEntries)) {
            out.text(entry.SemanticName != nullptr ? entry.SemanticName : "");
            add(entry.Stream, entry.SemanticIndex, entry.StartComponent, entry.ComponentCount, entry.OutputSlot);
        }
        out.raw(std::as_bytes(std::span(output.pBufferStrides, output.NumStrides)));
        add(output.RasterizedStream);
    }
    return to_string(Digest::of(out.view()));
}

Described described(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc) {
    return {.graphics = desc};
}

Described described(const D3D12_COMPUTE_PIPELINE_STATE_DESC& desc) {
    return {.graphics = {.pRootSignature = desc.pRootSignature,
                         .NodeMask = desc.NodeMask,
                         .CachedPSO = desc.CachedPSO,
                         .Flags = desc.Flags},
            .compute = desc.CS};
}

/// With Microsoft's parser, so that the layout of a stream is not only our own idea of it.
Described described(const D3D12_PIPELINE_STATE_STREAM_DESC& desc) {
    CD3DX12_PIPELINE_STATE_STREAM2_PARSE_HELPER parser;
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(desc.pPipelineStateSubobjectStream) % alignof(void*), 0U);
    std::map<UINT, std::vector<UINT>> later;
    std::vector<UINT> words = without_later(desc, later);
    EXPECT_EQ(D3DX12ParsePipelineStream({4 * words.size(), words.data()}, &parser), S_OK) << "a stream is malformed";
    CD3DX12_PIPELINE_STATE_STREAM2& stream = parser.PipelineStream;
    const CD3DX12_VIEW_INSTANCING_DESC& views = stream.ViewInstancingDesc;
    const CD3DX12_DEPTH_STENCIL_DESC1& tests = stream.DepthStencilState;
    return {.graphics = stream.GraphicsDescV0(),
            .compute = stream.CS,
            .task = stream.AS,
            .mesh = stream.MS,
            .from_stream = true,
            .depth_bounds = tests.DepthBoundsTestEnable != FALSE,
            .views = {views.pViewInstanceLocations, views.ViewInstanceCount},
            .view_flags = static_cast<UINT>(views.Flags),
            .later = later};
}

HRESULT create_strict_state(StrictState& state, const Described& desc, REFIID wanted, void** object) {
    if (state.settings.on_create) {
        state.settings.on_create(desc);
    }
    if (FAILED(state.settings.create)) {
        return state.settings.create;
    }
    const D3D12_CACHED_PIPELINE_STATE& cached = desc.graphics.CachedPSO;
    if (cached.pCachedBlob == nullptr) {
        ++state.compiles;
    } else {
        ByteView body;
        const HRESULT code =
            unseal(state, {static_cast<const std::byte*>(cached.pCachedBlob), cached.CachedBlobSizeInBytes}, body);
        if (FAILED(code) || as_text(body) != desc.fingerprint()) {
            return FAILED(code) ? code : E_INVALIDARG;
        }
    }
    return StrictPipeline::create(state, desc, wanted, object);
}

HRESULT create_strict_library(StrictState& state, ByteView blob, REFIID wanted, void** object) {
    EXPECT_EQ(blob.empty(), blob.data() == nullptr) << "an empty blob must be null";
    ByteView body;
    HRESULT code = state.settings.open_library;
    code = FAILED(code) || blob.empty() ? code : unseal(state, blob, body);
    return FAILED(code) ? code : hand_over(new StrictLibrary(state, blob), wanted, object);
}

ID3D12PipelineState* StrictDevice::drawable(ID3D12PipelineState* state) {
    ComPtr<StrictPipeline> ours;
    const bool wrapped =
        SUCCEEDED(state->QueryInterface(StrictPipeline::own_id, reinterpret_cast<void**>(ours.GetAddressOf())));
    return wrapped ? ours->real.Get() : state;
}

} // namespace pso::d3d12::test
