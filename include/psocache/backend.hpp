// What a graphics API has to provide. Implement it to add Metal or a console, or to wrap a create function of your own.
#pragma once

#include <psocache/desc.hpp>
#include <psocache/source.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

/// A pipeline of the graphics API, as 64 bits. Each backend's header converts it.
enum class Pipeline : std::uint64_t { none = 0 };
/// A command buffer or command list of the graphics API. Each backend's header converts to it.
enum class CommandBuffer : std::uintptr_t { none = 0 };

/// Everything that decides whether a driver's blob may be handed back to it. Each identity has its own directory.
struct Identity {
    std::string api{}; ///< Lower-case letters and digits, such as "vulkan".
    std::uint32_t vendor_id = 0;
    std::uint32_t device_id = 0;
    std::uint32_t driver_id = 0;
    std::uint64_t driver_version = 0;
    ContentHash driver_build{}; ///< Tells apart builds, and runtimes, that share a version number.
    std::array<std::uint8_t, 16> cache_uuid{};
    ContentHash features{}; ///< The enabled features that change generated code.
    std::uint8_t pointer_size = sizeof(void*);
    bool translated = false; ///< Wine or Proton sits between the engine and the driver.
    friend bool operator==(const Identity&, const Identity&) = default;
};

struct Capabilities {
    bool hit_feedback = false;  ///< `Created::hit` can be other than `unknown`.
    bool render_passes = false; ///< `Targets::pass` means something; otherwise the Source is never asked for one.
    bool mesh = false;
    bool fast_link = false;     ///< `create_part` and `link` work, and linking is quick enough for a draw.
    bool quick_compile = false; ///< `CreateInfo::quick` has an effect.
    /// State that is never part of a native pipeline on this API, so keys that differ only in it share one.
    DynamicSet always_dynamic{};
    /// Further state that `set_state` can set, and so may be folded out of native pipelines.
    DynamicSet foldable{};
    // Without one of these, a description that has such a thing is `unsupported` and the backend never sees it.
    bool vulkan_state = false; ///< A `VulkanState` that is not empty.
    bool libraries = false;    ///< `ProgramFlag::library` and `Program::libraries`.
    bool ray_tracing = false;
    bool d3d12_state = false;       ///< Anything from d3d12_state.hpp.
    bool caches_ray_tracing = true; ///< A `DriverCache` can hold ray tracing pipelines.
};

struct DeviceInfo {
    std::string name{}; ///< For people; never part of a path.
    Identity identity{};
    Capabilities capabilities{};
};

/// The driver's own cache object. Any number of threads create pipelines with it while one serialises it.
class DriverCache {
public:
    virtual ~DriverCache() = default;

    /// The driver's blob as it stands. Empty when the driver keeps nothing worth saving.
    [[nodiscard]] virtual Result<std::vector<std::byte>> serialize() = 0;
};

enum class AssetKind : std::uint8_t { shader, layout, pass };

/// An asset as a creation sees it. Both members stay valid until the call returns.
struct Input {
    std::span<const std::byte> bytes{};
    NativeObject native = NativeObject::none; ///< The Source's own, or what `Backend::prepare` made.
};

/// Lends idle workers to a creation that the driver can spread over threads.
class Helpers {
public:
    /// Calls `work` on this thread and on up to `most` others, within the cap, and returns when all of them have.
    virtual void share(std::uint32_t most, const std::function<void()>& work) = 0;

protected:
    ~Helpers() = default;
};

/// What a shader binding table holds for the groups of one ray tracing pipeline.
struct GroupHandles {
    std::uint32_t size = 0; ///< Of one handle, in bytes.
    std::vector<std::byte> bytes{};
};

struct CreateInfo {
    const PsoDesc& desc;              ///< Canonical.
    std::span<const Input> shaders{}; ///< One for each of `desc.program.stages`.
    Input layout{};
    Input pass{};
    DriverCache* cache = nullptr; ///< From `open_cache`, or null.
    Digest name{};                ///< Covers the description and the content of every input.
    std::string_view label{};     ///< For debuggers; may be empty.
    bool quick = false;           ///< Compile fast rather than well; an optimised pipeline will replace this one.
    /// One for each of `desc.program.libraries`. They outlive the result.
    std::span<const Pipeline> libraries{};
    Helpers* helpers = nullptr; ///< May be null.
    /// One for each of `desc.program.d3d12.associations`; empty where that has no layout.
    std::span<const Input> associated{};
};

