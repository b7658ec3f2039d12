// The input is a SPIR-V module.
#include "fuzz/fuzzer.hpp"
#include "vulkan/fit.hpp"
#include "vulkan/recipe.hpp"
#include "vulkan/spirv_interface.hpp"

#include <psocache/vulkan.hpp>

#include <busy_frag.spv.h>
#include <plain_tesc.spv.h>
#include <plain_vert.spv.h>

namespace pso::fuzz {

std::vector<Bytes> seeds() {
    const auto bytes_of = [](std::span<const std::uint32_t> words) {
        const ByteView bytes = std::as_bytes(words);
        return Bytes(bytes.begin(), bytes.end());
    };
    return {bytes_of(busy_frag), bytes_of(plain_tesc), bytes_of(plain_vert)};
}

void run(ByteView input) {
    const Result<InterfaceHash> hash = vulkan::interface_hash(input);
    require(!hash || *hash != InterfaceHash::unknown, "a hash is never the unknown one");
    const Result<vulkan::spirv::Module> parsed = vulkan::spirv::Module::parse(input);
    if (!parsed) {
        return;
    }
    const vulkan::spirv::EntryPoint& entry = parsed->entry_points().front();
    ShaderStage stage{.entry = std::string(entry.name), .constants = {{.id = 0, .bits = input.size() / 4 % 2}}};
    while (stage.stage != Stage::mesh && vulkan::spirv::model_of(stage.stage) != entry.model) {
        stage.stage = static_cast<Stage>(static_cast<int>(stage.stage) + 1);
    }
    const Result<vulkan::spirv::Interface> certain = vulkan::spirv::read_interface(input, stage);
    if (certain && hash && vulkan::spirv::model_of(stage.stage) == entry.model) {
        const vulkan::spirv::Interface whole = *vulkan::spirv::read_whole_interface(*parsed, entry);
        const auto holds = [](const auto& all, const auto& some) {
            return std::includes(all.begin(), all.end(), some.begin(), some.end());
        };
        require(holds(whole.descriptors, certain->descriptors) && holds(whole.inputs, certain->inputs) &&
                    holds(whole.push_constants, certain->push_constants),
                "what is certain to be used is a part of what may be");
    }

    static const Bytes layout = *vulkan::encode(vulkan::LayoutRecipe{
        .sets = {{.bindings = {{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 2, VK_SHADER_STAGE_ALL},
                               {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}}},
                 {.bindings = {{0, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, 1, VK_SHADER_STAGE_FRAGMENT_BIT}}}},
        .push_constants = {{VK_SHADER_STAGE_ALL, 0, 32}}});
    const bool is_vertex = stage.stage == Stage::vertex;
    const PsoDesc desc{.program = {.stages = {stage, {.stage = is_vertex ? Stage::tess_control : Stage::vertex}}},
                       .vertex_input = {.attributes = {{0, 0, Format::rgba32_float}, {1, 0, Format::rgba64_float}}}};
    const Input shaders[] = {
        {input},
        {is_vertex ? ByteView(std::as_bytes(std::span(plain_tesc))) : ByteView(std::as_bytes(std::span(plain_vert)))}};
    const Result<> fitting = vulkan::check_fit(desc, shaders, layout, vulkan::MissingAttributes::invalid);
    require(fitting || (certain && fitting.error().code == Errc::invalid), "only a shader that was read is refused");
}

} // namespace pso::fuzz
