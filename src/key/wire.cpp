#include "key/wire.hpp"

#include <bit>

namespace pso::key {
namespace {

/// Ends a nested struct. No field has it as its tag.
constexpr unsigned end_tag = 0;

/// The stages of a ray tracing program come last, under this tag. The first release takes more than 8 under their own
/// tag for damage, whereas a tag that it does not know only makes the row `unsupported`.
constexpr unsigned traced_stages_tag = 0x7f;

/// Bits, not values: -0 is written as 0 whatever the compiler's floating-point mode.
std::uint32_t float_bits(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return bits == 0x80000000 ? 0 : bits;
}

template <class T, class Default>
bool is_default(const T& value, [[maybe_unused]] const Default& usual) {
    if constexpr (std::is_same_v<T, float>) {
        return float_bits(value) == float_bits(usual);
    } else if constexpr (std::is_same_v<T, Default>) {
        return value == usual;
    } else if constexpr (Sequence<T> || Blob<T>) {
        return value.empty();
    } else {
        bool all = true;
        each_field([&](unsigned, std::string_view, const auto& a, const auto& b) { all = all && is_default(a, b); },
                   value, usual);
        return all;
    }
}

class PartWriter {
public:
    // Bytes before `from` get positions that wrap around, and so fall outside the window like those after it.
    PartWriter(std::span<std::byte> window, std::size_t from) : window_(window), from_(from), at_(0 - from) {}

    [[nodiscard]] std::size_t size() const { return at_ + from_; }

    template <class Struct>
    void put_fields(const Struct& value) {
        const Model<Struct> defaults{};
        each_field([this](unsigned tag, std::string_view, const auto& field,
                          const auto& usual) { this->put_field(tag, field, usual); },
                   value, defaults);
        if constexpr (std::is_same_v<Struct, Program>) {
            if (are_traced(value.stages)) {
                byte(traced_stages_tag);
                put_list(value.stages);
            }
        }
    }

private:
    template <class T, class Default>
    void put_field(std::size_t tag, const T& field, const Default& usual) {
        if (!is_default(field, usual) && !are_traced(field)) {
            byte(tag);
            put(field);
        }
    }

    template <class T>
    void put(const T& value) {
        if constexpr (Leaf<T>) {
            put_leaf(value);
        } else if constexpr (Sequence<T>) {
            put_list(value);
        } else if constexpr (Array<T>) {
            for (std::size_t index = 0; index < value.size(); ++index) {
                put_field(index + 1, value[index], typename T::value_type{});
            }
            byte(end_tag);
        } else {
            put_fields(value);
            byte(end_tag);
        }
    }

    void put(Constant constant) {
        if (constant.size < sizeof(constant.bits)) {
            constant.bits &= (std::uint64_t{1} << (8 * constant.size)) - 1;
        }
        put_fields(constant);
        byte(end_tag);
    }

    template <class T>
    void put_leaf(const T& value) {
        if constexpr (std::is_same_v<T, float>) {
            fixed(float_bits(value), 4);
        } else if constexpr (std::is_same_v<T, std::int32_t>) {
            varint(static_cast<std::uint32_t>(value));
        } else if constexpr (FlagSet<T>) {
            varint(value.bits());
        } else if constexpr (Identifier<T>) {
            fixed(value.low, 8);
            fixed(value.high, 8);
        } else if constexpr (Blob<T>) {
            varint(value.size());
            for (const auto one : value) {
                byte(static_cast<std::uint8_t>(one));
            }
        } else {
            varint(static_cast<std::uint64_t>(value));
        }
    }

    template <class T>
    void put_list(const T& list) {
        varint(list.size());
        if constexpr (Ranked<typename T::value_type>) {
            // A list past its limit is invalid in any order.
            if (list.size() <= limit<typename T::value_type> && !are_traced(list) && !in_order(list)) {
                put_sorted(list);
                return;
            }
        }
        for (std::size_t index = 0; index < list.size(); ++index) {
            put(list[index]);
        }
    }

    template <class T>
    static bool in_order(const T& list) {
        for (std::size_t index = 1; index < list.size(); ++index) {
            if (rank(list[index]) < rank(list[index - 1])) {
                return false;
            }
        }
        return true;
    }

    template <class T>
    void put_sorted(const T& list) {
        // Each is an element's rank above its index.
        std::array<std::uint64_t, limit<typename T::value_type>> storage;
        const std::span<std::uint64_t> order(storage.data(), list.size());
        for (std::size_t index = 0; index < order.size(); ++index) {
            order[index] = std::uint64_t{rank(list[index])} << 32 | index;
        }
        // GCC 12 warns, wrongly, that `std::sort` overruns an array of fewer than 16 elements.
        std::make_heap(order.begin(), order.end());
        std::sort_heap(order.begin(), order.end());
        for (const std::uint64_t entry : order) {
            put(list[static_cast<std::uint32_t>(entry)]);
        }
    }

    void varint(std::uint64_t value) {
        for (; value >= 0x80; value >>= 7) {
            byte(value | 0x80);
        }
        byte(value);
    }

    void fixed(std::uint64_t value, unsigned size) {
        for (unsigned index = 0; index < size; ++index) {
            byte(value >> (8 * index));
        }
    }

