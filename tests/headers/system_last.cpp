#include "ours.hpp"

static_assert(std::is_same_v<pso::Status, pso::LookupStatus>);

#include "system.hpp"

static_assert(pso::Lookup{}.status == pso::LookupStatus::pending);
