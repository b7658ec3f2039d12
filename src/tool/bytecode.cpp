#include "tool/bytecode.hpp"

#include "base/text.hpp"

namespace pso::tool {
namespace {

Result<> check_spirv(ByteView bytes) {
    constexpr std::uint32_t op_function_end = 56;
    Reader reader(bytes);
    (void)reader.raw(5 * sizeof(std::uint32_t));
    bool has_function = false;
    while (!reader.rest().empty()) {
        const auto first = reader.fixed<std::uint32_t>();
        const std::uint64_t words = first >> 16;
        has_function = (first & 0xffff) == op_function_end || has_function;
        if (words == 0) {
            reader.fail();
        } else {
            (void)reader.raw((words - 1) * sizeof(std::uint32_t));
        }
    }
    return reader.ok() && has_function ? Result<>() : make_error(Errc::damaged, "the SPIR-V is cut short or damaged");
}

Result<> check_container(ByteView bytes) {
    Reader reader(bytes);
    (void)reader.raw(24); // Magic, checksum and version.
    if (reader.fixed<std::uint32_t>() != bytes.size() || !reader.ok()) {
        return make_error(Errc::damaged, "the DXBC container is cut short or has bytes after it");
    }
    return {};
}

} // namespace

std::string_view api_of_bytecode(ByteView bytes) {
    const std::string_view text = as_text(bytes);
    return text.starts_with("\x03\x02\x23\x07") ? "vulkan" : text.starts_with("DXBC") ? "d3d12" : "";
}

Result<> check_bytecode(ByteView bytes, std::string_view api) {
    if (api_of_bytecode(bytes) != api) {
        return make_error(Errc::invalid, "not {}, which {} needs", api == "vulkan" ? "SPIR-V" : "DXBC or DXIL", api);
    }
    return api == "vulkan" ? check_spirv(bytes) : check_container(bytes);
}

} // namespace pso::tool
