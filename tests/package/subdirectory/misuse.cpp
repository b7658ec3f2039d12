// Asks for a row that is not there, which the library asserts.
#include <psocache/list.hpp>

static_assert(PSOCACHE_VERSION >= PSOCACHE_MAKE_VERSION(1, 1, 0));

int main() {
    return psocache_version() == PSOCACHE_VERSION ? static_cast<int>(pso::List().row(0).name.size()) : 1;
}
