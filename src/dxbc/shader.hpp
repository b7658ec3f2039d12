// What the container of one shader, or of a library, says about it.
#pragma once

#include "dxbc/container.hpp"
#include "dxbc/semantic.hpp"

namespace pso::dxbc {

/// A member is empty where the container does not tell.
struct Shader {
    std::optional<Stage> stage{};
    std::vector<Semantic> inputs{};                 ///< Those that it reads, and that the system does not supply.
    std::optional<std::vector<Semantic>> outputs{}; ///< For each vertex, patch and primitive.
    std::vector<Register> registers{};              ///< The first of each resource.
    /// It has a buffer of the kind through which NVAPI's extensions are called. What the driver makes of that depends
    /// on state that no description has.
    bool may_call_extensions = false;
};

[[nodiscard]] Shader read_shader(ByteView container);

/// A function or a subobject of a DXIL library. Its views lie in the container.
struct Export {
    std::string_view name{};
    std::string_view mangled_name{};
    Stage stage = Stage::dxil_export; ///< That of a shader, which other functions and subobjects are not.
    bool is_hit_group = false;
    std::uint32_t object_flags = 0; ///< Of a subobject that is a `D3D12_STATE_OBJECT_CONFIG`.
    std::uint32_t payload_size = 0;
    std::uint32_t attribute_size = 0;
    ByteView resources{}; ///< A word for each position in `Library::registers` that it uses.
};

struct Library {
    std::vector<Export> exports{};
    std::vector<Register> registers{};

    /// By either of its names. Null if there is none.
    [[nodiscard]] const Export* find(std::string_view name) const;
    [[nodiscard]] std::vector<Register> registers_of(const Export& function) const;
};

/// Nothing unless the container is a library whose tables can be read.
[[nodiscard]] std::optional<Library> read_library(ByteView container);

} // namespace pso::dxbc
