#include "platform/thread.hpp"

#include "base/text.hpp"
#include "platform/windows/win32.hpp"

#include <process.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <climits>
#include <system_error>

namespace pso::platform {
namespace {

class WindowsThread final : public Thread {
public:
    WindowsThread(ThreadOptions options, std::function<void()> body)
        : options_(std::move(options)), body_(std::move(body)) {}

    ~WindowsThread() override {
        if (thread_) {
            WaitForSingleObject(thread_.get(), INFINITE);
        }
    }

    /// Zero, or an errno.
    [[nodiscard]] int start() {
        // Only reserved: the pages are committed as the driver touches them.
        const auto stack_size = static_cast<unsigned>(std::min<std::size_t>(options_.stack_size, UINT_MAX));
        thread_.reset(reinterpret_cast<HANDLE>(_beginthreadex(nullptr, stack_size, &WindowsThread::run, this,
                                                              STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr)));
        return thread_ ? 0 : errno;
    }

private:
    static unsigned __stdcall run(void* argument) {
        const auto& self = *static_cast<const WindowsThread*>(argument);
        // Windows 10 has it from version 1607.
        using SetDescription = HRESULT WINAPI(HANDLE, PCWSTR);
        if (auto* const set_name = find_function<SetDescription>(L"kernelbase.dll", "SetThreadDescription")) {
            set_name(GetCurrentThread(), widen(self.options_.name).c_str());
        }
        if (self.options_.priority == ThreadPriority::low) {
            // Not background mode, which also starves the thread's I/O while it may hold one of the driver's locks.
            SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST);
        }
        self.body_();
        return 0;
    }

    ThreadOptions options_;
    std::function<void()> body_;
    UniqueHandle thread_;
};

} // namespace

Result<std::unique_ptr<Thread>> start_thread(ThreadOptions options, std::function<void()> body) {
    auto thread = std::make_unique<WindowsThread>(std::move(options), std::move(body));
    if (const int error = thread->start(); error != 0) {
        return make_error(Errc::failed, "cannot start a thread: {}", std::generic_category().message(error));
    }
    return std::unique_ptr<Thread>(std::move(thread));
}

ThreadNumber thread_number() {
    return ThreadNumber{GetCurrentThreadId()};
}

std::uint32_t core_count() {
    DWORD_PTR allowed = 0;
    DWORD_PTR present = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
    // A process that spans several processor groups has no mask.
    const DWORD count = allowed != 0 ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return std::max<std::uint32_t>(count, 1);
}

struct Semaphore::Native {
    UniqueHandle semaphore{CreateSemaphoreW(nullptr, 0, LONG_MAX, nullptr)};
};

Semaphore::Semaphore() : native_(std::make_unique<Native>()) {}

Semaphore::~Semaphore() = default;

void Semaphore::post() {
    ReleaseSemaphore(native_->semaphore.get(), 1, nullptr);
}

void Semaphore::wait() {
    WaitForSingleObject(native_->semaphore.get(), INFINITE);
}

bool Semaphore::wait_for(std::chrono::nanoseconds timeout) {
    using namespace std::chrono;
    // Callers wait again, so a day is as good as for ever. Rounding down would make them spin.
    const milliseconds bounded = ceil<milliseconds>(std::clamp<nanoseconds>(timeout, nanoseconds(0), hours(24)));
    return WaitForSingleObject(native_->semaphore.get(), static_cast<DWORD>(bounded.count())) == WAIT_OBJECT_0;
}

} // namespace pso::platform
