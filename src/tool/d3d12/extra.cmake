target_link_libraries(psocache_commands PRIVATE psocache_headless_d3d12)
# The macros of windows.h stay out of the other commands.
set_source_files_properties(d3d12/device.cpp windows/system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
