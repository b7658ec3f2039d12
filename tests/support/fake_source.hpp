#pragma once

#include <psocache/source.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace pso::test {

/// Has content for every id until told otherwise. Its bytes live only as long as their `Asset::owner`, and the test
/// fails if an owner outlives the source. Any thread may call any function.
class FakeSource final : public Source {
public:
    FakeSource() = default;
    ~FakeSource() override;

    [[nodiscard]] Result<Asset> shader(const ShaderStage& stage) override;
    [[nodiscard]] Result<Asset> layout(LayoutId id) override;
    [[nodiscard]] Result<Asset> pass(PassId id) override;

    /// Gives the shader new bytes with the same interface.
    void edit(ShaderId id);
    void set_interface(ShaderId id, InterfaceHash hash);
    /// Answers with this error, usually `not_yet` or `not_found`, until `mount`.
    void withhold(ShaderId id, Errc answer);
    void mount(ShaderId id);
    /// Called, with no lock held, after a shader's answer is decided and before it is returned.
    void on_shader(std::function<void(const ShaderStage&)> hook);
    /// Called by whoever drops the last owner of an asset.
    void on_release(std::function<void()> hook);

    /// The shader's present bytes.
    [[nodiscard]] std::string content(ShaderId id) const;
    [[nodiscard]] std::size_t requests(ShaderId id) const;
    /// Assets whose owner someone still holds.
    [[nodiscard]] std::size_t live_assets() const { return live_assets_.load(); }

private:
    struct Shader {
        std::uint32_t edits = 0;
        InterfaceHash interface_hash{1};
        std::optional<Errc> withheld{};
        std::size_t requests = 0;
    };

    [[nodiscard]] Shader find(ShaderId id) const;
    [[nodiscard]] Asset lend(std::string content);

    mutable std::mutex mutex_;
    std::map<ShaderId, Shader> shaders_;
    std::function<void(const ShaderStage&)> on_shader_;
    std::function<void()> on_release_;
    /// Only a count: it orders nothing.
    std::atomic<std::size_t> live_assets_{0};
};

} // namespace pso::test
