// What the driver's compiler made of a pipeline, for tools.
#pragma once

#include <psocache/vulkan.hpp>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace pso::vulkan {

struct Statistic {
    std::string name{};
    std::string description{};
    std::variant<bool, std::int64_t, std::uint64_t, double> value{};
};

/// One of the compiler's forms of the code, such as its assembly. Binary forms are left out.
struct Listing {
    std::string name{};
    std::string description{};
    std::string text{};
};

/// A program that the GPU runs. Drivers merge and split stages, so it may stand for several or none.
struct Executable {
    std::string name{};
    std::string description{};
    Flags<Stage> stages{};
    std::uint32_t subgroup_size = 0;
    std::vector<Statistic> statistics{};
    std::vector<Listing> listings{};
};

enum class Listings : std::uint8_t { no, yes };

/// Compiles the canonical `desc` with no cache, asks about it and destroys it. `backend` must come from
/// `vulkan::create_backend`. `unsupported` without the feature "pipelineExecutableInfo". Any thread may call it.
[[nodiscard]] Result<std::vector<Executable>> executables(Backend& backend, Source& source, const PsoDesc& desc,
                                                          Listings listings);

} // namespace pso::vulkan
