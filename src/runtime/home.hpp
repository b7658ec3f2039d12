#pragma once

#include "key/interner.hpp"
#include "store/store.hpp"

namespace pso::runtime {

/// The digest under which the store keeps a program's items. Any thread may call it.
///
/// Ray tracing programs are all kept together. NVIDIA's driver puts a shader that several libraries share into only the
/// first cache that meets it, and compiles it again for every library that uses another, in every launch.
[[nodiscard]] inline Digest home_of(const key::Interner& interner, ProgramKey program) {
    const Digest digest = interner.digest(program);
    return interner.shape(program).kind == PipelineKind::ray_tracing ? store::kept_together(digest) : digest;
}

} // namespace pso::runtime
