#include "support/random_desc.hpp"

#include "key/fields.hpp"

#include <algorithm>
#include <initializer_list>

namespace pso::test {
namespace {

class DescMaker {
public:
    explicit DescMaker(RandomDescs& random) : random_(random) {}

    PsoDesc desc() {
        PsoDesc made{.program = program(),
                     .layout = {.low = random_.below(5)},
                     .vertex_input = vertex_input(),
                     .state = state(),
                     .targets = targets()};
        const std::vector<ShaderStage>& stages = made.program.stages;
        if (std::any_of(stages.begin(), stages.end(), [](const auto& s) { return s.stage == Stage::tess_control; })) {
            made.vertex_input.topology = Topology::patch_list;
        }
        return made;
    }

private:
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[random_.below(choices.size())];
    }

    /// Not `std::shuffle`, which differs between standard libraries.
    template <class T>
    void shuffle(std::vector<T>& list) {
        for (std::size_t size = list.size(); size > 1; --size) {
            std::swap(list[size - 1], list[random_.below(size)]);
        }
    }

    /// Gives about half of the fields a value. Numbers come from 1, 2 and 4, which suit every field; lists stay.
    template <class T>
    void scatter(T& value) {
        if constexpr (key::Array<T>) {
            for (auto& element : value) {
                scatter(element);
            }
        } else if constexpr (!key::Leaf<T> && !key::Sequence<T>) {
            key::each_field([this](unsigned, std::string_view, auto& field) { this->scatter(field); }, value);
        } else if constexpr (key::Leaf<T>) {
            if (random_.one_in(2)) {
                value = leaf(value);
            }
        }
    }

    /// Only D3D12 can make a description that has any.
    void scatter(D3d12State& /*state*/) {}

    template <class T>
    T leaf(const T& usual) {
        if constexpr (std::is_same_v<T, float>) {
            return pick({-0.0F, 0.25F, 0.5F, 1.0F});
        } else if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(pick({1, 2, 4}));
        } else if constexpr (key::Enumerator<T>) {
            return static_cast<T>(random_.below(key::names(usual).size()));
        } else if constexpr (key::FlagSet<T>) {
            T flags;
            const std::uint32_t rarity = pick({2, 4, 16});
            for (std::size_t bit = 0; bit < key::member_names(usual).size(); ++bit) {
                flags = flags | T::from_bits(std::uint64_t{random_.one_in(rarity)} << bit);
            }
            return flags;
        } else {
            return usual;
        }
    }

    std::vector<std::byte> extension() {
        std::vector<std::byte> bytes(random_.one_in(8) ? random_.below(20) : 0);
        std::generate(bytes.begin(), bytes.end(), [this] { return static_cast<std::byte>(random_.bits()); });
        return bytes;
    }

    ShaderStage shader(Stage stage) {
        ShaderStage made{.stage = stage,
                         .shader = {random_.bits(), random_.bits() | 1},
                         .entry = pick<const char*>({"main", "main", "lit", "an_entry_point_with_a_long_name"}),
                         .subgroup_size = pick<std::uint32_t>({0, 0, 32, 64}),
                         .flags = leaf(Flags<StageFlag>{})};
        for (std::uint32_t id = random_.below(4); id > 0; --id) {
            made.constants.push_back({id * 70, random_.bits(), pick<std::uint8_t>({1, 2, 4, 8})});
        }
        shuffle(made.constants);
        return made;
    }

    Program program() {
        using enum PipelineKind;
        Program made{.kind = pick({graphics, graphics, graphics, graphics, graphics, graphics, mesh, compute}),
                     .extension = extension()};
        scatter(made.flags);
        made.flags = made.flags - Flags<ProgramFlag>{ProgramFlag::protected_access_only, ProgramFlag::library,
                                                     ProgramFlag::skip_triangles};
        const auto add = [&](bool wanted, Stage stage) {
            if (wanted) {
                made.stages.push_back(shader(stage));
            }
        };
        const bool tessellated = made.kind == graphics && random_.one_in(4);
        add(made.kind == graphics, Stage::vertex);
        add(tessellated, Stage::tess_control);
        add(tessellated, Stage::tess_evaluation);
        add(made.kind == graphics && random_.one_in(4), Stage::geometry);
        add(made.kind == mesh && random_.one_in(2), Stage::task);
        add(made.kind == mesh, Stage::mesh);
        add(made.kind != compute && !random_.one_in(8), Stage::fragment);
        add(made.kind == compute, Stage::compute);
        shuffle(made.stages);
        return made;
    }

    VertexInput vertex_input() {
        VertexInput made{.topology = static_cast<Topology>(random_.below(std::size_t(Topology::patch_list))),
                         .primitive_restart = random_.one_in(4),
                         .patch_size = 1 + random_.below(4)};
        const std::uint32_t bindings = random_.below(4);
        for (std::uint32_t binding = 0; binding < bindings; ++binding) {
            made.bindings.push_back({binding, 4 * random_.below(64), leaf(StepRate{}), random_.below(3)});
        }
        for (std::uint32_t location = bindings == 0 ? 0 : random_.below(6); location > 0; --location) {
            const Format format = pick({Format::rgb32_float, Format::rg16_float, Format::rgba8_unorm});
            made.attributes.push_back({location - 1, random_.below(bindings), format, 4 * random_.below(8)});
        }
        shuffle(made.bindings);
        shuffle(made.attributes);
        return made;
    }

    RenderState state() {
        RenderState made{.extension = extension()};
        scatter(made);
        made.raster.discard = random_.one_in(10);
        Viewports& viewports = made.viewports;
        viewports.fixed.resize(random_.one_in(5) ? viewports.count : 0);
        viewports.fixed_scissors.resize(random_.one_in(5) ? viewports.count : 0, {.x = -8});
        for (Viewport& viewport : viewports.fixed) {
            scatter(viewport);
        }
        for (Scissor& scissor : viewports.fixed_scissors) {
            scatter(scissor);
        }
        return made;
    }

    Targets targets() {
        using enum Format;
        Targets made{.depth = pick({undefined, d32_float, d24_unorm_s8_uint}),
                     .samples = pick<std::uint32_t>({1, 1, 4, 8}),
                     .view_mask = pick<std::uint32_t>({0, 0, 3}),
                     .pass = {.low = random_.one_in(3) ? 1 + random_.below(3) : 0},
                     .subpass = random_.below(2)};
        made.stencil = made.depth == d24_unorm_s8_uint && !random_.one_in(4) ? made.depth : undefined;
        for (std::uint32_t count = pick({0, 1, 1, 2, 4, 8}); count > 0; --count) {
            made.colors.push_back(pick({rgba8_unorm, rgba16_float, bgra8_srgb, r32_uint, undefined}));
        }
        return made;
    }

    RandomDescs& random_;
};

} // namespace

PsoDesc RandomDescs::next() {
    return DescMaker(*this).desc();
}

std::uint32_t RandomDescs::below(std::size_t limit) {
    return static_cast<std::uint32_t>(bits() % limit);
}

std::uint64_t RandomDescs::bits() {
    return engine_();
}

} // namespace pso::test
