#include "base/replace_file.hpp"

#include "base/text.hpp"

#include <random>

namespace pso {

Result<> replace_file(Storage& storage, std::string_view path, ByteView bytes) {
    std::random_device random;
    const std::string temporary = fmt::format("{}.{:08x}{:08x}{}", path, random(), random(), temporary_suffix);
    Result<> result = storage.write_new(temporary, bytes);
    if (result) {
        result = storage.rename(temporary, path);
    }
    if (!result) {
        (void)storage.remove(temporary);
    }
    return result;
}

} // namespace pso
