// The `main` of every test binary: GoogleTest's, unless the process was started to play a Role.
#include "support/native_process.hpp"

#include <gmock/gmock.h>

int main(int argc, char** argv) {
    if (const std::optional<int> status = pso::test::Role::play(pso::test::own_arguments(argc, argv))) {
        return *status;
    }
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}
