#include "key/fields.hpp"

#include <gtest/gtest.h>

namespace pso::test {
namespace {

enum class Slip : std::uint8_t { none, member_left_out, member_twice, tag_twice };

template <Slip slip>
struct Tabled {
    std::vector<int> list{};
    std::array<float, 4> array{};
    bool last = false;
};

template <Slip slip, class F, class... T>
constexpr void fields(key::Of<Tabled<slip>>, const F& f, T&... t) {
    f(1, "list", t.list...);
    f(2, "array", t.array...);
    if constexpr (slip == Slip::member_twice) {
        f(3, "last", t.list...);
    } else if constexpr (slip != Slip::member_left_out) {
        f(slip == Slip::tag_twice ? 2 : 3, "last", t.last...);
    }
}

// `each_field` compiles only for a struct that is fully listed.
TEST(Fields, ATableMustNameEachMemberOnce) {
    EXPECT_TRUE(key::is_fully_listed<Tabled<Slip::none>>);
    EXPECT_FALSE(key::is_fully_listed<Tabled<Slip::member_left_out>>);
    EXPECT_FALSE(key::is_fully_listed<Tabled<Slip::member_twice>>);
    EXPECT_FALSE(key::is_fully_listed<Tabled<Slip::tag_twice>>);
}

} // namespace
} // namespace pso::test
