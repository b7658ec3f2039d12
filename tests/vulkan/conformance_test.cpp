#include "conformance/suite.hpp"
#include "vulkan/support/rig.hpp"

namespace pso::test {
namespace {

template <Driver Which>
class VulkanSubject final : public Subject {
public:
    std::unique_ptr<Backend> backend() override { return rig_.new_backend(); }
    Source& source() override { return rig_.source; }
    PsoDesc graphics() override { return plain_graphics(); }
    PsoDesc compute() override { return plain_compute(); }
    bool keeps_pipelines() override { return Which != Driver::lavapipe; }

private:
    Rig rig_{Which};
};

INSTANTIATE_TEST_SUITE_P(Lavapipe, Conformance, testing::Values(&make_subject<VulkanSubject<Driver::lavapipe>>));
INSTANTIATE_TEST_SUITE_P(Radv, Conformance, testing::Values(&make_subject<VulkanSubject<Driver::radv_null>>));
// For tests/drivers/run.
INSTANTIATE_TEST_SUITE_P(Given, Conformance,
                         testing::ValuesIn(std::vector(std::getenv("PSOCACHE_GIVEN_DRIVER") != nullptr ? 1U : 0U,
                                                       &make_subject<VulkanSubject<Driver::given>>)));

} // namespace
} // namespace pso::test
