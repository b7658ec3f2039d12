# Each dependency is the engine's own target where there is one, and the system's otherwise.
find_package(Threads REQUIRED)

if(NOT TARGET spdlog::spdlog)
    find_package(spdlog REQUIRED)
endif()

if(NOT TARGET xxHash::xxhash)
    find_path(PSOCACHE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
    add_library(xxHash::xxhash INTERFACE IMPORTED)
    target_include_directories(xxHash::xxhash INTERFACE "${PSOCACHE_XXHASH_INCLUDE_DIR}")
endif()
