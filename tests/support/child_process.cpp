#include "support/child_process.hpp"

#include "support/native_process.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <exception>

namespace pso::test {
namespace {

constexpr std::string_view role_flag = "--role";

std::map<std::string, Role::Body>& known_roles() {
    static std::map<std::string, Role::Body> roles;
    return roles;
}

} // namespace

Role::Role(std::string name, Body body) : name_(std::move(name)) {
    known_roles().emplace(name_, body);
}

Command Role::command(Arguments arguments, Environment environment) const {
    arguments.insert(arguments.begin(), {std::string(role_flag), name_});
    return {.program = own_executable(), .arguments = std::move(arguments), .environment = std::move(environment)};
}

std::optional<int> Role::play(const Arguments& arguments) {
    if (arguments.size() < 2 || arguments[0] != role_flag) {
        return std::nullopt;
    }
    crash_quietly();
    try {
        const int status = known_roles().at(arguments[1])({arguments.begin() + 2, arguments.end()});
        return testing::UnitTest::GetInstance()->ad_hoc_test_result().Failed() ? 1 : status;
    } catch (const std::exception& error) {
        say(error.what());
        return 1;
    }
}

void say(std::string_view line) {
    std::printf("%s\n", std::string(line).c_str());
    std::fflush(stdout);
}

void await_parent() {
    while (std::getchar() != EOF) {
    }
}

ChildProcess::ChildProcess(const Command& command) : process_(start_process(command, scratch_ / "stderr")) {}

ChildProcess::~ChildProcess() {
    if (!status_) {
        process_->kill();
        (void)process_->wait();
    }
}

std::optional<std::string> ChildProcess::read_line() {
    std::size_t end = 0;
    while ((end = out_.find('\n', next_line_)) == std::string::npos) {
        if (!process_->read_output(out_)) {
            return std::nullopt;
        }
    }
    std::string line = out_.substr(next_line_, end - next_line_);
    next_line_ = end + 1;
    if (line.ends_with('\r')) {
        line.pop_back();
    }
    return line;
}

void ChildProcess::proceed() {
    process_->close_input();
}

void ChildProcess::kill() {
    if (!status_) {
        process_->kill();
    }
}

Finished ChildProcess::wait() {
    if (!status_) {
        process_->close_input();
        while (process_->read_output(out_)) {
        }
        status_ = process_->wait();
    }
    return {.status = *status_, .out = out_, .err = std::string(as_text(read_file(scratch_ / "stderr")))};
}

} // namespace pso::test
