// A `.psolist`: which PSOs exist and how they were used. Valid for every API, driver and patch.
#pragma once

#include <psocache/desc.hpp>
#include <psocache/storage.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

namespace detail {
struct ListData;
}

/// What is known about the use of one PSO. Each member says how two records of it combine. A launch that is dated more
/// than a day from now had a wrong clock, and counts as earlier than any other.
struct Usage {
    static constexpr std::uint32_t never = 0xffffffff;

    std::uint64_t mask = 0;          ///< The engine's bits (platform, quality, HDR). Union; 0 means always, and wins.
    std::uint32_t first_use = never; ///< The frame of its first draw, counted from launch. Smallest.
    std::uint32_t launches = 0;      ///< How many launches drew with it. Sum.
    std::int64_t last_launch = 0;    ///< When the last of them started, in seconds since 1970. Latest.
    std::uint32_t compile_us = 0;    ///< How long it took to compile; 0 if unknown. Largest.
    InterfaceHash interface_hash = InterfaceHash::unknown; ///< Of its shaders together. That of the later launch.
    /// The time of its first draw, in milliseconds of play since its group began; `never` if unknown. Smallest.
    std::uint32_t needed_ms = never;
    friend bool operator==(const Usage&, const Usage&) = default;
};

/// One PSO of a list.
struct Row {
    Usage usage{};
    std::vector<std::string> groups{}; ///< The levels or chunks that need it. Union; read back sorted.
    std::string name{};                ///< The first one given stays.
    friend bool operator==(const Row&, const Row&) = default;
};

/// The known PSO that is most like a wanted one.
struct Nearest {
    std::size_t row = 0;
    std::vector<Difference> differences{};
};

/// A value. Any number of threads may read one that nobody is changing. One that was moved from may only be assigned
/// to or destroyed. It holds up to 4,000,000 PSOs, in the order in which they were added.
class List {
public:
    List();
    List(const List& other);
    List(List&& other) noexcept;
    List& operator=(const List& other);
    List& operator=(List&& other) noexcept;
    ~List();

    /// Reads a whole list, or fails with `damaged`, `newer_format` or `too_large`.
    [[nodiscard]] static Result<List> parse(std::span<const std::byte> bytes);
    /// For a cache directory's `recorded.psolist`, this includes the rows that a running or killed game has saved
    /// beside it.
    [[nodiscard]] static Result<List> load(std::string_view path, Storage& storage = native_storage());
    /// The intact rows of a list that `parse` calls `damaged`.
    [[nodiscard]] static List salvage(std::span<const std::byte> bytes);

    [[nodiscard]] std::vector<std::byte> serialize() const;
    /// Replaces the file in one step.
    [[nodiscard]] Result<> save(std::string_view path, Storage& storage = native_storage()) const;

    /// Adds a PSO, or combines `row` with what the list already says of it. Returns its index.
    [[nodiscard]] Result<std::size_t> add(const PsoDesc& desc, const Row& row = {});
    /// Adds every row of `other`, in time linear in `other`. Fails, changing nothing, past the format's limits.
    [[nodiscard]] Result<> merge(const List& other);

    [[nodiscard]] std::size_t size() const;
    /// How many launches were recorded into it.
    [[nodiscard]] std::uint32_t launches() const;
    /// Sorted.
    [[nodiscard]] std::vector<std::string> groups() const;

    /// `unsupported` for a row with fields that a later version of the library added. Such rows are kept.
    [[nodiscard]] Result<PsoDesc> desc(std::size_t index) const;
    [[nodiscard]] Digest digest(std::size_t index) const;
    [[nodiscard]] Row row(std::size_t index) const;

    [[nodiscard]] std::optional<std::size_t> find(const PsoDesc& desc) const;
    /// Explains a miss: of the rows whose program is most like that of `desc`, the first that differs in the fewest
    /// other fields. Nothing if `desc` is invalid or the list has no row that this version can read.
    [[nodiscard]] std::optional<Nearest> nearest(const PsoDesc& desc) const;

private:
    friend struct detail::ListData;
    std::unique_ptr<detail::ListData> data_;
};

} // namespace pso
