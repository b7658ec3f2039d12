// The input is a Fossilize archive; or else records one to a line, each a digit for its kind, a byte for its id and its
// body, so that a mutation may change a body's length.
#include "fuzz/fuzzer.hpp"
#include "tool/failure.hpp"
#include "tool/foz/import.hpp"
#include "tool/vulkan/foz_samples.hpp"

#include <algorithm>

namespace pso::fuzz {
namespace {

Bytes bytes_of(std::string_view text) {
    return {as_bytes(text).begin(), as_bytes(text).end()};
}

Bytes as_lines(const test::FozRecords& records) {
    std::string text;
    for (const test::FozRecord& record : records) {
        text += fmt::format("{}{}{}\n", record.kind, static_cast<char>(record.id), record.body);
    }
    return bytes_of(text);
}

Bytes archive_from_lines(std::string_view text) {
    test::FozRecords records;
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
        if (end >= 2) {
            records.push_back({static_cast<std::uint64_t>(text[0] & 15), static_cast<unsigned char>(text[1]),
                               std::string(text.substr(2, end - 2))});
        }
    }
    return bytes_of(test::foz_archive(records, test::Coding::unchecked));
}

} // namespace

std::vector<Bytes> seeds() {
    // The importer checks only the framing: a header, and the end of a function.
    static constexpr std::uint32_t code[] = {0x07230203, 0x10000, 0, 1, 0, 0x10038};
    const test::FozRecords objects = test::sample_objects({code, code, code});
    const test::FozRecords small{test::application(1, R"({"robustBufferAccess": 1, "pNext": [{"nullDescriptor": 1}]})"),
                                 objects[2], objects[5], objects[7], test::compute_pipeline(1, 1)};
    std::vector<Bytes> all{bytes_of(test::foz_archive(small)),
                           bytes_of(test::foz_archive(small, test::Coding::unchecked)),
                           as_lines(objects + test::linked_pipeline(0x20))};
    const test::FozRecords pipelines = test::sample_pipelines();
    for (const std::size_t i : {2, 4, 6}) {
        all.push_back(as_lines(objects + test::FozRecords{pipelines[i], pipelines[i + 1]}));
    }
    return all;
}

void run(ByteView input) {
    tool::foz::Archives archives;
    const bool whole = as_text(input).starts_with('\x81');
    if (!tool::attempt([&] { archives.add(whole ? bytes_of(as_text(input)) : archive_from_lines(as_text(input))); })) {
        return;
    }
    tool::foz::Import result = tool::foz::import_pipelines(archives, Log([](LogLevel, std::string_view) {}));
    require(result.list.size() + result.skipped.size() <= result.read, "every pipeline is counted once");
    for (std::size_t i = 0; i < result.list.size(); ++i) {
        const Result<PsoDesc> desc = result.list.desc(i);
        require(bool{desc}, "an imported row can be read");
        require((!desc->layout || result.pack.layout(desc->layout)) &&
                    (!desc->targets.pass || result.pack.pass(desc->targets.pass)) &&
                    std::all_of(desc->program.stages.begin(), desc->program.stages.end(),
                                [&](const ShaderStage& stage) { return bool{result.pack.shader(stage)}; }),
                "the pack has all that a row needs");
    }
}

} // namespace pso::fuzz
