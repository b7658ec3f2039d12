#include "dxbc/root_signature.hpp"

namespace pso::dxbc {
namespace {

constexpr std::uint32_t visible_to_all = 0;
constexpr std::uint32_t descriptor_table = 0;

bool is_visible(std::uint32_t visibility, Stage stage) {
    using enum Stage;
    constexpr std::array stages{vertex, tess_control, tess_evaluation, geometry, fragment, task, mesh};
    const auto place = static_cast<std::size_t>(std::ranges::find(stages, stage) - stages.begin());
    return visibility == visible_to_all || place == stages.size() || visibility == place + 1;
}

} // namespace

std::optional<RootSignature> RootSignature::read(ByteView container) {
    PartReader in(find_part(container, "RTS0").value_or(ByteView()));
    const std::uint32_t version = in.word(0);
    if (version < 1 || version > 3) {
        return std::nullopt;
    }
    RootSignature signature;
    std::vector<Range>& ranges = signature.ranges_;
    for (std::uint64_t index = 0, count = in.count(0, 1); index < count && ranges.size() <= most_rows; ++index) {
        const std::uint64_t parameter = in.word(0, 2) + 12 * index;
        const std::uint32_t type = in.word(parameter);
        const std::uint32_t visibility = in.word(parameter, 1);
        const std::uint64_t body = in.word(parameter, 2);
        if (type != descriptor_table) {
            // Constants and a root CBV come first.
            const RegisterKind kind = type <= 2 ? RegisterKind::cbv : type == 3 ? RegisterKind::srv : RegisterKind::uav;
            ranges.push_back({{kind, in.word(body, 1), in.word(body)}, 1, visibility});
            continue;
        }
        for (std::uint64_t row = 0, rows = in.count(body); row < rows; ++row) {
            const std::uint64_t at = in.word(body, 1) + row * (version == 1 ? 20 : 24);
            ranges.push_back({{static_cast<RegisterKind>(in.word(at) & 3), in.word(at, 3), in.word(at, 2)},
                              in.word(at, 1),
                              visibility});
        }
    }
    for (std::uint64_t index = 0, count = in.count(0, 3); index < count; ++index) {
        const std::uint64_t at = in.word(0, 4) + index * (version == 3 ? 56 : 52);
        ranges.push_back({{RegisterKind::sampler, in.word(at, 11), in.word(at, 10)}, 1, in.word(at, 12)});
    }
    return in.ok() && ranges.size() <= most_rows ? std::optional(std::move(signature)) : std::nullopt;
}

bool RootSignature::binds(const Register& slot, Stage stage) const {
    return std::ranges::any_of(ranges_, [&](const Range& range) {
        return range.first.kind == slot.kind && range.first.space == slot.space && range.first.number <= slot.number &&
               slot.number - range.first.number < range.count && is_visible(range.visibility, stage);
    });
}

} // namespace pso::dxbc
