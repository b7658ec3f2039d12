# What the consumer projects share: add_example(<name> <target>...) builds one of the manual's examples as `consumer`.
set(CMAKE_CXX_STANDARD 20)

function(add_example name)
    add_executable(consumer "${EXAMPLES}/${name}.cpp")
    target_link_libraries(consumer PRIVATE ${ARGN})
    if(NOT name STREQUAL custom_backend)
        target_sources(consumer PRIVATE "${EXAMPLES}/engine.cpp")
        target_include_directories(consumer PRIVATE "${SPIRV_HEADERS}")
    endif()
endfunction()
