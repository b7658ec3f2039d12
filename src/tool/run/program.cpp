#include "tool/run/program.hpp"

#include "tool/failure.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace pso::tool {
namespace {

/// While it lives, the signals that concern the program wait for `next`.
class HeldSignals {
public:
    HeldSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
        sigemptyset(&held_);
        for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
            sigaddset(&held_, signal);
        }
        sigprocmask(SIG_BLOCK, &held_, &before_);
    }
    ~HeldSignals() {
        // The program has had its chance to answer whatever is still pending.
        for (const timespec now{}; sigtimedwait(&held_, nullptr, &now) > 0;) {
        }
        restore();
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

    void restore() const {
        (void)std::signal(SIGCHLD, on_child_);
        sigprocmask(SIG_SETMASK, &before_, nullptr);
    }
    [[nodiscard]] siginfo_t next() const {
        siginfo_t info{};
        sigwaitinfo(&held_, &info);
        return info;
    }

private:
    void (*on_child_)(int);
    sigset_t held_{};
    sigset_t before_{};
};

/// For the forked child. If it cannot become the program, it writes `errno` to `complaints`.
[[noreturn]] void become(std::vector<std::string> words, const std::map<std::string, std::string>& environment,
                         int complaints) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto& [name, value] : environment) {
        setenv(name.c_str(), value.c_str(), 1);
    }
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) {
        pointers[i] = words[i].data();
    }
    execvp(pointers[0], pointers.data());
    const int error = errno;
    std::_Exit(write(complaints, &error, sizeof error) > 0 ? 127 : 126);
}

} // namespace

Ending run_program(std::span<const std::string> words, const std::map<std::string, std::string>& environment) {
    std::array<int, 2> complaints{};
    if (pipe2(complaints.data(), O_CLOEXEC) != 0) {
        fail(Errc::io, "cannot make a pipe: {}", std::strerror(errno));
    }
    const HeldSignals signals;
    const pid_t child = fork();
    if (child == 0) {
        signals.restore();
        become({words.begin(), words.end()}, environment, complaints[1]);
    }
    int error = errno;
    close(complaints[1]);
    const bool started = child > 0 && read(complaints[0], &error, sizeof error) <= 0;
    close(complaints[0]);

    int status = 0;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        // A terminal has sent its signals to the program too.
        if (const siginfo_t info = signals.next(); info.si_signo != SIGCHLD && info.si_code != SI_KERNEL) {
            kill(child, info.si_signo);
        }
    }
    if (!started) {
        fail(error == ENOENT ? Errc::not_found : Errc::io, "cannot start {}: {}", words[0], std::strerror(error));
    }
    return WIFSIGNALED(status) ? Ending{.status = 128 + WTERMSIG(status), .signal = WTERMSIG(status)}
                               : Ending{.status = WEXITSTATUS(status)};
}

void die_by(int signal) {
    (void)std::fflush(nullptr);
    prctl(PR_SET_DUMPABLE, 0);
    (void)std::signal(signal, SIG_DFL);
    (void)std::raise(signal);
}

} // namespace pso::tool
