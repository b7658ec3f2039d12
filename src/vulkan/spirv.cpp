#include "vulkan/spirv.hpp"

#include "base/text.hpp"
#include "key/names.hpp"
#include "vulkan/registry.hpp"
#include "vulkan/spirv_words.hpp"

#include <algorithm>

namespace pso::vulkan {
namespace {

using spirv::Instruction;
using spirv::Instructions;
using spirv::Op;

constexpr std::uint32_t point_mode = 10;
constexpr std::uint32_t local_size_mode = 17;
constexpr std::uint32_t isolines_mode = 25;
constexpr std::uint32_t interpolation_function_capability = 52;

Result<> check_version(const Enabled& enabled, std::uint32_t version) {
    const std::uint32_t major = version >> 16;
    const std::uint32_t minor = version >> 8 & 0xff;
    if (major != 1 || minor > 6) {
        return make_error(Errc::unsupported, "SPIR-V {}.{} is not a known version", major, minor);
    }
    constexpr std::array<std::string_view, 7> needs{
        "", "", "", "", "VK_VERSION_1_2 VK_KHR_spirv_1_4", "VK_VERSION_1_2", "VK_VERSION_1_3"};
    return enabled.require(fmt::format("SPIR-V 1.{}", minor), needs[minor]);
}

Result<> check_capability(const Enabled& enabled, std::uint32_t value) {
    for (const SpirvCapability& capability : spirv_capabilities) {
        if (capability.value == value) {
            return enabled.require(fmt::format("SPIR-V capability {}", capability.name), capability.needs);
        }
    }
    return make_error(Errc::unsupported, "SPIR-V capability {} is not one that Vulkan is known to allow", value);
}

Result<> check_extension(const Enabled& enabled, std::string_view name) {
    const std::string field = fmt::format("SPIR-V extension {}", name);
    for (const Dependency& extension : spirv_extensions) {
        if (extension.name == name) {
            return enabled.require(field, extension.needs);
        }
    }
    return enabled.require(field, fmt::format("VK{}", name.substr(std::min<std::size_t>(3, name.size()))));
}

Result<> check_framing(ByteView code) {
    if (!spirv::has_header(code)) {
        return make_error(Errc::unsupported, "the bytecode ({} bytes) is not SPIR-V", code.size());
    }
    Instructions instructions(code);
    bool has_entry = false;
    bool has_function = false;
    bool in_function = false;
    while (const std::optional<Instruction> instruction = instructions.next()) {
        const Op op = instruction->op();
        has_entry = has_entry || op == Op::entry_point;
        has_function = has_function || op == Op::function;
        in_function = op == Op::function || (in_function && op != Op::function_end);
    }
    if (!instructions.finished() || !has_entry || !has_function || in_function) {
        return Error{Errc::unsupported, "the SPIR-V is cut short or damaged"};
    }
    return {};
}

Result<> check_local_size(const Context& context, Stage stage, const Instruction& mode) {
    const VkPhysicalDeviceMeshShaderPropertiesEXT& mesh = context.properties.mesh;
    using Limit = std::pair<std::span<const std::uint32_t, 3>, std::uint32_t>;
    const auto [sizes, invocations] =
        stage == Stage::task ? Limit(mesh.maxTaskWorkGroupSize, mesh.maxTaskWorkGroupInvocations)
        : stage == Stage::mesh
            ? Limit(mesh.maxMeshWorkGroupSize, mesh.maxMeshWorkGroupInvocations)
            : Limit(context.limits().maxComputeWorkGroupSize, context.limits().maxComputeWorkGroupInvocations);
    const std::uint64_t x = mode.word(3);
    const std::uint64_t y = mode.word(4);
    const std::uint64_t z = mode.word(5);
    if (x > sizes[0] || y > sizes[1] || z > sizes[2] || x * y * z > invocations) {
        return make_error(Errc::unsupported,
                          "a workgroup of {}x{}x{} is past the device's limit of {}x{}x{}, {} in all", x, y, z,
                          sizes[0], sizes[1], sizes[2], invocations);
    }
    return {};
}

} // namespace

Result<> check_module(const Context& context, ByteView code) {
    Result<> result = check_framing(code);
    result = result ? check_version(context.enabled, spirv::word_at(code, 1)) : result;
    Instructions instructions(code);
    for (auto next = instructions.next(); result && next && next->op() != Op::entry_point; next = instructions.next()) {
        if (next->op() == Op::capability) {
            const Feature& interpolation = context.features.interpolation;
            result = next->word(1) == interpolation_function_capability && !interpolation.on
                         ? not_enabled("SPIR-V capability InterpolationFunction", interpolation.names)
                         : check_capability(context.enabled, next->word(1));
        } else if (next->op() == Op::extension) {
            result = check_extension(context.enabled, next->text(1));
        }
    }
    return result;
}

Result<> check_entry(const Context& context, ByteView code, const ShaderStage& stage) {
    std::optional<std::uint32_t> function;
    Instructions instructions(code);
    while (const std::optional<Instruction> next = instructions.next()) {
        const Op op = next->op();
        if (op == Op::entry_point) {
            if (next->word(1) == spirv::model_of(stage.stage) && next->text(3) == stage.entry) {
                function = next->word(2);
            }
        } else if (op == Op::execution_mode) {
            if (next->word(1) == function && next->word(2) == local_size_mode) {
                return check_local_size(context, stage.stage, *next);
            }
            for (const auto& [mode, feature] : {std::pair(point_mode, &context.features.point_mode),
                                                std::pair(isolines_mode, &context.features.isolines)}) {
                if (next->word(1) == function && next->word(2) == mode && !feature->on) {
                    return not_enabled("the shader's tessellation mode", feature->names);
                }
            }
        } else if (op != Op::capability && op != Op::extension && op != Op::instruction_set && op != Op::memory_model &&
                   op != Op::execution_mode_id) {
            break;
        }
    }
    if (!function) {
        return make_error(Errc::unsupported, "the SPIR-V has no {} entry point \"{}\"", key::name_of(stage.stage),
                          stage.entry);
    }
    return {};
}

} // namespace pso::vulkan
