#ifndef _WIN32

#include "support/native_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace pso::test {
namespace {

class Pipe {
public:
    enum End : std::uint8_t { reading, writing };

    Pipe() {
        if (pipe2(ends_.data(), O_CLOEXEC) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
        }
    }
    Pipe(const Pipe&) = delete;
    ~Pipe() {
        close(reading);
        close(writing);
    }

    [[nodiscard]] int operator[](End end) const { return ends_[end]; }
    void close(End end) {
        if (ends_[end] >= 0) {
            ::close(std::exchange(ends_[end], -1));
        }
    }

private:
    std::array<int, 2> ends_{};
};

std::vector<std::string> changed_environment(const Environment& changes) {
    std::vector<std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        if (!changes.contains(variable.substr(0, variable.find('=')))) {
            variables.push_back(variable);
        }
    }
    for (const auto& [name, value] : changes) {
        if (value) {
            variables.push_back(name + "=" + *value);
        }
    }
    return variables;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    for (std::size_t i = 0; i < strings.size(); ++i) {
        pointers[i] = strings[i].data();
    }
    return pointers;
}

class PosixProcess final : public NativeProcess {
public:
    PosixProcess(const Command& command, const std::string& error_file) {
        Arguments arguments = command.arguments;
        arguments.insert(arguments.begin(), command.program);
        // The system cannot start a program for another processor by itself.
        if (const char* emulator = std::getenv("PSOCACHE_EMULATOR");
            emulator != nullptr && command.program == own_executable()) {
            arguments.insert(arguments.begin(), emulator);
        }
        std::vector<std::string> environment = changed_environment(command.environment);

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, input_[Pipe::reading], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, output_[Pipe::writing], STDOUT_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_file.c_str(), O_WRONLY | O_CREAT, 0600);
        if (!command.directory.empty()) {
            posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
        }
        const int error = posix_spawnp(&pid_, arguments[0].c_str(), &actions, nullptr,
                                       null_terminated(arguments).data(), null_terminated(environment).data());
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) {
            throw std::system_error(error, std::generic_category(), "cannot start " + command.program);
        }
        input_.close(Pipe::reading);
        output_.close(Pipe::writing);
    }

    bool read_output(std::string& out) override {
        std::array<char, 4096> buffer{};
        const ssize_t got = read(output_[Pipe::reading], buffer.data(), buffer.size());
        if (got <= 0) {
            return got < 0 && errno == EINTR;
        }
        out.append(buffer.data(), static_cast<std::size_t>(got));
        return true;
    }

    void close_input() override { input_.close(Pipe::writing); }
    void kill() override { ::kill(pid_, SIGKILL); }

    int wait() override {
        int status = 0;
        while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
        }
        return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }

private:
    Pipe input_;
    Pipe output_;
    pid_t pid_ = 0;
};

} // namespace

std::unique_ptr<NativeProcess> start_process(const Command& command, const std::string& error_file) {
    return std::make_unique<PosixProcess>(command, error_file);
}

std::string own_executable() {
    return std::filesystem::read_symlink("/proc/self/exe").string();
}

Arguments own_arguments(int argc, char** argv) {
    return {argv + 1, argv + argc};
}

void exit_at_once(int status) {
    _exit(status);
}

void crash_quietly() {
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
}

} // namespace pso::test

#endif
