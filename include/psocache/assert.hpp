// Misuse of the API, and a broken invariant, end in PSOCACHE_ASSERT(condition). Bad data never does.
//
// To use the engine's own assert, define that macro in a header and name the header in the CMake variable
// PSOCACHE_ASSERT_HEADER, so that the library and its users see the same one. Otherwise it is `assert`.
#pragma once

#ifdef PSOCACHE_ASSERT_HEADER
#include PSOCACHE_ASSERT_HEADER
#endif

#include <cassert>

#ifndef PSOCACHE_ASSERT
#define PSOCACHE_ASSERT(condition) assert(condition)
#endif
