// Builds JsonNodes from the events of nlohmann's parser, which does not say where a value stands.
#include "tool/typed_json.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

namespace pso::tool {
namespace {

std::string decode_typed_text(std::string_view name, std::string_view bytes) {
    const bool big_endian = bytes.starts_with("\xfe\xff");
    if (!big_endian && !bytes.starts_with("\xff\xfe")) {
        return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
    }
    std::u16string units;
    for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
        const auto high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
        const auto low = static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
        units += static_cast<char16_t>(high << 8 | low);
    }
    try {
        // The standard library's only conversion that is not deprecated.
        const std::u8string utf8 = std::filesystem::path(units).u8string();
        return {utf8.begin(), utf8.end()};
    } catch (const std::system_error&) {
        fail(Errc::invalid, "{}: starts as UTF-16 but is not; save it as UTF-8", name);
    }
}

/// Hands the parser its text, and so knows how far it has read.
struct TrackingIterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    const char* at = nullptr;
    std::size_t* consumed = nullptr;

    reference operator*() const { return *at; }
    TrackingIterator& operator++() {
        ++at;
        ++*consumed;
        return *this;
    }
    friend bool operator==(const TrackingIterator& a, const TrackingIterator& b) { return a.at == b.at; }
};

} // namespace

class JsonBuilder final : public nlohmann::json::json_sax_t {
public:
    JsonBuilder(std::string_view name, std::string text) : name_(name), text_(std::move(text)) {}

    std::unique_ptr<const JsonNode> build() {
        // The parser would take a zero byte for the end of the file.
        if (const std::size_t zero = text_.find('\0'); zero != std::string::npos) {
            move_to(zero);
            stop("a zero byte: this is not JSON, or it needs saving as UTF-8");
        }
        nlohmann::json::sax_parse(TrackingIterator{text_.data(), &consumed_},
                                  TrackingIterator{text_.data() + text_.size(), &consumed_}, this,
                                  nlohmann::json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
        root_->key_ = name_;
        adopt(*root_);
        return std::move(root_);
    }

    bool null() override { return scalar(nullptr); }
    bool boolean(bool value) override { return scalar(value); }
    bool number_integer(number_integer_t value) override { return scalar(value); }
    bool number_unsigned(number_unsigned_t value) override { return scalar(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return scalar(value); }
    bool string(string_t& value) override { return scalar(std::move(value)); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(nlohmann::json::object()); }
    bool start_array(std::size_t /*size*/) override { return open(nlohmann::json::array()); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(string_t& key) override {
        JsonNode& member = add_child();
        if (const auto [earlier, fresh] = open_.back().lines.emplace(key, line_); !fresh) {
            stop(fmt::format("\"{}\" is already given on line {}", key, earlier->second));
        }
        member.key_ = std::move(key);
        token_end_ = consumed_;
        return true;
    }

    bool parse_error(std::size_t position, const std::string& /*token*/,
                     const nlohmann::json::exception& error) override {
        move_to(position == 0 ? 0 : position - 1);
        if (text_.empty()) {
            stop("unexpected end of input: the file is empty");
        }
        const std::size_t next = next_token(" \t\r\n");
        if (next < offset_ && text_[next] == ',' && (text_[offset_] == ']' || text_[offset_] == '}')) {
            stop(fmt::format("JSON allows no comma before '{}'", text_[offset_]));
        }
        // Drops the library's prefix, whose line and column count bytes and know only one kind of line end.
        const std::string_view what = error.what();
        const std::size_t dash = what.find(" - ");
        stop(what.substr(dash != std::string_view::npos ? dash + 3 : what.find("] ") + 2, 200));
    }

private:
    struct Open {
        JsonNode* node = nullptr;
        std::unordered_map<std::string, std::uint32_t> lines{}; ///< Of its keys so far.
    };

    [[noreturn]] void stop(std::string_view message) const {
        fail(Errc::invalid, "{}:{}:{}: {}", name_, line_, column_, message);
    }

    void move_to(std::size_t offset) {
        for (; offset_ < std::min(offset, text_.size()); ++offset_) {
            const char c = text_[offset_];
            if (c == '\n' || (c == '\r' && text_[offset_ + 1] != '\n')) {
                ++line_;
                column_ = 1;
            } else if ((c & 0xc0) != 0x80) {
                ++column_;
            }
        }
    }

    /// Where the first thing after the last token stands, comments and `skipped` aside.
    [[nodiscard]] std::size_t next_token(const char* skipped) const {
        std::size_t at = token_end_;
        while ((at = text_.find_first_not_of(skipped, at)) < text_.size() && text_[at] == '/') {
            const bool one_line = text_[at + 1] == '/';
            at = one_line ? text_.find_first_of("\r\n", at) : std::min(text_.find("*/", at + 2), text_.size()) + 2;
        }
        return at;
    }

    /// Places `node` at the token just read.
    JsonNode& locate(JsonNode& node) {
        move_to(next_token(" \t\r\n,:"));
        node.line_ = line_;
        node.column_ = column_;
        return node;
    }

    JsonNode& add_child() { return locate(open_.back().node->children_.emplace_back()); }

    JsonNode& add(nlohmann::json value) {
        JsonNode& node = open_.empty()                          ? locate(*root_)
                         : open_.back().node->value_.is_array() ? add_child()
                                                                : open_.back().node->children_.back();
        // The parser reads one character past a number.
        token_end_ = consumed_ - (value.is_number() ? 1 : 0);
        node.value_ = std::move(value);
        return node;
    }

    bool scalar(nlohmann::json value) {
        add(std::move(value));
        return true;
    }

    bool open(nlohmann::json value) {
        open_.push_back({&add(std::move(value))});
        if (open_.size() > max_typed_json_depth) {
            stop(fmt::format("nested more than {} deep", max_typed_json_depth));
        }
        return true;
    }

    bool close() {
        open_.pop_back();
        token_end_ = consumed_;
        return true;
    }

    static void adopt(JsonNode& parent) {
        for (JsonNode& child : parent.children_) {
            child.parent_ = &parent;
            adopt(child);
        }
    }

    std::string_view name_;
    std::string text_;
    std::unique_ptr<JsonNode> root_ = std::make_unique<JsonNode>();
    std::vector<Open> open_;
    std::size_t consumed_ = 0;
    std::size_t token_end_ = 0;
    std::size_t offset_ = 0; ///< Where `line_` and `column_` stand.
    std::uint32_t line_ = 1;
    std::uint32_t column_ = 1;
};

std::unique_ptr<const JsonNode> parse_typed_json(std::string_view name, ByteView bytes) {
    return JsonBuilder(name, decode_typed_text(name, as_text(bytes))).build();
}

} // namespace pso::tool
