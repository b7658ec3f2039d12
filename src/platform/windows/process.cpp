#include "platform/process.hpp"

#include "platform/windows/win32.hpp"

namespace pso::platform {

bool is_translated() {
    return find_function<const char*()>(L"ntdll.dll", "wine_get_version") != nullptr;
}

} // namespace pso::platform
