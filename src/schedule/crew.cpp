#include "schedule/crew.hpp"

#include "base/lifeline.hpp"
#include "platform/thread.hpp"

#include <atomic>
#include <vector>

namespace pso::schedule {
namespace {

/// Threads of one priority. A thread cannot get its priority back once it is lowered, so the two kinds are separate.
class Shift {
public:
    Shift(platform::ThreadOptions options, std::uint32_t count, const Log& log, std::function<void()> serve)
        : options_(std::move(options)), log_(log), serve_(std::move(serve)) {
        while (threads_.size() < count && hire()) {
        }
        staffed_ = !threads_.empty();
    }

    bool hire() {
        auto thread = platform::start_thread(options_, [this] {
            for (wake_.wait(); !dismissed_.load(std::memory_order_relaxed); wake_.wait()) {
                serve_();
            }
        });
        if (!thread) {
            log_.warn("going on with {} workers: {}", threads_.size(), thread.error().message);
            return false;
        }
        threads_.push_back(*std::move(thread));
        return true;
    }

    void dismiss(bool join) {
        dismissed_.store(true, std::memory_order_relaxed);
        for (std::size_t i = 0; i < threads_.size(); ++i) {
            wake_.post();
        }
        if (join) {
            threads_.clear();
        }
    }

    void wake_one() { wake_.post(); }
    [[nodiscard]] bool staffed() const { return staffed_; }

private:
    const platform::ThreadOptions options_;
    const Log& log_;
    const std::function<void()> serve_;
    platform::Semaphore wake_;
    /// The semaphore orders it.
    std::atomic<bool> dismissed_{false};
    std::vector<std::unique_ptr<platform::Thread>> threads_;
    bool staffed_ = false;
};

class ThreadCrew final : public Crew {
public:
    ThreadCrew(const WorkerOptions& options, std::uint32_t normal, std::uint32_t low, ThreadPriority background,
               const Log& log, Serve serve)
        : serve_(std::move(serve)),
          normal_({options.thread_name, options.stack_size, ThreadPriority::normal}, normal, log,
                  [this] { lifeline_.visit([](const Serve& run) { run(ThreadPriority::normal); }); }),
          low_({options.thread_name, options.stack_size, background}, low, log,
               [this] { lifeline_.visit([](const Serve& run) { run(ThreadPriority::low); }); }) {}

    void dismiss(std::span<const std::thread::id> lost) override {
        lifeline_.cut(lost);
        normal_.dismiss(lost.empty());
        low_.dismiss(lost.empty());
    }
    void reinforce(ThreadPriority priority) override { shift(priority).hire(); }
    void summon(ThreadPriority priority) override { shift(priority).wake_one(); }
    [[nodiscard]] Kind kind() const override { return normal_.staffed() ? Kind::threads : Kind::nobody; }

private:
    [[nodiscard]] Shift& shift(ThreadPriority priority) { return priority == ThreadPriority::low ? low_ : normal_; }

    Serve serve_;
    Lifeline<Serve> lifeline_{serve_};
    Shift normal_;
    Shift low_;
};

class ExecutorCrew final : public Crew {
public:
    ExecutorCrew(Executor& executor, ThreadPriority background, Serve serve)
        : executor_(&executor),
          background_(background),
          serve_(std::move(serve)),
          lifeline_(std::make_shared<Lifeline<Serve>>(serve_)) {}

    void dismiss(std::span<const std::thread::id> lost) override { lifeline_->cut(lost); }
    void summon(ThreadPriority priority) override {
        executor_->post([lifeline = lifeline_, priority] { lifeline->visit([&](Serve& serve) { serve(priority); }); },
                        priority == ThreadPriority::low ? background_ : priority);
    }
    [[nodiscard]] Kind kind() const override { return Kind::executor; }

private:
    Executor* executor_;
    ThreadPriority background_;
    Serve serve_;
    std::shared_ptr<Lifeline<Serve>> lifeline_;
};

class NoCrew final : public Crew {
public:
    void dismiss(std::span<const std::thread::id> /*lost*/) override {}
    void summon(ThreadPriority /*priority*/) override {}
    [[nodiscard]] Kind kind() const override { return Kind::nobody; }
};

} // namespace

std::unique_ptr<Crew> make_crew(const WorkerOptions& options, std::uint32_t normal_threads, std::uint32_t low_threads,
                                ThreadPriority background, const Log& log, Crew::Serve serve) {
    if (options.deterministic) {
        return std::make_unique<NoCrew>();
    }
    if (options.executor != nullptr) {
        return std::make_unique<ExecutorCrew>(*options.executor, background, std::move(serve));
    }
    return std::make_unique<ThreadCrew>(options, normal_threads, low_threads, background, log, std::move(serve));
}

} // namespace pso::schedule
