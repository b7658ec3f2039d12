# Debian 12 has no driver that draws with mesh shaders, so these have a label of their own: see PSOCACHE_MESH_ICD.
psocache_add_test(mesh LABEL mesh LIBRARIES psocache_vulkan_rig)
