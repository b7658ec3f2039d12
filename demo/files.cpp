#include "files.hpp"

#include "scene/assets.hpp"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

#include <cerrno>
#include <system_error>

namespace demo {

pso::List list_of(std::span<const Material> scene, std::span<const pso::PsoDesc> traced, const Route& route) {
    pso::List list;
    const auto add = [&](const pso::PsoDesc& desc, const std::string& name) {
        pso::Row row{.groups = {"gallery"}, .name = name};
        if (route.length.count() > 0) {
            row.usage.needed_ms = static_cast<std::uint32_t>(route.arrival(list.size()) / std::chrono::milliseconds(1));
        }
        // Only an invalid description fails here, and the scene has none.
        (void)list.add(desc, row);
    };
    for (const Material& material : scene) {
        add(material.desc, material.name);
    }
    for (const pso::PsoDesc& desc : traced) {
        add(desc, {});
    }
    return list;
}

pso::Result<> save_pack(const std::string& path, std::span<const Material> scene, std::span<const pso::PsoDesc> traced,
                        std::span<const std::string> features) {
    Assets assets;
    pso::Pack pack("vulkan");
    pack.set_features({features.begin(), features.end()});
    for (const Material& material : scene) {
        if (auto added = assets.add_to(pack, material.desc); !added) {
            return added;
        }
    }
    for (const pso::PsoDesc& desc : traced) {
        if (auto added = assets.add_to(pack, desc); !added) {
            return added;
        }
    }
    return pack.save(path);
}

pso::Result<> save_png(const std::string& path, std::span<const std::byte> rgba, std::uint32_t width,
                       std::uint32_t height) {
    if (stbi_write_png(path.c_str(), static_cast<int>(width), static_cast<int>(height), 4, rgba.data(), 0) == 0) {
        return pso::Error{pso::Errc::io, path + ": " + std::generic_category().message(errno)};
    }
    return {};
}

} // namespace demo
