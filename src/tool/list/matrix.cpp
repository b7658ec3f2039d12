#include "tool/list/commands.hpp"
#include "tool/list/matrix_file.hpp"
#include "tool/list/rows.hpp"

#include <psocache/list_tools.hpp>

namespace pso::tool::lists {
namespace {

struct MatrixArguments {
    std::string matrix;
    std::string output;
    std::optional<std::uint64_t> max_combinations;
};

Synopsis describe_matrix(MatrixArguments& arguments) {
    return {"matrix",
            "Expand a file of axes into a list, with no GPU",
            "psocache matrix forward.json -o forward.psolist",
            {{"MATRIX", &arguments.matrix, "FILE", "The axes, exclusions and groups, as JSON", true},
             output_option(arguments.output),
             {"--max-combinations", &arguments.max_combinations, "N",
              "Refuse a larger product (default 1000000, at most 4000000)"}}};
}

void report_axes(const Matrix& matrix, const Expansion& expansion, Answer& answer) {
    Json& axes = answer.json["axes"] = Json::array();
    answer.text += fmt::format("\n{:<24} {:>8} {:>14} {:>16}\n", "axis", "values", "multiplies by", "PSOs without it");
    for (std::size_t i = 0; i < matrix.axes.size(); ++i) {
        const Matrix::Axis& axis = matrix.axes[i];
        const std::size_t without = expansion.without_axis[i];
        const double factor = static_cast<double>(expansion.list.size()) / static_cast<double>(without);
        axes.push_back(
            {{"name", axis.name}, {"values", axis.values.size()}, {"factor", factor}, {"pipelines_without", without}});
        answer.text +=
            fmt::format("{:<24} {:>8} {:>14.2f} {:>16}\n", printable(axis.name), axis.values.size(), factor, without);
    }
}

void report_folding(const List& list, Answer& answer) {
    // `Dynamic` is in the order in which Vulkan gained its members, so each tier is a prefix of it.
    static constexpr std::pair<std::string_view, Dynamic> tiers[] = {{"Vulkan 1.0", Dynamic::stencil_reference},
                                                                     {"Vulkan 1.3", Dynamic::primitive_restart},
                                                                     {"every extension", Dynamic::depth_range}};
    Json& folding = answer.json["folding"] = Json::array();
    answer.text += fmt::format("\n{:<33} {:>14} {:>16}\n", "folding the dynamic state of", "saves", "leaves");
    for (const auto& [name, last] : tiers) {
        const std::size_t left =
            count_folded(list, DynamicSet::from_bits((std::uint64_t{2} << static_cast<unsigned>(last)) - 1));
        folding.push_back({{"dynamic_state", name}, {"pipelines", left}, {"saved", list.size() - left}});
        answer.text += fmt::format("{:<33} {:>14} {:>16}\n", name, list.size() - left, left);
    }
}

Answer run_matrix(const MatrixArguments& arguments, const Context& /*context*/) {
    refuse_to_overwrite(arguments.matrix, arguments.output);
    const std::unique_ptr<const JsonNode> root = read_typed_json(arguments.matrix);
    Matrix matrix = read_matrix(*root);
    matrix.max_combinations = arguments.max_combinations.value_or(matrix.max_combinations);

    const Result<Expansion> expansion = expand(matrix);
    if (!expansion) {
        root->at("axes").mistake(expansion.error().message);
    }
    if (expansion->list.size() == 0) {
        root->at("exclude").mistake("every combination is excluded");
    }

    Answer answer = save_list(expansion->list, arguments.output);
    const std::uint64_t duplicates = expansion->combinations - expansion->excluded - expansion->list.size();
    answer.json["combinations"] = expansion->combinations;
    answer.json["excluded"] = expansion->excluded;
    answer.json["duplicates"] = duplicates;
    answer.text += fmt::format("Combinations: {}, excluded: {}, the same as another: {}\n", expansion->combinations,
                               expansion->excluded, duplicates);
    report_axes(matrix, *expansion, answer);
    report_folding(expansion->list, answer);
    return answer;
}

} // namespace

Command matrix_command() {
    return make_command(describe_matrix, run_matrix);
}

} // namespace pso::tool::lists
