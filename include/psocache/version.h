/* The version of psocache, for C and C++. A program written for one version works with every later one. */
#ifndef PSOCACHE_VERSION_H
#define PSOCACHE_VERSION_H

/* NOLINTBEGIN(modernize-macro-to-enum) */
#define PSOCACHE_VERSION_MAJOR 1
#define PSOCACHE_VERSION_MINOR 1
#define PSOCACHE_VERSION_PATCH 0
/* NOLINTEND(modernize-macro-to-enum) */

/* For comparing: #if PSOCACHE_VERSION >= PSOCACHE_MAKE_VERSION(1, 1, 0) */
#define PSOCACHE_MAKE_VERSION(major, minor, patch) ((major) * 1000000UL + (minor) * 1000UL + (patch))
#define PSOCACHE_VERSION PSOCACHE_MAKE_VERSION(PSOCACHE_VERSION_MAJOR, PSOCACHE_VERSION_MINOR, PSOCACHE_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

/* The PSOCACHE_VERSION of the library that was linked. It must be that of the headers. Any thread may call it. */
unsigned long psocache_version(void);

#ifdef __cplusplus
}
#endif

#endif
