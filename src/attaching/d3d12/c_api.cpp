#include "attaching/c_api.hpp"
#include "platform/windows/direct3d.hpp"

#include <psocache/d3d12_attach.hpp>

namespace pso::attaching {
namespace {

Result<d3d12::Config> d3d12_config_from(const psocache_d3d12_device* from, const psocache_options* options) {
    if (from == nullptr || from->size == 0 || (options != nullptr && options->size == 0)) {
        return Error{Errc::invalid, "set the `size` of psocache_d3d12_device and of psocache_options to their sizeof"};
    }
    const psocache_d3d12_device given = as_current(from);
    return d3d12::Config{.device = given.device, .conventions = {.node_mask = given.node_mask}};
}

template <class Method, class... Arguments>
HRESULT call_d3d12(psocache_attachment* attachment, Method method, const Arguments&... arguments) {
    if (attachment == nullptr || !attachment->is_d3d12) {
        return E_INVALIDARG;
    }
    return (static_cast<d3d12::Attachment&>(*attachment->attachment).*method)(arguments...);
}

} // namespace
} // namespace pso::attaching

psocache_attachment* psocache_d3d12_attach(const psocache_d3d12_device* device, const psocache_options* options) {
    psocache_attachment* const attachment =
        pso::attaching::attach_for_c(pso::attaching::d3d12_config_from(device, options), options, pso::d3d12::attach);
    if (attachment != nullptr) {
        attachment->is_d3d12 = true;
    }
    return attachment;
}

long psocache_d3d12_create_root_signature(psocache_attachment* attachment, unsigned node_mask, const void* blob,
                                          size_t size, psocache_iid wanted, void** made) {
    return pso::attaching::call_d3d12(attachment, &pso::d3d12::Attachment::CreateRootSignature, node_mask, blob, size,
                                      wanted, made);
}

long psocache_d3d12_create_graphics_pipeline_state(psocache_attachment* attachment,
                                                   const D3D12_GRAPHICS_PIPELINE_STATE_DESC* desc, psocache_iid wanted,
                                                   void** made) {
    return pso::attaching::call_d3d12(attachment, &pso::d3d12::Attachment::CreateGraphicsPipelineState, desc, wanted,
                                      made);
}

long psocache_d3d12_create_compute_pipeline_state(psocache_attachment* attachment,
                                                  const D3D12_COMPUTE_PIPELINE_STATE_DESC* desc, psocache_iid wanted,
                                                  void** made) {
    return pso::attaching::call_d3d12(attachment, &pso::d3d12::Attachment::CreateComputePipelineState, desc, wanted,
                                      made);
}

long psocache_d3d12_create_pipeline_state(psocache_attachment* attachment, const D3D12_PIPELINE_STATE_STREAM_DESC* desc,
                                          psocache_iid wanted, void** made) {
    return pso::attaching::call_d3d12(attachment, &pso::d3d12::Attachment::CreatePipelineState, desc, wanted, made);
}

long psocache_d3d12_create_state_object(psocache_attachment* attachment, const D3D12_STATE_OBJECT_DESC* desc,
                                        psocache_iid wanted, void** made) {
    return pso::attaching::call_d3d12(attachment, &pso::d3d12::Attachment::CreateStateObject, desc, wanted, made);
}

long psocache_d3d12_add_to_state_object(psocache_attachment* attachment, const D3D12_STATE_OBJECT_DESC* addition,
                                        ID3D12StateObject* grown, psocache_iid wanted, void** made) {
    return pso::attaching::call_d3d12(attachment, &pso::d3d12::Attachment::AddToStateObject, addition, grown, wanted,
                                      made);
}
