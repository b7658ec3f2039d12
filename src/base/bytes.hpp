// Little-endian writing and bounds-checked reading: the only way that numbers enter or leave a file.
#pragma once

#include <psocache/assert.hpp>
#include <psocache/id.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace pso {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

[[nodiscard]] inline ByteView as_bytes(std::string_view text) {
    return std::as_bytes(std::span(text));
}

[[nodiscard]] inline std::string_view as_text(ByteView bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A Buffer that does not allocate, for a writer that is known to fit.
template <std::size_t capacity>
class FixedBuffer {
public:
    void push_back(std::byte byte) { bytes_[size_++] = byte; }
    void append(ByteView more) {
        const std::size_t start = std::exchange(size_, size_ + more.size());
        PSOCACHE_ASSERT(size_ <= capacity);
        std::copy(more.begin(), more.end(), bytes_.data() + start);
    }
    [[nodiscard]] const std::byte* data() const { return bytes_.data(); }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    std::array<std::byte, capacity> bytes_;
    std::size_t size_ = 0;
};

/// `Buffer` needs `push_back`, and `append` or `insert` at its end.
template <class Buffer>
class BasicWriter {
public:
    template <std::unsigned_integral T>
    void fixed(T value) {
        if constexpr (appends && std::endian::native == std::endian::little) {
            buffer_.append(std::as_bytes(std::span(&value, 1)));
        } else {
            for (std::size_t i = 0; i < sizeof(T); ++i) {
                buffer_.push_back(static_cast<std::byte>(value >> (8 * i)));
            }
        }
    }

    /// LEB128.
    void varint(std::uint64_t value) {
        for (; value >= 0x80; value >>= 7) {
            buffer_.push_back(static_cast<std::byte>(value | 0x80));
        }
        buffer_.push_back(static_cast<std::byte>(value));
    }

    template <class Tag>
    void id(const Id<Tag>& value) {
        fixed(value.low);
        fixed(value.high);
    }

    void raw(ByteView bytes) {
        if constexpr (appends) {
            buffer_.append(bytes);
        } else {
            buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
        }
    }

    /// The length as a varint, then the bytes.
    void sized(ByteView bytes) {
        varint(bytes.size());
        raw(bytes);
    }
    void text(std::string_view value) { sized(as_bytes(value)); }

    [[nodiscard]] std::size_t size() const { return buffer_.size(); }
    [[nodiscard]] ByteView view() const { return {buffer_.data(), buffer_.size()}; }
    [[nodiscard]] Buffer take() && { return std::move(buffer_); }

private:
    static constexpr bool appends = requires(Buffer buffer) { buffer.append(ByteView()); };

    Buffer buffer_;
};

using Writer = BasicWriter<Bytes>;

/// A read past the end gives zeros and fails the reader for good, so a parser checks `ok` once after a record.
class Reader {
public:
    explicit Reader(ByteView bytes) : rest_(bytes) {}

    template <std::unsigned_integral T>
    [[nodiscard]] T fixed() {
        const ByteView bytes = raw(sizeof(T));
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < bytes.size(); ++i) {
            value |= std::to_integer<std::uint64_t>(bytes[i]) << (8 * i);
        }
        return static_cast<T>(value);
    }

    [[nodiscard]] std::uint64_t varint() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const std::uint64_t byte = fixed<std::uint8_t>();
            if (shift == 63 && byte > 1) {
                break;
            }
            value |= (byte & 0x7f) << shift;
            if (byte < 0x80) {
                return ok_ ? value : 0;
            }
        }
        fail();
        return 0;
    }

    /// A number of records of at least `record_size` bytes each. It fails unless that many could follow, so the
    /// result is safe to allocate for.
    [[nodiscard]] std::size_t count(std::size_t record_size = 1) {
        const std::uint64_t value = varint();
        if (value > rest_.size() / record_size) {
            fail();
            return 0;
        }
        return static_cast<std::size_t>(value);
    }

    template <class IdType>
    [[nodiscard]] IdType id() {
        const auto low = fixed<std::uint64_t>();
        return {.high = fixed<std::uint64_t>(), .low = low};
    }

    [[nodiscard]] ByteView raw(std::uint64_t size) {
        if (size > rest_.size()) {
            fail();
            return {};
        }
        const ByteView bytes = rest_.first(static_cast<std::size_t>(size));
        rest_ = rest_.subspan(bytes.size());
        return bytes;
    }

    [[nodiscard]] ByteView sized() { return raw(varint()); }
    [[nodiscard]] std::string_view text() { return as_text(sized()); }

    void fail() {
        ok_ = false;
        rest_ = {};
    }
    [[nodiscard]] bool ok() const { return ok_; }
    [[nodiscard]] ByteView rest() const { return rest_; }
    /// Everything was read, and nothing more.
    [[nodiscard]] bool finished() const { return ok_ && rest_.empty(); }

private:
    ByteView rest_;
    bool ok_ = true;
};

} // namespace pso
