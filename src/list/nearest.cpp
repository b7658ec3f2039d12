// Finds the row most like a description. Rows are compared by their part numbers, and a distinct part is decoded at
// most once, and only if a row that has it could still win.
#include "list/list_data.hpp"

#include <algorithm>
#include <limits>

namespace pso::list {
namespace {

class NearestSearch {
public:
    NearestSearch(const detail::ListData& data, const PsoDesc& wanted, const key::PartViews& parts)
        : data_(data), wanted_(wanted), trial_(wanted), program_(parts[0]) {
        for (std::size_t part = 0; part < parts.size(); ++part) {
            wanted_ids_[part] = data.tables[part].find(parts[part]).value_or(absent);
            distances_[part].resize(data.tables[part].size(), unmeasured);
        }
        for (const ShaderStage& stage : wanted.program.stages) {
            Writer id;
            id.id(stage.shader);
            shaders_.push_back(std::move(id).take());
        }
    }

    std::optional<Nearest> run() {
        // Nearly every miss is a known program in a new state, and then no other program needs a look.
        for (std::size_t row = 0; wanted_ids_[0] != absent && row < data_.keys.size(); ++row) {
            if (data_.keys[row][0] == wanted_ids_[0]) {
                consider(row, 0);
            }
        }
        if (!best_) {
            for (std::size_t row = 0; row < data_.keys.size(); ++row) {
                consider(row, program_distance(data_.keys[row][0]));
            }
        }
        if (!best_) {
            return std::nullopt;
        }
        return Nearest{.row = *best_, .differences = differences(wanted_, best_desc_)};
    }

private:
    static constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();
    static constexpr std::uint32_t unmeasured = absent;
    static constexpr std::uint32_t unreadable = 1U << 28;
    /// More than the bytes in which two programs can differ.
    static constexpr std::uint32_t missing_shader = 2 * key::max_part_size;

    /// The distance of the program, then the number of other fields that differ.
    using Score = std::pair<std::uint32_t, std::uint32_t>;

    void consider(std::size_t row, std::uint32_t program) {
        const PartIds& parts = data_.keys[row];
        Score at_least{program, 0};
        for (std::size_t part = 1; part < parts.size(); ++part) {
            at_least.second += parts[part] != wanted_ids_[part] ? 1 : 0;
        }
        if (at_least >= best_score_) {
            return;
        }
        Score score{program, 0};
        for (std::size_t part = 1; part < parts.size(); ++part) {
            score.second += field_distance(part, parts[part]);
        }
        if (score >= best_score_ || score.second >= unreadable) {
            return;
        }
        if (Result<PsoDesc> desc = key::decode(data_.encoded(row))) {
            best_ = row;
            best_score_ = score;
            best_desc_ = *std::move(desc);
        }
    }

    std::uint32_t field_distance(std::size_t part, std::uint32_t id) {
        std::uint32_t& distance = distances_[part][id];
        if (id == wanted_ids_[part]) {
            return 0;
        }
        if (distance == unmeasured) {
            trial_ = wanted_;
            const bool readable{key::decode(static_cast<key::PartKind>(part), data_.tables[part][id], trial_)};
            distance = readable ? static_cast<std::uint32_t>(differences(wanted_, trial_).size()) : unreadable;
        }
        return distance;
    }

    /// Programs are too many to decode. Those that lack wanted shaders rank by how many; those that have them all, by
    /// the bytes that differ, which is about one for each constant.
    std::uint32_t program_distance(std::uint32_t id) {
        std::uint32_t& distance = distances_[0][id];
        if (distance != unmeasured) {
            return distance;
        }
        const ByteView known = data_.table(Table::program)[id];
        distance = 0;
        for (const Bytes& shader : shaders_) {
            distance += as_text(known).find(as_text(shader)) == std::string_view::npos ? missing_shader : 0;
        }
        if (distance == 0) {
            const auto [common, longer] = std::minmax({known.size(), program_.size()});
            distance = static_cast<std::uint32_t>(longer - common);
            for (std::size_t i = 0; i < common; ++i) {
                distance += known[i] != program_[i] ? 1 : 0;
            }
        }
        return distance;
    }

    const detail::ListData& data_;
    const PsoDesc& wanted_;
    PsoDesc trial_;
    ByteView program_;
    std::vector<Bytes> shaders_;
    PartIds wanted_ids_{};
    std::array<std::vector<std::uint32_t>, key::part_count> distances_;
    std::optional<std::size_t> best_;
    Score best_score_{absent, absent};
    PsoDesc best_desc_;
};

} // namespace
} // namespace pso::list

namespace pso {

std::optional<Nearest> List::nearest(const PsoDesc& desc) const {
    const Result<PsoDesc> wanted = canonical(desc);
    const Result<key::EncodedParts> parts = key::encode(desc);
    if (!wanted || !parts) {
        return std::nullopt;
    }
    return list::NearestSearch(*data_, *wanted, key::views(*parts)).run();
}

} // namespace pso
