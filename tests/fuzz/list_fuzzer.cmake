set(sources ../support/random_desc.cpp)
