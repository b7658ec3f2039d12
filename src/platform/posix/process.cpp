#include "platform/process.hpp"

namespace pso::platform {

bool is_translated() {
    return false;
}

} // namespace pso::platform
