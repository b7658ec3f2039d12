#include "support/containers.hpp"

#include "dxbc/semantic.hpp"

namespace pso::test {
namespace {

using dxbc::Register;
using Words = std::vector<std::uint32_t>;

std::uint32_t word_of(std::size_t size) {
    return static_cast<std::uint32_t>(size);
}

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

Words words_of(std::string text) {
    text.resize((text.size() / 4 + 1) * 4);
    Words words;
    for (Reader in(as_bytes(text)); !in.rest().empty();) {
        words.push_back(in.fixed<std::uint32_t>());
    }
    return words;
}

/// `head`, the number of parts, their offsets, and each part's tag, size and words. Containers and their runtime data
/// both look like this.
Words with_parts(Words head, const std::vector<std::pair<std::uint32_t, Words>>& parts) {
    head.push_back(word_of(parts.size()));
    const std::size_t start = head.size() + parts.size();
    Words body;
    for (const auto& [tag, words] : parts) {
        head.push_back(word_of(4 * (start + body.size())));
        append(body, {tag, word_of(4 * words.size())});
        append(body, words);
    }
    append(head, body);
    return head;
}

std::uint32_t four_letters(const char* name) {
    return words_of(name).front();
}

Bytes container_of(const std::vector<std::pair<std::uint32_t, Words>>& parts) {
    Words words = with_parts({four_letters("DXBC"), 0, 0, 0, 0, 1, 0}, parts);
    words[6] = word_of(4 * words.size());
    Writer out;
    for (const std::uint32_t word : words) {
        out.fixed(word);
    }
    return std::move(out).take();
}

std::uint32_t number_of(Stage stage) {
    std::uint32_t number = 0;
    while (dxbc::stage_numbered(number) != stage) {
        ++number;
    }
    return number;
}

Words signature_of(const std::vector<std::string>& semantics, Bytecode bytecode) {
    const bool wide = bytecode == Bytecode::dxil;
    Words words{word_of(semantics.size()), 8};
    Words names;
    for (std::string_view text : semantics) {
        const bool is_read = !text.ends_with('?');
        const dxbc::Semantic semantic = dxbc::Semantic::parse(text.substr(0, text.find('?'))).value();
        const std::uint32_t name = word_of(8 + semantics.size() * (wide ? 32 : 24) + 4 * names.size());
        const std::uint32_t masks = is_read ? 0x0f0f : 0x000f;
        append(words,
               wide ? Words{0, name, semantic.index, 0, 3, 0, masks, 0} : Words{name, semantic.index, 0, 3, 0, masks});
        append(names, words_of(semantic.name));
    }
    append(words, names);
    return words;
}

Words declarations_of(const ShaderSample& shader) {
    constexpr std::array<std::uint32_t, 4> opcodes{88, 156, 89, 90};
    const bool has_spaces = shader.bytecode == Bytecode::model_5_1;
    // It starts with a block of constants, whose length is a word of its own.
    Words words{number_of(shader.stage) << 16 | (has_spaces ? 0x51 : 0x50), 0, 53, 3, 88};
    for (const auto& [kind, space, number] : shader.registers) {
        const std::uint32_t opcode = opcodes.at(static_cast<std::size_t>(kind));
        append(words, has_spaces ? Words{7 << 24 | opcode, 0x00307e46, 9, number, number, 0, space}
                                 : Words{4 << 24 | opcode, 0x00107000, number, 0});
    }
    if (shader.calls_extensions) {
        append(words, has_spaces ? Words{7 << 24 | 158, 0x0031ee46, 9, 7, 7, 256, 0}
                                 : Words{4 << 24 | 158, 0x0011e000, 7, 256});
    }
    words[1] = word_of(words.size());
    return words;
}

Words validation_of(const ShaderSample& shader) {
    constexpr std::array<std::uint32_t, 4> types{3, 6, 2, 1};
    Words words{8, 0, 0, word_of(shader.registers.size()), 24};
    for (const auto& [kind, space, number] : shader.registers) {
        append(words, {types.at(static_cast<std::size_t>(kind)), space, number, number, 0, 0});
    }
    if (shader.calls_extensions) {
        ++words[3];
        append(words, {9, 0, 7, 7, 0, 0});
    }
    return words;
}

} // namespace

Bytes shader_container(const ShaderSample& shader) {
    const Words inputs = signature_of(shader.inputs, shader.bytecode);
    const Words outputs = signature_of(shader.outputs, shader.bytecode);
    if (shader.bytecode != Bytecode::dxil) {
        return container_of({{four_letters("ISGN"), inputs},
                             {four_letters("OSGN"), outputs},
                             {four_letters("SHEX"), declarations_of(shader)}});
    }
    return container_of({{four_letters("ISG1"), inputs},
                         {four_letters("OSG1"), outputs},
                         {four_letters("PSV0"), validation_of(shader)},
                         {four_letters("DXIL"), {number_of(shader.stage) << 16 | 0x60}}});
}

Bytes library_container(const std::vector<ExportSample>& exports) {
    Words names{0};
    Words indices;
    Words resources{0, 32};
    Words functions{0, 28};
    Words subobjects{0, 24};
    for (const ExportSample& one : exports) {
        const std::uint32_t name = word_of(4 * names.size());
        append(names, words_of(one.name));
        if (one.stage == Stage::dxil_export) {
            ++subobjects[0];
            append(subobjects, {11, name, 0, 0, 0, 0});
            continue;
        }
        ++functions[0];
        append(functions, {word_of(4 * names.size()), name, word_of(indices.size()), ~0U, number_of(one.stage),
                           one.payload_size, 0});
        append(names, words_of("\1?" + one.name + "@@YAXXZ"));
        indices.push_back(word_of(one.registers.size()));
        for (const auto& [kind, space, number] : one.registers) {
            indices.push_back(resources[0]++);
            append(resources, {static_cast<std::uint32_t>(kind), 0, 0, space, number, number, 0, 0});
        }
    }
    return container_of(
        {{four_letters("RDAT"),
          with_parts({0x10}, {{1, names}, {2, indices}, {3, resources}, {4, functions}, {6, subobjects}})},
         {four_letters("DXIL"), {6 << 16 | 0x63}}});
}

Bytes root_signature_container(const std::vector<RangeSample>& ranges) {
    Words words{2, word_of(ranges.size()), 24, 0, 0, 0};
    Words tables;
    for (const auto& [first, count, visibility] : ranges) {
        const std::uint32_t table = word_of(24 + 12 * ranges.size() + 4 * tables.size());
        append(words, {0, visibility, table});
        append(tables, {1, table + 8, static_cast<std::uint32_t>(first.kind), count, first.number, first.space, 0, 0});
    }
    append(words, tables);
    return container_of({{four_letters("RTS0"), words}});
}

} // namespace pso::test
