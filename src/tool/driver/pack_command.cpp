#include "list/pack_contents.hpp"
#include "tool/bytecode.hpp"
#include "tool/driver/commands.hpp"
#include "tool/list/settings.hpp"
#include "tool/packs.hpp"
#include "tool/paths.hpp"
#include "tool/vulkan/recipes.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>

namespace pso::tool {
namespace {

constexpr std::uint64_t max_packed_file = 64 << 20;
constexpr std::array<std::string_view, 2> pack_apis{"vulkan", "d3d12"};

struct PackArguments {
    std::vector<std::string> files;
    std::string output;
    std::string api;
};

Synopsis describe_pack(PackArguments& to) {
    return {.name = "pack",
            .summary = "Make a pack from SPIR-V, DXBC or DXIL files and recipes for layouts and passes",
            .example = "psocache pack recipes.json shaders/*.spv -o game.psopack",
            .options = {
                {.name = "FILE",
                 .field = &to.files,
                 .help = "JSON recipes, or shaders, which get their file's name less its extension",
                 .required = true},
                {.name = "-o,--output",
                 .field = &to.output,
                 .value_name = "FILE",
                 .help = "The pack to write",
                 .required = true},
                {.name = "--api",
                 .field = &to.api,
                 .help = "Default: that of the shaders",
                 .choices = {pack_apis.begin(), pack_apis.end()}},
            }};
}

InterfaceHash read_interface(const JsonNode& in) {
    const std::string digits(key::trimmed(in.text()));
    std::uint64_t value = 0;
    if (digits.size() != 16 ||
        std::from_chars(digits.data(), digits.data() + 16, value, 16).ptr != digits.data() + 16) {
        in.mistake("expected 16 hexadecimal digits");
    }
    return InterfaceHash{value};
}

/// {"fragment": {"entry": ..., "constants": ...}}, as in a matrix.
ShaderStage read_specialisation(const JsonNode& in) {
    in.allow_only(key::names(Stage{}));
    PsoDesc holder;
    for (const JsonNode& stage : in.members()) {
        lists::apply_setting(holder, stage.key(), stage);
    }
    if (holder.program.stages.size() != 1) {
        in.mistake("expected exactly one stage");
    }
    return holder.program.stages[0];
}

list::PackItem item_named(list::AssetKind kind, Digest id, std::string_view name) {
    list::PackItem item{.kind = kind, .id = {id.high, id.low}};
    item.name = name;
    return item;
}

/// Collects the assets first, because any of the files may be the one that tells the API.
class PackBuilder {
public:
    explicit PackBuilder(const PackArguments& arguments) : output_(arguments.output), api_(arguments.api) {}

    void add_file(const std::string& path) {
        Bytes bytes = read_input(path);
        if (!api_of_bytecode(bytes).empty()) {
            const std::string name = from_path(to_path(path).stem());
            list::PackItem item = item_named(list::AssetKind::shader, unwrap(key::parse_id(name), path), name);
            add_bytecode(std::move(item), path, std::move(bytes));
        } else if (as_text(bytes).find('{') < 4096 || path.ends_with(".json")) {
            add_recipes(path, *parse_typed_json(path, bytes));
        } else {
            fail(Errc::invalid, "{}: not SPIR-V, DXBC, DXIL or a JSON recipe", path);
        }
    }

    Pack finish() {
        if (api_.empty()) {
            fail(Errc::invalid, "nothing says which API the pack is for: give --api, or \"api\" in a recipe");
        }
        Pack pack(api_);
        for (const list::PackItem& item : items_) {
            list::add(pack, item);
        }
        pack.set_features({features_.begin(), features_.end()});
        return pack;
    }

private:
    Bytes read_input(const std::string& path) {
        check_output(output_, {&path, 1});
        return unwrap(native_storage().read(path, max_packed_file), path);
    }

    void settle_api(std::string_view api, std::string_view place) {
        if (!api_.empty() && api_ != api) {
            fail(Errc::invalid, "{}: this is for {}, but the pack is for {}", place, api, api_);
        }
        api_ = api;
    }

    void add(list::PackItem item, const std::string& place, Bytes bytes) {
        const auto owner = std::make_shared<const Bytes>(std::move(bytes));
        item.asset.bytes = *owner;
        item.asset.owner = owner;
        auto& namesakes = places_[{item.kind, item.id}];
        for (const auto& [index, earlier] : namesakes) {
            if (items_[index].specialised == item.specialised) {
                fail(Errc::invalid, "{}: this {} has the same id as {}", place, to_string(item.kind), earlier);
            }
        }
        namesakes.emplace_back(items_.size(), place);
        items_.push_back(std::move(item));
    }

