// One part to bytes and back, with no checks of meaning. Any thread may call anything here.
#pragma once

#include "base/bytes.hpp"
#include "key/draft.hpp"
#include "key/fields.hpp"

#include <psocache/assert.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace pso::key {

/// Writes the encoding from byte `from` on, as far as `window` reaches, and returns its whole length. It never
/// allocates. Two drafts get the same bytes only if they mean the same, so an invalid one never gets a valid one's.
/// `Draft` is Program, LayoutPart, InputDraft, StateDraft or TargetsDraft.
template <class Draft>
[[nodiscard]] std::size_t write_part(const Draft& draft, std::span<std::byte> window, std::size_t from = 0);

/// Overwrites every field of `part`, reusing its memory. It accepts some bytes that `write_part` never gives.
/// `Part` is Program, LayoutPart, VertexInput, RenderState or Targets.
template <class Part>
[[nodiscard]] Result<> read_part(ByteView encoded, Part& part);

/// For bytes that were validated, or written here.
template <class Part>
void read_trusted(ByteView encoded, Part& part) {
    [[maybe_unused]] const Result<> read = read_part(encoded, part);
    PSOCACHE_ASSERT(read);
}

inline constexpr std::size_t window_size = 2048;
/// Writing a part again for each window takes quadratic time, so a longer ray tracing program is written once, to the
/// heap. Those have thousands of stages or libraries, and are not looked up for each draw.
inline constexpr std::size_t max_windowed_size = 2 * window_size;

/// The encoding of a draft, seen through a window on the stack. Nearly every part fits; a longer one is written again
/// for each further window, so that, ray tracing aside, only `bytes` allocates.
template <class Draft>
class Encoding {
public:
    explicit Encoding(const Draft& draft) : draft_(draft), size_(write_part(draft, window_)) {}

    [[nodiscard]] std::size_t size() const { return size_; }

    /// At most `window_size` bytes, valid until the next call.
    [[nodiscard]] ByteView window(std::size_t from) {
        if (size_ > max_windowed_size && traces()) {
            if (whole_.empty()) {
                whole_.resize(size_);
                size_ = write_part(draft_, whole_);
            }
            return ByteView(whole_).subspan(from, std::min(window_size, size_ - from));
        }
        if (from != from_) {
            from_ = from;
            size_ = write_part(draft_, window_, from);
        }
        return {window_.data(), std::min(window_size, size_ - from)};
    }

    [[nodiscard]] bool equals(ByteView other) {
        if (other.size() != size_) {
            return false;
        }
        for (std::size_t from = 0; from < size_; from += window_size) {
            const ByteView piece = window(from);
            if (as_text(piece) != as_text(other.subspan(from, piece.size()))) {
                return false;
            }
        }
        return true;
    }

    [[nodiscard]] Bytes bytes() {
        Bytes whole;
        whole.reserve(size_);
        for (std::size_t from = 0; from < size_; from += window_size) {
            const ByteView piece = window(from);
            whole.insert(whole.end(), piece.begin(), piece.end());
        }
        return whole;
    }

private:
    [[nodiscard]] bool traces() const {
        if constexpr (std::is_same_v<Draft, Program>) {
            return draft_.kind == PipelineKind::ray_tracing;
        }
        return false;
    }

    const Draft& draft_;
    std::array<std::byte, window_size> window_;
    std::size_t from_ = 0;
    std::size_t size_;
    Bytes whole_;
};

} // namespace pso::key
