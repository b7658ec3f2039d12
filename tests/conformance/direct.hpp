#pragma once

#include <psocache/backend.hpp>

#include <array>
#include <vector>

namespace pso::test {

struct DirectOptions {
    DriverCache* cache = nullptr;
    std::string_view label{};
    bool quick = false;
};

/// Calls a backend as a Cache does, with no Cache: it fetches and prepares a description's assets, and releases them
/// when it goes.
class Direct {
public:
    Direct(Backend& backend, Source& source) : backend_(backend), source_(source) {}
    ~Direct() {
        for (const auto& [kind, object] : prepared_) {
            backend_.release(kind, object);
        }
    }
    Direct(const Direct&) = delete;
    Direct& operator=(const Direct&) = delete;

    [[nodiscard]] Result<Created> create(const PsoDesc& desc, const DirectOptions& options = {}) {
        return call(desc, options, true, [this](const CreateInfo& info) { return backend_.create(info); });
    }

    /// Adds the four parts and then the pipeline to `made`, which the caller destroys from the back.
    [[nodiscard]] Result<Created> create_linked(const PsoDesc& desc, std::vector<Pipeline>& made) {
        std::array<Pipeline, 4> parts{};
        for (const Part part : {Part::vertex_input, Part::pre_raster, Part::fragment, Part::output}) {
            Result<Created> created = call(backend_.reduce(part, desc), {}, true,
                                           [&](const CreateInfo& info) { return backend_.create_part(part, info); });
            if (!created) {
                return created;
            }
            parts[static_cast<std::size_t>(part)] = made.emplace_back(created->pipeline);
        }
        Result<Created> linked =
            call(desc, {}, false, [&](const CreateInfo& info) { return backend_.link(info, parts); });
        if (linked) {
            made.push_back(linked->pipeline);
        }
        return linked;
    }

private:
    template <class Call>
    Result<Created> call(const PsoDesc& desc, const DirectOptions& options, bool with_shaders, const Call& function) {
        error_ = {};
        std::vector<Input> shaders;
        for (std::size_t i = 0; with_shaders && i < desc.program.stages.size(); ++i) {
            shaders.push_back(fetch(AssetKind::shader, source_.shader(desc.program.stages[i])));
        }
        CreateInfo info{
            .desc = desc, .shaders = shaders, .cache = options.cache, .label = options.label, .quick = options.quick};
        if (desc.layout) {
            info.layout = fetch(AssetKind::layout, source_.layout(desc.layout));
        }
        if (desc.targets.pass && backend_.device().capabilities.render_passes) {
            info.pass = fetch(AssetKind::pass, source_.pass(desc.targets.pass));
        }
        // A part's description has no digest.
        const Result<Digest> name = digest(desc);
        info.name = name ? *name : Digest{};
        return error_ ? function(info) : error_.error();
    }

    Input fetch(AssetKind kind, const Result<Asset>& asset) {
        const Result<NativeObject> native = !asset ? asset.error()
                                            : asset->native != NativeObject::none
                                                ? asset->native
                                                : backend_.prepare(kind, asset->bytes);
        if (!native) {
            error_ = native.error();
            return {};
        }
        if (*native != asset->native) {
            prepared_.emplace_back(kind, *native);
        }
        return {assets_.emplace_back(*asset).bytes, *native};
    }

    Backend& backend_;
    Source& source_;
    std::vector<Asset> assets_;
    std::vector<std::pair<AssetKind, NativeObject>> prepared_;
    Result<> error_; ///< Success until an asset fails.
};

} // namespace pso::test
