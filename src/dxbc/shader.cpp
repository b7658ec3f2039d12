#include "dxbc/shader.hpp"

namespace pso::dxbc {
namespace {

struct SignaturePart {
    std::string_view name;
    std::uint32_t stride;
    bool has_stream; ///< Each element starts with one more word.
};

constexpr SignaturePart input_parts[] = {{"ISGN", 24, false}, {"ISG1", 32, true}};
constexpr SignaturePart output_parts[] = {
    {"OSGN", 24, false}, {"OSG5", 28, true}, {"OSG1", 32, true}, {"PCSG", 24, false}, {"PSG1", 32, true}};

/// No stage has a tenth as many.
constexpr std::uint32_t most_elements = 1024;

enum class Elements : std::uint8_t { all, read_from_earlier };

std::optional<std::vector<Semantic>> read_signatures(ByteView container, std::span<const SignaturePart> parts,
                                                     Elements wanted) {
    std::optional<std::vector<Semantic>> found;
    for (const SignaturePart& part : parts) {
        const std::optional<ByteView> bytes = find_part(container, part.name);
        if (!bytes) {
            continue;
        }
        PartReader in(*bytes);
        const std::uint32_t count = in.count(0);
        std::vector<Semantic>& semantics = found ? *found : found.emplace();
        for (std::uint64_t index = 0; index < std::min(count, most_elements); ++index) {
            const std::uint64_t at = in.word(0, 1) + index * part.stride + (part.has_stream ? 4 : 0);
            Semantic semantic = Semantic::of(in.name(in.word(at)), in.word(at, 1));
            const bool from_system = in.word(at, 2) != 0 || semantic.name.starts_with("SV_");
            const bool is_read = (in.word(at, 5) & 0xff00) != 0;
            if (wanted == Elements::all || (is_read && !from_system)) {
                semantics.push_back(std::move(semantic));
            }
        }
        if (!in.ok() || count > most_elements) {
            return std::nullopt;
        }
    }
    return found;
}

std::optional<RegisterKind> declared_by(std::uint32_t opcode) {
    switch (opcode) {
    case 88:
    case 161:
    case 162: return RegisterKind::srv;
    case 89: return RegisterKind::cbv;
    case 90: return RegisterKind::sampler;
    case 156:
    case 157:
    case 158: return RegisterKind::uav;
    default: return std::nullopt;
    }
}

/// From the declarations among DXBC's instructions, since games often strip its reflection.
std::vector<Register> declared_registers(ByteView code, bool& may_call_extensions) {
    constexpr std::uint32_t custom_data = 53;
    constexpr std::uint32_t structured_uav = 158;
    constexpr std::uint32_t extension_stride = 256;
    PartReader in(code);
    // From shader model 5.1 on, the first index is an id, and the last word is the space.
    const bool has_spaces = (in.word(0) & 0xff) >= 0x51;
    std::vector<Register> registers;
    std::uint64_t length = 0;
    for (std::uint64_t at = 2; at < in.word(0, 1) && registers.size() < most_rows; at += length) {
        const std::uint32_t opcode = in.word(0, at) & 0x7ff;
        length = opcode == custom_data ? in.word(0, at + 1) : in.word(0, at) >> 24 & 0x7f;
        if (length == 0) {
            return {};
        }
        if (const std::optional<RegisterKind> kind = declared_by(opcode)) {
            may_call_extensions |=
                opcode == structured_uav && in.word(0, at + length - (has_spaces ? 2 : 1)) == extension_stride;
            // The top bit of the opcode's token, and of the operand's, says that another follows.
            std::uint64_t index = at;
            for (int tokens = 0; tokens < 2 && index < at + length; ++index) {
                tokens += in.word(0, index) >> 31 == 0 ? 1 : 0;
            }
            registers.push_back(
                {*kind, has_spaces ? in.word(0, at + length - 1) : 0, in.word(0, index + (has_spaces ? 1 : 0))});
        }
    }
    return in.ok() ? registers : std::vector<Register>();
}

/// From the part that DXIL has for the runtime's own validation.
std::vector<Register> validated_registers(ByteView part, bool& may_call_extensions) {
    using enum RegisterKind;
    constexpr RegisterKind kinds[] = {sampler, cbv, srv, srv, srv, uav, uav, uav, uav};
    PartReader in(part);
    const std::uint64_t table = 4 + std::uint64_t{in.word(0)};
    std::vector<Register> registers;
    for (std::uint64_t index = 0, count = in.count(table); index < count; ++index) {
        const std::uint64_t at = table + 8 + index * in.word(table, 1);
        if (const std::uint32_t type = in.word(at) - 1; type < std::size(kinds)) {
            // The last type has a counter. Strides are not told.
            may_call_extensions |= type + 1 == std::size(kinds);
            registers.push_back({kinds[type], in.word(at, 1), in.word(at, 2)});
        }
    }
    return in.ok() ? registers : std::vector<Register>();
}

} // namespace

Shader read_shader(ByteView container) {
    Shader shader{
        .inputs =
            read_signatures(container, input_parts, Elements::read_from_earlier).value_or(std::vector<Semantic>()),
        .outputs = read_signatures(container, output_parts, Elements::all)};
    for (const std::string_view name : {"DXIL", "SHEX", "SHDR"}) {
        if (const std::optional<ByteView> code = find_part(container, name); code && code->size() >= 4) {
            shader.stage = stage_numbered(PartReader(*code).word(0) >> 16);
            shader.registers = name == "DXIL" ? validated_registers(find_part(container, "PSV0").value_or(ByteView()),
                                                                    shader.may_call_extensions)
                                              : declared_registers(*code, shader.may_call_extensions);
            break;
        }
    }
    return shader;
}

} // namespace pso::dxbc
