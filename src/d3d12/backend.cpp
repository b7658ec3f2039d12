#include <psocache/d3d12.hpp>

#include "base/text.hpp"
#include "d3d12/check.hpp"
#include "d3d12/command_state.hpp"
#include "d3d12/state_cache.hpp"
#include "key/names.hpp"

namespace pso::d3d12 {
namespace {

/// DXBC, DXIL and root signatures all travel in one kind of container: a magic, a digest, a version, then its size.
bool is_container(ByteView bytes) {
    Reader header(bytes);
    const bool magic = as_text(header.raw(4)) == "DXBC";
    (void)header.raw(20);
    return magic && header.fixed<std::uint32_t>() <= bytes.size() && header.ok();
}

Result<> check_shaders(const CreateInfo& info) {
    for (std::size_t i = 0; i < info.shaders.size(); ++i) {
        if (!is_container(info.shaders[i].bytes)) {
            const ShaderStage& stage = info.desc.program.stages[i];
            return make_error(Errc::invalid, "the {} shader {} is not a whole DXBC or DXIL container",
                              key::name_of(stage.stage), to_string(stage.shader));
        }
    }
    return {};
}

Result<Obtained> obtain(const Request& request, const CreateInfo& info) {
    if (info.cache != nullptr) {
        return static_cast<StateCache*>(info.cache)->obtain(request, info.name);
    }
    Result<PipelineState> state = request.create();
    return state ? Result<Obtained>(Obtained{*std::move(state)}) : state.error();
}

ID3D12GraphicsCommandList& command_list(CommandBuffer commands) {
    return *reinterpret_cast<ID3D12GraphicsCommandList*>(static_cast<std::uintptr_t>(commands));
}

class D3D12Backend final : public Backend {
public:
    D3D12Backend(Device device, Config config, DeviceInfo info)
        : device_(std::move(device)), config_(std::move(config)), info_(std::move(info)) {}

    [[nodiscard]] const DeviceInfo& device() const override { return info_; }

    [[nodiscard]] Result<DynamicSet> foldable(const PsoDesc& desc) const override {
        const Result<> checked = check_support(device_, config_, desc);
        return checked ? Result<DynamicSet>(DynamicSet{}) : checked.error();
    }

    Result<Created> create(const CreateInfo& info) override {
        for (const Result<>& checked : {check_support(device_, config_, info.desc), check_shaders(info)}) {
            if (!checked) {
                return checked.error();
            }
        }
        Request request(device_, config_.conventions, info);
        const auto make = [&]() -> Result<Created> {
            Result<Obtained> obtained = obtain(request, info);
            if (!obtained) {
                return obtained.error();
            }
            if (!info.label.empty()) {
                obtained->state->SetName(platform::widen(info.label).c_str());
            }
            return Created{static_cast<Pipeline>(reinterpret_cast<std::uintptr_t>(obtained->state.Detach())),
                           obtained->hit};
        };
        const bool extended = !info.desc.program.extension.empty() || !info.desc.state.extension.empty();
        return extended ? config_.extension_hook(info.desc, request.native(), make) : make();
    }

    void destroy(Pipeline value) override { pipeline(value)->Release(); }

    Result<std::unique_ptr<DriverCache>> open_cache(Bytes&& blob) override {
        switch (device_.persistence) {
        case Persistence::library: return open_library_cache(*device_.with_libraries.Get(), std::move(blob));
        case Persistence::cached_blobs: return open_blob_cache(blob);
        case Persistence::none: break;
        }
        return Error{Errc::unsupported, "the device has neither pipeline libraries nor cached blobs"};
    }

    Result<NativeObject> prepare(AssetKind kind, ByteView bytes) override {
        if (kind != AssetKind::layout) {
            return NativeObject::none;
        }
        if (!is_container(bytes)) {
            return Error{Errc::invalid, "the layout is not a serialised root signature"};
        }
        ComPtr<ID3D12RootSignature> signature;
        const HRESULT code = device_.base->CreateRootSignature(config_.conventions.node_mask, bytes.data(),
                                                               bytes.size(), IID_PPV_ARGS(&signature));
        if (FAILED(code)) {
            return error_of(code, "create the root signature");
        }
        return native(signature.Detach());
    }

    void release(AssetKind /*kind*/, NativeObject object) override {
        if (object != NativeObject::none) {
            reinterpret_cast<ID3D12RootSignature*>(static_cast<std::uintptr_t>(object))->Release();
        }
    }

    void bind(CommandBuffer commands, PipelineKind /*kind*/, Pipeline value) override {
        command_list(commands).SetPipelineState(pipeline(value));
    }

    void set_state(CommandBuffer commands, DynamicSet states, const VertexInput& input, const RenderState& state,
                   std::uint32_t /*color_count*/) override {
        set_command_state(device_, command_list(commands), states, input, state);
    }

private:
    Device device_;
    Config config_;
    DeviceInfo info_;
};

} // namespace

Result<std::unique_ptr<Backend>> create_backend(const Config& config) {
    if (config.device == nullptr) {
        return Error{Errc::invalid, "config.device: it is null"};
    }
    if (const Result<> valid = validate(config.conventions); !valid) {
        return valid.error();
    }
    Device device(config.device);
    Result<DeviceInfo> info = device_info(device, config.conventions);
    if (!info) {
        return info.error();
    }
    return std::unique_ptr<Backend>(std::make_unique<D3D12Backend>(std::move(device), config, *std::move(info)));
}

} // namespace pso::d3d12
