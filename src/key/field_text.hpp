// Descriptions as text, field by field. A path is written as in C++: "state.blend.targets[0].color.src".
// Any thread may call anything here.
#pragma once

#include <psocache/desc.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pso::key {

struct FieldText {
    std::string path{};
    std::string value{};
    friend bool operator==(const FieldText&, const FieldText&) = default;
};

enum class Show : std::uint8_t {
    changed, ///< Fields that are not at their default, and what identifies each element of a list.
    all,
};

/// In declaration order. Setting each of them in a default description gives `desc` again, but for the members
/// of Vulkan state, which can be set only as a whole, in bytes.
[[nodiscard]] std::vector<FieldText> dump(const PsoDesc& desc, Show show = Show::changed);

/// Sets one field. Letter case and surrounding spaces do not matter, and an index past the end of a list grows it.
/// `invalid` names the path and lists the valid choices, and leaves `desc` as it was. Values are written as:
///   boolean        true, false, on, off, yes, no, 1, 0
///   integer        decimal, or hexadecimal after 0x
///   enumerator     its name; a Format also its number
///   set of flags   names separated by `|`, `,` or spaces, or `none`; a write mask also as `rgb`
///   id             32 hexadecimal digits, `none`, or else a name for `Id::of`
///   bytes          hexadecimal digits, or `none`
///   targets.colors and state.blend.constants: one element by index, or all of them separated by `,` or spaces
[[nodiscard]] Result<> set_field(PsoDesc& desc, std::string_view path, std::string_view value);

} // namespace pso::key
