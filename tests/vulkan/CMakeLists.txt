if(NOT TARGET psocache_headless OR WIN32)
    return()
endif()

add_library(psocache_vulkan_drivers STATIC support/drivers.cpp)
psocache_configure(psocache_vulkan_drivers)
target_include_directories(psocache_vulkan_drivers PUBLIC "${PROJECT_SOURCE_DIR}/tests")

add_library(psocache_vulkan_samples STATIC support/compile.cpp support/patched_game.cpp)
psocache_configure(psocache_vulkan_samples)
target_link_libraries(psocache_vulkan_samples PUBLIC psocache_test_support psocache::vulkan)
target_precompile_headers(psocache_vulkan_samples REUSE_FROM psocache_test_support)

add_library(psocache_vulkan_rig STATIC support/rig.cpp support/canvas.cpp support/variations.cpp)
psocache_configure(psocache_vulkan_rig)
target_link_libraries(psocache_vulkan_rig PUBLIC psocache_test_support psocache_headless psocache_vulkan_drivers)
target_precompile_headers(psocache_vulkan_rig REUSE_FROM psocache_test_support)
psocache_embed_glsl(psocache_vulkan_rig
    shaders/plain.vert shaders/plain.frag shaders/plain.tesc shaders/plain.tese shaders/plain.geom shaders/plain.comp)
psocache_embed_glsl(psocache_vulkan_rig shaders/plain.task shaders/plain.mesh TARGET_ENV vulkan1.2)
psocache_embed_glsl(psocache_vulkan_rig shaders/plain.frag NAME edited_frag DEFINES EDITED)
psocache_embed_glsl(psocache_vulkan_rig shaders/plain.comp NAME doubles_comp DEFINES DOUBLES)

psocache_add_test(vulkan LABEL vulkan LIBRARIES psocache_vulkan_rig psocache_vulkan_samples psocache_conformance)

# The library must neither define nor use a symbol of the loader or of volk.
add_test(NAME vulkan.LibraryHasNoVulkanSymbol COMMAND "${CMAKE_NM}" -g "$<TARGET_FILE:psocache_vulkan>")
set_tests_properties(vulkan.LibraryHasNoVulkanSymbol PROPERTIES LABELS vulkan
    PASS_REGULAR_EXPRESSION create_backend FAIL_REGULAR_EXPRESSION " [A-Za-z] (vk|volk)[A-Z]")

add_subdirectory(attach)
