#include "tool/driver/bake.hpp"
#include "tool/system.hpp"

#include <algorithm>
#include <unordered_set>

namespace pso::tool {
namespace {

/// Banning a PSO takes a few deaths, after which the bake gets further. Many more mean that no PSO is to blame.
constexpr int max_fruitless_restarts = 12;

/// One line of a terminal, drawn over itself. It shows nothing anywhere else.
class ProgressBar {
public:
    explicit ProgressBar(const Console& console) : console_(console) {}
    ~ProgressBar() { clear(); }

    void show(const Json& progress) {
        if (!console_.err_is_terminal) {
            return;
        }
        constexpr std::size_t width = 30;
        // A restarted child goes over the saved shards again, but the bar never goes back.
        fraction_ = std::clamp(progress["fraction"].get<double>(), fraction_, 1.0);
        done_ = std::max(done_, progress["done"].get<std::uint64_t>());
        std::string line =
            fmt::format("[{:-<{}}] {:3.0f}%  {}/{}", std::string(static_cast<std::size_t>(fraction_ * width), '#'),
                        width, fraction_ * 100, done_, progress["total"].get<std::uint64_t>());
        if (const Json& left = progress["seconds_left"]; left.is_number()) {
            line += fmt::format("  {}:{:02} left", left.get<std::int64_t>() / 60, left.get<std::int64_t>() % 60);
        }
        length_ = std::max(length_, line.size());
        console_.err(fmt::format("\r{:<{}}", line, length_));
    }

    void clear() {
        if (length_ != 0) {
            console_.err(fmt::format("\r{:{}}\r", "", std::exchange(length_, 0)));
        }
    }

private:
    const Console& console_;
    double fraction_ = 0;
    std::uint64_t done_ = 0;
    std::size_t length_ = 0;
};

class Supervisor {
public:
    explicit Supervisor(const Context& context) : context_(context), bar_(context.console) {
        std::remove_copy(context.arguments.begin(), context.arguments.end(), std::back_inserter(arguments_), "--json");
        arguments_.insert(arguments_.begin() + 1, "--child");
    }

    Json run() {
        int restarts = 0;
        for (run_child(); result_.is_null(); run_child()) {
            context_.log.warn("the baking process died ({}); starting it again", last_exit_);
            ++restarts;
        }
        if (result_.contains("code")) {
            fail(result_["code"].get<Errc>(), "{}", result_["error"].get<std::string>());
        }
        result_["restarts"] = restarts;
        return result_;
    }

private:
    /// Leaves `result_` null if another attempt is worth making.
    void run_child() {
        started_ = false;
        ++fruitless_;
        const ChildExit exit = unwrap(run_self(arguments_, [this](std::string_view output) { receive(output); }));
        bar_.clear();
        pending_.clear();
        last_exit_ = exit.how;
        if (!result_.is_null()) {
            return;
        }
        if (exit.interrupted) {
            result_ = failed_bake("the bake was interrupted; run the command again to go on");
        } else if (!started_) {
            result_ = failed_bake(fmt::format("the baking process died before its first PSO ({})", exit.how));
        } else if (fruitless_ > max_fruitless_restarts) {
            result_ = failed_bake(fmt::format("the baking process keeps dying ({}), whatever the PSO", exit.how));
        }
    }

    void receive(std::string_view output) {
        for (const char c : output) {
            if (c == '\n') {
                receive_line(std::exchange(pending_, {}));
            } else if (c != '\r') {
                pending_ += c;
            }
        }
    }

    void receive_line(std::string_view line) {
        const std::size_t mark = std::min(line.find(bake_message_mark), line.size());
        if (mark != 0) {
            say(LogLevel::info, std::string(line.substr(0, mark)));
        }
        const Json message =
            Json::parse(line.substr(std::min(mark + bake_message_mark.size(), line.size())), nullptr, false);
        if (message.contains("log")) {
            say(message["log"]["level"].get<LogLevel>(), message["log"]["text"].get<std::string>());
        } else if (message.contains("started")) {
            started_ = true;
        } else if (message.contains("settled") && message["settled"] > furthest_) {
            furthest_ = message["settled"].get<std::uint64_t>();
            fruitless_ = 0;
        } else if (message.contains("progress")) {
            bar_.show(message["progress"]);
        } else if (message.contains("result")) {
            result_ = message["result"];
        }
    }

    /// Once, however many attempts come to say the same.
    void say(LogLevel level, const std::string& text) {
        if (level == LogLevel::debug || !said_.insert(text).second) {
            return;
        }
        bar_.clear();
        if (level == LogLevel::info) {
            context_.log.info("{}", text);
        } else if (level == LogLevel::warning) {
            context_.log.warn("{}", text);
        } else {
            context_.log.error("{}", text);
        }
    }

    const Context& context_;
    ProgressBar bar_;
    std::vector<std::string> arguments_;
    std::unordered_set<std::string> said_;
    std::string pending_; ///< The start of a line.
    std::string last_exit_;
    Json result_;
    bool started_ = false;
    std::uint64_t furthest_ = 0;
    int fruitless_ = 0; ///< Attempts since one got further than any before it.
};

} // namespace

Json supervise_bake(const Context& context) {
    return Supervisor(context).run();
}

} // namespace pso::tool
