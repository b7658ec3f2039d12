// The fake driver is held to the same contract as the real ones, so that tests which use it prove something.
#include "conformance/suite.hpp"
#include "support/fake_backend.hpp"
#include "support/fake_source.hpp"
#include "support/samples.hpp"

namespace pso::test {
namespace {

template <bool Capable>
class FakeSubject final : public Subject {
public:
    FakeSubject() {
        driver_.settings.has_cache = Capable;
        driver_.settings.device.capabilities.fast_link = Capable;
        driver_.settings.device.capabilities.foldable = Capable ? DynamicSet{Dynamic::cull} : DynamicSet{};
    }

    std::unique_ptr<Backend> backend() override { return driver_.backend(); }
    Source& source() override { return source_; }
    PsoDesc graphics() override { return sample_desc(1); }
    PsoDesc compute() override { return sample_compute(1); }
    bool keeps_pipelines() override { return Capable; }

private:
    FakeDriver driver_;
    FakeSource source_;
};

INSTANTIATE_TEST_SUITE_P(Fake, Conformance,
                         testing::Values(&make_subject<FakeSubject<true>>, &make_subject<FakeSubject<false>>));

} // namespace
} // namespace pso::test
