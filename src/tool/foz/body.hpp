// The JSON in a record. Anything that is missing, of another type or out of range is a Failure that names the member.
#pragma once

#include "tool/foz/archive.hpp"

#include <nlohmann/json.hpp>

#include <bit>
#include <concepts>
#include <limits>
#include <type_traits>

namespace pso::tool::foz {

/// A view of one value. It converts to whichever number or enumeration it initialises.
class Value {
public:
    Value(const nlohmann::json& json, std::string_view name, int depth) : json_(&json), name_(name), depth_(depth) {}

    [[nodiscard]] const nlohmann::json& json() const { return *json_; }
    [[nodiscard]] bool has(std::string_view name) const { return json_->contains(name); }
    [[nodiscard]] Value operator[](const char* name) const;
    [[nodiscard]] std::vector<Value> elements() const;
    /// Of the member with this name; none if it is missing, as the writer leaves out a null pointer.
    [[nodiscard]] std::vector<Value> elements(const char* name) const;

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] Bytes base64() const;
    /// The id of another record, or 0.
    [[nodiscard]] std::uint64_t id() const;
    /// The id, standing in for a Vulkan handle.
    template <class Handle>
    [[nodiscard]] Handle handle() const {
        return std::bit_cast<Handle>(id());
    }

    template <class T>
        requires std::is_arithmetic_v<T> || std::is_enum_v<T>
    operator T() const {
        if constexpr (std::is_enum_v<T>) {
            return static_cast<T>(natural(std::numeric_limits<std::int32_t>::max()));
        } else if constexpr (std::unsigned_integral<T>) {
            return static_cast<T>(natural(std::numeric_limits<T>::max()));
        } else {
            return static_cast<T>(real(std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()));
        }
    }

    void require(bool holds, std::string_view otherwise) const;

private:
    [[nodiscard]] std::uint64_t natural(std::uint64_t max) const;
    [[nodiscard]] double real(double min, double max) const;

    const nlohmann::json* json_;
    std::string_view name_;
    int depth_; ///< Bounds the readers' recursion.
};

/// An unpacked record.
class Body {
public:
    explicit Body(const Record& record);

    [[nodiscard]] Value root() const { return {json_, "the record", 0}; }
    /// The one object that the record describes, which is `root()[member][id]`.
    [[nodiscard]] Value object(const char* member) const;
    /// The bytecode of a shader module.
    [[nodiscard]] Bytes spirv() const;

private:
    std::uint64_t id_;
    Bytes bytes_;
    ByteView tail_; ///< After the text and its zero byte.
    nlohmann::json json_;
};

} // namespace pso::tool::foz
