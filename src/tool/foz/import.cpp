#include "tool/foz/import.hpp"

#include "tool/failure.hpp"
#include "tool/foz/objects.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/extras.hpp"

#include <ranges>
#include <set>

namespace pso::tool::foz {
namespace {

using FeatureSet = std::set<std::string>;

/// The archive keeps features under the names of their members, which are also a pack's names for them.
FeatureSet enabled_features(const Record& application) {
    const Body body(application);
    const Value core = body.root()["physicalDeviceFeatures"];
    std::vector<Value> structs = core.elements("pNext");
    structs.push_back(core);
    FeatureSet names;
    for (const Value features : structs) {
        features.require(features.json().is_object(), "is not an object");
        for (const auto& [name, value] : features.json().items()) {
            if (value == 1 && name != "sType") {
                names.insert(name);
            }
        }
    }
    return names;
}

FeatureSet features_of_all(const Archives& archives, const Log& log) {
    FeatureSet all;
    std::size_t fewest = std::numeric_limits<std::size_t>::max();
    for (const Record& record : archives.records()) {
        if (record.key.kind != Kind::application) {
            continue;
        }
        if (const Result<FeatureSet> features = attempt([&] { return enabled_features(record); })) {
            all.insert(features->begin(), features->end());
            fewest = std::min(fewest, features->size());
        } else {
            log.warn("the device features of {} are lost: {}", to_string(record.key), features.error().message);
        }
    }
    if (fewest < all.size()) {
        log.warn("the archives come from devices with different features, and the pack enables them all; "
                 "import each application on its own for a cache that matches it");
    }
    return all;
}

/// Libraries may link libraries; this stops one that links itself.
constexpr unsigned deepest_traced_library = 16;

class Importer {
public:
    Importer(const Archives& archives, Import& result, FeatureSet& features)
        : archives_(archives), objects_(archives), result_(result), features_(features) {}

    void add(const Record& pipeline) {
        ++result_.read;
        note(pipeline.key, attempt([&] { add_or_throw(pipeline); }));
    }

    /// The other graphics libraries are in the list as parts of whole pipelines.
    void add_unlinked_libraries() {
        // A library comes after those that it links.
        for (const auto& library : std::views::reverse(libraries_)) {
            if (!linked_.contains(library->key)) {
                note(library->key, attempt([&] { add_graphics(*library, Objects::NullSets::kept); }));
            }
        }
    }

private:
    void note(Key pipeline, const Result<>& added) {
        if (!added) {
            result_.skipped.push_back({pipeline, added.error()});
        }
    }

    void add_or_throw(const Record& pipeline) {
        if (pipeline.key.kind == Kind::ray_tracing_pipeline) {
            unwrap(add_traced(pipeline.key, 0));
        } else if (pipeline.key.kind == Kind::graphics_pipeline) {
            add_graphics(pipeline, Objects::NullSets::empty);
        } else {
            const Body body(pipeline);
            Arena arena;
            add_row(pipeline.key, vulkan::describe(InfoReader(arena).compute(body.object("computePipelines")),
                                                   objects_.resolver(Objects::NullSets::empty)));
        }
    }

    /// Puts a library off unless null sets are kept for it.
    void add_graphics(const Record& pipeline, Objects::NullSets null_sets) {
        const Body body(pipeline);
        Arena arena;
        const VkGraphicsPipelineCreateInfo info = InfoReader(arena).graphics(body.object("graphicsPipelines"));
        if ((vulkan::flags_of(info.flags, info.pNext) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0 &&
            null_sets == Objects::NullSets::empty) {
            libraries_.push_back(&pipeline);
            return;
        }
        const std::vector<std::uint64_t> parts = objects_.load_libraries(info);
        add_row(pipeline.key, vulkan::describe(info, objects_.resolver(null_sets)));
        for (const std::uint64_t part : parts) {
            linked_.insert({Kind::graphics_pipeline, part});
        }
    }

    /// Adds the libraries that it links first, and each record only once.
    Result<Digest> add_traced(Key key, unsigned depth) {
        if (const auto known = traced_.find(key); known != traced_.end()) {
            return known->second;
        }
        if (depth > deepest_traced_library) {
            return Error{Errc::damaged, "its libraries link each other"};
        }
        vulkan::Resolver resolver = objects_.resolver(Objects::NullSets::empty);
        resolver.linked = [&](VkPipeline handle) {
            const Key library{Kind::ray_tracing_pipeline, std::bit_cast<std::uint64_t>(handle)};
            const Result<Digest> added = add_traced(library, depth + 1);
            return added ? added : with_context(to_string(library), added.error());
        };
        const Result<Digest> added = attempt([&] {
            const Body body(archives_.at(key));
            Arena arena;
            return add_row(
                key, vulkan::describe(InfoReader(arena).ray_tracing(body.object("raytracingPipelines")), resolver));
        });
        return traced_.insert_or_assign(key, added).first->second;
    }

    Digest add_row(Key key, const Result<PsoDesc>& described) {
        unwrap(described ? Result<>() : described.error());
        const PsoDesc& desc = *described;
        unwrap(result_.list.add(desc, {.name = fmt::format("{:016x}", key.id)}));
        objects_.move_assets(desc, result_.pack);
        // An archive keeps only a few of its device's features.
        for (std::string& name : vulkan::features_needed_by(desc)) {
            features_.insert(std::move(name));
        }
        return unwrap(digest(desc));
    }

    const Archives& archives_;
    Objects objects_;
    Import& result_;
    FeatureSet& features_;
    std::vector<const Record*> libraries_;
    std::unordered_set<Key, KeyHash> linked_;
    std::unordered_map<Key, Result<Digest>, KeyHash> traced_;
};

} // namespace

Import import_pipelines(const Archives& archives, const Log& log) {
    Import result;
    FeatureSet features = features_of_all(archives, log);
    Importer importer(archives, result, features);
    for (const Record& record : archives.records()) {
        const Kind kind = record.key.kind;
        if (kind == Kind::graphics_pipeline || kind == Kind::compute_pipeline || kind == Kind::ray_tracing_pipeline) {
            importer.add(record);
        }
    }
    importer.add_unlinked_libraries();
    result.pack.set_features({features.begin(), features.end()});
    return result;
}

} // namespace pso::tool::foz
