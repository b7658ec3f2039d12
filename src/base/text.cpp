#include "base/text.hpp"

#include <psocache/id.hpp>
#include <psocache/report.hpp>

#include <charconv>

namespace pso {

std::string detail::to_hex(Bits128 bits) {
    return fmt::format("{:016x}{:016x}", bits.high, bits.low);
}

std::optional<detail::Bits128> detail::from_hex(std::string_view text) {
    const auto read = [&](std::size_t offset, std::uint64_t& half) {
        const char* const first = text.data() + offset;
        return std::from_chars(first, first + 16, half, 16).ptr == first + 16;
    };
    Bits128 bits;
    return text.size() == 32 && read(0, bits.high) && read(16, bits.low) ? std::optional(bits) : std::nullopt;
}

std::string_view to_string(Errc code) {
    switch (code) {
    case Errc::invalid: return "invalid";
    case Errc::unsupported: return "unsupported";
    case Errc::not_found: return "not_found";
    case Errc::not_yet: return "not_yet";
    case Errc::damaged: return "damaged";
    case Errc::newer_format: return "newer_format";
    case Errc::too_large: return "too_large";
    case Errc::denied: return "denied";
    case Errc::no_space: return "no_space";
    case Errc::busy: return "busy";
    case Errc::io: return "io";
    case Errc::out_of_memory: return "out_of_memory";
    case Errc::device_lost: return "device_lost";
    case Errc::failed: return "failed";
    }
    return "unknown";
}

std::string_view to_string(Refusal reason) {
    switch (reason) {
    case Refusal::unreadable: return "unreadable";
    case Refusal::truncated: return "truncated";
    case Refusal::not_ours: return "not_ours";
    case Refusal::newer_format: return "newer_format";
    case Refusal::too_large: return "too_large";
    case Refusal::header_damaged: return "header_damaged";
    case Refusal::payload_damaged: return "payload_damaged";
    case Refusal::other_identity: return "other_identity";
    case Refusal::driver_refused: return "driver_refused";
    case Refusal::driver_crashed: return "driver_crashed";
    case Refusal::driver_ignored: return "driver_ignored";
    }
    return "unknown";
}

} // namespace pso
