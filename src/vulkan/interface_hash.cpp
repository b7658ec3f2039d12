#include "base/hash.hpp"
#include "vulkan/spirv_interface.hpp"

#include <psocache/vulkan.hpp>

namespace pso::vulkan {
namespace {

/// Lists store the hash of these bytes, so neither they nor what the reader finds in a module may ever change.
Bytes interface_bytes(const spirv::EntryPoint& entry, const spirv::Interface& found) {
    Writer out;
    out.varint(entry.model);
    out.text(entry.name);
    out.varint(found.descriptors.size());
    for (const spirv::Descriptor& descriptor : found.descriptors) {
        out.varint(descriptor.set);
        out.varint(descriptor.binding);
        out.varint(descriptor.type.value_or(VK_DESCRIPTOR_TYPE_MAX_ENUM));
        out.varint(descriptor.count);
    }
    out.varint(found.push_constants.size());
    for (const spirv::PushRange& range : found.push_constants) {
        out.varint(range.offset);
        out.varint(range.size);
    }
    for (const std::vector<spirv::Varying>* varyings : {&found.inputs, &found.outputs}) {
        out.varint(varyings->size());
        for (const spirv::Varying& varying : *varyings) {
            out.varint(varying.location);
            out.fixed(varying.components);
            out.fixed(static_cast<std::uint8_t>(varying.number));
            out.fixed(varying.bits);
        }
    }
    return std::move(out).take();
}

} // namespace

Result<InterfaceHash> interface_hash(std::span<const std::byte> code) {
    const Result<spirv::Module> parsed = spirv::Module::parse(code);
    if (!parsed) {
        return parsed.error();
    }
    std::vector<std::uint64_t> entries;
    for (const spirv::EntryPoint& entry : parsed->entry_points()) {
        const Result<spirv::Interface> found = spirv::read_whole_interface(*parsed, entry);
        if (!found) {
            return found.error();
        }
        entries.push_back(hash64(interface_bytes(entry, *found)));
    }
    std::sort(entries.begin(), entries.end());
    Writer all;
    for (const std::uint64_t entry : entries) {
        all.fixed(entry);
    }
    return InterfaceHash{std::max<std::uint64_t>(hash64(all.view()), 1)};
}

} // namespace pso::vulkan
