// How `psocache run`, or a person, tells the layer what to do.
#pragma once

namespace pso::layer {

inline constexpr const char* layer_name = "VK_LAYER_PSOCACHE_attach";

// Environment variables.
inline constexpr const char* directory_variable = "PSOCACHE_DIRECTORY";
inline constexpr const char* shipped_variable = "PSOCACHE_SHIPPED";
inline constexpr const char* wait_variable = "PSOCACHE_WAIT_MS";
/// A folder, in which each device of each process keeps a report up to date.
inline constexpr const char* reports_variable = "PSOCACHE_REPORTS";
inline constexpr const char* trace_variable = "PSOCACHE_TRACE";

} // namespace pso::layer
