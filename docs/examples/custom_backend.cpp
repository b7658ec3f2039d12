// A backend for an API that psocache does not know: the route to Metal and consoles. It needs only psocache::core.
#include "outcome.hpp"

#include <psocache/psocache.hpp>

#include <atomic>
#include <mutex>
#include <string>

/// Stands in for the platform's API, whose archives hold compiled pipelines by name.
namespace gfx {

struct Archive {
    std::mutex mutex;
    std::string contents;
};

struct Compiled {
    std::uint64_t pipeline;
    bool found_in_archive;
};

inline Compiled create_pipeline(Archive* archive, const std::string& name) {
    static std::atomic<std::uint64_t> last_pipeline{0};
    bool found = false;
    if (archive != nullptr) {
        const std::lock_guard lock(archive->mutex);
        found = archive->contents.find(name) != std::string::npos;
        archive->contents += found ? "" : name + "\n";
    }
    return {++last_pipeline, found};
}

inline void destroy_pipeline(std::uint64_t /*pipeline*/) {}

} // namespace gfx

namespace {

struct GfxCache final : pso::DriverCache {
    pso::Result<std::vector<std::byte>> serialize() override {
        const std::lock_guard lock(archive.mutex);
        const std::span bytes = std::as_bytes(std::span(archive.contents));
        return std::vector(bytes.begin(), bytes.end());
    }
    gfx::Archive archive;
};

class GfxBackend final : public pso::Backend {
public:
    [[nodiscard]] const pso::DeviceInfo& device() const override { return device_; }

    pso::Result<pso::Created> create(const pso::CreateInfo& info) override {
        if (info.desc.program.kind != pso::PipelineKind::compute) {
            return pso::Error{pso::Errc::unsupported, "program.kind: only compute is written so far"};
        }
        // Translate info.desc, info.shaders and info.layout here. info.name covers all three.
        gfx::Archive* const archive = info.cache != nullptr ? &static_cast<GfxCache*>(info.cache)->archive : nullptr;
        const gfx::Compiled compiled = gfx::create_pipeline(archive, to_string(info.name));
        return pso::Created{pso::Pipeline{compiled.pipeline}, compiled.found_in_archive ? pso::Hit::yes : pso::Hit::no};
    }

    void destroy(pso::Pipeline pipeline) override { gfx::destroy_pipeline(static_cast<std::uint64_t>(pipeline)); }

    // Optional: without it PSOs are still recorded and precached, only never from disk.
    pso::Result<std::unique_ptr<pso::DriverCache>> open_cache(std::vector<std::byte>&& blob) override {
        auto cache = std::make_unique<GfxCache>();
        cache->archive.contents.assign(reinterpret_cast<const char*>(blob.data()), blob.size());
        return std::unique_ptr<pso::DriverCache>(std::move(cache));
    }

private:
    // Put everything in the identity that makes a saved archive unusable: the OS build, on most consoles.
    pso::DeviceInfo device_{.name = "Example GPU",
                            .identity = {.api = "gfx", .driver_build = pso::ContentHash::of("system 4.2")},
                            .capabilities = {.hit_feedback = true}};
};

} // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        std::fprintf(stderr, "usage: %s CACHE_DIRECTORY\n", argv[0]);
        return 2;
    }
    const auto blur = pso::ShaderId::of("blur");
    const std::string_view bytecode = "the platform's bytecode";
    pso::Pack assets("gfx");
    assets.add(blur, {.bytes = std::as_bytes(std::span(bytecode))});

    const auto cache = pso::Cache::open(std::make_unique<GfxBackend>(), assets, {.directory = argv[1]});
    cache->precache_recorded().wait();
    const pso::Handle handle =
        *cache->declare({.program = {.kind = pso::PipelineKind::compute, .stages = {{pso::Stage::compute, blur}}}});
    if (const pso::Lookup lookup = cache->get(handle, pso::OnMiss::block)) {
        // Bind lookup.pipeline and dispatch.
    }
    return print_outcome(cache->stats());
}
