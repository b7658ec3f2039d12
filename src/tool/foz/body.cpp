#include "tool/foz/body.hpp"

#include "tool/failure.hpp"

#include <algorithm>
#include <charconv>

namespace pso::tool::foz {
namespace {

constexpr int max_value_depth = 24;

} // namespace

void Value::require(bool holds, std::string_view otherwise) const {
    if (!holds) {
        fail(Errc::damaged, "{} {}", name_, otherwise);
    }
}

Value Value::operator[](const char* name) const {
    require(depth_ < max_value_depth, "is nested too deeply");
    const auto member = json_->find(name);
    if (member == json_->end()) {
        fail(Errc::damaged, "{} has no {}", name_, name);
    }
    return {*member, name, depth_ + 1};
}

std::vector<Value> Value::elements() const {
    require(json_->is_array(), "is not an array");
    std::vector<Value> values;
    values.reserve(json_->size());
    for (const nlohmann::json& element : *json_) {
        values.emplace_back(element, name_, depth_ + 1);
    }
    return values;
}

std::vector<Value> Value::elements(const char* name) const {
    return has(name) ? (*this)[name].elements() : std::vector<Value>();
}

const std::string& Value::text() const {
    require(json_->is_string(), "is not a string");
    return json_->get_ref<const std::string&>();
}

Bytes Value::base64() const {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    Bytes bytes;
    std::size_t pending = 0;
    unsigned pending_bits = 0;
    for (const char c : std::string_view(text()).substr(0, text().find_last_not_of('=') + 1)) {
        const std::size_t digit = digits.find(c);
        require(digit != std::string_view::npos, "is not base64");
        pending = pending << 6 | digit;
        pending_bits += 6;
        if (pending_bits >= 8) {
            pending_bits -= 8;
            bytes.push_back(static_cast<std::byte>(pending >> pending_bits));
        }
    }
    return bytes;
}

std::uint64_t Value::id() const {
    std::uint64_t id = 0;
    const char* const last = text().data() + text().size();
    const auto [end, error] = std::from_chars(text().data(), last, id, 16);
    require(error == std::errc() && end == last, "is not an id");
    return id;
}

std::uint64_t Value::natural(std::uint64_t max) const {
    require(json_->is_number_unsigned() && json_->get<std::uint64_t>() <= max, "is not a whole number in range");
    return json_->get<std::uint64_t>();
}

double Value::real(double min, double max) const {
    require(json_->is_number(), "is not a number");
    // The largest float, printed in decimal and read back, can be a little larger.
    return std::clamp(json_->get<double>(), min, max);
}

Body::Body(const Record& record) : id_(record.key.id), bytes_(record.unpack()) {
    const std::string_view text = as_text(bytes_).substr(0, as_text(bytes_).find('\0'));
    tail_ = ByteView(bytes_).subspan(std::min(text.size() + 1, bytes_.size()));
    json_ = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    root().require(json_.is_object(), "is not JSON");
    if (const std::uint32_t version = root()["version"]; version != 5 && version != 6) {
        fail(Errc::unsupported, "the record has version {}; only 5 and 6 can be read", version);
    }
}

Value Body::object(const char* member) const {
    const Value objects = root()[member];
    const auto found = objects.json().find(fmt::format("{:016x}", id_));
    objects.require(found != objects.json().end(), "lacks the id in the record's header");
    return {*found, "the record", 0};
}

Bytes Body::spirv() const {
    const Value shader = object("shaderModules");
    const std::uint64_t size = shader["codeSize"];
    if (!shader.has("varintSize")) {
        Bytes code = shader["code"].base64();
        shader["code"].require(code.size() == size, "does not have codeSize bytes");
        return code;
    }
    Reader tail(tail_);
    (void)tail.raw(shader["varintOffset"]);
    Reader words(tail.raw(shader["varintSize"]));
    // A word takes at least one byte, which bounds what is allocated.
    shader["codeSize"].require(size % 4 == 0 && size / 4 <= words.rest().size(), "does not fit the code");
    Bytes code(static_cast<std::size_t>(size));
    std::uint64_t all_bits = 0;
    for (std::size_t offset = 0; offset < code.size(); offset += 4) {
        const std::uint64_t word = words.varint();
        all_bits |= word;
        for (std::size_t i = 0; i < 4; ++i) {
            code[offset + i] = static_cast<std::byte>(word >> (8 * i));
        }
    }
    shader["codeSize"].require(words.finished() && all_bits >> 32 == 0, "does not fit the code");
    return code;
}

} // namespace pso::tool::foz
