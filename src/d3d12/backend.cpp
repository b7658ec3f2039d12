#include <psocache/d3d12.hpp>

#include "base/text.hpp"
#include "d3d12/check.hpp"
#include "d3d12/command_state.hpp"
#include "d3d12/state_cache.hpp"
#include "d3d12/state_object.hpp"
#include "d3d12/translate.hpp"
#include "dxbc/container.hpp"
#include "dxbc/conventions.hpp"
#include "dxbc/fit.hpp"
#include "key/names.hpp"

namespace pso::d3d12 {
namespace {

Result<> check_shaders(const CreateInfo& info) {
    for (std::size_t i = 0; i < info.shaders.size(); ++i) {
        if (!dxbc::is_container(info.shaders[i].bytes)) {
            const ShaderStage& stage = info.desc.program.stages[i];
            return make_error(Errc::invalid, "the {} shader {} is not a whole DXBC or DXIL container",
                              key::name_of(stage.stage), to_string(stage.shader));
        }
    }
    return {};
}

/// Gives the caller the reference.
template <class Object>
Created hand_over(ComPtr<Object> object, Hit hit, std::string_view label) {
    if (!label.empty()) {
        object->SetName(platform::widen(label).c_str());
    }
    return {static_cast<Pipeline>(reinterpret_cast<std::uintptr_t>(object.Detach())), hit};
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
        return info.desc.program.kind == PipelineKind::ray_tracing ? create_object(info) : create_state(info);
    }

    void destroy(Pipeline value) override {
        reinterpret_cast<IUnknown*>(static_cast<std::uintptr_t>(value))->Release();
    }

    Result<> fits(const CreateInfo& info) override { return dxbc::check_fit(info, config_.conventions); }

    Result<GroupHandles> group_handles(Pipeline value, std::uint32_t count) override {
        return shader_identifiers(*state_object(value), count);
    }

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
        if (!dxbc::is_container(bytes)) {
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

    void bind(CommandBuffer commands, PipelineKind kind, Pipeline value) override {
        if (kind != PipelineKind::ray_tracing) {
            command_list(commands).SetPipelineState(pipeline(value));
        } else if (ComPtr<ID3D12GraphicsCommandList4> newer;
                   SUCCEEDED(command_list(commands).QueryInterface(IID_PPV_ARGS(&newer)))) {
            newer->SetPipelineState1(state_object(value));
        }
    }

    void set_state(CommandBuffer commands, DynamicSet states, const VertexInput& input, const RenderState& state,
                   std::uint32_t /*color_count*/) override {
        set_command_state(device_, command_list(commands), states, input, state);
    }

private:
    Result<Created> through_hook(const PsoDesc& desc, NativeInfo native,
                                 const std::function<Result<Created>()>& make) const {
        return desc.program.extension.empty() && desc.state.extension.empty()
                   ? make()
                   : config_.extension_hook(desc, native, make);
    }

    Result<Created> create_state(const CreateInfo& info) const {
        Description native = translate(device_, config_.conventions, info);
        D3D12_COMPUTE_PIPELINE_STATE_DESC compute = native.compute_desc();
        const bool computes = native.form == Form::compute;
        return through_hook(
            info.desc, computes ? NativeInfo{.compute = &compute} : NativeInfo{.graphics = &native.graphics},
            [&]() -> Result<Created> {
                if (computes) {
                    native = Description::of(compute);
                }
                Result<Obtained> obtained = obtain(info.cache, Request(device_, native), info.name);
                return obtained ? Result<Created>(hand_over(std::move(obtained->state), obtained->hit, info.label))
                                : obtained.error();
            });
    }

    Result<Created> create_object(const CreateInfo& info) const {
        ObjectRequest request(device_, config_.conventions, info);
        return through_hook(info.desc, {.state_object = &request.native()}, [&]() -> Result<Created> {
            Result<ComPtr<ID3D12StateObject>> object = request.create();
            return object ? Result<Created>(hand_over(*std::move(object), Hit::unknown, info.label)) : object.error();
        });
    }

    Device device_;
    Config config_;
    DeviceInfo info_;
};

} // namespace

Result<std::unique_ptr<Backend>> create_backend(const Config& config) {
    if (config.device == nullptr) {
        return Error{Errc::invalid, "config.device: it is null"};
    }
    if (const Result<> valid = dxbc::validate_semantics("conventions.semantics", config.conventions.semantics);
        !valid) {
        return valid.error();
    }
    Device device(config.device);
    Result<DeviceInfo> info = device_info(device, config.conventions);
    if (!info) {
        return info.error();
    }
    return std::unique_ptr<Backend>(std::make_unique<D3D12Backend>(std::move(device), config, *std::move(info)));
}

std::vector<std::string> feature_names(const Conventions& conventions) {
    return dxbc::names_of(conventions);
}

} // namespace pso::d3d12
