#include "support/scene.hpp"

#include "scene/assets.hpp"
#include "support/harness.hpp"
#include "support/null_backend.hpp"

namespace bench {
namespace {

class NullSource final : public pso::Source {
public:
    pso::Result<pso::Asset> shader(const pso::ShaderStage& stage) override { return named(stage.shader); }
    pso::Result<pso::Asset> layout(pso::LayoutId id) override { return named(id); }

private:
    template <class Tag>
    static pso::Asset named(pso::Id<Tag> id) {
        return {.content = {id.high, id.low}};
    }
};

} // namespace

std::vector<pso::PsoDesc> exhibits(std::uint32_t count, demo::Sharing sharing) {
    const std::uint32_t step = sharing == demo::Sharing::nothing ? demo::exhibits_per_program : 1;
    std::vector<pso::PsoDesc> descs;
    descs.reserve(count);
    for (std::uint32_t index = 0; index < count; ++index) {
        descs.push_back(demo::exhibit(index * step, {.sharing = sharing}).desc);
    }
    return descs;
}

pso::List list_of(std::span<const pso::PsoDesc> descs) {
    pso::List list;
    for (const pso::PsoDesc& desc : descs) {
        must(list.add(desc));
    }
    require_count("rows", list.size(), descs.size());
    return list;
}

pso::Pack pack_of(std::span<const pso::PsoDesc> descs) {
    demo::Assets assets;
    pso::Pack pack("vulkan");
    const pso::Program* last = nullptr;
    for (const pso::PsoDesc& desc : descs) {
        if (last == nullptr || desc.program != *last) {
            must(assets.add_to(pack, desc));
        }
        last = &desc.program;
    }
    return pack;
}

std::vector<pso::Handle> declare_all(pso::Cache& cache, std::span<const pso::PsoDesc> descs) {
    std::vector<pso::Handle> handles;
    handles.reserve(descs.size());
    for (const pso::PsoDesc& desc : descs) {
        handles.push_back(must(cache.declare(desc)));
    }
    return handles;
}

void finish(const pso::Batch& batch, std::size_t count) {
    batch.wait();
    require_count("PSOs are ready", batch.progress().ready, count);
}

std::unique_ptr<pso::Cache> open_null_cache(const pso::Options& options) {
    static NullSource source;
    return pso::Cache::open(std::make_unique<NullBackend>(), source, options);
}

} // namespace bench
