// Between the engine's Source and a creation: fetching content, and the driver objects that are made from it.
#pragma once

#include "base/hash.hpp"
#include "base/small_vector.hpp"
#include "key/interner.hpp"
#include "runtime/native.hpp"
#include "runtime/shared_map.hpp"
#include "store/item.hpp"

#include <psocache/backend.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace pso::runtime {

/// Vertex, two of tessellation, geometry and fragment. Only a ray tracing pipeline has more.
inline constexpr std::size_t usual_stages = 5;
template <class T>
using PerStage = SmallVector<T, usual_stages>;

/// What the Source answered for one description, with every content hash filled in.
struct Content {
    PerStage<Asset> shaders{}; ///< One for each stage; none if only the bindings were fetched.
    std::optional<Asset> layout{};
    std::optional<Asset> pass{};
    std::vector<NativePtr> libraries{};
    std::vector<std::optional<Asset>> associated{}; ///< One for each of the program's D3D12 associations.

    /// The hashes alone, for a description whose ids are the hashes of their content.
    [[nodiscard]] static Content named_by(const PsoDesc& desc);

    /// Covers `pso` and all of the content but the libraries.
    [[nodiscard]] Digest name(Digest pso) const;
    [[nodiscard]] InterfaceHash interface_hash() const;
    /// `stages` are the ones that the shaders were fetched for, and `program` is their digest, or none for a part.
    [[nodiscard]] store::Ancestry ancestry(std::span<const ShaderStage> stages, Digest program) const;
};

/// What a creation is given, and what keeps it alive.
struct Inputs {
    PerStage<Input> shaders{};
    Input layout{};
    Input pass{};
    PerStage<std::shared_ptr<const void>> shader_owners{};
    std::shared_ptr<const void> layout_owner{};
    std::shared_ptr<const void> pass_owner{};
    std::vector<Input> associated{};
    std::vector<std::shared_ptr<const void>> associated_owners{};
};

/// Any thread may call any function.
class Assets {
public:
    Assets(Backend& backend, Source& source, const key::Interner& interner);

    /// The layouts and the pass alone.
    [[nodiscard]] Expected<> fetch_bindings(const PsoDesc& desc, Content& content);
    [[nodiscard]] Expected<> fetch_shaders(const PsoDesc& desc, Content& content);

    /// Makes one call to the driver, with whatever protection that needs.
    using Escort = FunctionRef<void(FunctionRef<void()>)>;
    /// `content` must outlive the result.
    [[nodiscard]] Expected<Inputs> prepare(const PsoDesc& desc, const Content& content, Errand& errand, Escort escort);
    /// Asks the backend whether the content fits the description, without preparing any of it.
    [[nodiscard]] Expected<> check_fit(const PsoDesc& desc, const Content& content) const;

    /// While a program is expected, the modules of its shaders stay once they are made. So do layouts and passes,
    /// while any program is.
    void expect(ProgramKey program);
    void stop_expecting(ProgramKey program);

private:
    struct Object;
    using ObjectPtr = std::shared_ptr<Object>;

    struct ObjectKey {
        AssetKind kind;
        ContentHash content;
        friend bool operator==(const ObjectKey&, const ObjectKey&) = default;
    };
    struct ObjectKeyHash {
        std::size_t operator()(const ObjectKey& key) const noexcept { return IdHash()(key.content); }
    };

    struct ExpectedProgram {
        std::uint32_t count = 0;
        PerStage<ShaderId> shaders{};
    };
    struct ExpectedShader {
        std::uint32_t programs = 0;
        ObjectPtr module;
    };

    [[nodiscard]] Expected<> prepare_one(AssetKind kind, ShaderId shader, const Asset& asset, Errand& errand,
                                         Escort escort, Input& input, std::shared_ptr<const void>& owner);
    void keep(ShaderId shader, const ObjectPtr& object);
    void keep_binding(const ObjectPtr& object);

    Backend* backend_;
    Source* source_;
    const key::Interner* interner_;
    bool render_passes_;
    SharedMap<ObjectKey, Object, ObjectKeyHash> objects_;

    // A piece of `programs_` is locked before one of `shaders_`.
    Partitioned<ProgramKey, ExpectedProgram, std::hash<ProgramKey>> programs_;
    Partitioned<ShaderId, ExpectedShader, IdHash> shaders_;
    /// How many programs are expected. Whoever takes it to 0 empties `bindings_` afterwards, under its mutex.
    std::atomic<std::uint32_t> expected_{0};
    std::mutex bindings_mutex_;
    std::vector<ObjectPtr> bindings_;
};

} // namespace pso::runtime
