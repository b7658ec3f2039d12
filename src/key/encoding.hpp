// The canonical encoding, which files hold and digests hash; docs/key.md specifies it. Any thread may call anything.
#pragma once

#include "base/bytes.hpp"

#include <psocache/desc.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace pso::key {

/// The five parts of a description, in the order in which they are encoded.
enum class PartKind : std::uint8_t { program, layout, vertex_input, state, targets };
inline constexpr std::size_t part_count = 5;

/// No valid part is longer.
inline constexpr std::size_t max_part_size = std::size_t{1} << 18;

// Indexed by PartKind. A part with its default value is empty.
using EncodedParts = std::array<Bytes, part_count>;
using PartViews = std::array<ByteView, part_count>;

[[nodiscard]] inline PartViews views(const EncodedParts& parts) {
    return {parts[0], parts[1], parts[2], parts[3], parts[4]};
}

/// The parts of the canonical form of `desc`, or `invalid` with the field named.
[[nodiscard]] Result<EncodedParts> encode(const PsoDesc& desc);

/// Replaces one part of `out`, reusing its memory; after an error that part holds anything. `unsupported`: it has a
/// field, enumerator or flag from a later version. `damaged`: these are not the bytes of a valid, canonical part.
[[nodiscard]] Result<> decode(PartKind kind, ByteView encoded, PsoDesc& out);

/// The same for all five, which must also be the canonical form of one valid description.
[[nodiscard]] Result<PsoDesc> decode(const PartViews& parts);

/// What `pso::digest` gives for the description. It does not look inside the parts, and allocates only for huge ones.
[[nodiscard]] Digest digest(const PartViews& parts);

} // namespace pso::key
