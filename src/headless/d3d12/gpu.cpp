#include "headless/d3d12/gpu.hpp"

#include "base/text.hpp"
#include "d3d12/device.hpp"
#include "headless/d3d12/runtime.hpp"

#include <d3dcompiler.h>

#include <cstring>
#include <initializer_list>

namespace pso::headless::d3d {
namespace {

/// Runs the steps until one fails.
Result<> in_turn(std::string_view action, std::initializer_list<FunctionRef<HRESULT()>> steps) {
    for (const FunctionRef<HRESULT()> step : steps) {
        if (const HRESULT code = step(); FAILED(code)) {
            return d3d12::error_of(code, action);
        }
    }
    return {};
}

Result<ComPtr<ID3D12Device>> create_device(const Runtime& runtime, const std::string& wanted) {
    ComPtr<IDXGIFactory1> factory;
    if (const HRESULT code = CreateDXGIFactory1(IID_PPV_ARGS(&factory)); FAILED(code)) {
        return Error{Errc::not_found, d3d12::error_of(code, "list the adapters").message};
    }
    const bool by_index = !wanted.empty() && wanted.find_first_not_of("0123456789") == std::string::npos;
    std::string seen;
    ComPtr<IDXGIAdapter1> adapter;
    for (UINT index = 0; SUCCEEDED(factory->EnumAdapters1(index, &adapter)); ++index) {
        DXGI_ADAPTER_DESC1 desc{};
        adapter->GetDesc1(&desc);
        const std::string name = platform::narrow(desc.Description);
        seen += fmt::format("{}{}: {}", seen.empty() ? "" : ", ", index, name);
        const bool matches = by_index ? wanted == std::to_string(index) : name.find(wanted) != std::string::npos;
        ComPtr<ID3D12Device> device;
        if (matches && SUCCEEDED(runtime.create_device(adapter.Get(), IID_PPV_ARGS(&device)))) {
            return device;
        }
    }
    return make_error(Errc::not_found, "no D3D12 device{}{} (adapters: {})", wanted.empty() ? "" : " matches ", wanted,
                      seen.empty() ? "none" : seen);
}

HRESULT create_resource(ID3D12Device& device, D3D12_HEAP_TYPE heap, const D3D12_RESOURCE_DESC& desc,
                        D3D12_RESOURCE_STATES state, ComPtr<ID3D12Resource>& resource,
                        const D3D12_CLEAR_VALUE* clear = nullptr) {
    const D3D12_HEAP_PROPERTIES properties{.Type = heap};
    return device.CreateCommittedResource(&properties, D3D12_HEAP_FLAG_NONE, &desc, state, clear,
                                          IID_PPV_ARGS(&resource));
}

D3D12_RESOURCE_DESC buffer_desc(std::uint64_t size) {
    return {D3D12_RESOURCE_DIMENSION_BUFFER, 0, size, 1, 1, 1, DXGI_FORMAT_UNKNOWN, {1, 0},
            D3D12_TEXTURE_LAYOUT_ROW_MAJOR};
}

HRESULT create_target(ID3D12Device& device, std::uint32_t size, const D3D12_CLEAR_VALUE& clear,
                      D3D12_RESOURCE_FLAGS flags, D3D12_RESOURCE_STATES state, ComPtr<ID3D12Resource>& target) {
    const D3D12_RESOURCE_DESC desc{D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0,    size, size, 1, 1, clear.Format, {1, 0},
                                   D3D12_TEXTURE_LAYOUT_UNKNOWN,       flags};
    return create_resource(device, D3D12_HEAP_TYPE_DEFAULT, desc, state, target, &clear);
}

HRESULT create_view_heap(ID3D12Device& device, D3D12_DESCRIPTOR_HEAP_TYPE type, ComPtr<ID3D12DescriptorHeap>& heap) {
    const D3D12_DESCRIPTOR_HEAP_DESC desc{.Type = type, .NumDescriptors = 1};
    return device.CreateDescriptorHeap(&desc, IID_PPV_ARGS(&heap));
}

D3D12_CPU_DESCRIPTOR_HANDLE view_in(const ComPtr<ID3D12DescriptorHeap>& heap) {
    return platform::returned_by(heap.Get(), &ID3D12DescriptorHeap::GetCPUDescriptorHandleForHeapStart);
}

void transition(ID3D12GraphicsCommandList& list, ID3D12Resource* resource, D3D12_RESOURCE_STATES from,
                D3D12_RESOURCE_STATES to) {
    D3D12_RESOURCE_BARRIER barrier{.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION};
    barrier.Transition = {resource, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to};
    list.ResourceBarrier(1, &barrier);
}

Result<Bytes> blob_or_errors(HRESULT code, ID3DBlob* blob, ID3DBlob* errors, std::string_view action) {
    const auto view = [](ID3DBlob& data) {
        return ByteView(static_cast<const std::byte*>(data.GetBufferPointer()), data.GetBufferSize());
    };
    if (SUCCEEDED(code)) {
        return Bytes(view(*blob).begin(), view(*blob).end());
    }
    return errors == nullptr ? d3d12::error_of(code, action)
                             : make_error(Errc::invalid, "cannot {}: {}", action, as_text(view(*errors)));
}

} // namespace

Result<Gpu> Gpu::create(const GpuOptions& options) {
    const Result<Runtime> runtime = load_runtime(options.runtime);
    if (!runtime) {
        return runtime.error();
    }
    if (options.validate) {
        ComPtr<ID3D12Debug> layer;
        if (FAILED(runtime->debug_layer(IID_PPV_ARGS(&layer)))) {
            return Error{Errc::not_found, "the D3D12 debug layer is not installed"};
        }
        layer->EnableDebugLayer();
    }
    const Result<ComPtr<ID3D12Device>> device = create_device(*runtime, options.gpu);
    if (!device) {
        return device.error();
    }
    // As its device goes, Wine 8 unloads this module and then calls it.
    HMODULE pinned = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, L"winevulkan.dll", &pinned);

