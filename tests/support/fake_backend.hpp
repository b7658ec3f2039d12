// A driver for tests. It keeps a real cache, remembers every call, and fails the test when it is misused: a double
// destroy, a destroyed pipeline bound, an input released or changed while in use, a damaged or foreign blob, a leak.
#pragma once

#include <psocache/backend.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace pso::test {

enum class Made : std::uint8_t { full, quick, part, linked };

/// One call of `create`, `create_part` or `link`.
struct FakeCreation {
    Made made = Made::full;
    Part part{}; ///< With `Made::part`.
    PsoDesc desc{};
    Digest name{};
    std::string label{};
    std::vector<std::string> shaders{}; ///< The bytes of each stage; for a link, those of its parts.
    std::array<Pipeline, 4> parts{};    ///< With `Made::linked`.
    std::vector<Pipeline> libraries{};
    Helpers* helpers = nullptr; ///< Only for the hook.
    bool has_cache = false;
    bool cached = false; ///< The driver's cache had it, whether or not the driver reports hits.
    std::thread::id thread{};
    Pipeline pipeline = Pipeline::none; ///< None until it has succeeded.
};

/// One call of `bind`, if `states` is empty, or of `set_state`.
struct FakeCommand {
    PipelineKind kind{};
    Pipeline pipeline = Pipeline::none;
    DynamicSet states{};
    VertexInput input{};
    RenderState state{};
    std::uint32_t color_count = 0;
};

struct FakeCounts {
    std::size_t started = 0;  ///< Creations of any kind, failed ones included.
    std::size_t finished = 0; ///< Likewise.
    std::size_t running = 0;
    std::size_t peak_running = 0;
    std::size_t cache_hits = 0;
    std::size_t live_pipelines = 0; ///< Parts aside.
    std::size_t peak_pipelines = 0;
    std::size_t live_parts = 0;
    std::size_t prepared = 0;
    std::size_t live_prepared = 0;
    std::size_t peak_prepared = 0;
    std::size_t caches_opened = 0;
    std::size_t live_caches = 0;
    std::size_t peak_caches = 0;
    std::size_t serialized = 0;
};

/// Settings that a backend reads when it is made.
struct FakeSettings {
    DeviceInfo device{
        .name = "Fake GPU",
        .identity = {.api = "fake", .vendor_id = 0xfa4e, .device_id = 1, .driver_version = 1},
        .capabilities = {.hit_feedback = true, .render_passes = true},
    };
    bool has_cache = true;     ///< Otherwise `open_cache` answers `unsupported`.
    bool ignores_blob = false; ///< Takes a blob, and forgets what it lists.
    bool empty_blob = false;   ///< `serialize` gives no bytes.
    std::size_t bytes_per_entry = 16;
    /// Answers `Backend::foldable`, if set.
    std::function<Result<DynamicSet>(const PsoDesc&)> foldable{};
};

/// Outlives the backends that it makes, and so the Cache that owns one. Any thread may call any function.
///
/// Hooks run on the calling thread with no lock held, so they may block on a Gate, advance a FakeClock, call
/// `burn_stack` or abort. An error that one returns becomes the answer of the call.
class FakeDriver {
public:
    using CreateHook = std::function<Result<>(const FakeCreation&)>;
    using OpenHook = std::function<Result<>(std::span<const std::byte> blob)>;
    using SerializeHook = std::function<Result<>()>;
    using PrepareHook = std::function<Result<>(AssetKind, std::string_view bytes)>;

    FakeDriver();
    ~FakeDriver();

    FakeSettings settings;

    [[nodiscard]] std::unique_ptr<Backend> backend();

    void on_create(CreateHook hook);
    void on_open_cache(OpenHook hook);
    /// The blob's contents are fixed before this hook runs.
    void on_serialize(SerializeHook hook);
    void on_prepare(PrepareHook hook);

    [[nodiscard]] FakeCounts counts() const;
    /// Waits until `reached` holds; the test fails if it never does.
    void await(const std::function<bool(const FakeCounts&)>& reached) const;
    /// Starts the history and the counts afresh, as for a new launch. What is alive stays counted.
    void reset();

    /// Every creation, in the order in which they started.
    [[nodiscard]] std::vector<FakeCreation> history() const;
    /// How many creations, parts aside, were started for this canonical description.
    [[nodiscard]] std::size_t creations(const PsoDesc& desc) const;
    [[nodiscard]] bool alive(Pipeline pipeline) const;
    /// What a pipeline was made from. The test fails unless it is alive.
    [[nodiscard]] FakeCreation origin(Pipeline pipeline) const;
    /// What was recorded into `commands` since the last call.
    [[nodiscard]] std::vector<FakeCommand> take_commands(CommandBuffer commands);

    struct State;

private:
    std::unique_ptr<State> state_;
};

/// The names that a blob of the fake driver lists. The test fails if it is damaged.
[[nodiscard]] std::vector<Digest> names_in_blob(std::span<const std::byte> blob);

/// Uses about this much of the calling thread's stack.
void burn_stack(std::size_t bytes);

} // namespace pso::test
