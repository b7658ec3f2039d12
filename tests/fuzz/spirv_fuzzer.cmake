set(libraries psocache::vulkan)
set(shaders shaders/busy.frag ../vulkan/shaders/plain.tesc ../vulkan/shaders/plain.vert)
