// Keeps the manual true to the tree.
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

namespace fs = std::filesystem;

const fs::path root = PSOCACHE_SOURCE_DIR;

std::string text_of(const fs::path& path) {
    return std::string(as_text(read_file(path.string())));
}

std::vector<fs::path> files_in(const fs::path& folder, std::initializer_list<std::string_view> extensions) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (std::find(extensions.begin(), extensions.end(), entry.path().extension().string()) != extensions.end()) {
            files.push_back(entry.path());
        }
    }
    return files;
}

std::vector<fs::path> pages() {
    std::vector<fs::path> found = files_in(root / "docs", {".md"});
    found.push_back(root / "README.md");
    return found;
}

/// Every piece of `text` that stands between `open` and `close`.
std::vector<std::string> pieces(const std::string& text, std::string_view open, std::string_view close) {
    std::vector<std::string> found;
    for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
        at += open.size();
        found.push_back(text.substr(at, text.find(close, at) - at));
    }
    return found;
}

std::string without_spaces(std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
}

/// What links to the page may end with, after their `#`.
std::vector<std::string> anchors_of(const fs::path& page) {
    std::vector<std::string> anchors = pieces(text_of(page), "## ", "\n");
    for (std::string& anchor : anchors) {
        std::erase_if(anchor, [](unsigned char c) { return std::isalnum(c) == 0 && c != ' ' && c != '-'; });
        std::ranges::transform(anchor, anchor.begin(),
                               [](unsigned char c) { return static_cast<char>(c == ' ' ? '-' : std::tolower(c)); });
    }
    return anchors;
}

TEST(Manual, TakesEverySnippetFromACompiledExample) {
    std::string examples;
    for (const fs::path& example : files_in(root / "docs/examples", {".cpp", ".hpp"})) {
        examples += without_spaces(text_of(example));
    }
    std::size_t snippets = 0;
    for (const fs::path& page : pages()) {
        for (const std::string& snippet : pieces(text_of(page), "```cpp\n", "```")) {
            EXPECT_NE(examples.find(without_spaces(snippet)), std::string::npos) << page << ":\n" << snippet;
            ++snippets;
        }
    }
    EXPECT_GT(snippets, 0);
}

TEST(Manual, LinksOnlyToFilesAndHeadingsThatExist) {
    for (const fs::path& page : pages()) {
        for (const std::string& link : pieces(text_of(page), "](", ")")) {
            // A lambda's parameters follow the same two characters, and have spaces.
            if (!link.starts_with("https://") && link.find(' ') == std::string::npos) {
                const std::size_t hash = link.find('#');
                const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
                ASSERT_TRUE(fs::exists(target)) << page << ": " << link;
                if (hash != std::string::npos) {
                    EXPECT_THAT(anchors_of(target), testing::Contains(link.substr(hash + 1))) << page;
                }
            }
        }
    }
}

TEST(Manual, NamesEveryFolderThatEachFolderIncludes) {
    const std::string architecture = text_of(root / "docs/architecture.md");
    for (const fs::path& file : files_in(root / "src", {".cpp", ".hpp"})) {
        const std::string folder = file.lexically_relative(root / "src").begin()->string();
        const std::vector<std::string> rows = pieces(architecture, "\n| `" + folder + "` |", "\n");
        ASSERT_EQ(rows.size(), 1) << folder;
        const std::string allowed = rows[0].substr(rows[0].find('|')) + "`" + folder + "`";
        for (const std::string& header : pieces(text_of(file), "#include \"", "\"")) {
            if (const std::size_t slash = header.find('/'); slash != std::string::npos) {
                EXPECT_THAT(allowed, testing::HasSubstr("`" + header.substr(0, slash) + "`")) << file;
            }
        }
    }
}

} // namespace
} // namespace pso::test
