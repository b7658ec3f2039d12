// The page is a fixed program plus one block of JSON. Users' text is only ever inside that block.
#include "tool/report/summary.hpp"

#include <cmath>

namespace pso::tool::report {
namespace {

constexpr char page_characters[] = {
#include "report/page.inc"
};

/// To the microsecond, which keeps the page small.
double rounded_ms(std::chrono::nanoseconds time) {
    return std::round(milliseconds(time) * 1000) / 1000;
}

/// The columns are those that page.js names.
Json frame_rows(const Report& run, const Summary& summary) {
    Json rows = Json::array();
    for (const Report::Frame& frame : run.frames) {
        const int hitch = !summary.is_hitch(frame) ? 0 : lacked_a_pipeline(frame) ? 2 : 1;
        rows.push_back({rounded_ms(frame.start), rounded_ms(frame.duration), rounded_ms(frame.present),
                        rounded_ms(frame.blocked), frame.misses, hitch});
    }
    return rows;
}

Json creation_rows(const Report& run) {
    Json rows = Json::array();
    for (const Report::Creation& made : run.creations) {
        rows.push_back({rounded_ms(made.start), rounded_ms(made.duration), made.thread, name_of(made.work),
                        made.blocking ? 1 : 0, label(made.name, made.digest), to_string(made.digest)});
    }
    return rows;
}

Json margin_rows(const Report& run) {
    Json rows = Json::array();
    for (const Report::Margin& margin : run.margins) {
        rows.push_back({rounded_ms(margin.time), rounded_ms(margin.in_hand), margin.workers});
    }
    return rows;
}

/// In JSON a `<` can only be inside a string, and without one nothing can end the script element.
std::string for_script_element(std::string_view json) {
    std::string safe;
    safe.reserve(json.size());
    for (const char character : json) {
        if (character == '<') {
            safe += "\\u003c";
        } else {
            safe += character;
        }
    }
    return safe;
}

} // namespace

std::string page(const Report& run, const Summary& summary, std::string_view title) {
    Json data = to_json(run, summary);
    data["title"] = printable(title);
    data["frames"] = frame_rows(run, summary);
    data["creations"] = creation_rows(run);
    data["margins"] = margin_rows(run);

    constexpr std::string_view marker = "{{run}}";
    std::string html(page_characters, sizeof(page_characters));
    return html.replace(html.find(marker), marker.size(), for_script_element(to_text(data)));
}

} // namespace pso::tool::report
