#include "support/fake_backend.hpp"

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "support/gate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace pso::test {

struct FakeDriver::State {
    struct Object {
        FakeCreation creation;
        std::size_t users = 0; ///< Links that need this part.
    };
    struct Prepared {
        AssetKind kind;
        ByteView bytes;
        std::string copy;
        std::size_t users = 0;
    };

    /// Runs a hook with no lock held.
    template <class Hook, class... Args>
    Result<> run(const Hook& hook, const Args&... args) {
        std::unique_lock lock(mutex);
        const Hook copy = hook;
        lock.unlock();
        return copy ? copy(args...) : Result<>();
    }

    template <class Hook>
    void set(Hook& hook, Hook value) {
        const std::lock_guard lock(mutex);
        hook = std::move(value);
    }

    void counted() {
        counts.peak_running = std::max(counts.peak_running, counts.running);
        counts.peak_pipelines = std::max(counts.peak_pipelines, counts.live_pipelines);
        counts.peak_prepared = std::max(counts.peak_prepared, counts.live_prepared);
        counts.peak_caches = std::max(counts.peak_caches, counts.live_caches);
        changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    CreateHook on_create;
    OpenHook on_open_cache;
    SerializeHook on_serialize;
    PrepareHook on_prepare;
    FakeCounts counts;
    std::deque<std::shared_ptr<FakeCreation>> history;
    std::map<Pipeline, Object> objects;
    std::map<NativeObject, Prepared> prepared;
    std::map<CommandBuffer, std::vector<FakeCommand>> commands;
    std::uint64_t last_id = 0;
};

namespace {

std::uint64_t fake_identity_hash(const Identity& identity) {
    return mix(mix(identity.vendor_id, identity.device_id), mix(identity.driver_id, identity.driver_version));
}

/// Its blob is: checksum of the rest | identity | count | names | padding.
class FakeDriverCache final : public DriverCache {
public:
    FakeDriverCache(FakeDriver::State& state, FakeSettings settings, const std::vector<Digest>& loaded)
        : names(loaded.begin(), loaded.end()), state_(state), settings_(std::move(settings)) {
        const std::lock_guard lock(state_.mutex);
        ++state_.counts.caches_opened;
        ++state_.counts.live_caches;
        state_.counted();
    }

    ~FakeDriverCache() override {
        const std::lock_guard lock(state_.mutex);
        EXPECT_EQ(users, 0U) << "a driver cache was destroyed while in use";
        --state_.counts.live_caches;
        state_.counted();
    }

    Result<Bytes> serialize() override {
        std::unique_lock lock(state_.mutex);
        Bytes blob = settings_.empty_blob ? Bytes() : encode();
        ++users;
        lock.unlock();
        const Result<> allowed = state_.run(state_.on_serialize);
        lock.lock();
        --users;
        ++state_.counts.serialized;
        state_.counted();
        return allowed ? Result<Bytes>(std::move(blob)) : allowed.error();
    }

    // Guarded by the driver's mutex.
    std::set<Digest> names;
    std::size_t users = 0;

private:
    [[nodiscard]] Bytes encode() const {
        Writer body;
        body.fixed(fake_identity_hash(settings_.device.identity));
        body.varint(names.size());
        for (const Digest& name : names) {
            body.id(name);
        }
        body.raw(Bytes(names.size() * (std::max<std::size_t>(settings_.bytes_per_entry, 16) - 16)));
        Writer blob;
        blob.fixed(hash64(body.view()));
        blob.raw(body.view());
        return std::move(blob).take();
    }

    FakeDriver::State& state_;
    FakeSettings settings_;
};

class FakeBackend final : public Backend {
public:
    FakeBackend(FakeDriver::State& state, FakeSettings settings) : state_(state), settings_(std::move(settings)) {}

    [[nodiscard]] const DeviceInfo& device() const override { return settings_.device; }

    Result<Created> create(const CreateInfo& info) override {
        const bool quick = info.quick && capabilities().quick_compile;
        return make(info, {.made = quick ? Made::quick : Made::full,
                           .libraries = {info.libraries.begin(), info.libraries.end()}});
    }

    /// Each handle is the number of the pipeline that it belongs to.
    Result<GroupHandles> group_handles(Pipeline pipeline, std::uint32_t count) override {
        const std::lock_guard lock(state_.mutex);
        EXPECT_EQ(count, groups_of(pipeline));
        Writer handles;
        for (std::size_t group = 0; group < count; ++group) {
            handles.fixed(static_cast<std::uint64_t>(pipeline));
        }
        return GroupHandles{.size = sizeof pipeline, .bytes = std::move(handles).take()};
    }

    Result<Created> create_part(Part part, const CreateInfo& info) override {
        EXPECT_TRUE(capabilities().fast_link) << "a part was asked of a device that has none";
        EXPECT_TRUE(info.desc == reduce(part, info.desc)) << "a part's description was not reduced";
        return make(info, {.made = Made::part, .part = part});
    }