    void add_bytecode(list::PackItem item, const std::string& place, Bytes bytes) {
        const std::string_view api = api_of_bytecode(bytes);
        if (api.empty()) {
            fail(Errc::invalid, "{}: not SPIR-V, DXBC or DXIL", place);
        }
        settle_api(api, place);
        unwrap(check_bytecode(bytes, api), place);
        add(std::move(item), place, std::move(bytes));
    }

    /// Relative to the recipe, with either kind of slash.
    Bytes read_named_file(const std::string& recipe, const JsonNode& name) {
        std::string path = name.text();
        std::replace(path.begin(), path.end(), '\\', '/');
        return lists::checked(attempt([&] { return read_input(beside(recipe, path)); }), name);
    }

    /// A file's name, or an object with `file` and more.
    void add_from_file(const std::string& recipe, list::PackItem item, const JsonNode& in) {
        const bool plain = !in.value().is_object();
        if (!plain) {
            const bool is_shader = item.kind == list::AssetKind::shader;
            constexpr std::array<std::string_view, 4> members{"file", "content", "interface", "for"};
            in.allow_only(std::span(members).first(is_shader ? 4 : 2));
            if (const JsonNode* const content = in.find("content")) {
                item.asset.content = lists::read_id<ContentHash>(content->text(), *content);
            }
            if (const JsonNode* const hash = in.find("interface")) {
                item.asset.interface_hash = read_interface(*hash);
            }
            if (const JsonNode* const stage = in.find("for")) {
                item.specialised = read_specialisation(*stage);
                item.specialised->shader = {item.id.high, item.id.low};
            }
        }
        Bytes bytes = read_named_file(recipe, plain ? in : in.at("file"));
        if (item.kind == list::AssetKind::shader || api_of_bytecode(bytes) == "d3d12") {
            add_bytecode(std::move(item), in.place(), std::move(bytes));
        } else {
            // A Vulkan recipe that the engine saved.
            settle_api("vulkan", in.place());
            add(std::move(item), in.place(), std::move(bytes));
        }
    }

    void add_typed([[maybe_unused]] const list::PackItem& item, const JsonNode& in) {
        settle_api("vulkan", in.place());
#if PSOCACHE_VULKAN
        add(item, in.place(), item.kind == list::AssetKind::layout ? read_vulkan_layout(in) : read_vulkan_pass(in));
#else
        in.mistake("this build of psocache has no Vulkan");
#endif
    }

    void add_feature(const JsonNode& in) {
#if PSOCACHE_VULKAN
        if (api_ != "d3d12") {
            features_.insert(read_vulkan_feature(in));
            return;
        }
#endif
        features_.insert(in.text());
    }

    void add_section(const std::string& recipe, const JsonNode* section, list::AssetKind kind) {
        for (const JsonNode& member : section != nullptr ? section->members() : std::span<const JsonNode>()) {
            const list::PackItem item =
                item_named(kind, lists::read_id<Digest>(member.key(), member), key::trimmed(member.key()));
            for (const JsonNode& in : kind == list::AssetKind::shader ? member.one_or_many() : std::span(&member, 1)) {
                if (kind == list::AssetKind::shader || in.value().is_string() || in.find("file") != nullptr) {
                    add_from_file(recipe, item, in);
                } else {
                    add_typed(item, in);
                }
            }
        }
    }

    void add_recipes(const std::string& path, const JsonNode& root) {
        root.allow_only({"api", "features", "shaders", "layouts", "passes"});
        if (const JsonNode* const api = root.find("api")) {
            settle_api(pack_apis[api->choice(pack_apis)], api->place());
        }
        add_section(path, root.find("shaders"), list::AssetKind::shader);
        add_section(path, root.find("layouts"), list::AssetKind::layout);
        add_section(path, root.find("passes"), list::AssetKind::pass);
        if (const JsonNode* const features = root.find("features")) {
            for (const JsonNode& feature : features->one_or_many()) {
                add_feature(feature);
            }
        }
    }

    std::string output_;
    std::string api_;
    std::set<std::string> features_;
    std::vector<list::PackItem> items_;
    /// For each id, its positions in `items_` and where each was given.
    std::map<std::pair<list::AssetKind, list::AssetId>, std::vector<std::pair<std::size_t, std::string>>> places_;
};

Answer run_pack(const PackArguments& arguments, const Context& /*context*/) {
    PackBuilder builder(arguments);
    for (const std::string& file : arguments.files) {
        builder.add_file(file);
    }
    return save_pack(builder.finish(), arguments.output);
}

} // namespace

Command pack_command() {
    return make_command(describe_pack, run_pack);
}

} // namespace pso::tool
