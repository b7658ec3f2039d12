set(sources ../support/containers.cpp)
