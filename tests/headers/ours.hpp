#pragma once

#include <psocache/psocache.h>
#include <psocache/psocache.hpp>
#include <psocache/vulkan_attach.hpp>

#ifdef _WIN32
#include <psocache/d3d12_attach.hpp>
#endif
