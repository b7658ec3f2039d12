#pragma once

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "key/draft.hpp"
#include "key/encoding.hpp"

#include <psocache/desc.hpp>
#include <psocache/key.hpp>

#include <bit>
#include <cstdint>
#include <memory>

namespace pso::key {

/// Picks a key's bucket.
[[nodiscard]] inline std::uint64_t hash(const PsoKey& key) {
    const auto pair = [](auto high, auto low) {
        return static_cast<std::uint64_t>(high) << 32 | static_cast<std::uint64_t>(low);
    };
    // A draw waits for this, so the three products do not depend on each other.
    const std::uint64_t sum = pair(key.state, key.program) * 0x9e3779b97f4a7c15 +
                              pair(key.targets, key.vertex_input) * 0xc2b2ae3d27d4eb4f +
                              static_cast<std::uint64_t>(key.layout) * 0x165667b19e3779f9;
    return std::rotr((sum ^ (sum >> 32)) * 0xbf58476d1ce4e5b9, 32);
}

struct KeyHash {
    [[nodiscard]] std::size_t operator()(const PsoKey& key) const noexcept {
        return static_cast<std::size_t>(hash(key));
    }
};

/// Gives each distinct part a small id. Any thread may call any function, and interning something that was seen before
/// takes no lock and does not allocate. Id zero is the part's default value.
class Interner {
public:
    Interner();
    /// Hashes are masked with `hash_mask`, so that a test can make them collide.
    explicit Interner(std::uint64_t hash_mask);
    ~Interner();

    // A part alone is made as canonical as it can be without the other four. `invalid` names the field.
    [[nodiscard]] Result<ProgramKey> intern(const Program& program);
    [[nodiscard]] Result<LayoutKey> intern(LayoutId layout);
    [[nodiscard]] Result<VertexInputKey> intern(const VertexInput& input);
    [[nodiscard]] Result<RenderStateKey> intern(const RenderState& state);
    [[nodiscard]] Result<TargetsKey> intern(const Targets& targets);

    /// The key of the canonical form.
    [[nodiscard]] Result<PsoKey> intern(const PsoDesc& desc);

    /// The id of a part as a file holds it. `unsupported` if it has a field that this version does not know.
    [[nodiscard]] Result<std::uint32_t> intern_encoded(PartKind kind, ByteView encoded);

    /// The canonical key for parts that were interned one by one; `invalid` if they do not fit together.
    [[nodiscard]] Result<PsoKey> canonical(const PsoKey& key);

    /// The canonical key with `states` dynamic as well, so their values no longer count. That of a compute pipeline, a
    /// library or a link is unchanged.
    [[nodiscard]] PsoKey fold(const PsoKey& key, DynamicSet states);

    // References stay valid as long as the Interner. Programs are many, so they are kept only encoded.
    [[nodiscard]] PipelineKind kind(ProgramKey key) const;
    [[nodiscard]] Shape shape(ProgramKey key) const;
    [[nodiscard]] Program program(ProgramKey key) const;
    [[nodiscard]] LayoutId layout(LayoutKey key) const;
    [[nodiscard]] const VertexInput& vertex_input(VertexInputKey key) const;
    [[nodiscard]] const RenderState& state(RenderStateKey key) const;
    [[nodiscard]] const Targets& targets(TargetsKey key) const;

    [[nodiscard]] PsoDesc desc(const PsoKey& key) const;
    /// The same, reusing the memory that `out` holds.
    void read(const PsoKey& key, PsoDesc& out) const;

    /// For a canonical key, what `pso::digest` gives for its description.
    [[nodiscard]] Digest digest(const PsoKey& key) const;
    /// Names a program on every machine; it picks the shard.
    [[nodiscard]] Digest digest(ProgramKey key) const;

private:
    struct Tables;
    std::unique_ptr<Tables> tables_;
};

} // namespace pso::key
