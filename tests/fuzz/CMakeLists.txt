# Each <name>_fuzzer.cpp here becomes a program. With PSOCACHE_LIBFUZZER (the `fuzz` preset) libFuzzer drives it:
#
#   build/fuzz/bin/list_fuzzer --seeds=corpus corpus -max_total_time=600
#
# In any other build it is a test that replays its seeds, damaged copies of them and the files in findings/<name>/.
# An optional <name>_fuzzer.cmake sets `sources`, `libraries` and `shaders` to embed; the fuzzer is left out where a
# library is not built.
option(PSOCACHE_LIBFUZZER "Link the fuzzers with Clang's libFuzzer" OFF)

add_library(psocache_fuzz_driver OBJECT)
psocache_configure(psocache_fuzz_driver)
target_include_directories(psocache_fuzz_driver PUBLIC "${PROJECT_SOURCE_DIR}/tests" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(psocache_fuzz_driver PUBLIC psocache::core spdlog::spdlog)
if(PSOCACHE_LIBFUZZER)
    target_sources(psocache_fuzz_driver PRIVATE libfuzzer_entry.cpp)
    target_link_options(psocache_fuzz_driver PUBLIC -fsanitize=fuzzer)
else()
    target_sources(psocache_fuzz_driver PRIVATE replay_main.cpp)
endif()

add_custom_target(fuzzers)

function(psocache_add_fuzzer name)
    set(sources)
    set(libraries)
    set(shaders)
    include(${name}_fuzzer.cmake OPTIONAL)
    foreach(library IN LISTS libraries)
        if(NOT TARGET ${library})
            return()
        endif()
    endforeach()

    add_executable(${name}_fuzzer ${name}_fuzzer.cpp ${sources})
    psocache_configure(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE psocache_fuzz_driver ${libraries})
    if(shaders)
        psocache_embed_glsl(${name}_fuzzer ${shaders})
    endif()
    add_dependencies(fuzzers ${name}_fuzzer)
    if(NOT PSOCACHE_LIBFUZZER)
        file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
        add_test(NAME fuzz.${name} COMMAND ${name}_fuzzer ${findings})
        set_tests_properties(fuzz.${name} PROPERTIES LABELS core TIMEOUT 300)
    endif()
endfunction()

file(GLOB fuzzers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_fuzzer.cpp)
list(TRANSFORM fuzzers REPLACE "_fuzzer.cpp$" "")
foreach(name IN LISTS fuzzers)
    psocache_add_fuzzer(${name})
endforeach()
