#include "key/encoding.hpp"

#include "base/text.hpp"
#include "key/validate.hpp"
#include "key/wire.hpp"

#include <algorithm>

namespace pso::key {
namespace {

constexpr std::array<std::string_view, part_count> part_names{"program", "layout", "vertex_input", "state", "targets"};

template <class Part>
decltype(auto) draft_alone(const Part& part) {
    if constexpr (requires { draft(part); }) {
        return draft(part);
    } else {
        return part;
    }
}

/// Reading is lenient, so strictness comes from writing the part again.
template <class Part>
Result<> read_strictly(PartKind kind, ByteView encoded, Part& part) {
    const std::string_view name = part_names[static_cast<std::size_t>(kind)];
    if (const Result<> read = read_part(encoded, part); !read) {
        return with_context(name, read.error());
    }
    const auto& drafted = draft_alone(part);
    if (const Result<> valid = validate(drafted); !valid) {
        return Error{Errc::damaged, valid.error().message};
    }
    if (!Encoding(drafted).equals(encoded)) {
        return make_error(Errc::damaged, "{}: it is not in canonical form", name);
    }
    return {};
}

constexpr std::size_t stack_capacity = 2048;

template <class Buffer>
Digest digest_with(const PartViews& parts) {
    BasicWriter<Buffer> writer;
    for (const ByteView part : parts) {
        writer.sized(part);
    }
    return Digest::of(writer.view());
}

} // namespace

Result<EncodedParts> encode(const PsoDesc& desc) {
    const Shape shape = shape_of(desc.program);
    const auto [input, state, targets] = draft(desc, shape);
    for (const Result<>& valid : {validate(desc.program), validate(input), validate(state), validate(targets),
                                  validate_patches(shape, input.topology, input.patch_size, state.dynamic)}) {
        if (!valid) {
            return valid.error();
        }
    }
    const LayoutPart layout{desc.layout};
    return EncodedParts{Encoding(desc.program).bytes(), Encoding(layout).bytes(), Encoding(input).bytes(),
                        Encoding(state).bytes(), Encoding(targets).bytes()};
}

Result<> decode(PartKind kind, ByteView encoded, PsoDesc& out) {
    switch (kind) {
    case PartKind::program: return read_strictly(kind, encoded, out.program);
    case PartKind::vertex_input: return read_strictly(kind, encoded, out.vertex_input);
    case PartKind::state: return read_strictly(kind, encoded, out.state);
    case PartKind::targets: return read_strictly(kind, encoded, out.targets);
    case PartKind::layout: break;
    }
    LayoutPart layout;
    Result<> read = read_strictly(kind, encoded, layout);
    out.layout = layout.id;
    return read;
}

Result<PsoDesc> decode(const PartViews& parts) {
    PsoDesc desc;
    for (std::size_t index = 0; index < part_count; ++index) {
        if (const Result<> read = decode(static_cast<PartKind>(index), parts[index], desc); !read) {
            return read.error();
        }
    }
    const Result<EncodedParts> again = encode(desc);
    if (!again) {
        return Error{Errc::damaged, again.error().message};
    }
    for (std::size_t index = 0; index < part_count; ++index) {
        if (as_text((*again)[index]) != as_text(parts[index])) {
            return make_error(Errc::damaged, "{}: it is not in canonical form beside the other parts",
                              part_names[index]);
        }
    }
    return desc;
}

Digest digest(const PartViews& parts) {
    constexpr std::size_t longest_varint = 10;
    std::size_t most = 0;
    for (const ByteView part : parts) {
        most += longest_varint + part.size();
    }
    return most <= stack_capacity ? digest_with<FixedBuffer<stack_capacity>>(parts) : digest_with<Bytes>(parts);
}

} // namespace pso::key

namespace pso {

Result<PsoDesc> canonical(PsoDesc desc) {
    const Result<key::EncodedParts> parts = key::encode(desc);
    if (!parts) {
        return parts.error();
    }
    // The way through the encoding keeps this and the keys from ever disagreeing.
    const auto& [program, layout, input, state, targets] = *parts;
    key::read_trusted(program, desc.program);
    key::read_trusted(input, desc.vertex_input);
    key::read_trusted(state, desc.state);
    key::read_trusted(targets, desc.targets);
    return desc;
}

Result<Digest> digest(const PsoDesc& desc) {
    const Result<key::EncodedParts> parts = key::encode(desc);
    if (!parts) {
        return parts.error();
    }
    return key::digest(key::views(*parts));
}

} // namespace pso
