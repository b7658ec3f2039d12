#include "attaching/d3d12/creations.hpp"

#include "d3d12/describer.hpp"
#include "d3d12/private_data.hpp"
#include "d3d12/spelling.hpp"
#include "d3d12/state_cache.hpp"
#include "dxbc/shader.hpp"

namespace pso::attaching {
namespace {

using platform::ComPtr;

constexpr GUID blob_slot{0x84c1d7a3, 0x1e5b, 0x4f20, {0xa9, 0x36, 0x7b, 0x0c, 0xd4, 0x82, 0x5f, 0x1e}};
/// Where a state object keeps the digest of its description, and the length of its longest chain of libraries.
constexpr GUID digest_slot{0x84c1d7a4, 0x1e5b, 0x4f20, {0xa9, 0x36, 0x7b, 0x0c, 0xd4, 0x82, 0x5f, 0x1e}};

Result<Bytes> carried_by(ID3D12Object* object, const GUID& slot, std::string_view what) {
    Bytes bytes = object != nullptr ? d3d12::private_data(*object, slot) : Bytes();
    if (bytes.empty()) {
        return make_error(Errc::unsupported, "its {} was not created through psocache, or could not be recorded", what);
    }
    return bytes;
}

std::vector<std::string> features_of(const d3d12::Conventions& conventions) {
    std::vector<std::string> names = d3d12::feature_names(conventions);
    names.push_back(d3d12::runtime_name());
    return names;
}

/// Covers all that the runtime is given for a pipeline that no row can hold. Nothing if some of that is not known.
std::optional<Digest> name_of(const d3d12::Description& native, ByteView spelling) {
    ID3D12RootSignature* const signature = native.graphics.pRootSignature;
    const Result<Bytes> blob = signature != nullptr ? carried_by(signature, blob_slot, "") : Bytes();
    if (spelling.empty() || !blob) {
        return std::nullopt;
    }
    Writer all;
    all.sized(spelling);
    all.sized(*blob);
    for (const Stage stage : d3d12::pipeline_stages) {
        all.id(ContentHash::of(d3d12::bytes_of(*native.shader(stage))));
    }
    return Digest::of(all.view());
}

bool may_call_extensions(const d3d12::Description& native) {
    return std::ranges::any_of(d3d12::pipeline_stages, [&](Stage stage) {
        return dxbc::read_shader(d3d12::bytes_of(*native.shader(stage))).may_call_extensions;
    });
}

Result<Created> as_created(HRESULT code, Hit hit = Hit::unknown) {
    return SUCCEEDED(code) ? Result<Created>({.hit = hit}) : Error{};
}

} // namespace

void remember_blob(ID3D12RootSignature& signature, ByteView blob) {
    // A runtime may give one object for equal root signatures, and its id must not change.
    if (d3d12::private_data(signature, blob_slot).empty()) {
        d3d12::set_private_data(signature, blob_slot, blob);
    }
}

D3D12Creations::D3D12Creations(std::unique_ptr<Backend> backend, const d3d12::Config& config, const Options& options)
    : Core(std::move(backend), options, features_of(config.conventions)),
      device_(config.device),
      conventions_(config.conventions),
      holdings_(store::Captured::of(capture), options) {}

template <class IdType>
Result<IdType> D3D12Creations::capture_asset(list::AssetKind kind, ByteView bytes) {
    const Holdings::Holding held = holdings_.hold(kind, bytes);
    const Result<> saved = holdings_.use({kind, held.id});
    return saved ? Result<IdType>(IdType{held.id.high, held.id.low}) : saved.error();
}

d3d12::Resolver D3D12Creations::resolver() {
    return {
        .shader =
            [this](const D3D12_SHADER_BYTECODE& shader) {
                return capture_asset<ShaderId>(list::AssetKind::shader, d3d12::bytes_of(shader));
            },
        .layout = [this](ID3D12RootSignature* signature) -> Result<LayoutId> {
            if (signature == nullptr) {
                return LayoutId{};
            }
            const Result<Bytes> blob = carried_by(signature, blob_slot, "root signature");
            return blob ? capture_asset<LayoutId>(list::AssetKind::layout, *blob) : blob.error();
        },
        .conventions = conventions_,
    };
}

HRESULT D3D12Creations::pass_through(const Error& reason, AsAsked as_asked) {
    HRESULT code = S_OK;
    const auto make = [&](DriverCache*) { return as_created(code = as_asked()); };
    runtime.own_creations().pass_through(Digest::of(reason.message), reason, {.make = make, .has_filled_cache = true});
    return code;
}

HRESULT D3D12Creations::create_state(const Result<d3d12::Description>& native,
                                     const D3D12_PIPELINE_STATE_STREAM_DESC* stream, REFIID wanted, void** made,
                                     AsAsked as_asked) {
    if (const Result<> readable = native ? native->check_arrays() : native.error(); !readable) {
        return pass_through(readable.error(), as_asked);
    }
    const Bytes spelling = d3d12::spell(*native);
    Result<PsoDesc> desc = d3d12::describe(*native, resolver());
    std::optional<Digest> name;
    if (desc) {
        d3d12::spelling_in(*desc) = spelling;
        // The name under which precaching has kept it.
        name = runtime::Content::named_by(*desc).name(*digest(*desc));
        // A worker has compiled it without the engine's extension state, so that may only warm the driver's own cache.
        name = may_call_extensions(*native) ? Digest{~name->high, name->low} : name;
    } else if (name = name_of(*native, spelling); !name) {
        return pass_through(desc.error(), as_asked);
    }

    const bool has_own_blob = native->graphics.CachedPSO.CachedBlobSizeInBytes != 0;
    HRESULT code = S_OK;
    const auto make = [&](DriverCache* ours) {
        using enum d3d12::Otherwise;
        const d3d12::Otherwise otherwise = has_own_blob ? give_up : spelling.empty() ? add : replace;
        if (const Result<d3d12::Obtained> obtained =
                ours != nullptr ? obtain(ours, {device_, *native, stream}, *name, otherwise) : Error{}) {
            return as_created(code = obtained->state->QueryInterface(wanted, made), obtained->hit);
        }
        // After a failure too, so that the engine gets the runtime's own answer.
        return as_created(code = as_asked(), has_own_blob ? Hit::yes : Hit::unknown);
    };
    const runtime::OwnCall call{.make = make, .has_filled_cache = has_own_blob};
    desc ? runtime.own_creations().create(*desc, call)
         : runtime.own_creations().pass_through(*name, desc.error(), call);
    return code;
}

HRESULT D3D12Creations::create_object(const D3D12_STATE_OBJECT_DESC& native, ID3D12StateObject* grown, void** made,
                                      AsAsked as_asked) {
    std::uint64_t depth = 1;
    d3d12::Resolver linking = resolver();
    linking.linked = [&](ID3D12StateObject* object) -> Result<Digest> {
        const Result<Bytes> bytes = carried_by(object, digest_slot, "collection, or the pipeline that it grows,");
        if (!bytes) {
            return bytes.error();
        }
        Reader in(*bytes);
        const auto library = in.id<Digest>();
        depth = std::max(depth, in.varint() + 1);
        return depth <= runtime::deepest_link
                   ? Result<Digest>(library)
                   : make_error(Errc::unsupported, "it ends a chain of more than {} state objects",
                                runtime::deepest_link);
    };
    const Result<PsoDesc> desc = d3d12::describe(native, linking, grown);
    if (!desc) {
        return pass_through(desc.error(), as_asked);
    }
    HRESULT code = S_OK;
    runtime.own_creations().create(*desc, {.make = [&](DriverCache*) { return as_created(code = as_asked()); }});
    if (ComPtr<ID3D12StateObject> object;
        SUCCEEDED(code) && SUCCEEDED(static_cast<IUnknown*>(*made)->QueryInterface(IID_PPV_ARGS(&object)))) {
        Writer name;
        name.id(*digest(*desc));
        name.varint(depth);
        d3d12::set_private_data(*object.Get(), digest_slot, name.view());
    }
    return code;
}

} // namespace pso::attaching
