#include "tool/packs.hpp"

#include "store/capture_folder.hpp"
#include "store/folder.hpp"
#include "tool/paths.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>

namespace pso::tool {

std::vector<std::string> captures_in(const std::string& directory) {
    if (store::is_capture_folder_name(from_path(resolved(directory).filename()))) {
        return {directory};
    }
    std::vector<std::string> folders;
    for (const FileInfo& entry : store::files_by_age(native_storage(), directory)) {
        if (entry.is_directory && store::is_capture_folder_name(entry.name)) {
            folders.push_back(store::join(directory, entry.name));
        }
    }
    return folders;
}

Pack load_capture(const std::string& folder, const Log& log) {
    store::Rejections rejections(log);
    return store::CaptureFolder(native_storage(), folder, rejections).read_all();
}

Pack load_pack(const std::string& path, const Log& log) {
    if (!is_folder(path)) {
        return unwrap(Pack::load(path), path);
    }
    const std::vector<std::string> folders = captures_in(path);
    if (folders.empty()) {
        fail(Errc::not_found, "{}: it is a folder, and nothing is captured in it", path);
    }
    if (folders.size() > 1) {
        fail(Errc::invalid, "{}: it has captures for several APIs; name one of {}", path, fmt::join(folders, " and "));
    }
    Pack pack = load_capture(folders[0], log);
    if (pack.api().empty()) {
        fail(Errc::not_found, "{}: nothing has been saved in it", folders[0]);
    }
    return pack;
}

Answer save_pack(const Pack& pack, const std::string& path) {
    unwrap(pack.save(path), path);
    const std::vector<list::PackItem> items = list::contents(pack);
    const auto shaders = std::ranges::count(items, list::AssetKind::shader, &list::PackItem::kind);
    const auto layouts = std::ranges::count(items, list::AssetKind::layout, &list::PackItem::kind);
    const auto passes = std::ranges::count(items, list::AssetKind::pass, &list::PackItem::kind);
    return {.json = {{"api", pack.api()},
                     {"shaders", shaders},
                     {"layouts", layouts},
                     {"passes", passes},
                     {"features", std::vector(pack.features().begin(), pack.features().end())}},
            .text = fmt::format("Wrote {} for {} (shaders: {}, layouts: {}, passes: {})\n", printable(path), pack.api(),
                                shaders, layouts, passes)};
}

} // namespace pso::tool
