#include "support/child_process.hpp"
#include "vulkan/support/drivers.hpp"

#include <gmock/gmock.h>

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb_image.h>

#include <algorithm>

namespace pso::test {
namespace {

/// Red, green and blue of each pixel of a PNG file.
std::vector<int> pixels_of(const std::string& path) {
    int width = 0;
    int height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> rgb(stbi_load(path.c_str(), &width, &height, nullptr, 3),
                                                        stbi_image_free);
    if (!rgb) {
        throw std::runtime_error(path + " is not a picture");
    }
    return {rgb.get(), rgb.get() + std::ptrdiff_t{3} * width * height};
}

TEST(DemoWithMeshShaders, DrawsTheSamePictureButForRounding) {
    use_driver(Driver::mesh);
    const TempDir folder;
    const auto picture = [&](Arguments arguments, const char* figure) {
        arguments.insert(arguments.end(), {"--cache", folder / "cache", "--pipelines", "2", "--frames", "2", "--json",
                                           "--image", folder / "frame.png"});
        const Finished finished = run({.program = PSOCACHE_DEMO, .arguments = arguments});
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_THAT(finished.out, testing::HasSubstr(figure));
        return pixels_of(folder / "frame.png");
    };
    const std::vector<int> vertex = picture({}, R"("mesh_pipelines":0)");
    const std::vector<int> mesh = picture({"--mesh"}, R"("mesh_pipelines":1)");
    EXPECT_GT(*std::max_element(mesh.begin(), mesh.end()), 0);
    EXPECT_TRUE(std::equal(vertex.begin(), vertex.end(), mesh.begin(), mesh.end(),
                           [](int a, int b) { return std::abs(a - b) <= 2; }));
}

} // namespace
} // namespace pso::test
