#pragma once

#include "base/text.hpp"
#include "key/fields.hpp"

namespace pso::key {

template <class... Args>
[[nodiscard]] Error refuse(const Path& path, fmt::format_string<Args...> why, Args&&... args) {
    return {Errc::invalid, path.text() + ": " + fmt::format(why, std::forward<Args>(args)...)};
}

/// Whether the stages, groups, parts and libraries of a program suit its kind and each other. Each of its fields must
/// be valid on its own. Any thread may call it.
[[nodiscard]] Result<> validate_composition(const Path& path, const Program& program);

} // namespace pso::key
