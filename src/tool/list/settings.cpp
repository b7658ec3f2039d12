#include "tool/list/settings.hpp"

#include "key/field_text.hpp"
#include "key/format_traits.hpp"
#include "key/names.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace pso::tool::lists {
namespace {

/// An array replaces a list; left alone, the list would keep the tail and the other fields of the one before.
bool clear_list(PsoDesc& desc, std::string_view path) {
    const auto clear = [&](std::string_view name, auto& list) {
        const bool named = same_name(path, name);
        if (named) {
            list = {};
        }
        return named;
    };
    return clear("program.stages", desc.program.stages) || clear("vertex_input.bindings", desc.vertex_input.bindings) ||
           clear("vertex_input.attributes", desc.vertex_input.attributes) ||
           clear("state.viewports.fixed", desc.state.viewports.fixed) ||
           clear("state.viewports.fixed_scissors", desc.state.viewports.fixed_scissors) ||
           clear("state.blend.targets", desc.state.blend.targets) || clear("targets.colors", desc.targets.colors);
}

void set_path(PsoDesc& desc, const std::string& path, const JsonNode& value);

void set_from_array(PsoDesc& desc, const std::string& path, const JsonNode& array) {
    const std::span<const JsonNode> elements = array.elements();
    if (clear_list(desc, path) || (!elements.empty() && elements.front().value().is_object())) {
        for (std::size_t i = 0; i < elements.size(); ++i) {
            set_path(desc, fmt::format("{}[{}]", path, i), elements[i]);
        }
        return;
    }
    std::string words;
    for (const JsonNode& element : elements) {
        words += (words.empty() ? "" : ",") + scalar_text(element);
    }
    checked(key::set_field(desc, path, words.empty() ? "none" : words), array);
}

void set_path(PsoDesc& desc, const std::string& path, const JsonNode& value) {
    if (value.value().is_object()) {
        for (const JsonNode& member : value.members()) {
            set_path(desc, path + "." + member.key(), member);
        }
    } else if (value.value().is_array()) {
        set_from_array(desc, path, value);
    } else {
        // An id typed as a number would be hashed as a name, and so stand for something else.
        const std::string_view field = std::string_view(path).substr(path.rfind('.') + 1);
        const bool is_id = same_name(field, "shader") || same_name(path, "layout") || same_name(path, "targets.pass");
        checked(key::set_field(desc, path, is_id ? value.text() : scalar_text(value)), value);
    }
}

// Shaders.

Constant read_constant(const JsonNode& member) {
    Constant constant;
    const std::string& id = member.key();
    const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), constant.id);
    if (error != std::errc() || end != id.data() + id.size()) {
        member.mistake("expected the number of a specialisation constant");
    }
    const nlohmann::json value =
        member.value().is_string() ? nlohmann::json::parse(member.text(), nullptr, false) : member.value();
    if (value.is_boolean()) {
        constant.bits = value.get<bool>() ? 1 : 0;
    } else if (value.is_number_float() && std::abs(value.get<double>()) <= std::numeric_limits<float>::max()) {
        constant = Constant::of_float(constant.id, value.get<float>());
    } else if (value.is_number_integer() && value.get<double>() >= -0x1p31 && value.get<double>() < 0x1p32) {
        constant.bits = static_cast<std::uint32_t>(value.get<std::int64_t>());
    } else {
        member.mistake("expected true, false, a 32-bit integer such as 2, or a 32-bit float such as 2.0");
    }
    return constant;
}

void edit_stage(ShaderStage& stage, const JsonNode& value) {
    if (!value.value().is_object()) {
        stage.shader = read_id<ShaderId>(value.text(), value);
        return;
    }
    value.allow_only({"shader", "entry", "constants", "subgroup_size", "flags"});
    PsoDesc holder{.program = {.stages = {stage}}};
    for (const JsonNode& member : value.members()) {
        if (!same_name(member.key(), "constants")) {
            set_path(holder, "program.stages[0]." + member.key(), member);
        }
    }
    stage = std::move(holder.program.stages[0]);
    if (const JsonNode* const constants = value.find("constants")) {
        for (const JsonNode& member : constants->members()) {
            const Constant constant = read_constant(member);
            std::erase_if(stage.constants, [&](const Constant& other) { return other.id == constant.id; });
            stage.constants.push_back(constant);
        }
    }
}

/// Those of ray tracing may repeat, so their kind does not find them.
auto stage_names() {
    return key::names(Stage{}).first(static_cast<std::size_t>(Stage::ray_generation));
}

