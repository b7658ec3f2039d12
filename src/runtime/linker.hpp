#pragma once

#include "runtime/blueprint.hpp"
#include "runtime/driver.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace pso::runtime {

/// Compiles the parts of graphics pipelines, keeps them, and links them. Any thread may call any function.
///
/// A part is found by the ids of its shaders and not by their content, so that a miss need not fetch any bytecode.
class Linker {
public:
    Linker(Backend& backend, Driver& driver) : backend_(&backend), driver_(&driver) {}

    /// Whether linking would compile no shader. `content` needs only the bindings.
    [[nodiscard]] bool ready(const Blueprint& blueprint, const Content& content);
    [[nodiscard]] Result<> compile_shaders(const Blueprint& blueprint, const Content& content);
    /// If `content` has only the bindings and a shader part has gone since `ready`, the answer is `busy`.
    [[nodiscard]] Result<NativePtr> link(const Blueprint& blueprint, const Content& content);

    /// Drops the parts that hold the shader's code, and keeps none that is being compiled from its old content.
    void forget(ShaderId shader);
    [[nodiscard]] std::uint32_t reloads() const { return reloads_.load(); }

private:
    struct Plan {
        Part part;
        PsoDesc desc;
        Content content;
        store::ShardId shard{};
        Digest digest;   ///< Of `part` and `desc`.
        std::string key; ///< Their encoding, and the content of the bindings.
    };

    struct Kept {
        NativePtr part;
        std::vector<ShaderId> shaders;
    };

    [[nodiscard]] Plan plan(Part part, const Blueprint& blueprint, const Content& content) const;
    [[nodiscard]] NativePtr find(const Plan& plan);
    [[nodiscard]] Result<NativePtr> get(const Plan& plan, const Blueprint& blueprint);
    void keep(const Plan& plan, const NativePtr& part, std::uint32_t reloads);

    Backend* backend_;
    Driver* driver_;
    SharedMap<std::string, Native, std::hash<std::string>> making_;

    std::mutex mutex_;
    std::unordered_map<std::string, Kept> kept_;
    std::unordered_map<ShaderId, std::uint32_t, IdHash> last_reload_;
    /// Written under the mutex. Whoever reads the new count also fetches the new content.
    std::atomic<std::uint32_t> reloads_{0};
};

} // namespace pso::runtime
