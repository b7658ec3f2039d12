// A D3D12 device with no window, for the programs and tests of this project.
#pragma once

#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "platform/windows/direct3d.hpp"

#include <psocache/desc.hpp>

#include <span>
#include <string>

namespace pso::headless::d3d {

using platform::ComPtr;
using Recorder = FunctionRef<void(ID3D12GraphicsCommandList&)>;

struct GpuOptions {
    /// The index of an adapter, or part of its name. Empty: the first that has D3D12.
    std::string gpu{};
    /// Runs under the debug layer; an error if that is not installed.
    bool validate = false;
    /// For `load_runtime`.
    std::string runtime{};
};

/// One thread at a time, though any number may use its device.
class Gpu {
public:
    /// `not_found` if there is no such adapter, or no debug layer.
    [[nodiscard]] static Result<Gpu> create(const GpuOptions& options = {});

    [[nodiscard]] ID3D12Device* device() const { return device_.Get(); }

    /// Records a command list, runs it and waits for it.
    [[nodiscard]] Result<> submit(Recorder record);

    /// A buffer that the GPU can read, holding `bytes`.
    [[nodiscard]] Result<ComPtr<ID3D12Resource>> upload(ByteView bytes) const;
    [[nodiscard]] Result<ComPtr<ID3D12RootSignature>> root_signature(ByteView serialized) const;

    /// The debug layer's warnings and errors since the last call.
    [[nodiscard]] std::vector<std::string> take_messages();

private:
    Gpu() = default;

    ComPtr<ID3D12Device> device_;
    ComPtr<ID3D12CommandQueue> queue_;
    ComPtr<ID3D12Fence> fence_;
    std::uint64_t submitted_ = 0;
};

struct CanvasOptions {
    std::uint32_t size = 1;
    // What each drawing starts from, with a depth of 1.
    std::array<float, 4> background{};
    std::uint8_t stencil = 0;
};

/// A square colour target with depth and stencil. It must not outlive its Gpu.
class Canvas {
public:
    [[nodiscard]] static Result<Canvas> create(Gpu& gpu, const CanvasOptions& options = {});

    [[nodiscard]] static Targets targets() {
        return {
            .colors = {Format::rgba8_unorm}, .depth = Format::d32_float_s8_uint, .stencil = Format::d32_float_s8_uint};
    }

    /// Clears and binds the targets, with a viewport and scissor that cover them, and runs what `record` adds.
    /// Returns the colour: rows from the top, four bytes a pixel.
    [[nodiscard]] Result<Bytes> draw(Recorder record);

private:
    Canvas(Gpu& gpu, const CanvasOptions& options) : gpu_(&gpu), size_(options.size), options_(options) {}

    void begin(ID3D12GraphicsCommandList& list) const;
    void copy_out(ID3D12GraphicsCommandList& list) const;
    [[nodiscard]] std::uint32_t row_pitch() const;

    Gpu* gpu_;
    std::uint32_t size_;
    CanvasOptions options_;
    ComPtr<ID3D12Resource> color_;
    ComPtr<ID3D12Resource> depth_;
    ComPtr<ID3D12Resource> readback_;
    ComPtr<ID3D12DescriptorHeap> color_view_;
    ComPtr<ID3D12DescriptorHeap> depth_view_;
};

/// The DXBC of `main`, for a profile such as "ps_5_0".
[[nodiscard]] Result<Bytes> compile_hlsl(std::string_view source, const char* profile);
/// A root signature that allows an input layout.
[[nodiscard]] Result<Bytes> serialize_root_signature(std::span<const D3D12_ROOT_PARAMETER> parameters = {});

} // namespace pso::headless::d3d
