// A Source that keeps what the engine gives it in the cache directory, so that the next launch can precache before the
// engine has loaded anything.
#pragma once

#include <psocache/options.hpp>
#include <psocache/source.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

namespace store {
class Captured;
}

/// A Cache that has it as its Source saves it too, always before the rows that name its assets. Any thread may call any
/// function. It serves one Cache at a time, and must outlive it.
class Capture final : public Source {
public:
    /// `api` is the backend's `Identity::api`, and `options` are those of the Cache. It also serves the captures and
    /// packs in `DiskOptions::shipped`.
    Capture(std::string_view api, const Options& options);
    ~Capture() override;

    // Each copies `asset.bytes` and keeps the copy until it is saved. After that they are read back when needed, unless
    // `asset.owner` still lives: the Capture never keeps that alive by itself, but uses the bytes while it does.
    //
    // The id is the hash of `name`, or of the bytes if there is none. Add an asset before drawing with it. If a name
    // gets other bytes, the pipelines that were made from the old ones are released before the call returns.
    ShaderId add_shader(const Asset& asset, std::string_view name = {});
    LayoutId add_layout(const Asset& asset, std::string_view name = {});
    PassId add_pass(const Asset& asset, std::string_view name = {});

    /// See `Pack::set_features`.
    void set_features(std::vector<std::string> names);

    /// Writes what is new, for use without a Cache.
    Result<> flush();

    [[nodiscard]] Result<Asset> shader(const ShaderStage& stage) override;
    [[nodiscard]] Result<Asset> layout(LayoutId id) override;
    [[nodiscard]] Result<Asset> pass(PassId id) override;
    [[nodiscard]] Capture* as_capture() override { return this; }

private:
    friend class store::Captured;
    std::unique_ptr<store::Captured> captured_;
};

} // namespace pso
