#include "layer/visit.hpp"

#include "base/clock.hpp"
#include "base/log.hpp"
#include "layer/settings.hpp"

#include <unistd.h>

#include <cstdlib>

namespace pso::layer {
namespace {

using std::chrono::milliseconds;

/// Nobody tells us of a loading screen. This much lets a small program or a warm cache finish, and looks like no hang.
constexpr milliseconds default_wait{2'000};
constexpr milliseconds report_interval{250};
constexpr milliseconds patience_at_exit{10'000};

std::string setting(const char* variable) {
    const char* const value = std::getenv(variable);
    return value != nullptr ? value : "";
}

Options options_from_settings() {
    // Nobody calls `flush` either, so less is left unsaved than an engine would leave.
    Options options{.directory = setting(directory_variable),
                    .trace = !setting(trace_variable).empty(),
                    .disk = {.quiet_time = milliseconds(500), .max_delay = milliseconds(10'000)}};
    if (const std::string shipped = setting(shipped_variable); !shipped.empty()) {
        options.disk.shipped = {shipped};
    }
    if (options.directory.empty()) {
        Log().warn("{} is not set, so nothing is kept for the next launch", directory_variable);
    }
    return options;
}

} // namespace

std::unique_ptr<Visit> Visit::begin(const vulkan::Config& config) {
    Result<std::unique_ptr<vulkan::Attachment>> attachment = vulkan::attach(config, options_from_settings());
    if (!attachment) {
        Log().warn("cannot attach: {}", attachment.error().message);
        return nullptr;
    }
    const std::string wait = setting(wait_variable);
    (void)(*attachment)
        ->precaching()
        .wait_for(wait.empty() ? default_wait
                               : std::min<milliseconds>(milliseconds(std::strtoll(wait.c_str(), nullptr, 10)),
                                                        std::chrono::hours(24)));
    // The first frame of the report starts here.
    (*attachment)->set_phase(Phase::loading);

    const std::string folder = setting(reports_variable);
    const std::string name = fmt::format("/{:016x}-{}.psorun", Clock().now().count(), getpid());
    return std::make_unique<Visit>(*std::move(attachment), folder.empty() ? "" : folder + name);
}

Visit::Visit(std::unique_ptr<vulkan::Attachment> attachment, std::string report_path)
    : attachment_(std::move(attachment)), report_path_(std::move(report_path)), process_(getpid()) {
    if (report_path_.empty()) {
        return;
    }
    if (auto thread = platform::start_thread({.name = "psocache"}, [this] { keep_reporting(); })) {
        reporter_ = *std::move(thread);
    }
}

/// A program that is killed leaves the last report that this has written.
void Visit::keep_reporting() {
    std::optional<std::uint64_t> reported;
    for (Nanoseconds pause{}; !stop_reporting_.wait_for(pause);) {
        const Stats stats = attachment_->stats();
        pause = report_interval;
        if (const std::uint64_t events =
                stats.compiled + stats.cache_hits + stats.never_used + stats.hit + stats.late + stats.missed;
            std::exchange(reported, events) != events) {
            const Nanoseconds start = Clock().now();
            const Report report = attachment_->report();
            // Explaining many misses takes long, and must not cost the program a core.
            pause = std::max(pause, 20 * (Clock().now() - start));
            (void)report.save(report_path_);
        }
    }
}

void Visit::end_frame() {
    if (const std::unique_lock lock(frame_mutex_, std::try_to_lock); lock) {
        attachment_->end_frame();
    }
}

void Visit::finish() {
    // A forked child has none of our threads, and must leave the files to its parent.
    if (getpid() != process_) {
        return;
    }
    const std::lock_guard lock(finish_mutex_);
    if (std::exchange(finished_, true)) {
        return;
    }
    stop_reporting_.post();
    reporter_.reset();
    attachment_->shutdown(patience_at_exit);
    if (const Result<> saved = report_path_.empty() ? Result<>() : attachment_->report().save(report_path_); !saved) {
        Log().warn("cannot save the report: {}", saved.error().message);
    }
}

} // namespace pso::layer
