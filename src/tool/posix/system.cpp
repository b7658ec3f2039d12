#include "tool/system.hpp"

#include "base/text.hpp"
#include "tool/posix/start.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

namespace pso::tool {
namespace {

std::size_t argument_count = 0;

/// After `ld.so OPTIONS PROGRAM ARGUMENTS` the process's executable is the loader, and `main` sees neither it nor its
/// options. This is OPTIONS and PROGRAM, or nothing if the program was started directly.
std::vector<std::string> loader_arguments() {
    std::vector<std::string> words;
    std::ifstream command_line("/proc/self/cmdline");
    for (std::string word; std::getline(command_line, word, '\0');) {
        words.push_back(word);
    }
    if (argument_count == 0 || words.size() <= argument_count) {
        return {};
    }
    words.resize(words.size() - argument_count + 1);
    words.erase(words.begin());
    return words;
}

/// 0, or an `errno` value.
int spawn_self(pid_t& child, std::span<const std::string> arguments, int output) {
    // Drivers keep profiles by the program's name, so the child gets the real one rather than the link's.
    std::error_code error;
    std::vector<std::string> words{std::filesystem::read_symlink("/proc/self/exe", error).string()};
    if (error) {
        return error.value();
    }
    const std::vector<std::string> for_loader = loader_arguments();
    words.insert(words.end(), for_loader.begin(), for_loader.end());
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) {
        pointers[i] = words[i].data();
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    const int result = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

ChildExit wait_for_child(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (!WIFSIGNALED(status)) {
        return {.how = fmt::format("exit status {}", WEXITSTATUS(status))};
    }
    const int signal = WTERMSIG(status);
    return {.interrupted = signal == SIGINT || signal == SIGTERM || signal == SIGHUP, .how = strsignal(signal)};
}

} // namespace

void note_argument_count(std::size_t count) {
    argument_count = count;
}

std::string own_path() {
    const std::vector<std::string> for_loader = loader_arguments();
    return std::filesystem::canonical(for_loader.empty() ? "/proc/self/exe" : for_loader.back()).string();
}

bool standard_error_is_terminal() {
    return isatty(STDERR_FILENO) == 1;
}

Result<ChildExit> run_self(std::span<const std::string> arguments, FunctionRef<void(std::string_view)> on_output) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return make_error(Errc::io, "cannot make a pipe: {}", std::strerror(errno));
    }
    pid_t child = 0;
    const int error = spawn_self(child, arguments, ends[1]);
    close(ends[1]);
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) != 0;) {
        if (size > 0) {
            on_output({buffer.data(), static_cast<std::size_t>(size)});
        } else if (errno != EINTR) {
            break;
        }
    }
    close(ends[0]);
    if (error != 0) {
        return make_error(Errc::io, "cannot start a child process: {}", std::strerror(error));
    }
    return wait_for_child(child);
}

} // namespace pso::tool
