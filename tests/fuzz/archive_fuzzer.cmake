set(sources ../tool/vulkan/foz_samples.cpp)
set(libraries psocache_commands psocache::vulkan)
