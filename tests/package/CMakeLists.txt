if(NOT TARGET example_minimal OR NOT TARGET psocache_tool)
    return()
endif()

psocache_add_test(package LABEL package LIBRARIES psocache_vulkan_drivers)
target_compile_definitions(package_tests PRIVATE
    PSOCACHE_BINARY_DIR="${PROJECT_BINARY_DIR}" CMAKE_PROGRAM="${CMAKE_COMMAND}" CPACK_PROGRAM="${CMAKE_CPACK_COMMAND}")
foreach(name IN ITEMS attach_volk attach_hpp attach_plain from_c capturing
        minimal existing_rhi disk_cache_alone job_system fewer_pipelines reports custom_backend)
    add_dependencies(package_tests example_${name})
endforeach()
add_dependencies(package_tests psocache_tool)
