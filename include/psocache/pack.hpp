// A `.psopack`: a Source on disk, for one API and one build. Tools need one to bake; engines may do without.
#pragma once

#include <psocache/source.hpp>
#include <psocache/storage.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

namespace detail {
struct PackData;
}

/// Any number of threads may read a pack that nobody is changing. Its assets share the ownership of their bytes, so
/// they stay valid whatever becomes of the pack. One that was moved from may only be assigned to or destroyed.
class Pack final : public Source {
public:
    /// `api` is the backend's `Identity::api`.
    explicit Pack(std::string_view api);
    Pack(Pack&& other) noexcept;
    Pack& operator=(Pack&& other) noexcept;
    ~Pack() override;

    /// Reads a whole pack, or fails with `damaged`, `newer_format` or `too_large`. Assets point into `bytes`.
    [[nodiscard]] static Result<Pack> parse(std::vector<std::byte> bytes);
    [[nodiscard]] static Result<Pack> load(std::string_view path, Storage& storage = native_storage());

    [[nodiscard]] std::vector<std::byte> serialize() const;
    /// Replaces the file in one step.
    [[nodiscard]] Result<> save(std::string_view path, Storage& storage = native_storage()) const;

    // Each copies `asset.bytes`, with its hashes, and replaces what the id had. A bake serves an engine only if the
    // content hashes here are the ones that the engine's own Source gives.
    void add(ShaderId id, const Asset& asset);
    /// Bytecode that is already specialised for exactly this stage, entry point and constants. Where it fits, it is
    /// preferred to what was added for the bare id.
    void add(const ShaderStage& stage, const Asset& asset);
    void add(LayoutId id, const Asset& asset);
    void add(PassId id, const Asset& asset);

    /// Has the tool print the id that is made from `name` as that name.
    void add_name(std::string_view name);

    /// The device features and extensions that the engine enables, by the API's names. A bake enables the same.
    void set_features(std::vector<std::string> names);
    [[nodiscard]] std::span<const std::string> features() const;
    [[nodiscard]] std::string_view api() const;

    [[nodiscard]] Result<Asset> shader(const ShaderStage& stage) override;
    [[nodiscard]] Result<Asset> layout(LayoutId id) override;
    [[nodiscard]] Result<Asset> pass(PassId id) override;

private:
    friend struct detail::PackData;
    std::unique_ptr<detail::PackData> data_;
};

} // namespace pso
