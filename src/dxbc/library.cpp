// The part "RDAT" of a DXIL library: a version, then the offsets of tables that each start with a type and a size.
#include "dxbc/shader.hpp"

namespace pso::dxbc {
namespace {

enum class TableType : std::uint8_t { names = 1, indices = 2, resources = 3, functions = 4, subobjects = 6 };

constexpr std::uint32_t runtime_data_version = 0x10;
constexpr std::uint32_t object_config_kind = 0;
constexpr std::uint32_t hit_group_kind = 11;
constexpr std::uint32_t no_indices = 0xffffffff;

ByteView table_of(PartReader& data, TableType type) {
    for (std::uint32_t index = 0, count = data.count(0, 1); index < count; ++index) {
        if (const std::uint64_t start = data.word(8, index); data.word(start) == static_cast<std::uint32_t>(type)) {
            return data.bytes(start + 8, data.word(start, 1));
        }
    }
    return {};
}

/// Calls `use` with a way to read the words of each row. False if the table is malformed.
template <class Use>
bool each_row(ByteView table, const Use& use) {
    PartReader in(table);
    for (std::uint64_t row = 0, count = table.empty() ? 0 : in.count(0); row < count && in.ok(); ++row) {
        use([&](std::uint32_t index) { return in.word(8 + row * in.word(0, 1), index); });
    }
    return in.ok();
}

} // namespace

std::optional<Library> read_library(ByteView container) {
    PartReader data(find_part(container, "RDAT").value_or(ByteView()));
    if (data.word(0) != runtime_data_version) {
        return std::nullopt;
    }
    PartReader names(table_of(data, TableType::names));
    PartReader indices(table_of(data, TableType::indices));
    Library library;
    const auto add_resource = [&](const auto& word) {
        library.registers.push_back({static_cast<RegisterKind>(word(0) & 3), word(3), word(4)});
    };
    const auto add_function = [&](const auto& word) {
        const Stage stage = stage_numbered(word(4)).value_or(Stage::dxil_export);
        const bool traced = stage >= Stage::ray_generation;
        const std::uint64_t list = std::uint64_t{4} * word(2);
        library.exports.push_back({.name = names.name(word(1)),
                                   .mangled_name = names.name(word(0)),
                                   .stage = traced ? stage : Stage::dxil_export,
                                   .payload_size = word(5),
                                   .attribute_size = word(6),
                                   .resources = word(2) == no_indices
                                                    ? ByteView()
                                                    : indices.bytes(list + 4, std::uint64_t{4} * indices.count(list))});
    };
    const auto add_subobject = [&](const auto& word) {
        library.exports.push_back({.name = names.name(word(1)),
                                   .is_hit_group = word(0) == hit_group_kind,
                                   .object_flags = word(0) == object_config_kind ? word(2) : 0});
    };
    const bool read = each_row(table_of(data, TableType::resources), add_resource) &&
                      each_row(table_of(data, TableType::functions), add_function) &&
                      each_row(table_of(data, TableType::subobjects), add_subobject);
    return read && data.ok() && names.ok() && indices.ok() ? std::optional(std::move(library)) : std::nullopt;
}

const Export* Library::find(std::string_view name) const {
    const auto found =
        std::ranges::find_if(exports, [&](const Export& one) { return one.name == name || one.mangled_name == name; });
    return found != exports.end() ? &*found : nullptr;
}

std::vector<Register> Library::registers_of(const Export& function) const {
    std::vector<Register> used;
    for (Reader in(function.resources); !in.rest().empty();) {
        if (const auto position = in.fixed<std::uint32_t>(); position < registers.size()) {
            used.push_back(registers[position]);
        }
    }
    return used;
}

} // namespace pso::dxbc