    void byte(std::uint64_t value) {
        if (const std::size_t at = at_++; at < window_.size()) {
            window_[at] = static_cast<std::byte>(value);
        }
    }

    std::span<std::byte> window_;
    std::size_t from_;
    std::size_t at_;
};

class PartReader {
public:
    explicit PartReader(ByteView encoded) : in_(encoded) {}

    template <class Part>
    [[nodiscard]] Result<> run(Part& part) {
        const unsigned last_tag = get_fields(part);
        if constexpr (std::is_same_v<Part, Program>) {
            if (take_tag(traced_stages_tag)) {
                get_list(part.stages, max_traced_stages);
            }
        }
        if (!in_.rest().empty()) {
            stop_at(in_.fixed<std::uint8_t>(), last_tag);
        }
        if (from_later_version_) {
            return Error{Errc::unsupported, "it has a field or value that this version of psocache does not know"};
        }
        return in_.ok() ? Result<>() : Error{Errc::damaged, "it is cut short or malformed"};
    }

private:
    /// Returns the last tag that the struct has.
    template <class Struct>
    unsigned get_fields(Struct& value) {
        const Struct defaults{};
        unsigned last_tag = 0;
        each_field(
            [&](unsigned tag, std::string_view, auto& field, const auto& usual) {
                get_field(tag, field, usual);
                last_tag = tag;
            },
            value, defaults);
        return last_tag;
    }

    template <class T>
    void get_field(std::size_t tag, T& field, const T& usual) {
        if (take_tag(tag)) {
            get(field);
        } else {
            field = usual;
        }
    }

    bool take_tag(std::size_t tag) {
        return !in_.rest().empty() && in_.rest().front() == static_cast<std::byte>(tag) && !in_.raw(1).empty();
    }

    template <class T>
    void get_list(T& list, std::size_t most) {
        list.resize(count(most));
        for (auto& element : list) {
            get(element);
        }
    }

    template <class T>
    void get(T& value) {
        if constexpr (Leaf<T>) {
            get_leaf(value);
        } else if constexpr (Sequence<T>) {
            get_list(value, limit<typename T::value_type>);
        } else if constexpr (Array<T>) {
            for (std::size_t index = 0; index < value.size(); ++index) {
                get_field(index + 1, value[index], typename T::value_type{});
            }
            get_end(value.size());
        } else {
            get_end(get_fields(value));
        }
    }

    template <class T>
    void get_leaf(T& value) {
        if constexpr (std::is_same_v<T, float>) {
            value = std::bit_cast<float>(in_.fixed<std::uint32_t>());
        } else if constexpr (Enumerator<T>) {
            const std::uint64_t number = in_.varint();
            require_known(number < names(T{}).size());
            value = static_cast<T>(number);
        } else if constexpr (FlagSet<T>) {
            value = T::from_bits(in_.varint());
            require_known(value.bits() >> (member_names(value).size() - 1) <= 1);
        } else if constexpr (Identifier<T>) {
            value = in_.id<T>();
        } else if constexpr (Blob<T>) {
            using Element = typename T::value_type;
            const ByteView bytes = in_.raw(count(limit<Element>));
            const auto* const first = reinterpret_cast<const Element*>(bytes.data());
            value.assign(first, first + bytes.size());
        } else {
            value = static_cast<T>(in_.varint());
        }
    }

    std::size_t count(std::size_t most) {
        const std::size_t value = in_.count();
        if (value > most) {
            in_.fail();
            return 0;
        }
        return value;
    }

    void get_end(std::size_t last_tag) {
        if (const unsigned tag = in_.fixed<std::uint8_t>(); tag != end_tag) {
            stop_at(tag, last_tag);
        }
    }

    /// Tags only rise, so a known one here is out of order.
    void stop_at(unsigned tag, std::size_t last_tag) {
        require_known(tag <= last_tag);
        in_.fail();
    }

    void require_known(bool known) {
        if (!known) {
            from_later_version_ = true;
            in_.fail();
        }
    }

    Reader in_;
    bool from_later_version_ = false;
};

} // namespace

template <class Draft>
std::size_t write_part(const Draft& draft, std::span<std::byte> window, std::size_t from) {
    PartWriter writer(window, from);
    writer.put_fields(draft);
    return writer.size();
}

template std::size_t write_part(const Program&, std::span<std::byte>, std::size_t);
template std::size_t write_part(const LayoutPart&, std::span<std::byte>, std::size_t);
template std::size_t write_part(const InputDraft&, std::span<std::byte>, std::size_t);
template std::size_t write_part(const StateDraft&, std::span<std::byte>, std::size_t);
template std::size_t write_part(const TargetsDraft&, std::span<std::byte>, std::size_t);

template <class Part>
Result<> read_part(ByteView encoded, Part& part) {
    return PartReader(encoded).run(part);
}

template Result<> read_part(ByteView, Program&);
template Result<> read_part(ByteView, LayoutPart&);
template Result<> read_part(ByteView, VertexInput&);
template Result<> read_part(ByteView, RenderState&);
template Result<> read_part(ByteView, Targets&);

} // namespace pso::key
