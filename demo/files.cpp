#include "files.hpp"

#include "scene/assets.hpp"

#include <psocache/list.hpp>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

#include <cerrno>
#include <system_error>

namespace demo {

pso::Result<> save_list(const std::string& path, std::span<const Material> scene,
                        std::span<const pso::PsoDesc> traced) {
    pso::List list;
    for (const Material& material : scene) {
        if (const auto added = list.add(material.desc, {.groups = {"gallery"}, .name = material.name}); !added) {
            return added.error();
        }
    }
    for (const pso::PsoDesc& desc : traced) {
        if (const auto added = list.add(desc, {.groups = {"gallery"}}); !added) {
            return added.error();
        }
    }
    return list.save(path);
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
