// DXBC and DXIL containers that have the tables of real ones, and no code.
#pragma once

#include "dxbc/container.hpp"

#include <string>
#include <vector>

namespace pso::test {

enum class Bytecode : std::uint8_t { model_5_0, model_5_1, dxil };

struct ShaderSample {
    Stage stage = Stage::vertex;
    std::vector<std::string> inputs{}; ///< Such as "TEXCOORD1". One that ends in "?" is declared and never read.
    std::vector<std::string> outputs{};
    std::vector<dxbc::Register> registers{};
    Bytecode bytecode = Bytecode::dxil;
    bool calls_extensions = false; ///< It has the buffer of NVAPI's extensions too.
};

[[nodiscard]] Bytes shader_container(const ShaderSample& shader);

struct ExportSample {
    std::string name;
    Stage stage = Stage::dxil_export; ///< With this one, it is a subobject that declares a hit group.
    std::uint32_t payload_size = 0;
    std::vector<dxbc::Register> registers{};
};

[[nodiscard]] Bytes library_container(const std::vector<ExportSample>& exports);

struct RangeSample {
    dxbc::Register first;
    std::uint32_t count = 1;
    std::uint32_t visibility = 0;
};

/// A root signature of version 1.1, with a table for each range.
[[nodiscard]] Bytes root_signature_container(const std::vector<RangeSample>& ranges);

} // namespace pso::test
