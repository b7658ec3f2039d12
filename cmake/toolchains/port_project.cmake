# What a build for another system or standard library needs after `project()`.
include("${CMAKE_CURRENT_LIST_DIR}/portable_headers.cmake")

set(PSOCACHE_GOOGLETEST_DIR /usr/src/googletest CACHE PATH "The sources of GoogleTest")
add_library(psocache_googletest STATIC EXCLUDE_FROM_ALL
    "${PSOCACHE_GOOGLETEST_DIR}/googletest/src/gtest-all.cc"
    "${PSOCACHE_GOOGLETEST_DIR}/googlemock/src/gmock-all.cc")
foreach(folder IN ITEMS googletest googlemock)
    target_include_directories(psocache_googletest SYSTEM PUBLIC "${PSOCACHE_GOOGLETEST_DIR}/${folder}/include")
    target_include_directories(psocache_googletest PRIVATE "${PSOCACHE_GOOGLETEST_DIR}/${folder}")
endforeach()
target_compile_features(psocache_googletest PUBLIC cxx_std_20)
# The tests bring their own `main`.
add_library(GTest::gmock ALIAS psocache_googletest)
add_library(GTest::gmock_main ALIAS psocache_googletest)
