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
    Shift(const platform::ThreadOptions& options, std::uint32_t count, const Log& log,
          const std::function<void()>& serve) {
        for (std::uint32_t i = 0; i < count; ++i) {
            auto thread = platform::start_thread(options, [this, serve] {
                for (wake_.wait(); !dismissed_.load(std::memory_order_relaxed); wake_.wait()) {
                    serve();
                }
            });
            if (!thread) {
                log.warn("going on with {} of {} workers: {}", i, count, thread.error().message);
                break;
            }
            threads_.push_back(*std::move(thread));
            staffed_ = true;
        }
    }

    void dismiss() {
        dismissed_.store(true, std::memory_order_relaxed);
        for (std::size_t i = 0; i < threads_.size(); ++i) {
            wake_.post();
        }
        threads_.clear();
    }

    void wake_one() { wake_.post(); }
    [[nodiscard]] bool staffed() const { return staffed_; }

private:
    platform::Semaphore wake_;
    /// The semaphore orders it.
    std::atomic<bool> dismissed_{false};
    std::vector<std::unique_ptr<platform::Thread>> threads_;
    bool staffed_ = false;
};

class ThreadCrew final : public Crew {
public:
    ThreadCrew(const WorkerOptions& options, std::uint32_t normal, std::uint32_t low, ThreadPriority background,
               const Log& log, const Serve& serve)
        : normal_({options.thread_name, options.stack_size, ThreadPriority::normal}, normal, log,
                  [serve] { serve(ThreadPriority::normal); }),
          low_({options.thread_name, options.stack_size, background}, low, log,
               [serve] { serve(ThreadPriority::low); }) {}

    void dismiss() override {
        normal_.dismiss();
        low_.dismiss();
    }
    void summon(ThreadPriority priority) override { (priority == ThreadPriority::low ? low_ : normal_).wake_one(); }
    [[nodiscard]] Kind kind() const override { return normal_.staffed() ? Kind::threads : Kind::nobody; }

private:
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

    void dismiss() override { lifeline_->cut(); }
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
    void dismiss() override {}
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
    return std::make_unique<ThreadCrew>(options, normal_threads, low_threads, background, log, serve);
}

} // namespace pso::schedule