/// Stages are found by kind and constants by id, so that separate axes can each set their own.
void set_stage(Program& program, Stage kind, const JsonNode& value) {
    auto stage = std::find_if(program.stages.begin(), program.stages.end(),
                              [&](const ShaderStage& other) { return other.stage == kind; });
    if (stage == program.stages.end()) {
        stage = program.stages.insert(stage, {.stage = kind});
    }
    if (value.value().is_null()) {
        program.stages.erase(stage);
        return;
    }
    edit_stage(*stage, value);
    if (kind == Stage::vertex) {
        program.kind = PipelineKind::graphics;
    } else if (kind == Stage::mesh) {
        program.kind = PipelineKind::mesh;
    } else if (kind == Stage::compute) {
        program.kind = PipelineKind::compute;
    }
}

// Blending.

constexpr std::string_view blend_names[] = {"opaque", "alpha",    "premultiplied", "additive", "multiply",
                                            "screen", "subtract", "min",           "max"};

constexpr BlendEquation blend_over{BlendFactor::one, BlendFactor::one_minus_src_alpha};
constexpr BlendEquation blend_sum{BlendFactor::one, BlendFactor::one};
constexpr BlendEquation blend_subtract{BlendFactor::one, BlendFactor::one, BlendOp::reverse_subtract};
constexpr BlendEquation blend_min{BlendFactor::one, BlendFactor::one, BlendOp::min};
constexpr BlendEquation blend_max{BlendFactor::one, BlendFactor::one, BlendOp::max};

constexpr TargetBlend blend_modes[] = {
    {},
    {true, {BlendFactor::src_alpha, BlendFactor::one_minus_src_alpha}, blend_over},
    {true, blend_over, blend_over},
    {true, blend_sum, blend_sum},
    {true, {BlendFactor::dst_color, BlendFactor::zero}, {BlendFactor::dst_alpha, BlendFactor::zero}},
    {true, {BlendFactor::one, BlendFactor::one_minus_src_color}, blend_over},
    {true, blend_subtract, blend_subtract},
    {true, blend_min, blend_min},
    {true, blend_max, blend_max},
};
static_assert(std::size(blend_modes) == std::size(blend_names));

void set_target_blend(PsoDesc& desc, std::size_t index, const JsonNode& value) {
    if (value.value().is_object()) {
        set_path(desc, fmt::format("state.blend.targets[{}]", index), value);
        return;
    }
    TargetBlend mode = blend_modes[value.choice(blend_names)];
    mode.write_mask = desc.state.blend.targets[index].write_mask;
    desc.state.blend.targets[index] = mode;
}

void set_blend(PsoDesc& desc, const JsonNode& value) {
    const std::span<const JsonNode> modes = value.one_or_many();
    if (modes.size() > max_color_targets) {
        value.mistake(fmt::format("there are at most {} colour targets", max_color_targets));
    }
    const bool for_all = !value.value().is_array();
    for (std::size_t i = 0; i < (for_all ? max_color_targets : modes.size()); ++i) {
        set_target_blend(desc, i, modes[for_all ? 0 : i]);
    }
}

// Formats.

Format read_format(const JsonNode& value) {
    return checked(key::parse(key::Of<Format>{}, key::trimmed(scalar_text(value))), value);
}

/// A colour format's name spells out its bits: "rgba8" has four channels of 8, and "b10g11r11" three of their own.
std::uint32_t bytes_of(Format format) {
    const std::string name = key::name_of(format);
    const std::size_t end = name.find('_');
    std::size_t bits = 0;
    for (std::size_t at = 0; end != std::string::npos && at < end;) {
        const std::size_t digits = name.find_first_of("0123456789", at);
        std::size_t width = 0;
        const char* const after = std::from_chars(name.data() + digits, name.data() + end, width).ptr;
        bits += (digits - at) * width;
        at = static_cast<std::size_t>(after - name.data());
    }
    return static_cast<std::uint32_t>(bits / 8);
}

void set_vertex_format(PsoDesc& desc, const JsonNode& value) {
    VertexInput& input = desc.vertex_input;
    input.attributes.clear();
    input.bindings.clear();
    std::uint32_t offset = 0;
    for (const JsonNode& element : value.one_or_many()) {
        const Format format = read_format(element);
        if (key::is_depth_or_stencil(format) || bytes_of(format) == 0) {
            element.mistake("expected the format of a vertex attribute, such as rgb32_float");
        }
        const auto location = static_cast<std::uint32_t>(input.attributes.size());
        input.attributes.push_back({.location = location, .format = format, .offset = offset});
        offset += bytes_of(format);
    }
    if (offset != 0) {
        input.bindings.push_back({.stride = offset});
    }
}

