// Bytes for each PSO, in memory and in a list.
#include "base/hash.hpp"
#include "core/benchmarks.hpp"
#include "support/process.hpp"
#include "support/scene.hpp"

#include <spdlog/fmt/fmt.h>

#include <random>

namespace bench {
namespace {

enum class Known : std::uint8_t { declared, named, ready };

Figures memory_per_pso(std::uint32_t count, Known known) {
    const double before = resident_bytes();
    const auto cache = open_null_cache();
    {
        std::vector<pso::Handle> handles;
        for (std::uint32_t index = 0; index < count; ++index) {
            const demo::Material material = demo::exhibit(index);
            handles.push_back(must(cache->declare(material.desc, known == Known::named ? material.name : "")));
        }
        if (known == Known::ready) {
            finish(cache->precache(handles), count);
            require_count("pipelines", cache->stats().resident, count);
        }
    }
    return {{"bytes", (resident_bytes() - before) / count}};
}

enum class Rows : std::uint8_t { bare, played, named };

/// What many launches of a game with 20 levels leave in a row.
pso::Row played_row(const demo::Material& material, std::mt19937& random) {
    const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    return {.usage = {.mask = 1 + below(7),
                      .first_use = below(200'000),
                      .launches = 1 + below(50),
                      .last_launch = 1'750'000'000 + std::int64_t{86'400} * below(50),
                      .compile_us = 5'000 + below(40'000),
                      .interface_hash = pso::InterfaceHash{pso::mix(material.program, 1)}},
            .groups = {fmt::format("level {}", below(20))}};
}

Figures list_bytes_per_pso(std::uint32_t count, Rows rows) {
    std::mt19937 random(1);
    pso::List list;
    for (const demo::Material& material : demo::make_scene({.pipelines = count})) {
        pso::Row row = rows == Rows::bare ? pso::Row{} : played_row(material, random);
        row.name = rows == Rows::named ? material.name : "";
        must(list.add(material.desc, row));
    }
    const std::vector<std::byte> bytes = list.serialize();
    require_count("rows were read back", must(pso::List::parse(bytes)).size(), count);
    return {{"bytes", static_cast<double>(bytes.size()) / count}};
}

} // namespace

void add_footprints(Suite& suite) {
    const auto add = [&](const char* name, const char* title, std::optional<double> bound,
                         const std::function<Figures()>& measure) {
        suite.add(name, 1, [=] { return in_child(measure); });
        suite.add({.title = title, .ours = name, .goal = Goal::under, .bound = bound, .counter = "bytes"});
    };
    const std::uint32_t known = suite.settings.quick ? 3'000 : 300'000;
    add("memory/declared", "Memory per known PSO", 256, [=] { return memory_per_pso(known, Known::declared); });
    add("memory/named", "  with a name", {}, [=] { return memory_per_pso(known, Known::named); });
    add("memory/ready", "  with a pipeline", {}, [=] { return memory_per_pso(known, Known::ready); });

    const std::uint32_t rows = known / 10;
    add("list/bare", "List size per PSO", 32, [=] { return list_bytes_per_pso(rows, Rows::bare); });
    add("list/played", "  with its use recorded", 32, [=] { return list_bytes_per_pso(rows, Rows::played); });
    add("list/named", "  and with a name", {}, [=] { return list_bytes_per_pso(rows, Rows::named); });
}

} // namespace bench
