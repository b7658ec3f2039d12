// The whole API-neutral library. Add <psocache/vulkan.hpp> or <psocache/d3d12.hpp> for a backend.
#pragma once

#include <psocache/binder.hpp>
#include <psocache/cache.hpp>
#include <psocache/capture.hpp>
#include <psocache/crash.hpp>
#include <psocache/disk_cache.hpp>
#include <psocache/list_tools.hpp>
#include <psocache/matrix.hpp>
#include <psocache/pack.hpp>