    Gpu gpu;
    gpu.device_ = *device;
    const D3D12_COMMAND_QUEUE_DESC queue{.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
    const Result<> made =
        in_turn("create a queue",
                {[&] { return gpu.device_->CreateCommandQueue(&queue, IID_PPV_ARGS(&gpu.queue_)); },
                 [&] { return gpu.device_->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_PPV_ARGS(&gpu.fence_)); }});
    return made ? Result<Gpu>(std::move(gpu)) : made.error();
}

Result<> Gpu::submit(Recorder record) {
    constexpr D3D12_COMMAND_LIST_TYPE type = D3D12_COMMAND_LIST_TYPE_DIRECT;
    ComPtr<ID3D12CommandAllocator> allocator;
    ComPtr<ID3D12GraphicsCommandList> list;
    const platform::UniqueHandle finished(CreateEventW(nullptr, FALSE, FALSE, nullptr));
    const auto fill = [&] {
        record(*list.Get());
        return list->Close();
    };
    const auto execute = [&] {
        ID3D12CommandList* const lists[] = {list.Get()};
        queue_->ExecuteCommandLists(1, lists);
        return queue_->Signal(fence_.Get(), ++submitted_);
    };
    const auto wait = [&] {
        WaitForSingleObject(finished.get(), INFINITE);
        return device_->GetDeviceRemovedReason();
    };
    return in_turn("run a command list",
                   {[&] { return device_->CreateCommandAllocator(type, IID_PPV_ARGS(&allocator)); },
                    [&] { return device_->CreateCommandList(0, type, allocator.Get(), nullptr, IID_PPV_ARGS(&list)); },
                    fill, execute, [&] { return fence_->SetEventOnCompletion(submitted_, finished.get()); }, wait});
}

