#include "dxbc/container.hpp"

#include "base/text.hpp"

namespace pso::dxbc {
namespace {

// After the magic, a digest and a version.
constexpr std::uint64_t size_offset = 24;
constexpr std::uint64_t part_count_offset = 28;

} // namespace

bool is_container(ByteView bytes) {
    PartReader header(bytes);
    return as_text(header.bytes(0, 4)) == "DXBC" && header.word(size_offset) <= bytes.size() && header.ok();
}

std::optional<ByteView> find_part(ByteView container, std::string_view name) {
    PartReader in(is_container(container) ? container : ByteView());
    for (std::uint32_t index = 0, count = in.count(part_count_offset); index < count; ++index) {
        const std::uint64_t start = in.word(part_count_offset, index + 1);
        if (as_text(in.bytes(start, 4)) == name) {
            const ByteView part = in.bytes(start + 8, in.word(start, 1));
            return in.ok() ? std::optional(part) : std::nullopt;
        }
    }
    return std::nullopt;
}

ByteView PartReader::bytes(std::uint64_t offset, std::uint64_t size) {
    ok_ = ok_ && offset <= part_.size() && size <= part_.size() - offset;
    return ok_ ? part_.subspan(static_cast<std::size_t>(offset), static_cast<std::size_t>(size)) : ByteView();
}

std::uint32_t PartReader::word(std::uint64_t offset, std::uint64_t index) {
    return Reader(bytes(offset + 4 * index, 4)).fixed<std::uint32_t>();
}

std::uint32_t PartReader::count(std::uint64_t offset, std::uint64_t index) {
    const std::uint32_t rows = word(offset, index);
    ok_ = ok_ && rows <= std::min(most_rows, part_.size() / 4);
    return ok_ ? rows : 0;
}

std::string_view PartReader::name(std::uint64_t offset) {
    const std::string_view text =
        as_text(bytes(offset, std::min<std::uint64_t>(part_.size() - offset, longest_name + 1)));
    const std::size_t end = text.find('\0');
    ok_ = ok_ && end != std::string_view::npos;
    return ok_ ? text.substr(0, end) : std::string_view();
}

std::string to_string(const Register& slot) {
    return fmt::format("{}{}, space{}", std::string_view("tubs")[static_cast<std::size_t>(slot.kind)], slot.number,
                       slot.space);
}

std::optional<Stage> stage_numbered(std::uint32_t number) {
    using enum Stage;
    // 6 is a library.
    constexpr std::optional<Stage> stages[] = {fragment,    vertex, geometry,       tess_control, tess_evaluation,
                                               compute,     {},     ray_generation, intersection, any_hit,
                                               closest_hit, miss,   callable,       mesh,         task};
    return number < std::size(stages) ? stages[number] : std::nullopt;
}

} // namespace pso::dxbc
