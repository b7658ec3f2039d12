#include "list/additions.hpp"

#include "base/text.hpp"
#include "list/list_data.hpp"

#include <algorithm>

namespace pso::list {
namespace {

constexpr std::string_view addition_suffix = ".psoadd";
constexpr std::size_t addition_digits = 16;

bool is_recording(std::string_view name) {
    return name == recording_name || name == spare_recording_name;
}

} // namespace

std::string addition_name(std::string_view list, std::uint64_t number) {
    return fmt::format("{}.{:016x}{}", list, number, addition_suffix);
}

std::string_view added_to(std::string_view name) {
    if (!name.ends_with(addition_suffix)) {
        return {};
    }
    name.remove_suffix(addition_suffix.size());
    const std::string_view list = name.substr(0, name.rfind('.'));
    const std::string_view number = name.substr(std::min(list.size() + 1, name.size()));
    const bool numbered =
        number.size() == addition_digits && number.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    return numbered && is_recording(list) ? list : std::string_view();
}

std::vector<FileInfo> additions_among(std::span<const FileInfo> files, std::string_view list) {
    std::vector<FileInfo> additions;
    std::copy_if(files.begin(), files.end(), std::back_inserter(additions),
                 [&](const FileInfo& file) { return !file.is_directory && added_to(file.name) == list; });
    std::sort(additions.begin(), additions.end(), [](const FileInfo& a, const FileInfo& b) { return a.name < b.name; });
    return additions;
}

Result<List> load_additions(std::string_view path, Storage& storage) {
    const std::size_t name_at = path.find_last_of("/\\") + 1;
    const std::string directory(path.substr(0, name_at));
    List added;
    const Result<std::vector<FileInfo>> files =
        is_recording(path.substr(name_at)) ? storage.list(directory.empty() ? "." : directory) : Error{};
    if (!files) {
        return added;
    }
    for (const FileInfo& file : additions_among(*files, path.substr(name_at))) {
        const Result<Bytes> bytes = storage.read(directory + file.name, list_format.max_size);
        if (!bytes && bytes.error().code != Errc::not_found) {
            return bytes.error();
        }
        if (const Result<> merged = bytes ? added.merge(List::salvage(*bytes)) : Result<>(); !merged) {
            return merged.error();
        }
    }
    return added;
}

} // namespace pso::list
