#pragma once

#include <psocache/backend.hpp>

#include <string>
#include <vector>

namespace pso::d3d12::test {

/// A command list that only writes down the state set on it, such as "OMSetStencilRef 7".
/// It has the later interfaces that Wine's lacks.
class CommandLog {
public:
    CommandLog();

    [[nodiscard]] CommandBuffer commands() {
        return static_cast<CommandBuffer>(reinterpret_cast<std::uintptr_t>(this));
    }
    [[nodiscard]] std::vector<std::string> take() { return std::exchange(calls_, {}); }
    void add(std::string call) { calls_.push_back(std::move(call)); }

private:
    [[maybe_unused]] const void* methods_; ///< First, where a COM object has its table.
    std::vector<std::string> calls_;
};

} // namespace pso::d3d12::test
