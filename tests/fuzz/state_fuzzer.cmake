set(sources ../support/random_struct.cpp)
