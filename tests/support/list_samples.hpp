// Lists for tests, among them ones that only a later version of the library could write.
#pragma once

#include "list/list_data.hpp"
#include "support/results.hpp"
#include "support/samples.hpp"

#include <initializer_list>
#include <string>
#include <utility>

namespace pso::test {

[[nodiscard]] inline List list_of(std::initializer_list<std::pair<PsoDesc, Row>> rows) {
    List list;
    for (const auto& [desc, row] : rows) {
        must(list.add(desc, row));
    }
    return list;
}

/// Adds `desc` with one more field in its render state, under a tag that this version does not know.
inline std::size_t add_row_from_later_version(List& list, const PsoDesc& desc) {
    key::EncodedParts parts = must(key::encode(desc));
    Bytes& state = parts[static_cast<std::size_t>(key::PartKind::state)];
    state.push_back(std::byte{100});
    state.push_back(std::byte{1});
    detail::ListData& data = detail::ListData::of(list);
    return data.insert(data.intern(key::views(parts)), {});
}

/// `desc` with multisampling.
[[nodiscard]] inline PsoDesc with_samples(PsoDesc desc, std::uint32_t samples) {
    desc.targets.samples = samples;
    return desc;
}

} // namespace pso::test
