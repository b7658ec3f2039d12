// libstdc++ takes away the macros `min` and `max`, which Microsoft's library does not. So its headers come first.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "system.hpp"

#define min(a, b) windows_has_this_macro
#define max(a, b) windows_has_this_macro

#include "ours.hpp"

static_assert(pso::Lookup{}.status == pso::LookupStatus::pending);
#ifndef _WIN32
static_assert(std::is_same_v<Status, int>, "Xlib keeps its macro");
#endif
