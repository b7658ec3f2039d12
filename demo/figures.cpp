#include "figures.hpp"

#include <nlohmann/json.hpp>

#include <bit>
#include <cmath>
#include <cstdio>

namespace demo {
namespace {

using Json = nlohmann::ordered_json;

double rounded(Milliseconds time) {
    return std::round(time.count() * 1000) / 1000;
}

Json answer(pso::Finding finding) {
    return finding == pso::Finding::unknown ? Json() : Json(finding == pso::Finding::yes);
}

Json describe(const pso::HardwareProfile& profile) {
    const pso::Capabilities& can = profile.device.capabilities;
    const pso::Measurements& measured = profile.measured;
    return {{"hit_feedback", can.hit_feedback},
            {"fast_link", can.fast_link},
            {"mesh", can.mesh},
            {"foldable_states", std::popcount(can.foldable.bits())},
            {"compile_ms", rounded(measured.compile_time)},
            {"hit_ms", rounded(measured.hit_time)},
            {"compile_workers", measured.compile_workers},
            {"hit_workers", measured.hit_workers},
            {"cache_works", answer(measured.cache_works)},
            {"compiles_at_first_draw", answer(measured.compiles_at_first_draw)},
            {"quick_compile_is_faster", answer(measured.quick_compile_is_faster)}};
}

Json describe(const Figures& figures) {
    const pso::Stats& stats = figures.report.stats;
    Json json{{"device", figures.report.device},
              {"software_device", figures.software_device},
              {"pipelines", figures.pipelines},
              {"mesh_pipelines", figures.mesh_pipelines},
              {"compiled", stats.compiled},
              {"cache_hits", stats.cache_hits},
              {"linked", stats.linked},
              {"failed", figures.failed()},
              {"evicted", stats.evicted},
              {"reloaded", figures.reloaded},
              {"frame_misses", figures.frame_misses},
              {"generic_draws", stats.generic_draws},
              {"load_ms", rounded(figures.load)},
              {"first_frame_ms", rounded(figures.first_frame)},
              {"steady_frame_ms", rounded(figures.steady_frame)},
              {"stall_ms", rounded(figures.first_frame - figures.steady_frame)},
              {"image_hash", figures.image_hash},
              {"last_image_hash", figures.last_image_hash},
              {"changed_pixels", figures.image_change.pixels},
              {"largest_change", figures.image_change.largest},
              {"rejected", Json::array()}};
    for (const pso::RejectedFile& file : figures.report.rejected) {
        json["rejected"].push_back(
            {{"path", file.path}, {"reason", to_string(file.reason)}, {"message", file.message}});
    }
    if (const auto& route = figures.route) {
        json["route"] = {{"frames", route->frames},
                         {"p99_frame_ms", rounded(route->p99_frame)},
                         {"worst_frame_ms", rounded(route->worst_frame)},
                         {"least_in_hand_ms", route->least_in_hand ? Json(rounded(*route->least_in_hand)) : Json()}};
    }
    if (const auto& binder = figures.binder) {
        json["binder"] = {{"binds", binder->binds},
                          {"binds_saved", binder->binds_saved},
                          {"states", binder->states},
                          {"states_saved", binder->states_saved}};
    }
    if (figures.profile) {
        json["profile"] = describe(*figures.profile);
    }
    if (figures.validation_messages) {
        json["validation_messages"] = *figures.validation_messages;
    }
    return json;
}

/// A path need not be UTF-8, but JSON must.
std::string text_of(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_lines(const Json& object, int indent) {
    for (const auto& [name, value] : object.items()) {
        if (value.is_object()) {
            std::printf("%s\n", name.c_str());
            print_lines(value, indent + 2);
        } else {
            const std::string text = value.is_string() ? value.get<std::string>() : text_of(value);
            std::printf("%*s%-*s%s\n", indent, "", 27 - indent, name.c_str(), text.c_str());
        }
    }
}

} // namespace

void print_as_json(const pso::Error& error) {
    std::puts(text_of({{"error", error.message}, {"code", to_string(error.code)}}).c_str());
}

void print(const Figures& figures, bool as_json) {
    if (as_json) {
        std::puts(text_of(describe(figures)).c_str());
    } else {
        print_lines(describe(figures), 0);
    }
}

} // namespace demo
