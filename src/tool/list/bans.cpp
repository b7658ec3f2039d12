#include "base/clock.hpp"
#include "tool/list/commands.hpp"

#include <psocache/crash.hpp>

namespace pso::tool::lists {
namespace {

struct BansArguments {
    std::string directory;
    std::string lift;
    bool lift_all = false;
};

Synopsis describe_bans(BansArguments& to) {
    return {.name = "bans",
            .summary = "List or lift what crashes have banned in a cache directory",
            .example = "psocache bans cache --lift-all",
            .options = {
                {.name = "DIR", .field = &to.directory, .help = "The cache directory", .required = true},
                {.name = "--lift", .field = &to.lift, .value_name = "ID", .help = "Lift this ban"},
                {.name = "--lift-all", .field = &to.lift_all, .help = "Lift every ban, and forget every suspicion"},
            }};
}

std::size_t lift_chosen(const BansArguments& arguments) {
    if (arguments.lift.empty()) {
        return arguments.lift_all ? unwrap(lift_bans(arguments.directory)) : 0;
    }
    const std::optional<Digest> id = Digest::parse(arguments.lift);
    if (!id || arguments.lift_all) {
        fail(Errc::invalid, "--lift takes the 32 hexadecimal digits of one ban, and does not go with --lift-all");
    }
    const std::size_t lifted = unwrap(lift_bans(arguments.directory, id));
    if (lifted == 0) {
        fail(Errc::not_found, "{} has no ban {}", arguments.directory, arguments.lift);
    }
    return lifted;
}

Answer run_bans(const BansArguments& arguments, const Context& /*context*/) {
    const std::size_t lifted = lift_chosen(arguments);
    Answer answer{.json = {{"lifted", lifted}, {"bans", Json::array()}}};
    const std::vector<Ban> bans = unwrap(list_bans(arguments.directory));
    for (const Ban& ban : bans) {
        answer.json["bans"].push_back(
            {{"id", to_string(ban.id)}, {"kind", to_string(ban.kind)}, {"folder", ban.folder}, {"until", ban.until}});
        const auto hours =
            std::chrono::ceil<std::chrono::hours>(std::chrono::seconds(ban.until - seconds_since_1970()));
        answer.text += fmt::format("{}  {:<10}  {}  {} h left\n", to_string(ban.id), to_string(ban.kind), ban.folder,
                                   hours.count());
    }
    answer.text +=
        fmt::format("{}{}\n", counted(bans.size(), "ban"), lifted != 0 ? fmt::format(", {} lifted", lifted) : "");
    return answer;
}

} // namespace

Command bans_command() {
    return make_command(describe_bans, run_bans);
}

} // namespace pso::tool::lists
