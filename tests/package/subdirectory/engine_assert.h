#pragma once

#include <cstdio>
#include <cstdlib>

#define PSOCACHE_ASSERT(condition) ((condition) ? void() : (std::puts("engine assert: " #condition), std::exit(3)))
