#include "key/fields.hpp"

namespace pso::key {

std::string Path::text() const {
    if (parent == nullptr) {
        return std::string(name);
    }
    std::string whole = parent->text();
    if (name.empty()) {
        return whole.append("[").append(std::to_string(index)).append("]");
    }
    return whole.append(whole.empty() ? "" : ".").append(name);
}

} // namespace pso::key
