#include "key/validate.hpp"

#include "base/text.hpp"
#include "key/encoding.hpp"
#include "key/format_traits.hpp"
#include "key/validate_program.hpp"
#include "key/wire.hpp"

#include <algorithm>
#include <bit>

namespace pso::key {
namespace {

Result<> power_of_two(const Path& path, std::uint32_t value, std::uint32_t largest) {
    if (!std::has_single_bit(value) || value > largest) {
        return refuse(path, "{} is not a power of two from 1 to {}", value, largest);
    }
    return {};
}

/// Formats of extensions may lack a name here, so they pass. The core formats without one are compressed.
Result<> color_format(const Path& path, Format format) {
    const auto value = static_cast<std::uint32_t>(format);
    if (format >= Format::d16_unorm && (value < 1'000'000'000 || value >= 0x7fffffff)) {
        return refuse(path, "{} is not a colour or vertex format", name_of(format));
    }
    return {};
}

// The rules of each struct, checked once its fields have passed on their own.

template <class Struct>
Result<> rules(const Path& /*path*/, const Struct& /*value*/) {
    return {};
}

Result<> rules(const Path& path, const Constant& constant) {
    return power_of_two(path / "size", constant.size, 8);
}

Result<> rules(const Path& path, const ShaderStage& stage) {
    if (!stage.shader) {
        return refuse(path / "shader", "the id is all zeros, which means none");
    }
    if (stage.entry.empty() || stage.entry.find('\0') != std::string::npos) {
        return refuse(path / "entry", "the name is empty or holds a null character");
    }
    return stage.subgroup_size == 0 ? Result<>() : power_of_two(path / "subgroup_size", stage.subgroup_size, 128);
}

Result<> rules(const Path& path, const Program& program) {
    return validate_composition(path, program);
}

Result<> rules(const Path& path, const VertexAttribute& attribute) {
    if (attribute.format == Format::undefined) {
        return refuse(path / "format", "an attribute needs a format");
    }
    return color_format(path / "format", attribute.format);
}

Result<> rules(const Path& path, const InputDraft& input) {
    const std::span<const VertexBinding> bindings = input.bindings.given;
    for (std::size_t index = 0; index < input.attributes.size(); ++index) {
        const std::uint32_t wanted = input.attributes[index].binding;
        if (std::none_of(bindings.begin(), bindings.end(), [&](const auto& one) { return one.binding == wanted; })) {
            return refuse((path / "attributes")[index] / "binding", "vertex_input.bindings has no binding {}", wanted);
        }
    }
    return {};
}

Result<> rules(const Path& path, const LineStipple& stipple) {
    if (stipple.enable && (stipple.factor < 1 || stipple.factor > 256)) {
        return refuse(path / "factor", "{} is not from 1 to 256", stipple.factor);
    }
    return {};
}

Result<> rules(const Path& path, const ViewportsDraft& viewports) {
    if (viewports.count < 1 || viewports.count > limit<Viewport>) {
        return refuse(path / "count", "{} is not from 1 to {}", viewports.count, limit<Viewport>);
    }
    for (const auto& [name, size] :
         {std::pair("fixed", viewports.fixed.size()), std::pair("fixed_scissors", viewports.fixed_scissors.size())}) {
        if (size != 0 && size != viewports.count) {
            return refuse(path / name, "it has {} elements, but count is {}", size, viewports.count);
        }
    }
    return {};
}

Result<> rules(const Path& path, const Multisample& multisample) {
    if (multisample.min_sample_shading < 0 || multisample.min_sample_shading > 1) {
        return refuse(path / "min_sample_shading", "{} is not from 0 to 1", multisample.min_sample_shading);
    }
    return {};
}

Result<> rules(const Path& path, const ShadingRate& rate) {
    const Result<> width = power_of_two(path / "width", rate.width, 4);
    return width ? power_of_two(path / "height", rate.height, 4) : width;
}

Result<> rules(const Path& path, const TargetsDraft& targets) {
    for (std::size_t index = 0; index < targets.colors.size(); ++index) {
        if (Result<> format = color_format((path / "colors")[index], targets.colors[index]); !format) {
            return format;
        }
    }
    if (targets.depth != Format::undefined && !has_depth(targets.depth)) {
        return refuse(path / "depth", "{} has no depth", name_of(targets.depth));
    }
    if (targets.stencil != Format::undefined && !has_stencil(targets.stencil)) {
        return refuse(path / "stencil", "{} has no stencil", name_of(targets.stencil));
    }
    if (targets.depth != Format::undefined && targets.stencil != Format::undefined &&
        targets.depth != targets.stencil) {
        return refuse(path / "stencil", "{} differs from targets.depth, {}, but they share one attachment",
                      name_of(targets.stencil), name_of(targets.depth));
    }
    return power_of_two(path / "samples", targets.samples, 64);
}

/// Walks a part and keeps the first error.
class Validator {
public:
    template <class Part>
    [[nodiscard]] static Result<> run(std::string_view name, const Part& part) {
        Validator validator;
        validator.check(Path{.name = name}, part);
        return std::move(validator.result_);
    }

private:
    template <class T>
    void check(const Path& path, const T& value) {
        if (!result_) {
            return;
        }
        if constexpr (Leaf<T>) {
            check_leaf(path, value);
        } else if constexpr (Array<T> || Sequence<T>) {
            check_elements(path, value);
        } else {
            each_field([&](unsigned, std::string_view name, const auto& field) { check(path / name, field); }, value);
            if (result_) {
                keep(rules(path, value));
            }
        }
    }

    template <class T>
    void check_leaf([[maybe_unused]] const Path& path, [[maybe_unused]] const T& value) {
        if constexpr (std::is_same_v<T, float>) {
            // By its bits, because engines compile with fast floating point, which assumes that there is no NaN.
            if ((std::bit_cast<std::uint32_t>(value) & 0x7fffffff) > 0x7f800000) {
                keep(refuse(path, "it is not a number (NaN)"));
            }
        } else if constexpr (Enumerator<T>) {
            check_enumerator(path, static_cast<std::size_t>(value), names(value));
        } else if constexpr (FlagSet<T>) {
            if (!value.empty()) {
                check_enumerator(path, static_cast<std::size_t>(63 - std::countl_zero(value.bits())),
                                 member_names(value));
            }
        } else if constexpr (Blob<T>) {
            check_size(path, value.size(), limit<typename T::value_type>);
        }
    }

    template <class T>
    void check_elements(const Path& path, const T& list) {
        using Element = typename T::value_type;
        const bool in_order = are_traced(list);
        check_size(path, list.size(), in_order ? max_traced_stages : limit<Element>);
        for (std::size_t index = 0; index < list.size() && result_; ++index) {
            check(path[index], list[index]);
            if constexpr (Ranked<Element>) {
                for (std::size_t earlier = 0; earlier < index && !in_order && result_; ++earlier) {
                    if (rank(list[earlier]) == rank(list[index])) {
                        keep(refuse(path[index] / first_field(list[index]), "the same as in {}", path[earlier].text()));
                    }
                }
            }
        }
    }

    template <class Struct>
    static std::string_view first_field(const Struct& value) {
        std::string_view first;
        each_field([&](unsigned tag, std::string_view name, const auto&) { first = tag == 1 ? name : first; }, value);
        return first;
    }

    void check_enumerator(const Path& path, std::size_t value, Names known) {
        if (value >= known.size()) {
            keep(refuse(path, "{} is not an enumerator; the last is {} ({})", value, known.size() - 1, known.back()));
        }
    }

    void check_size(const Path& path, std::size_t size, std::size_t most) {
        if (size > most) {
            keep(refuse(path, "its length is {}, and the limit is {}", size, most));
        }
    }

    void keep(Result<>&& result) {
        if (!result) {
            result_ = std::move(result);
        }
    }

    Result<> result_;
};

} // namespace

Result<> validate(const Program& program) {
    Result<> valid = Validator::run("program", program);
    // No other part can reach the limit.
    if (const std::size_t size = valid ? write_part(program, {}) : 0; size > max_part_size) {
        return refuse({.name = "program"}, "it takes {} bytes, and the limit is {}", size, max_part_size);
    }
    return valid;
}

Result<> validate(const InputDraft& input) {
    return Validator::run("vertex_input", input);
}

Result<> validate(const StateDraft& state) {
    return Validator::run("state", state);
}

Result<> validate(const TargetsDraft& targets) {
    return Validator::run("targets", targets);
}

Result<> validate_patches(Shape shape, Topology topology, std::uint32_t patch_size, DynamicSet dynamic) {
    if (shape.kind != PipelineKind::graphics || shape.links) {
        return {};
    }
    const Path path{.name = "vertex_input"};
    const bool patches = topology == Topology::patch_list;
    if (shape.tessellation && !patches) {
        return refuse(path / "topology", "tessellation needs patch_list, not {}", name_of(topology));
    }
    // D3D12 lets a geometry shader read patches.
    if (patches && !shape.tessellation && !shape.geometry) {
        return refuse(path / "topology", "patch_list needs tessellation stages");
    }
    if (patches && patch_size == 0 && (shape.tessellation || !shape.library) && !dynamic.has(Dynamic::patch_size)) {
        return refuse(path / "patch_size", "a patch needs at least one control point");
    }
    return {};
}

} // namespace pso::key
