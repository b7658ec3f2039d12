#pragma once

#include <cstdint>
#include <initializer_list>

namespace pso {

/// A set of enumerators, written `{Dynamic::depth_bias, Dynamic::stencil_reference}`.
template <class Enum>
class Flags {
public:
    constexpr Flags() = default;
    constexpr Flags(std::initializer_list<Enum> members) {
        for (const Enum member : members) {
            bits_ |= bit(member);
        }
    }

    /// Bit N stands for the enumerator whose value is N.
    [[nodiscard]] static constexpr Flags from_bits(std::uint64_t bits) {
        Flags flags;
        flags.bits_ = bits;
        return flags;
    }
    [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

    [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
    [[nodiscard]] constexpr bool has(Enum member) const { return (bits_ & bit(member)) != 0; }
    constexpr void add(Enum member) { bits_ |= bit(member); }
    constexpr void remove(Enum member) { bits_ &= ~bit(member); }

    friend constexpr Flags operator|(Flags a, Flags b) { return from_bits(a.bits_ | b.bits_); }
    friend constexpr Flags operator&(Flags a, Flags b) { return from_bits(a.bits_ & b.bits_); }
    friend constexpr Flags operator-(Flags a, Flags b) { return from_bits(a.bits_ & ~b.bits_); }
    friend constexpr bool operator==(Flags, Flags) = default;

private:
    static constexpr std::uint64_t bit(Enum member) { return std::uint64_t{1} << static_cast<unsigned>(member); }

    std::uint64_t bits_ = 0;
};

} // namespace pso
