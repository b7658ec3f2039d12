# The settings that every target of this project shares. Nothing here is global, so an engine's build is untouched.
function(psocache_configure target)
    target_compile_features(${target} PUBLIC cxx_std_20)
    if(MSVC)
        target_compile_options(${target} PRIVATE /W4 /permissive- /utf-8)
    else()
        # Designated initialisers leave members out on purpose.
        target_compile_options(${target} PRIVATE
            -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
    endif()
    # Clang 19 warns about the insides of libstdc++ 12's stable_sort.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${PSOCACHE_WARNINGS_AS_ERRORS})
endfunction()

# Lets a target include the headers under src/.
function(psocache_use_internals target)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
    if(psocache_has_own_spdlog)
        # It is compiled in, so an installation does not need it.
        target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:spdlog::spdlog>")
    else()
        target_link_libraries(${target} PRIVATE spdlog::spdlog)
    endif()
endfunction()

# Adds every .cpp file directly inside the given folders.
function(psocache_add_sources target)
    list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    target_sources(${target} PRIVATE ${sources})
endfunction()

# The static library psocache::<name>.
function(psocache_add_library name)
    add_library(psocache_${name} STATIC)
    add_library(psocache::${name} ALIAS psocache_${name})
    set_target_properties(psocache_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
    target_include_directories(psocache_${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    psocache_configure(psocache_${name})
    psocache_use_internals(psocache_${name})
endfunction()
