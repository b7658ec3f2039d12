// In C's view of an interface, a table needs only the methods that are called.
#define CINTERFACE
#include "d3d12/command_log.hpp"

#include "base/text.hpp"

#include <objbase.h>
#include <spdlog/fmt/ranges.h>

#include <directx/d3d12.h>

namespace pso::d3d12::test {
namespace {

using List = ID3D12GraphicsCommandList8;

template <class... Args>
void note(List* list, fmt::format_string<Args...> format, Args&&... args) {
    reinterpret_cast<CommandLog*>(list)->add(fmt::format(format, std::forward<Args>(args)...));
}

ID3D12GraphicsCommandList8Vtbl logging_methods() {
    ID3D12GraphicsCommandList8Vtbl methods{};
    methods.QueryInterface = [](List* list, REFIID, void** object) {
        *object = list;
        return S_OK;
    };
    methods.Release = [](List*) { return ULONG{1}; };
    methods.SetPipelineState = [](List* list, ID3D12PipelineState*) { note(list, "SetPipelineState"); };
    methods.IASetPrimitiveTopology = [](List* list, D3D12_PRIMITIVE_TOPOLOGY topology) {
        note(list, "IASetPrimitiveTopology {}", static_cast<int>(topology));
    };
    methods.OMSetStencilRef = [](List* list, UINT reference) { note(list, "OMSetStencilRef {}", reference); };
    methods.OMSetFrontAndBackStencilRef = [](List* list, UINT front, UINT back) {
        note(list, "OMSetFrontAndBackStencilRef {} {}", front, back);
    };
    methods.SetPipelineState1 = [](List* list, ID3D12StateObject*) { note(list, "SetPipelineState1"); };
    methods.OMSetBlendFactor = [](List* list, const FLOAT* factor) {
        note(list, "OMSetBlendFactor {}", fmt::join(factor, factor + 4, " "));
    };
    methods.OMSetDepthBounds = [](List* list, FLOAT low, FLOAT high) {
        note(list, "OMSetDepthBounds {} {}", low, high);
    };
    methods.RSSetViewports = [](List* list, UINT count, const D3D12_VIEWPORT* area) {
        note(list, "RSSetViewports {}: {} {} {} {} {} {}", count, area->TopLeftX, area->TopLeftY, area->Width,
             area->Height, area->MinDepth, area->MaxDepth);
    };
    methods.RSSetScissorRects = [](List* list, UINT count, const D3D12_RECT* area) {
        note(list, "RSSetScissorRects {}: {} {} {} {}", count, area->left, area->top, area->right, area->bottom);
    };
    methods.RSSetShadingRate = [](List* list, D3D12_SHADING_RATE rate, const D3D12_SHADING_RATE_COMBINER* combiners) {
        note(list, "RSSetShadingRate {} {} {}", static_cast<int>(rate), static_cast<int>(combiners[0]),
             static_cast<int>(combiners[1]));
    };
    return methods;
}

} // namespace

CommandLog::CommandLog() {
    static const ID3D12GraphicsCommandList8Vtbl table = logging_methods();
    methods_ = &table;
}

} // namespace pso::d3d12::test