    Result<Created> link(const CreateInfo& info, std::span<const Pipeline, 4> parts) override {
        return make(info, {.made = Made::linked, .parts = {parts[0], parts[1], parts[2], parts[3]}});
    }

    /// As Vulkan divides it, with the sample count in both of the last two parts.
    [[nodiscard]] PsoDesc reduce(Part part, const PsoDesc& desc) const override {
        PsoDesc reduced{.state = {.dynamic = desc.state.dynamic}};
        if (part == Part::pre_raster || part == Part::fragment) {
            reduced.program = desc.program;
            reduced.layout = desc.layout;
            std::erase_if(reduced.program.stages, [&](const ShaderStage& stage) {
                return (stage.stage == Stage::fragment) != (part == Part::fragment);
            });
        }
        switch (part) {
        case Part::vertex_input: reduced.vertex_input = desc.vertex_input; break;
        case Part::pre_raster: reduced.state.raster = desc.state.raster; break;
        case Part::fragment:
            reduced.state.depth_stencil = desc.state.depth_stencil;
            reduced.targets.samples = desc.targets.samples;
            break;
        case Part::output:
            reduced.state.blend = desc.state.blend;
            reduced.targets = desc.targets;
            break;
        }
        return reduced;
    }

    void destroy(Pipeline pipeline) override {
        const std::lock_guard lock(state_.mutex);
        const auto found = state_.objects.find(pipeline);
        ASSERT_TRUE(found != state_.objects.end()) << "a pipeline that is not alive was destroyed";
        const FakeCreation& creation = found->second.creation;
        EXPECT_EQ(found->second.users, 0U) << "a part was destroyed before a pipeline linked from it";
        release_parts(creation);
        --live_count(creation);
        state_.objects.erase(found);
        state_.counted();
    }

    Result<std::unique_ptr<DriverCache>> open_cache(Bytes&& blob) override {
        if (!settings_.has_cache) {
            return Backend::open_cache({});
        }
        std::vector<Digest> names = names_in_blob(blob);
        if (blob.size() >= 16) {
            EXPECT_EQ(Reader(ByteView(blob).subspan(8)).fixed<std::uint64_t>(), fake_identity_hash(device().identity))
                << "the driver was handed another driver's blob";
        }
        if (const Result<> allowed = state_.run(state_.on_open_cache, ByteView(blob)); !allowed) {
            return allowed.error();
        }
        if (settings_.ignores_blob) {
            names.clear();
        }
        return std::unique_ptr<DriverCache>(std::make_unique<FakeDriverCache>(state_, settings_, names));
    }

    Result<NativeObject> prepare(AssetKind kind, ByteView bytes) override {
        if (const Result<> allowed = state_.run(state_.on_prepare, kind, as_text(bytes)); !allowed) {
            return allowed.error();
        }
        const std::lock_guard lock(state_.mutex);
        const NativeObject object{++state_.last_id};
        state_.prepared[object] = {kind, bytes, std::string(as_text(bytes))};
        ++state_.counts.prepared;
        ++state_.counts.live_prepared;
        state_.counted();
        return object;
    }

    void release(AssetKind kind, NativeObject object) override {
        const std::lock_guard lock(state_.mutex);
        const auto found = state_.prepared.find(object);
        ASSERT_TRUE(found != state_.prepared.end()) << "an object that is not alive was released";
        EXPECT_EQ(found->second.kind, kind);
        EXPECT_EQ(found->second.users, 0U) << "an object was released while a creation used it";
        EXPECT_EQ(as_text(found->second.bytes), found->second.copy) << "an object outlived its bytes";
        state_.prepared.erase(found);
        --state_.counts.live_prepared;
        state_.counted();
    }

    [[nodiscard]] Result<DynamicSet> foldable(const PsoDesc& desc) const override {
        return settings_.foldable ? settings_.foldable(desc) : Backend::foldable(desc);
    }

    void bind(CommandBuffer commands, PipelineKind kind, Pipeline pipeline) override {
        const std::lock_guard lock(state_.mutex);
        const auto found = state_.objects.find(pipeline);
        ASSERT_TRUE(found != state_.objects.end()) << "a pipeline that is not alive was bound";
        EXPECT_NE(found->second.creation.made, Made::part);
        EXPECT_EQ(found->second.creation.desc.program.kind, kind);
        state_.commands[commands].push_back({.kind = kind, .pipeline = pipeline});
    }

