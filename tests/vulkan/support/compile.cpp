#include "vulkan/support/compile.hpp"

#include <array>
#include <stdexcept>

namespace pso::test {
namespace {

Bytes translate(const std::string& program, Arguments arguments, std::string_view name, std::string_view text) {
    const TempDir dir;
    write_file(dir / name, as_bytes(text));
    arguments.insert(arguments.end(), {"-o", dir / "out.spv", dir / name});
    const Finished finished = run({.program = program, .arguments = std::move(arguments)});
    if (finished.status != 0) {
        throw std::runtime_error(program + " failed:\n" + finished.out + finished.err + std::string(text));
    }
    return read_file(dir / "out.spv");
}

} // namespace

Bytes compile_glsl(Stage stage, std::string_view text, Arguments options) {
    constexpr std::array names{"a.vert", "a.tesc", "a.tese",  "a.geom",  "a.frag",  "a.comp", "a.task",
                               "a.mesh", "a.rgen", "a.rmiss", "a.rchit", "a.rahit", "a.rint", "a.rcall"};
    return translate("glslangValidator", std::move(options), names[static_cast<std::size_t>(stage)],
                     "#version 460\n" + std::string(text));
}

Bytes assemble_spirv(std::string_view text) {
    return translate("spirv-as", {"--target-env", "vulkan1.1"}, "a.spvasm", text);
}

} // namespace pso::test
