#include "tool/list/rows.hpp"

#include "list/additions.hpp"
#include "list/list_data.hpp"
#include "store/layout.hpp"
#include "tool/paths.hpp"

#include <filesystem>

namespace pso::tool::lists {

List parse_list(std::string_view path, ByteView bytes, const Log& log, Damage damage) {
    Result<List> parsed = List::parse(bytes);
    if (parsed) {
        return *std::move(parsed);
    }
    const Error error = with_context(path, parsed.error());
    if (error.code != Errc::damaged) {
        throw Failure(error);
    }
    List intact = List::salvage(bytes);
    if (damage == Damage::salvage) {
        log.warn("{}; took the {} still intact", error.message, counted(intact.size(), "PSO"));
        return intact;
    }
    if (intact.size() == 0) {
        throw Failure(error);
    }
    fail(error.code, "{}; `psocache merge --salvage` recovers {}", error.message, counted(intact.size(), "PSO"));
}

List load_list(std::string_view path, const Log& log, Damage damage) {
    if (const std::string recording = store::join(path, list::recording_name);
        is_folder(path) && std::filesystem::is_regular_file(to_path(recording))) {
        return load_list(recording, log, damage);
    }
    List added = unwrap(list::load_additions(path, native_storage()), path);
    const Result<Bytes> bytes = native_storage().read(path, list::list_format.max_size);
    if (!bytes && bytes.error().code == Errc::not_found && added.size() > 0) {
        return added;
    }
    List list = parse_list(path, unwrap(bytes, path), log, damage);
    unwrap(list.merge(added), path);
    return list;
}

Option output_option(std::string& path) {
    return {"-o,--output", &path, "LIST", "The list to write; it may be one that is read", true};
}

void refuse_to_overwrite(const std::string& input, const std::string& output) {
    const auto native = [](const std::string& utf8) { return std::u8string(utf8.begin(), utf8.end()); };
    std::error_code missing;
    if (std::filesystem::equivalent(native(input), native(output), missing)) {
        fail(Errc::invalid, "{}: the output would replace this input, which is not a list", input);
    }
}

Answer save_list(const List& list, const std::string& path) {
    unwrap(list.save(path), path);
    return {.json = {{"pipelines", list.size()}, {"output", path}},
            .text = fmt::format("Wrote {} to {}\n", counted(list.size(), "PSO"), printable(path))};
}

std::string row_label(const List& list, std::size_t row) {
    const std::string name = list.row(row).name;
    return to_string(list.digest(row)) + (name.empty() ? "" : " " + printable(name));
}

Json row_json(const List& list, std::size_t row) {
    return {{"digest", to_string(list.digest(row))}, {"name", list.row(row).name}};
}

std::string usage_text(const Usage& usage) {
    return fmt::format("mask {:#x}, first_use {}, launches {}, last_launch {}, compile_us {}, interface {:016x}{}",
                       usage.mask, usage.first_use == Usage::never ? "never" : std::to_string(usage.first_use),
                       usage.launches, usage.last_launch, usage.compile_us,
                       static_cast<std::uint64_t>(usage.interface_hash),
                       usage.needed_ms == Usage::never ? "" : fmt::format(", needed_ms {}", usage.needed_ms));
}

Json usage_json(const Usage& usage) {
    return {{"mask", usage.mask},
            {"first_use", usage.first_use == Usage::never ? Json() : Json(usage.first_use)},
            {"needed_ms", usage.needed_ms == Usage::never ? Json() : Json(usage.needed_ms)},
            {"launches", usage.launches},
            {"last_launch", usage.last_launch},
            {"compile_us", usage.compile_us},
            {"interface", fmt::format("{:016x}", static_cast<std::uint64_t>(usage.interface_hash))}};
}

} // namespace pso::tool::lists
