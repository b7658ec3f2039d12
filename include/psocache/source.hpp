#pragma once

#include <psocache/desc.hpp>
#include <psocache/id.hpp>
#include <psocache/result.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace pso {

class Capture;

/// An object of the graphics API, as 64 bits. Each backend's header converts to and from it.
enum class NativeObject : std::uint64_t { none = 0 };

/// What an id stands for right now: bytes, or an object that the engine has already made.
struct Asset {
    /// Shader bytecode, a serialised root signature, or a recipe for a Vulkan layout or pass.
    std::span<const std::byte> bytes{};
    /// A layout, root signature, pass or shader module of the engine's, used instead of `bytes`. Only borrowed.
    NativeObject native = NativeObject::none;
    /// Required with `native`. Left empty, it is computed from `bytes`.
    ContentHash content{};
    /// Shaders only. A list's row that was recorded with another interface is kept but not replayed.
    InterfaceHash interface_hash = InterfaceHash::unknown;
    /// Held for as long as the library uses the asset. Without one, the asset must outlive the Cache.
    std::shared_ptr<const void> owner{};
};

/// The engine's side: turns ids into content. It answers `Errc::not_yet` for content that is not mounted, and
/// `Errc::not_found` for content that is gone.
///
/// Called from workers and from draws that miss, several at once, with no lock of the library held.
class Source {
public:
    virtual ~Source() = default;

    /// Sees the entry point and constants, so it may return bytecode that is already specialised, as D3D12 needs.
    [[nodiscard]] virtual Result<Asset> shader(const ShaderStage& stage) = 0;
    [[nodiscard]] virtual Result<Asset> layout(LayoutId id) = 0;
    /// Asked only by a backend that has render passes, and only for descriptions that name one.
    [[nodiscard]] virtual Result<Asset> pass(PassId id) {
        return Error{Errc::not_found, "the source has no render pass " + to_string(id)};
    }
    /// The Capture that a Cache has to save with its rows. A Source that wraps one answers with that one.
    [[nodiscard]] virtual Capture* as_capture() { return nullptr; }
};

} // namespace pso
