// Whether reading a file takes time and memory in proportion to the PSOs in it.
#include "core/benchmarks.hpp"
#include "store/shard_file.hpp"
#include "support/process.hpp"
#include "support/scene.hpp"

#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace bench {
namespace {

using pso::Bytes;

struct Reader {
    const char* name;
    Bytes (*write)(std::uint32_t count);
    /// Checks that all `count` PSOs are there, and returns what holds them.
    std::shared_ptr<const void> (*read)(Bytes&& file, std::uint32_t count);
};

Bytes write_list(std::uint32_t count) {
    return list_of(exhibits(count)).serialize();
}

std::shared_ptr<const void> read_list(Bytes&& file, std::uint32_t count) {
    auto list = std::make_shared<pso::List>(must(pso::List::parse(file)));
    require_count("rows", list->size(), count);
    return list;
}

/// A shader for each PSO, and a tiny one, so that the index is what is measured.
Bytes write_pack(std::uint32_t count) {
    pso::Pack pack("vulkan");
    for (std::uint32_t index = 1; index <= count; ++index) {
        pack.add(pso::ShaderId{.low = index}, {.bytes = std::as_bytes(std::span(&index, 1))});
    }
    return pack.serialize();
}

std::shared_ptr<const void> read_pack(Bytes&& file, std::uint32_t count) {
    auto pack = std::make_shared<pso::Pack>(must(pso::Pack::parse(std::move(file))));
    require(bool{pack->shader({.shader = {.low = count}})}, "the last shader is missing");
    return pack;
}

/// One shard lists them all, and its blob has 100 bytes for each.
Bytes write_shard(std::uint32_t count) {
    std::vector<pso::store::Entry> entries(count);
    for (std::uint32_t index = 0; index < count; ++index) {
        entries[index].pso.low = index;
    }
    return pso::store::encode_shard({.api = "null"}, {}, entries, Bytes(std::size_t{100} * count));
}

std::shared_ptr<const void> read_shard(Bytes&& file, std::uint32_t count) {
    auto shard = std::make_shared<pso::store::ShardFile>(pso::store::parse_shard(file));
    require_count("entries", shard->entries.size(), count);
    return shard;
}

Figures measure_reader(const Reader& reader, const std::string& path, std::uint32_t count) {
    Bytes file = must(pso::native_storage().read(path, UINT32_MAX));
    const double before = resident_bytes();
    const Stopwatch watch;
    const std::shared_ptr<const void> kept = reader.read(std::move(file), count);
    const double ms = watch.ms();
    return {{"ms", ms}, {"ns", 1e6 * ms / count}, {"bytes", (resident_bytes() - before) / count}};
}

} // namespace

void add_readers(Suite& suite) {
    const std::uint32_t few = suite.settings.quick ? 300 : 30'000;
    for (const Reader& reader : {Reader{"list", write_list, read_list}, Reader{"pack", write_pack, read_pack},
                                 Reader{"shard", write_shard, read_shard}}) {
        const auto named = [&](std::uint32_t count) { return fmt::format("read/{}/{}", reader.name, count); };
        for (const std::uint32_t count : {few, 10 * few}) {
            const std::string path = suite.scratch(fmt::format("{}-{}", reader.name, count));
            suite.add(named(count), 9, [=] {
                if (!std::filesystem::exists(path)) {
                    in_child([&] {
                        must(pso::native_storage().write_new(path, reader.write(count)));
                        return Figures{};
                    });
                }
                return in_child([&] { return measure_reader(reader, path, count); });
            });
        }
        for (const auto& [what, counter] : {std::pair("Time", "ns"), std::pair("Memory", "bytes")}) {
            suite.add({.title = fmt::format("{} per PSO to read a {}, against a tenth of the PSOs", what, reader.name),
                       .ours = named(10 * few),
                       .baseline = named(few),
                       .goal = Goal::within,
                       .counter = counter});
        }
    }
}

} // namespace bench
