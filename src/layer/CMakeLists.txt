include(GNUInstallDirs)

# The build tree and an installation have the layer at the same place beside the tool, so one relative path finds both.
file(RELATIVE_PATH layer_from_tool "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/psocache")
set_target_properties(psocache_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
cmake_path(SET layer_folder NORMALIZE "${PROJECT_BINARY_DIR}/bin/${layer_from_tool}")

add_library(psocache_layer MODULE layer.cpp visit.cpp)
set_target_properties(psocache_layer PROPERTIES OUTPUT_NAME VkLayer_psocache
    LIBRARY_OUTPUT_DIRECTORY "$<1:${layer_folder}>" LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
psocache_configure(psocache_layer)
psocache_use_internals(psocache_layer)
target_link_libraries(psocache_layer PRIVATE psocache::vulkan)
# It stays loaded, because it has registered a function to run at exit.
target_link_options(psocache_layer PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,nodelete" "LINKER:--no-undefined")
configure_file(VkLayer_psocache.json "${layer_folder}/VkLayer_psocache.json" COPYONLY)
add_dependencies(psocache_tool psocache_layer)

file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/generated/layer_path.hpp"
    CONTENT "#define PSOCACHE_LAYER_FROM_TOOL \"${layer_from_tool}\"\n")
target_include_directories(psocache_commands PRIVATE "${PROJECT_BINARY_DIR}/generated")

if(PSOCACHE_INSTALL)
    install(TARGETS psocache_layer DESTINATION "${CMAKE_INSTALL_LIBDIR}/psocache")
    install(FILES VkLayer_psocache.json DESTINATION "${CMAKE_INSTALL_LIBDIR}/psocache")
endif()