Result<ComPtr<ID3D12Resource>> Gpu::upload(ByteView bytes) const {
    ComPtr<ID3D12Resource> buffer;
    void* mapped = nullptr;
    const auto allocate = [&] {
        return create_resource(*device(), D3D12_HEAP_TYPE_UPLOAD, buffer_desc(bytes.size()),
                               D3D12_RESOURCE_STATE_GENERIC_READ, buffer);
    };
    const Result<> made = in_turn("create a buffer", {allocate, [&] { return buffer->Map(0, nullptr, &mapped); }});
    if (!made) {
        return made.error();
    }
    std::memcpy(mapped, bytes.data(), bytes.size());
    buffer->Unmap(0, nullptr);
    return buffer;
}

Result<ComPtr<ID3D12RootSignature>> Gpu::root_signature(ByteView serialized) const {
    ComPtr<ID3D12RootSignature> signature;
    const HRESULT code =
        device_->CreateRootSignature(0, serialized.data(), serialized.size(), IID_PPV_ARGS(&signature));
    if (FAILED(code)) {
        return d3d12::error_of(code, "create a root signature");
    }
    return signature;
}

std::vector<std::string> Gpu::take_messages() {
    std::vector<std::string> texts;
    ComPtr<ID3D12InfoQueue> queue;
    if (FAILED(device_->QueryInterface(IID_PPV_ARGS(&queue)))) {
        return texts;
    }
    for (UINT64 index = 0; index < queue->GetNumStoredMessages(); ++index) {
        SIZE_T size = 0;
        queue->GetMessage(index, nullptr, &size);
        // The text follows the struct.
        std::vector<D3D12_MESSAGE> message(size / sizeof(D3D12_MESSAGE) + 1);
        if (SUCCEEDED(queue->GetMessage(index, message.data(), &size)) &&
            message[0].Severity <= D3D12_MESSAGE_SEVERITY_WARNING) {
            texts.emplace_back(message[0].pDescription);
        }
    }
    queue->ClearStoredMessages();
    return texts;
}

Result<Canvas> Canvas::create(Gpu& gpu, const CanvasOptions& options) {
    Canvas canvas(gpu, options);
    const std::uint32_t size = options.size;
    ID3D12Device& device = *gpu.device();
    const auto color = [&] {
        const auto [red, green, blue, alpha] = options.background;
        return create_target(device, size, {.Format = DXGI_FORMAT_R8G8B8A8_UNORM, .Color = {red, green, blue, alpha}},
                             D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET, D3D12_RESOURCE_STATE_RENDER_TARGET,
                             canvas.color_);
    };
    const auto depth = [&] {
        return create_target(device, size,
                             {.Format = DXGI_FORMAT_D32_FLOAT_S8X24_UINT, .DepthStencil = {1, options.stencil}},
                             D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL, D3D12_RESOURCE_STATE_DEPTH_WRITE, canvas.depth_);
    };
    const auto readback = [&] {
        return create_resource(device, D3D12_HEAP_TYPE_READBACK, buffer_desc(std::uint64_t{canvas.row_pitch()} * size),
                               D3D12_RESOURCE_STATE_COPY_DEST, canvas.readback_);
    };
    const Result<> made =
        in_turn("create the render targets",
                {color, depth, readback,
                 [&] { return create_view_heap(device, D3D12_DESCRIPTOR_HEAP_TYPE_RTV, canvas.color_view_); },
                 [&] { return create_view_heap(device, D3D12_DESCRIPTOR_HEAP_TYPE_DSV, canvas.depth_view_); }});
    if (!made) {
        return made.error();
    }
    device.CreateRenderTargetView(canvas.color_.Get(), nullptr, view_in(canvas.color_view_));
    device.CreateDepthStencilView(canvas.depth_.Get(), nullptr, view_in(canvas.depth_view_));
    return canvas;
}

