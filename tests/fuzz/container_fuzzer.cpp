// The input is a DXBC or DXIL container, which serves as a shader, as a library and as a root signature.
#include "dxbc/fit.hpp"
#include "fuzz/fuzzer.hpp"
#include "support/containers.hpp"

namespace pso::fuzz {

std::vector<Bytes> seeds() {
    const dxbc::Register texture{dxbc::RegisterKind::srv, 0, 1};
    std::vector<Bytes> all{test::library_container({{"main", Stage::miss, 4, {texture}}, {"group"}}),
                           test::root_signature_container({{texture, 2}})};
    for (const auto bytecode : {test::Bytecode::model_5_0, test::Bytecode::model_5_1, test::Bytecode::dxil}) {
        all.push_back(test::shader_container({Stage::compute, {"POSITION"}, {"COLOR1"}, {texture}, bytecode}));
    }
    return all;
}

void run(ByteView input) {
    static const std::vector<Bytes> valid = seeds();
    for (const auto& [kind, stage, sample] :
         {std::tuple(PipelineKind::compute, Stage::compute, ByteView(valid.back())),
          std::tuple(PipelineKind::ray_tracing, Stage::miss, ByteView(valid.front()))}) {
        const PsoDesc desc{.program = {.kind = kind, .stages = {{.stage = stage}}, .ray_tracing = {.payload_size = 4}},
                           .layout = {1, 1}};
        for (const auto& [shader, layout] :
             {std::pair(Input{input}, Input{valid[1]}), std::pair(Input{sample}, Input{input})}) {
            const Result<> fits = dxbc::check_fit({.desc = desc, .shaders = {&shader, 1}, .layout = layout}, {});
            require(fits || fits.error().code == Errc::invalid, "a container fits, or does not");
        }
    }
}

} // namespace pso::fuzz
