#include "support/process.hpp"

#include <spdlog/fmt/fmt.h>

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>

namespace bench {
namespace {

/// What a child writes to the descriptor that `body` is given. Throws that text unless `body` returns true.
std::string output_of(const std::function<bool(int)>& body) {
    std::array<int, 2> ends{};
    require(pipe(ends.data()) == 0, "cannot make a pipe");
    std::fflush(nullptr);
    const pid_t child = fork();
    require(child >= 0, "cannot start a process");
    if (child == 0) {
        _exit(body(ends[1]) ? 0 : 1);
    }
    close(ends[1]);
    std::string output;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
        output.append(buffer.data(), static_cast<std::size_t>(size));
    }
    close(ends[0]);
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) {
        throw std::runtime_error(WIFSIGNALED(status) ? fmt::format("ended by signal {}. {}", WTERMSIG(status), output)
                                                     : output);
    }
    return output;
}

} // namespace

Figures in_child(const std::function<Figures()>& measure) {
    std::istringstream lines(output_of([&](int out) {
        try {
            for (const auto& [name, value] : measure()) {
                dprintf(out, "%s %.9g\n", name.c_str(), value);
            }
            return true;
        } catch (const std::exception& error) {
            dprintf(out, "%s", error.what());
            return false;
        }
    }));
    Figures figures;
    for (std::string name; lines >> name;) {
        lines >> figures[name];
    }
    return figures;
}

std::string run_command(std::vector<std::string> arguments) {
    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        pointers[i] = arguments[i].data();
    }
    return output_of([&](int out) {
        dup2(out, STDOUT_FILENO);
        dup2(out, STDERR_FILENO);
        execvp(pointers.front(), pointers.data());
        std::perror(pointers.front());
        return false;
    });
}

double number_after(const std::string& output, const std::string& label) {
    const std::size_t found = output.rfind(label);
    if (found == std::string::npos) {
        throw std::runtime_error(fmt::format("no \"{}\" in: {}", label, output));
    }
    return std::stod(output.substr(found + label.size()));
}

double resident_bytes() {
    malloc_trim(0);
    std::ostringstream status;
    status << std::ifstream("/proc/self/status").rdbuf();
    return 1024 * number_after(status.str(), "RssAnon:");
}

} // namespace bench