Result<Bytes> Canvas::draw(Recorder record) {
    const Result<> drawn = gpu_->submit([&](ID3D12GraphicsCommandList& list) {
        begin(list);
        record(list);
        copy_out(list);
    });
    if (!drawn) {
        return drawn.error();
    }
    void* mapped = nullptr;
    if (const HRESULT code = readback_->Map(0, nullptr, &mapped); FAILED(code)) {
        return d3d12::error_of(code, "read the image");
    }
    Bytes pixels;
    for (std::size_t y = 0; y < size_; ++y) {
        const std::byte* const row = static_cast<const std::byte*>(mapped) + y * row_pitch();
        pixels.insert(pixels.end(), row, row + std::size_t{4} * size_);
    }
    const D3D12_RANGE nothing_written{};
    readback_->Unmap(0, &nothing_written);
    return pixels;
}

void Canvas::begin(ID3D12GraphicsCommandList& list) const {
    const D3D12_CPU_DESCRIPTOR_HANDLE color = view_in(color_view_);
    const D3D12_CPU_DESCRIPTOR_HANDLE depth = view_in(depth_view_);
    list.ClearRenderTargetView(color, options_.background.data(), 0, nullptr);
    list.ClearDepthStencilView(depth, D3D12_CLEAR_FLAG_DEPTH | D3D12_CLEAR_FLAG_STENCIL, 1, options_.stencil, 0,
                               nullptr);
    list.OMSetRenderTargets(1, &color, FALSE, &depth);

    const D3D12_VIEWPORT viewport{0, 0, static_cast<float>(size_), static_cast<float>(size_), 0, 1};
    const D3D12_RECT scissor{0, 0, static_cast<LONG>(size_), static_cast<LONG>(size_)};
    list.RSSetViewports(1, &viewport);
    list.RSSetScissorRects(1, &scissor);
}

void Canvas::copy_out(ID3D12GraphicsCommandList& list) const {
    const D3D12_TEXTURE_COPY_LOCATION from{color_.Get(), D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX};
    D3D12_TEXTURE_COPY_LOCATION to{readback_.Get(), D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT};
    to.PlacedFootprint.Footprint = {DXGI_FORMAT_R8G8B8A8_UNORM, size_, size_, 1, row_pitch()};
    transition(list, color_.Get(), D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_COPY_SOURCE);
    list.CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
    transition(list, color_.Get(), D3D12_RESOURCE_STATE_COPY_SOURCE, D3D12_RESOURCE_STATE_RENDER_TARGET);
}

std::uint32_t Canvas::row_pitch() const {
    constexpr std::uint32_t alignment = D3D12_TEXTURE_DATA_PITCH_ALIGNMENT;
    return (4 * size_ + alignment - 1) / alignment * alignment;
}

Result<Bytes> compile_hlsl(std::string_view source, const char* profile) {
    ComPtr<ID3DBlob> code;
    ComPtr<ID3DBlob> errors;
    const HRESULT result =
        D3DCompile(source.data(), source.size(), nullptr, nullptr, nullptr, "main", profile, 0, 0, &code, &errors);
    return blob_or_errors(result, code.Get(), errors.Get(), "compile a shader");
}

Result<Bytes> serialize_root_signature(std::span<const D3D12_ROOT_PARAMETER> parameters) {
    const D3D12_ROOT_SIGNATURE_DESC desc{.NumParameters = static_cast<UINT>(parameters.size()),
                                         .pParameters = parameters.data(),
                                         .Flags = D3D12_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT};
    ComPtr<ID3DBlob> blob;
    ComPtr<ID3DBlob> errors;
    const HRESULT result = D3D12SerializeRootSignature(&desc, D3D_ROOT_SIGNATURE_VERSION_1, &blob, &errors);
    return blob_or_errors(result, blob.Get(), errors.Get(), "serialise a root signature");
}

} // namespace pso::headless::d3d
