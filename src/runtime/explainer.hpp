#pragma once

#include "runtime/failures.hpp"
#include "runtime/recorder.hpp"
#include "runtime/residency.hpp"
#include "runtime/slot_lock.hpp"
#include "schedule/pool.hpp"
#include "store/captured.hpp"
#include "store/store.hpp"

namespace pso::runtime {

/// Puts together the statistics, the report and the hardware profile. Any thread may call any function.
class Explainer {
public:
    struct Context {
        const Backend& backend;
        const key::Interner& interner;
        const SlotTable& slots;
        SlotLocks& locks;
        const Residency& residency;
        Recorder& recorder;
        const Failures& failures;
        const store::Store& store;
        const store::RecordingFile& recording_file;
        schedule::Pool& pool;
        const Counters& counters;
        const Timings& timings;
        const Trace& trace;
        const store::Captured* captured; ///< It may be null.
        Owner owner;
    };

    explicit Explainer(const Context& context) : context_(context) {}

    [[nodiscard]] Stats stats() const;
    [[nodiscard]] std::uint32_t unoptimized() const {
        return static_cast<std::uint32_t>(context_.counters.unoptimized.get());
    }
    [[nodiscard]] Report report() const;
    [[nodiscard]] HardwareProfile profile() const;

private:
    [[nodiscard]] std::vector<Report::Miss> explain_misses() const;
    void put_name_for_id(std::string& value) const;

    const Context context_;
};

} // namespace pso::runtime
