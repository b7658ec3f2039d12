// A large recording is not rewritten for each save. New rows go into small lists beside it, called additions, which are
// read with it and later folded into it.
#pragma once

#include <psocache/list.hpp>
#include <psocache/storage.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso::list {

inline constexpr std::string_view recording_name = "recorded.psolist";
/// Recording goes on here while `recording_name` is beyond this version of the library.
inline constexpr std::string_view spare_recording_name = "recorded-v1.psolist";

/// "<list>.<16 hexadecimal digits>.psoadd". Additions are merged in the order of their numbers.
[[nodiscard]] std::string addition_name(std::string_view list, std::uint64_t number);
/// The name of the recording that the file `name` is an addition to; empty if it is none.
[[nodiscard]] std::string_view added_to(std::string_view name);

/// The additions to the list named `list` among the files of its directory, in order.
[[nodiscard]] std::vector<FileInfo> additions_among(std::span<const FileInfo> files, std::string_view list);

/// The intact rows of all additions to the list at `path`. Read them before the list itself, so that none is missed if
/// another process folds them in meanwhile.
[[nodiscard]] Result<List> load_additions(std::string_view path, Storage& storage);

} // namespace pso::list
