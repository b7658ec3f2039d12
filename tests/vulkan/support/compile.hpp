// Compiles shaders while a test runs, so that each can stand beside what is expected of it. A mistake ends the test.
#pragma once

#include "base/bytes.hpp"
#include "support/child_process.hpp"

#include <psocache/desc.hpp>

#include <string_view>

namespace pso::test {

/// GLSL 4.60 without its `#version` line. The options go to glslangValidator.
[[nodiscard]] Bytes compile_glsl(Stage stage, std::string_view text, Arguments options = {"--target-env", "vulkan1.1"});

/// For what GLSL cannot say. The result is SPIR-V 1.3, and is not validated.
[[nodiscard]] Bytes assemble_spirv(std::string_view text);

} // namespace pso::test
