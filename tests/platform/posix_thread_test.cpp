#ifndef _WIN32

#include "platform/thread.hpp"
#include "support/results.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

namespace pso::test {
namespace {

int own_nice_value() {
    return getpriority(PRIO_PROCESS, static_cast<id_t>(gettid()));
}

TEST(PosixThread, HasItsNameCutToFitAndALowPriorityOfItsOwn) {
    const int before = own_nice_value();
    std::array<char, 16> name{};
    int nice_value = 0;
    must(platform::start_thread({.name = "a rather long thread name", .priority = ThreadPriority::low}, [&] {
        pthread_getname_np(pthread_self(), name.data(), name.size());
        nice_value = own_nice_value();
    }));
    EXPECT_STREQ(name.data(), "a rather long t");
    EXPECT_EQ(nice_value, 19);
    EXPECT_EQ(own_nice_value(), before);
}

} // namespace
} // namespace pso::test

#endif
