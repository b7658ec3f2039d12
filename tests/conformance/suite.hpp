// What every Backend must do. A backend's tests link `psocache_conformance` and write, in namespace pso::test:
//
//     INSTANTIATE_TEST_SUITE_P(Metal, Conformance, testing::Values(&make_subject<MetalSubject>));
#pragma once

#include <psocache/backend.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace pso::test {

/// A device and some content for it.
class Subject {
public:
    virtual ~Subject() = default;

    /// A new backend on the same device.
    [[nodiscard]] virtual std::unique_ptr<Backend> backend() = 0;
    /// Any thread may call it.
    [[nodiscard]] virtual Source& source() = 0;
    /// A vertex and a fragment stage, at least one vertex binding, and one `rgba8_unorm` target.
    [[nodiscard]] virtual PsoDesc graphics() = 0;
    [[nodiscard]] virtual PsoDesc compute() = 0;
    /// Whether the driver's blob holds the pipelines that were made with its cache.
    [[nodiscard]] virtual bool keeps_pipelines() = 0;
};

using SubjectFactory = std::unique_ptr<Subject> (*)();

template <class Concrete>
[[nodiscard]] std::unique_ptr<Subject> make_subject() {
    return std::make_unique<Concrete>();
}

class Conformance : public testing::TestWithParam<SubjectFactory> {
protected:
    ~Conformance() override;

    /// Makes the description canonical; the pipeline is destroyed when the test ends.
    [[nodiscard]] Result<Created> create(const PsoDesc& desc, DriverCache* cache = nullptr, bool quick = false);
    /// Null if the device has no caches.
    [[nodiscard]] std::unique_ptr<DriverCache> empty_cache();

    std::unique_ptr<Subject> subject_ = GetParam()();
    std::unique_ptr<Backend> backend_ = subject_->backend();
    const Capabilities& can_ = backend_->device().capabilities;
    std::vector<Pipeline> made_;
};

} // namespace pso::test