/// Whether the driver found the pipeline in the `DriverCache`.
enum class Hit : std::uint8_t { unknown, no, yes };

struct Created {
    Pipeline pipeline = Pipeline::none;
    Hit hit = Hit::unknown;
};

/// Knows nothing of files or scheduling. Any thread may call any function, several at once.
/// Only `device`, `create` and `destroy` are required.
class Backend {
public:
    virtual ~Backend() = default;

    [[nodiscard]] virtual const DeviceInfo& device() const = 0;

    /// Answers `unsupported`, naming the field, rather than make an invalid call.
    [[nodiscard]] virtual Result<Created> create(const CreateInfo& info) = 0;
    /// Destroys a pipeline or a part.
    virtual void destroy(Pipeline pipeline) = 0;

    /// Makes a cache from what `serialize` gave on the same `Identity`, or an empty one from no bytes. The blob's
    /// checksum is right; the backend checks the driver's own header. `unsupported`: this device has no caches.
    [[nodiscard]] virtual Result<std::unique_ptr<DriverCache>> open_cache(std::vector<std::byte>&& /*blob*/) {
        return Error{Errc::unsupported, "the backend has no driver cache"};
    }

    /// Turns an asset's bytes into an object that many creations share; `none` if the bytes serve as they are.
    /// The bytes stay valid until the object is released.
    [[nodiscard]] virtual Result<NativeObject> prepare(AssetKind /*kind*/, std::span<const std::byte> /*bytes*/) {
        return NativeObject::none;
    }
    virtual void release(AssetKind /*kind*/, NativeObject /*object*/) {}

    // With `Capabilities::fast_link`:

    /// `desc` with everything that `part` does not depend on, stages included, back at its default.
    /// PSOs for which this is equal share the part.
    [[nodiscard]] virtual PsoDesc reduce(Part /*part*/, const PsoDesc& desc) const { return desc; }
    /// `info.desc` is what `reduce` returned.
    [[nodiscard]] virtual Result<Created> create_part(Part /*part*/, const CreateInfo& /*info*/) {
        return Error{Errc::unsupported, "the backend has no pipeline parts"};
    }
    /// `parts` is indexed by `Part`, and outlives the result. `info.shaders` is empty.
    [[nodiscard]] virtual Result<Created> link(const CreateInfo& /*info*/, std::span<const Pipeline, 4> /*parts*/) {
        return Error{Errc::unsupported, "the backend has no pipeline parts"};
    }

    /// Sees a canonical description before any state is folded out of it, since `create` then will not. Answers the
    /// part of `Capabilities::foldable` that `set_state` can set to these values, or an error: then none of it is
    /// folded, and a PSO with `always_dynamic` state fails.
    [[nodiscard]] virtual Result<DynamicSet> foldable(const PsoDesc& /*desc*/) const {
        return device().capabilities.foldable;
    }

    // For the Binder, which calls these only when something has changed:

    virtual void bind(CommandBuffer /*commands*/, PipelineKind /*kind*/, Pipeline /*pipeline*/) {}
    /// Sets each state in `states` to its value in `input` or `state`; per-target state for the first `color_count`.
    virtual void set_state(CommandBuffer /*commands*/, DynamicSet /*states*/, const VertexInput& /*input*/,
                           const RenderState& /*state*/, std::uint32_t /*color_count*/) {}

    /// Whether the shaders, as they are now, fit the layout, the vertex input and each other. An error (`invalid`)
    /// names what does not, and the PSO is then outdated instead of precached; when unsure, succeed. It may be asked
    /// before `prepare`, so go by the inputs' bytes, which are empty if the Source gave only an object of its own.
    [[nodiscard]] virtual Result<> fits(const CreateInfo& /*info*/) { return {}; }

    /// With `Capabilities::ray_tracing`: the handles of all `count` groups of a pipeline that is no library, in order.
    [[nodiscard]] virtual Result<GroupHandles> group_handles(Pipeline /*pipeline*/, std::uint32_t /*count*/) {
        return Error{Errc::unsupported, "the backend has no ray tracing"};
    }
};

} // namespace pso
