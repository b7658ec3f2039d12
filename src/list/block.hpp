// The rows of a list's file come in blocks. Each has a checksum and refers to nothing outside itself, so damage costs
// only the blocks that it touches. docs/formats.md gives the layout.
#pragma once

#include "base/function_ref.hpp"
#include "list/list_data.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace pso::list {

/// Starts every block, so that a reader can find the next one after damage. The last byte is the format version, which
/// keeps the blocks of a later format from being misread when their file's header is gone.
inline constexpr std::string_view block_marker = "\xb1"
                                                 "LB\x01";
/// Marker, checksum and size.
inline constexpr std::size_t block_header_size = 4 + 8 + 4;

/// Appends a block of `rows`, which are positions in `data`.
void write_block(const detail::ListData& data, std::span<const std::uint32_t> rows, Writer& out);

struct Frame {
    ByteView body{}; ///< Empty if there is no room for the size that the header gives.
    bool intact = false;
};

/// The block that `bytes` begin with.
[[nodiscard]] Frame read_frame(ByteView bytes);

/// Takes a row and its position in the list. False refuses it.
using RowSink = FunctionRef<bool(std::uint32_t position, const PartIds& parts, Notes&& notes)>;

/// Adds the block's strings and launch count to `data`, and hands its rows to `sink`. `damaged` or `too_large`.
[[nodiscard]] Result<> read_block(ByteView body, detail::ListData& data, RowSink sink);

} // namespace pso::list
