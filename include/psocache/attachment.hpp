// What `vulkan::attach` and `d3d12::attach` have in common.
#pragma once

#include <psocache/cache.hpp>

#include <chrono>
#include <memory>
#include <string_view>

namespace pso {

namespace attaching {
class Tether;
}

/// Any thread may call any function.
class Attachment {
public:
    explicit Attachment(std::unique_ptr<attaching::Tether> tether);
    /// Saves, and destroys the library's own objects. No creation through it may be in progress.
    virtual ~Attachment();
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;

    /// The work that `attach` has started: what earlier launches recorded, and the lists in `DiskOptions::shipped`.
    [[nodiscard]] Batch precaching() const;

    // Cache describes these. None of them is required.
    void set_phase(Phase phase);
    /// It gives the recording its order, and the report its frames. Call it from one thread at a time.
    void end_frame();
    void record_as(std::string_view group, std::uint64_t usage = 0);
    Result<> flush();
    bool shutdown(std::chrono::nanoseconds timeout = std::chrono::hours(24));

    /// A PSO's first creation counts as its first draw, and `blocked` is the time spent inside creations.
    /// `unsupported` counts each pipeline that no description holds; `Report::failures` says why.
    [[nodiscard]] Stats stats() const;
    [[nodiscard]] Report report() const;

protected:
    [[nodiscard]] attaching::Tether& tether() const { return *tether_; }

private:
    std::unique_ptr<attaching::Tether> tether_;
};

} // namespace pso
