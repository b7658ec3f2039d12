#include "tool/report/summary.hpp"

#include <algorithm>
#include <set>

namespace pso::tool::report {
namespace {

/// Takes events one at a time, so that a long run is never one tree in memory.
class TraceWriter {
public:
    // A track is a thread id to the viewer, which treats 0 specially.
    static constexpr std::uint64_t frame_track = 1;
    static constexpr std::uint64_t miss_track = 2;
    static constexpr std::uint64_t first_thread_track = 3;

    void name(std::string_view what, std::uint64_t track, std::string_view name) {
        add({{"ph", "M"}, {"pid", 1}, {"tid", track}, {"name", what}, {"args", {{"name", name}}}});
    }

    void slice(std::uint64_t track, std::string_view category, std::string_view name, std::chrono::nanoseconds start,
               std::chrono::nanoseconds duration, Json details) {
        add({{"ph", "X"},
             {"pid", 1},
             {"tid", track},
             {"cat", category},
             {"name", name},
             {"ts", microseconds(start)},
             {"dur", microseconds(duration)},
             {"args", std::move(details)}});
    }

    [[nodiscard]] std::string finish() const {
        return "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[" + events_ + "\n]}\n";
    }

private:
    /// Rounded down, so that neighbours never overlap: viewers drop slices that do.
    static std::int64_t microseconds(std::chrono::nanoseconds time) {
        return std::max<std::int64_t>(time.count() / 1000, 0);
    }

    void add(const Json& event) { events_ += (events_.empty() ? "\n" : ",\n") + to_text(event); }

    std::string events_;
};

} // namespace

std::string trace(const Report& run, const Summary& summary) {
    TraceWriter out;
    out.name("process_name", TraceWriter::frame_track, "psocache on " + printable(run.device));
    out.name("thread_name", TraceWriter::frame_track, "frames");
    out.name("thread_name", TraceWriter::miss_track, "misses");
    for (std::size_t index = 0; index < run.frames.size(); ++index) {
        const Report::Frame& frame = run.frames[index];
        out.slice(TraceWriter::frame_track, "frame", summary.is_hitch(frame) ? "hitch" : "frame", frame.start,
                  frame.duration,
                  {{"frame", index},
                   {"present_ms", milliseconds(frame.present)},
                   {"blocked_ms", milliseconds(frame.blocked)},
                   {"misses", frame.misses}});
    }
    for (const Report::Miss& miss : run.misses) {
        if (miss.frame < run.frames.size()) {
            out.slice(TraceWriter::miss_track, "miss", label(miss.name, miss.digest), run.frames[miss.frame].start, {},
                      {{"why", explain(miss)}, {"digest", to_string(miss.digest)}});
        }
    }
    std::set<std::uint32_t> threads;
    for (const Report::Creation& made : run.creations) {
        const std::uint64_t track = TraceWriter::first_thread_track + made.thread;
        if (threads.insert(made.thread).second) {
            out.name("thread_name", track, fmt::format("thread {}", made.thread));
        }
        out.slice(track, name_of(made.work), label(made.name, made.digest), made.start, made.duration,
                  {{"digest", to_string(made.digest)}, {"blocking", made.blocking}});
    }
    return out.finish();
}

} // namespace pso::tool::report
