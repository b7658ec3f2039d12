// The input is a pack's payload.
#include "fuzz/fuzzer.hpp"
#include "list/pack_contents.hpp"

namespace pso::fuzz {

std::vector<Bytes> seeds() {
    const auto payload = [](const Pack& pack) {
        const Bytes file = pack.serialize();
        return Bytes(file.begin() + envelope_size, file.end());
    };
    Pack pack("vulkan");
    const Bytes empty = payload(pack);
    pack.set_features({"geometryShader", "VK_EXT_mesh_shader"});
    pack.add(ShaderId{1, 1}, {.bytes = as_bytes("bytecode"), .interface_hash = InterfaceHash{7}});
    pack.add(ShaderId{1, 2}, {.bytes = as_bytes("bytecode")});
    pack.add({.shader = {1, 1}, .entry = "lit", .constants = {{1, 2}, {3, 4, 8}}}, {.bytes = as_bytes("special")});
    pack.add(LayoutId{2, 1}, {.bytes = as_bytes("layout")});
    pack.add(PassId{3, 1}, {});
    return {empty, payload(pack)};
}

void run(ByteView input) {
    (void)Pack::parse({input.begin(), input.end()});
    Result<Pack> pack = Pack::parse(seal(list::pack_format, input));
    if (!pack) {
        return;
    }
    for (const list::PackItem& item : list::contents(*pack)) {
        const auto [high, low] = item.id;
        if (item.specialised) {
            (void)pack->shader(*item.specialised);
        } else if (item.kind == list::AssetKind::shader) {
            require(bool{pack->shader({.shader = {high, low}})}, "a listed shader is found");
        } else {
            const bool is_layout = item.kind == list::AssetKind::layout;
            require(bool{is_layout ? pack->layout({high, low}) : pack->pass({high, low})}, "a listed recipe is found");
        }
    }
    const Bytes written = pack->serialize();
    const Result<Pack> again = Pack::parse(written);
    require(again && again->serialize() == written, "what was read is written and read again unchanged");
}

} // namespace pso::fuzz
