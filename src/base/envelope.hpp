// The prefix header that starts every file. Its layout is the same in every format version, so that any reader can tell
// a newer file from a damaged one:
//
//   magic (8) | version (4) | extra size (4) | payload size (8) | payload XXH3 (8) | extra | header XXH3 (8) | payload
#pragma once

#include "base/bytes.hpp"

#include <psocache/report.hpp>
#include <psocache/result.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace pso {

struct FileFormat {
    std::string_view magic; ///< Eight bytes.
    std::string_view name;  ///< For messages: "list".
    std::uint32_t version;  ///< The one that is written, and the newest that is read.
    std::uint64_t max_size; ///< Of the whole file.
};

/// Views into the file.
struct Envelope {
    /// With `truncated` or `payload_damaged` the header may still be good; `payload` is then whatever follows it.
    std::optional<Refusal> refusal{};
    Error error{}; ///< With a refusal: `damaged`, `newer_format` or `too_large`, and why.
    std::uint32_t version = 0;
    ByteView extra{};
    ByteView payload{};
};

/// The size of a header without extra bytes.
inline constexpr std::size_t envelope_size = 40;

/// A whole file. `extra` is the format's own part of the header.
[[nodiscard]] Bytes seal(const FileFormat& format, ByteView payload, ByteView extra = {});

/// Checks every byte of `file`.
[[nodiscard]] Envelope unseal(const FileFormat& format, ByteView file);

} // namespace pso