    void set_state(CommandBuffer commands, DynamicSet states, const VertexInput& input, const RenderState& state,
                   std::uint32_t color_count) override {
        EXPECT_FALSE(states.empty());
        EXPECT_EQ((states - capabilities().foldable - capabilities().always_dynamic).bits(), 0U)
            << "a state was set that the device cannot set";
        const std::lock_guard lock(state_.mutex);
        state_.commands[commands].push_back(
            {.states = states, .input = input, .state = state, .color_count = color_count});
    }

private:
    [[nodiscard]] const Capabilities& capabilities() const { return settings_.device.capabilities; }

    Result<Created> make(const CreateInfo& info, FakeCreation creation) {
        auto* const cache = static_cast<FakeDriverCache*>(info.cache);
        creation.desc = info.desc;
        creation.name = info.name;
        creation.label = info.label;
        creation.helpers = info.helpers;
        creation.has_cache = cache != nullptr;
        creation.thread = std::this_thread::get_id();
        EXPECT_EQ(info.shaders.size(), creation.made == Made::linked ? 0 : info.desc.program.stages.size());

        std::unique_lock lock(state_.mutex);
        use_inputs(info, true);
        for (const Input& shader : info.shaders) {
            creation.shaders.emplace_back(as_text(shader.bytes));
        }
        hold_parts(creation);
        // As in real drivers, only what was compiled in full is kept.
        const bool cacheable = cache != nullptr && (creation.made == Made::full || creation.made == Made::part);
        creation.cached = cacheable && cache->names.contains(info.name);
        const auto record = state_.history.emplace_back(std::make_shared<FakeCreation>(creation));
        ++state_.counts.started;
        ++state_.counts.running;
        state_.counted();
        lock.unlock();

        const Result<> allowed = state_.run(state_.on_create, creation);

        lock.lock();
        use_inputs(info, false);
        ++state_.counts.finished;
        --state_.counts.running;
        if (!allowed) {
            release_parts(creation);
            state_.counted();
            return allowed.error();
        }
        if (cacheable) {
            cache->names.insert(info.name);
        }
        record->pipeline = Pipeline{++state_.last_id};
        state_.objects[record->pipeline] = {*record};
        state_.counts.cache_hits += creation.cached ? 1 : 0;
        ++live_count(creation);
        state_.counted();
        const Hit hit = creation.cached ? Hit::yes : Hit::no;
        return Created{record->pipeline, capabilities().hit_feedback ? hit : Hit::unknown};
    }

    /// Checks a creation's inputs as it starts or ends.
    void use_inputs(const CreateInfo& info, bool starting) {
        const auto count = [&](std::size_t& users) { users = starting ? users + 1 : users - 1; };
        const auto use = [&](const Input& input) {
            if (input.native == NativeObject::none) {
                return;
            }
            const auto found = state_.prepared.find(input.native);
            ASSERT_TRUE(found != state_.prepared.end()) << "a creation uses an object that was released";
            EXPECT_EQ(as_text(input.bytes), found->second.copy) << "an input's bytes are not those of its object";
            count(found->second.users);
        };
        std::for_each(info.shaders.begin(), info.shaders.end(), use);
        use(info.layout);
        use(info.pass);
        if (info.cache != nullptr) {
            count(static_cast<FakeDriverCache*>(info.cache)->users);
        }
    }

    [[nodiscard]] std::size_t groups_of(Pipeline pipeline) const {
        const FakeCreation& creation = state_.objects.at(pipeline).creation;
        std::size_t count = creation.desc.program.ray_tracing.groups.size();
        for (const Pipeline library : creation.libraries) {
            count += groups_of(library);
        }
        return count;
    }

    void hold_parts(FakeCreation& link) {
        ASSERT_EQ(link.libraries.size(), link.desc.program.libraries.size());
        for (const Pipeline library : link.libraries) {
            const auto found = state_.objects.find(library);
            ASSERT_TRUE(found != state_.objects.end()) << "a library that is not alive was linked";
            const FakeCreation& made = found->second.creation;
            EXPECT_TRUE(made.desc.program.flags.has(ProgramFlag::library) ||
                        made.desc.program.d3d12.flags.has(D3d12ProgramFlag::allows_additions));
            link.shaders.insert(link.shaders.end(), made.shaders.begin(), made.shaders.end());
            ++found->second.users;
        }
        for (std::size_t i = 0; link.made == Made::linked && i < link.parts.size(); ++i) {
            const auto found = state_.objects.find(link.parts[i]);
            ASSERT_TRUE(found != state_.objects.end()) << "a part that is not alive was linked";
            const FakeCreation& part = found->second.creation;
            EXPECT_TRUE(part.made == Made::part && part.part == static_cast<Part>(i) &&
                        part.desc == reduce(part.part, link.desc))
                << "part " << i << " was made for another description";
            link.shaders.insert(link.shaders.end(), part.shaders.begin(), part.shaders.end());
            ++found->second.users;
        }
    }

