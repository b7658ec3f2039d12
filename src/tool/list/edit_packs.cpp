#include "tool/list/edit_packs.hpp"

#include "list/pack_contents.hpp"
#include "tool/list/rows.hpp"
#include "tool/packs.hpp"
#include "tool/paths.hpp"

#include <set>

namespace pso::tool::lists {

bool names_a_pack(std::string_view path) {
    return path.ends_with(".psopack");
}

Answer merge_packs(std::span<const std::string> inputs, const std::string& output, const Log& log) {
    check_output(output, {});
    std::optional<Pack> merged;
    std::size_t replaced = 0;
    for (const std::string& path : inputs) {
        const Pack pack = load_pack(path, log);
        if (merged && merged->api() != pack.api()) {
            fail(Errc::invalid, "{}: it is for {}, but {} is for {}", path, pack.api(), inputs[0], merged->api());
        }
        for (const list::PackItem& item : list::merge(merged ? *merged : merged.emplace(pack.api()), pack)) {
            log.warn("{}: its {} {} differs from an earlier input's, and takes its place", path, to_string(item.kind),
                     item.name.empty() ? to_string(item.id) : item.name);
            ++replaced;
        }
    }
    Answer answer = save_pack(*merged, output);
    answer.json.update({{"output", output}, {"packs", inputs.size()}, {"replaced", replaced}});
    return answer;
}

Answer prune_pack(const std::string& input, std::span<const std::string> lists, const std::string& output,
                  const Log& log) {
    check_output(output, lists);
    std::set<list::AssetKey> named;
    for (const std::string& path : lists) {
        const List rows = load_list(path, log);
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const std::vector<list::AssetKey> assets = list::assets_of(
                unwrap(rows.desc(row), fmt::format("{}: cannot tell what PSO {} needs", path, row_label(rows, row))));
            named.insert(assets.begin(), assets.end());
        }
    }
    const Pack pack = load_pack(input, log);
    Pack kept(pack.api());
    kept.set_features({pack.features().begin(), pack.features().end()});
    std::size_t removed = 0;
    for (const list::PackItem& item : list::contents(pack)) {
        named.contains({item.kind, item.id}) ? list::add(kept, item) : (void)++removed;
    }
    Answer answer = save_pack(kept, output);
    answer.json.update({{"output", output}, {"removed", removed}});
    answer.text += fmt::format("Dropped {} that no row names\n", counted(removed, "asset"));
    return answer;
}

} // namespace pso::tool::lists