void set_depth_format(PsoDesc& desc, const JsonNode& value) {
    const Format format = value.value().is_null() ? Format::undefined : read_format(value);
    if (format != Format::undefined && !key::is_depth_or_stencil(format)) {
        value.mistake("expected one of d16_unorm, x8_d24_unorm, d32_float, s8_uint, d16_unorm_s8_uint, "
                      "d24_unorm_s8_uint, d32_float_s8_uint, undefined");
    }
    desc.targets.depth = key::has_depth(format) ? format : Format::undefined;
    desc.targets.stencil = key::has_stencil(format) ? format : Format::undefined;
}

void set_shading_rate(PsoDesc& desc, const JsonNode& value) {
    if (value.value().is_object()) {
        set_path(desc, "state.shading_rate", value);
        return;
    }
    static constexpr std::string_view rates[] = {"1x1", "1x2", "1x4", "2x1", "2x2", "2x4", "4x1", "4x2", "4x4"};
    const std::string_view rate = rates[value.choice(rates)];
    desc.state.shading_rate.width = static_cast<std::uint8_t>(rate.front() - '0');
    desc.state.shading_rate.height = static_cast<std::uint8_t>(rate.back() - '0');
}

void set_msaa(PsoDesc& desc, const JsonNode& value) {
    std::string count = scalar_text(value);
    if (count.ends_with('x') || count.ends_with('X')) {
        count.pop_back();
    }
    static constexpr std::string_view counts[] = {"1", "2", "4", "8", "16", "32", "64"};
    desc.targets.samples = 1U << checked(key::choose(count, counts), value);
}

/// Another name for a path, or else a function.
struct Shorthand {
    std::string_view name;
    std::string_view path{};
    void (*set)(PsoDesc&, const JsonNode&) = nullptr;
};

constexpr Shorthand shorthands[] = {
    {.name = "vertex_format", .set = set_vertex_format},
    {"topology", "vertex_input.topology"},
    {"cull", "state.raster.cull"},
    {"front_face", "state.raster.front_face"},
    {"polygon_mode", "state.raster.polygon_mode"},
    {"depth_test", "state.depth_stencil.depth_test"},
    {"depth_write", "state.depth_stencil.depth_write"},
    {"depth_compare", "state.depth_stencil.depth_compare"},
    {"alpha_to_coverage", "state.multisample.alpha_to_coverage"},
    {.name = "blend", .set = set_blend},
    {.name = "shading_rate", .set = set_shading_rate},
    {"dynamic", "state.dynamic"},
    {"format", "targets.colors"},
    {.name = "depth_format", .set = set_depth_format},
    {.name = "msaa", .set = set_msaa},
};

constexpr std::string_view part_names[] = {"program", "layout", "vertex_input", "state", "targets"};

const Shorthand* find_shorthand(std::string_view name) {
    const auto* const found = std::find_if(std::begin(shorthands), std::end(shorthands),
                                           [&](const Shorthand& other) { return same_name(name, other.name); });
    return found != std::end(shorthands) ? found : nullptr;
}

std::optional<std::size_t> position_of(std::string_view name, key::Names names) {
    const auto found = std::find_if(names.begin(), names.end(), [&](auto other) { return same_name(name, other); });
    return found != names.end() ? std::optional<std::size_t>(found - names.begin()) : std::nullopt;
}

bool is_path(std::string_view name) {
    return position_of(name.substr(0, name.find('.')), part_names).has_value();
}

} // namespace

bool is_setting(std::string_view name) {
    return is_path(name) || find_shorthand(name) != nullptr || position_of(name, stage_names());
}

std::string setting_choices() {
    std::string choices = fmt::format("{}", fmt::join(stage_names(), ", "));
    for (const Shorthand& shorthand : shorthands) {
        choices.append(", ").append(shorthand.name);
    }
    return fmt::format("{}, {}", choices, fmt::join(part_names, ", "));
}

void apply_setting(PsoDesc& desc, std::string_view name, const JsonNode& value) {
    if (const Shorthand* const shorthand = find_shorthand(name); shorthand != nullptr && shorthand->set != nullptr) {
        shorthand->set(desc, value);
    } else if (shorthand != nullptr || is_path(name)) {
        set_path(desc, std::string(shorthand != nullptr ? shorthand->path : name), value);
    } else if (const std::optional<std::size_t> stage = position_of(name, stage_names())) {
        set_stage(desc.program, static_cast<Stage>(*stage), value);
    } else {
        value.mistake("unknown name; the choices are " + setting_choices());
    }
}

std::string scalar_text(const JsonNode& value) {
    const nlohmann::json& scalar = value.value();
    if (scalar.is_number_float()) {
        return fmt::format("{}", scalar.get<double>());
    }
    return scalar.is_number() || scalar.is_boolean() ? scalar.dump() : value.text();
}

} // namespace pso::tool::lists