    void release_parts(const FakeCreation& link) {
        for (const Pipeline library : link.libraries) {
            if (const auto found = state_.objects.find(library); found != state_.objects.end()) {
                --found->second.users;
            }
        }
        for (const Pipeline part : link.parts) {
            if (const auto found = state_.objects.find(part); found != state_.objects.end()) {
                --found->second.users;
            }
        }
    }

    std::size_t& live_count(const FakeCreation& creation) {
        return creation.made == Made::part ? state_.counts.live_parts : state_.counts.live_pipelines;
    }

    FakeDriver::State& state_;
    FakeSettings settings_;
};

} // namespace

FakeDriver::FakeDriver() : state_(std::make_unique<State>()) {}

FakeDriver::~FakeDriver() {
    const FakeCounts left = counts();
    EXPECT_EQ(left.live_pipelines, 0U) << "pipelines leaked";
    EXPECT_EQ(left.live_parts, 0U) << "parts leaked";
    EXPECT_EQ(left.live_prepared, 0U) << "prepared objects leaked";
    EXPECT_EQ(left.live_caches, 0U) << "driver caches leaked";
}

std::unique_ptr<Backend> FakeDriver::backend() {
    return std::make_unique<FakeBackend>(*state_, settings);
}

void FakeDriver::on_create(CreateHook hook) {
    state_->set(state_->on_create, std::move(hook));
}

void FakeDriver::on_open_cache(OpenHook hook) {
    state_->set(state_->on_open_cache, std::move(hook));
}

void FakeDriver::on_serialize(SerializeHook hook) {
    state_->set(state_->on_serialize, std::move(hook));
}

void FakeDriver::on_prepare(PrepareHook hook) {
    state_->set(state_->on_prepare, std::move(hook));
}

FakeCounts FakeDriver::counts() const {
    const std::lock_guard lock(state_->mutex);
    return state_->counts;
}

void FakeDriver::await(const std::function<bool(const FakeCounts&)>& reached) const {
    std::unique_lock lock(state_->mutex);
    EXPECT_TRUE(state_->changed.wait_for(lock, patience, [&] { return reached(state_->counts); }))
        << "the driver never got there: " << state_->counts.started << " creations started, " << state_->counts.running
        << " running";
}

void FakeDriver::reset() {
    const std::lock_guard lock(state_->mutex);
    const FakeCounts old = state_->counts;
    state_->history.clear();
    state_->counts = {.running = old.running,
                      .live_pipelines = old.live_pipelines,
                      .live_parts = old.live_parts,
                      .live_prepared = old.live_prepared,
                      .live_caches = old.live_caches};
    state_->counted();
}

std::vector<FakeCreation> FakeDriver::history() const {
    const std::lock_guard lock(state_->mutex);
    std::vector<FakeCreation> copies;
    copies.reserve(state_->history.size());
    for (const auto& creation : state_->history) {
        copies.push_back(*creation);
    }
    return copies;
}

std::size_t FakeDriver::creations(const PsoDesc& desc) const {
    const std::lock_guard lock(state_->mutex);
    return static_cast<std::size_t>(std::count_if(state_->history.begin(), state_->history.end(), [&](const auto& one) {
        return one->made != Made::part && one->desc == desc;
    }));
}

bool FakeDriver::alive(Pipeline pipeline) const {
    const std::lock_guard lock(state_->mutex);
    return state_->objects.contains(pipeline);
}

FakeCreation FakeDriver::origin(Pipeline pipeline) const {
    const std::lock_guard lock(state_->mutex);
    const auto found = state_->objects.find(pipeline);
    if (found == state_->objects.end()) {
        ADD_FAILURE() << "pipeline " << static_cast<std::uint64_t>(pipeline) << " is not alive";
        return {};
    }
    return found->second.creation;
}

std::vector<FakeCommand> FakeDriver::take_commands(CommandBuffer commands) {
    const std::lock_guard lock(state_->mutex);
    return std::exchange(state_->commands[commands], {});
}

std::vector<Digest> names_in_blob(ByteView blob) {
    if (blob.empty()) {
        return {};
    }
    Reader reader(blob);
    const auto checksum = reader.fixed<std::uint64_t>();
    if (!reader.ok() || checksum != hash64(reader.rest())) {
        ADD_FAILURE() << "the driver was handed a damaged blob";
        return {};
    }
    (void)reader.fixed<std::uint64_t>();
    std::vector<Digest> names(reader.count(sizeof(Digest)));
    for (Digest& name : names) {
        name = reader.id<Digest>();
    }
    return names;
}

void burn_stack(std::size_t bytes) {
    // Smaller than a page, so that an overflow cannot step over the guard.
    constexpr std::size_t step = 2048;
    volatile char frame[step] = {};
    if (bytes > step) {
        burn_stack(bytes - step);
    }
    frame[0] = frame[step - 1];
}

} // namespace pso::test
