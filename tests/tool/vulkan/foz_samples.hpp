// Writes Fossilize archives, and holds records that between them use every part of the format.
#pragma once

#include "base/bytes.hpp"

#include <nlohmann/json.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace pso::test {

struct FozRecord {
    std::uint64_t kind = 0;
    std::uint64_t id = 0;
    std::string body{};
};

using FozRecords = std::vector<FozRecord>;

enum class Coding : std::uint8_t { plain, unchecked, compressed };

[[nodiscard]] std::string foz_archive(const FozRecords& records, Coding coding = Coding::compressed);

[[nodiscard]] std::string foz_id(std::uint64_t id);
[[nodiscard]] std::string base64(ByteView bytes);

/// `member` is the root's, such as "graphicsPipelines", and decides the kind.
[[nodiscard]] FozRecord foz_record(const std::string& member, std::uint64_t id, const nlohmann::json& object);
[[nodiscard]] FozRecord varint_shader(std::uint64_t id, std::span<const std::uint32_t> code);
[[nodiscard]] FozRecord base64_shader(std::uint64_t id, std::span<const std::uint32_t> code);
[[nodiscard]] FozRecord application(std::uint64_t id, const char* features);

/// A pipeline over the objects of `sample_objects`, with a JSON merge patch applied.
[[nodiscard]] FozRecord graphics_pipeline(std::uint64_t id, const std::string& patch = "{}");
/// Its one specialisation constant is `tag`.
[[nodiscard]] FozRecord compute_pipeline(std::uint64_t id, std::uint32_t tag, const std::string& patch = "{}");

struct SampleShaders {
    std::span<const std::uint32_t> vertex{};
    std::span<const std::uint32_t> fragment{};
    std::span<const std::uint32_t> compute{};
};

/// Shader modules 1 to 3, a sampler, set layouts, pipeline layouts 1 and 2, and render passes 1 to 3.
[[nodiscard]] FozRecords sample_objects(const SampleShaders& shaders);
/// Whole pipelines, each with state that no other has.
[[nodiscard]] FozRecords sample_pipelines();
/// `graphics_pipeline(id)` again, as four libraries from `id + 1` on, and the link of them as `id`.
[[nodiscard]] FozRecords linked_pipeline(std::uint64_t id);

[[nodiscard]] inline FozRecords operator+(FozRecords first, const FozRecords& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

} // namespace pso::test
