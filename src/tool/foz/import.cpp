#include "tool/foz/import.hpp"

#include "tool/failure.hpp"
#include "tool/foz/objects.hpp"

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

std::vector<std::string> features_of_all(const Archives& archives, const Log& log) {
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
    return {all.begin(), all.end()};
}

class Importer {
public:
    Importer(const Archives& archives, Import& result) : objects_(archives), result_(result) {}

    void add(const Record& pipeline) {
        ++result_.read;
        if (const Result<> added = attempt([&] { add_or_throw(pipeline); }); !added) {
            result_.skipped.push_back({pipeline.key, added.error()});
        }
    }

    void skip_unlinked_libraries() {
        for (const Key library : libraries_) {
            if (!linked_.contains(library)) {
                result_.skipped.push_back(
                    {library, {Errc::unsupported, "it is a pipeline library that no imported pipeline links"}});
            }
        }
    }

private:
    void add_or_throw(const Record& pipeline) {
        if (pipeline.key.kind == Kind::ray_tracing_pipeline) {
            fail(Errc::unsupported, "ray tracing pipelines are not supported");
        }
        const Body body(pipeline);
        Arena arena;
        InfoReader reader(arena);
        if (pipeline.key.kind == Kind::compute_pipeline) {
            add_row(pipeline.key,
                    vulkan::describe(reader.compute(body.object("computePipelines")), objects_.resolver()));
            return;
        }
        const VkGraphicsPipelineCreateInfo info = reader.graphics(body.object("graphicsPipelines"));
        if ((info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0) {
            libraries_.push_back(pipeline.key);
            return;
        }
        const std::vector<std::uint64_t> parts = objects_.load_libraries(info);
        add_row(pipeline.key, vulkan::describe(info, objects_.resolver()));
        for (const std::uint64_t part : parts) {
            linked_.insert({Kind::graphics_pipeline, part});
        }
    }

    void add_row(Key key, Result<PsoDesc> described) {
        const PsoDesc desc = unwrap(std::move(described));
        unwrap(result_.list.add(desc, {.name = fmt::format("{:016x}", key.id)}));
        objects_.move_assets(desc, result_.pack);
    }

    Objects objects_;
    Import& result_;
    std::vector<Key> libraries_;
    std::unordered_set<Key, KeyHash> linked_;
};

} // namespace

Import import_pipelines(const Archives& archives, const Log& log) {
    Import result;
    result.pack.set_features(features_of_all(archives, log));
    Importer importer(archives, result);
    for (const Record& record : archives.records()) {
        const Kind kind = record.key.kind;
        if (kind == Kind::graphics_pipeline || kind == Kind::compute_pipeline || kind == Kind::ray_tracing_pipeline) {
            importer.add(record);
        }
    }
    importer.skip_unlinked_libraries();
    return result;
}

} // namespace pso::tool::foz
