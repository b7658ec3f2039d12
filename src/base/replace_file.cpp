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
        // The caller has never heard of the temporary file.
        Error error = result.error();
        if (const std::size_t at = error.message.find(temporary); at != std::string::npos) {
            error.message.replace(at, temporary.size(), path);
        }
        return error;
    }
    return result;
}

} // namespace pso
