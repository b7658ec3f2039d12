#pragma once

#include "runtime/blueprint.hpp"
#include "runtime/creator.hpp"
#include "runtime/reloads.hpp"
#include "runtime/shared_map.hpp"

#include <string>

namespace pso::runtime {

/// Compiles the parts of graphics pipelines, and links them. It finds a part again for as long as some kit holds it.
/// Any thread may call any function.
///
/// A part is found by the ids of its shaders and not by their content, so that a miss need not fetch any bytecode.
class Linker {
public:
    Linker(Backend& backend, Creator& creator, const Reloads& reloads)
        : backend_(&backend), creator_(&creator), reloads_(&reloads) {}

    /// A kit of the two parts that hold shaders, or null unless both exist. `content` needs only the bindings.
    [[nodiscard]] KitPtr find_shaders(const Blueprint& blueprint, const Content& content);
    [[nodiscard]] Expected<KitPtr> compile_shaders(const Blueprint& blueprint, const Content& content);
    /// `content` needs only the bindings.
    [[nodiscard]] Expected<NativePtr> link(const Blueprint& blueprint, const Content& content, Kit shaders);
    /// What the disk cache calls the two parts that hold shaders.
    [[nodiscard]] std::array<Digest, 2> shader_digests(const Blueprint& blueprint) const;

private:
    struct Plan {
        Part part;
        PsoDesc desc;
        Content content;
        Digest program;
        Digest digest;   ///< It covers `part` and `desc`.
        std::string key; ///< It holds their encoding, the content of the bindings, and the shaders' generation.
    };

    [[nodiscard]] Plan plan(Part part, const Blueprint& blueprint, const Content& content) const;
    /// Adds the `wanted` parts to `kit`.
    [[nodiscard]] Expected<> fill(Kit& kit, std::span<const Part> wanted, const Blueprint& blueprint,
                                  const Content& content);

    Backend* backend_;
    Creator* creator_;
    const Reloads* reloads_;
    SharedMap<std::string, Native, std::hash<std::string>> parts_;
};

} // namespace pso::runtime
