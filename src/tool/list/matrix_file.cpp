#include "tool/list/matrix_file.hpp"

#include "tool/list/settings.hpp"

#include <algorithm>
#include <map>

namespace pso::tool::lists {
namespace {

/// The same for names that differ only in letter case and separators. A leading minus is a sign, and stays.
std::string spelling(std::string_view name) {
    std::string plain;
    for (const char c : name) {
        if (c != '_' && c != ' ' && (c != '-' || plain.empty())) {
            plain += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return plain;
}

/// Of "cull" and "Cull" in one object, neither may win quietly.
void refuse_repeated_names(const JsonNode& node) {
    if (node.value().is_array()) {
        for (const JsonNode& element : node.elements()) {
            refuse_repeated_names(element);
        }
    } else if (node.value().is_object()) {
        std::map<std::string, const JsonNode*> seen;
        for (const JsonNode& member : node.members()) {
            if (const auto [earlier, is_new] = seen.emplace(spelling(member.key()), &member); !is_new) {
                member.mistake(fmt::format("already given as \"{}\"", earlier->second->key()));
            }
            refuse_repeated_names(member);
        }
    }
}

bool describes_the_value(const JsonNode& member) {
    return same_name(member.key(), "name") || same_name(member.key(), "usage");
}

/// The name that a value has when it is given none.
std::string plain_name(const JsonNode& value) {
    std::string name;
    for (const JsonNode& element : value.one_or_many()) {
        name += name.empty() ? "" : "+";
        name += element.value().is_object() ? "custom" : element.value().is_null() ? "none" : scalar_text(element);
    }
    return name.empty() ? "none" : name;
}

/// An object holds settings. Anything else is a value for the setting that the axis is named after.
Matrix::Value read_axis_value(const JsonNode& axis, const JsonNode& node, std::size_t index) {
    Matrix::Value value{.name = node.key()};
    if (node.value().is_object()) {
        if (const JsonNode* const name = node.find("name")) {
            value.name = scalar_text(*name);
        } else if (value.name.empty()) {
            value.name = std::to_string(index);
        }
        if (const JsonNode* const usage = node.find("usage")) {
            value.usage = usage->whole();
        }
        value.apply = [&node](PsoDesc& desc) {
            for (const JsonNode& member : node.members()) {
                if (!describes_the_value(member)) {
                    apply_setting(desc, member.key(), member);
                }
            }
        };
    } else if (is_setting(axis.key())) {
        value.apply = [&axis, &node](PsoDesc& desc) { apply_setting(desc, axis.key(), node); };
    } else {
        node.mistake("expected an object of settings, unless the axis is named after one: " + setting_choices());
    }
    PsoDesc trial;
    value.apply(trial);
    if (value.name.empty()) {
        value.name = plain_name(node);
    }
    return value;
}

Matrix::Axis read_axis(const JsonNode& node) {
    Matrix::Axis axis{.name = node.key()};
    for (const JsonNode& value : node.value().is_object() ? node.members() : node.one_or_many()) {
        axis.values.push_back(read_axis_value(node, value, axis.values.size()));
        if (&value == &node) {
            axis.values.back().name = plain_name(value);
        }
    }
    if (axis.values.empty()) {
        node.mistake("an axis needs at least one value");
    }
    return axis;
}

/// Turns the names in exclusions and groups into indices.
class PatternReader {
public:
    explicit PatternReader(const std::vector<Matrix::Axis>& axes) : axes_(axes), values_(axes.size()) {
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            axis_numbers_.emplace(spelling(axes[axis].name), axis);
            for (std::size_t value = 0; value < axes[axis].values.size(); ++value) {
                values_[axis].emplace(spelling(axes[axis].values[value].name), value);
            }
        }
    }

    [[nodiscard]] Matrix::Pattern read(const JsonNode& node) const {
        Matrix::Pattern pattern;
        for (const JsonNode& member : node.members()) {
            const auto axis = axis_numbers_.find(spelling(member.key()));
            if (axis == axis_numbers_.end()) {
                member.mistake("there is no such axis; the choices are " + names_of(axes_));
            }
            pattern.push_back(read_condition(axis->second, member));
        }
        return pattern;
    }

private:
    template <class Named>
    static std::string names_of(const std::vector<Named>& all) {
        constexpr std::size_t most = 100;
        std::string names;
        for (std::size_t i = 0; i < std::min(all.size(), most); ++i) {
            names += (i == 0 ? "" : ", ") + all[i].name;
        }
        return all.size() > most ? fmt::format("{} and {} more", names, all.size() - most) : names;
    }

    [[nodiscard]] Matrix::Condition read_condition(std::size_t axis, const JsonNode& member) const {
        Matrix::Condition condition{.axis = axis};
        for (const JsonNode& value : member.one_or_many()) {
            const std::string name = plain_name(value);
            const auto [first, last] = values_[axis].equal_range(spelling(name));
            if (first == last) {
                value.mistake(fmt::format("the axis \"{}\" has no value \"{}\"; the choices are {}", axes_[axis].name,
                                          name, names_of(axes_[axis].values)));
            }
            std::for_each(first, last, [&](const auto& match) { condition.values.push_back(match.second); });
        }
        if (condition.values.empty()) {
            member.mistake("expected at least one of " + names_of(axes_[axis].values));
        }
        return condition;
    }

    const std::vector<Matrix::Axis>& axes_;
    std::map<std::string, std::size_t> axis_numbers_;
    std::vector<std::multimap<std::string, std::size_t>> values_;
};

} // namespace

Matrix read_matrix(const JsonNode& root) {
    root.allow_only({"base", "axes", "exclude", "groups", "$schema"});
    refuse_repeated_names(root);

    Matrix matrix;
    if (const JsonNode* const base = root.find("base")) {
        for (const JsonNode& member : base->members()) {
            apply_setting(matrix.base, member.key(), member);
        }
    }
    for (const JsonNode& axis : root.at("axes").members()) {
        matrix.axes.push_back(read_axis(axis));
    }

    const PatternReader patterns(matrix.axes);
    if (const JsonNode* const exclude = root.find("exclude")) {
        for (const JsonNode& pattern : exclude->one_or_many()) {
            matrix.exclude.push_back(patterns.read(pattern));
        }
    }
    if (const JsonNode* const groups = root.find("groups")) {
        for (const JsonNode& group : groups->members()) {
            if (group.key().empty()) {
                group.mistake("a group needs a name");
            }
            for (const JsonNode& pattern : group.one_or_many()) {
                matrix.groups.push_back({group.key(), patterns.read(pattern)});
            }
        }
    }
    return matrix;
}

} // namespace pso::tool::lists
