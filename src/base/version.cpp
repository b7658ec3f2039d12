#include <psocache/version.h>

unsigned long psocache_version() {
    return PSOCACHE_VERSION;
}
