#pragma once

#include "tool/list/rows.hpp"

#include <span>
#include <string>
#include <vector>

namespace pso::tool::lists {

struct Merged {
    List list;
    std::vector<std::string> repeated; ///< The inputs whose launches another input had already counted.
};

/// Like `List::merge`, but a recording counts once however often it is given: under another name, or inside the result
/// of an earlier merge. Only one of the files is in memory at a time.
[[nodiscard]] Merged merge_recordings(std::span<const std::string> paths, const Log& log, Damage damage);

/// Has a list that was made from the rows of `source` remember the recordings of that one, for `merge_recordings`.
void inherit_recordings(const List& source, List& made);

} // namespace pso::tool::lists
