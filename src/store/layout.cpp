#include "store/layout.hpp"

#include "base/hash.hpp"
#include "base/replace_file.hpp"
#include "base/text.hpp"
#include "store/shard_file.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace pso::store {
namespace {

constexpr std::size_t number_length = 16;

constexpr std::array<std::pair<FileKind, std::string_view>, 5> numbered_extensions{{
    {FileKind::set_aside, ".damaged.psolist"},
    {FileKind::journal, ".psojournal"},
    {FileKind::crash_record, ".psocrashes"},
    {FileKind::profile, ".psoprofile"},
    {FileKind::absences, ".psogone"},
}};

bool is_hex(std::string_view text, std::size_t least_length) {
    return text.size() >= least_length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Takes what follows the last `separator` off `text`. Empty if there is no separator.
std::string_view take_last(std::string_view& text, char separator) {
    const std::size_t at = text.rfind(separator);
    if (at == std::string_view::npos) {
        return {};
    }
    return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

bool take_number(std::string_view& text, char separator) {
    const std::string_view number = take_last(text, separator);
    return number.size() == number_length && is_hex(number, number_length);
}

FileKind lasting_kind_of(std::string_view name) {
    if (name == recording_name || name == list::spare_recording_name || !list::added_to(name).empty()) {
        return FileKind::recording;
    }
    for (const auto& [kind, extension] : numbered_extensions) {
        if (is_hex(name.substr(0, number_length), number_length) && name.substr(number_length) == extension) {
            return kind;
        }
    }
    return shard_named(name) ? FileKind::shard : FileKind::foreign;
}

} // namespace

std::string api_in_names(std::string_view api) {
    std::string name(api.substr(0, 16));
    std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
    return name.empty() ? "api" : name;
}

std::string folder_name(const Identity& identity) {
    Writer encoded;
    write_identity(encoded, identity);
    return fmt::format("{}-{:04x}-{:04x}-{:016x}", api_in_names(identity.api), identity.vendor_id, identity.device_id,
                       hash64(encoded.view()));
}

bool is_folder_name(std::string_view name) {
    return take_number(name, '-') && is_hex(take_last(name, '-'), 4) && is_hex(take_last(name, '-'), 4) &&
           name.find('-') == std::string_view::npos;
}

bool same_device(std::string_view folder, std::string_view other) {
    return take_number(folder, '-') && take_number(other, '-') && folder == other;
}

std::string shard_name(ShardId shard) {
    return shard == engine_shard ? "engine.psoshard" : fmt::format("{:02}.psoshard", static_cast<unsigned>(shard));
}

std::optional<ShardId> shard_named(std::string_view name) {
    const int number = name.size() < 2 ? 0 : (name[0] - '0') * 10 + (name[1] - '0');
    const auto shard = static_cast<ShardId>(std::clamp<int>(number, 0, shard_count));
    return name == shard_name(shard) ? std::optional(shard) : std::nullopt;
}

std::string numbered_name(FileKind kind, std::uint64_t number) {
    const auto found = std::find_if(numbered_extensions.begin(), numbered_extensions.end(),
                                    [&](const auto& entry) { return entry.first == kind; });
    PSOCACHE_ASSERT(found != numbered_extensions.end());
    return fmt::format("{:016x}{}", number, found->second);
}

FileKind kind_of(std::string_view name) {
    const std::string_view target = target_of(name);
    if (target.empty()) {
        return lasting_kind_of(name);
    }
    if (lasting_kind_of(target) == FileKind::foreign) {
        return FileKind::foreign;
    }
    return name.ends_with(lock_suffix) ? FileKind::lock : FileKind::temporary;
}

std::string_view target_of(std::string_view name) {
    std::string_view target = name.substr(0, name.rfind('.'));
    const bool beside = name.ends_with(lock_suffix) || (name.ends_with(temporary_suffix) && take_number(target, '.'));
    return beside ? target : std::string_view();
}

std::string join(std::string_view directory, std::string_view name) {
    return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

} // namespace pso::store
