// The state objects of a StrictDevice. They compile nothing, but resolve every name as DXR's specification says.
#include "base/hash.hpp"
#include "base/text.hpp"
#include "d3d12/strict_objects.hpp"
#include "dxbc/shader.hpp"

#include <spdlog/fmt/ranges.h>

#include <set>

namespace pso::d3d12::test {
namespace {

/// What each export is made of, by its name.
using Exports = std::map<std::string, std::string>;

class StrictIdentifiers final : public Counted<ID3D12StateObjectProperties, ID3D12StateObjectProperties> {
public:
    StrictIdentifiers(StrictState& state, const Exports& exports, UINT64& stack_size)
        : Counted(state), stack_size_(stack_size) {
        for (const auto& [name, meaning] : exports) {
            identifiers_[name] = to_string(Digest::of(meaning));
        }
    }

    void* STDMETHODCALLTYPE GetShaderIdentifier(LPCWSTR name) override {
        const auto found = identifiers_.find(platform::narrow(name));
        return found != identifiers_.end() ? found->second.data() : nullptr;
    }
    /// A closest-hit shader takes 100 bytes, a general one 10, and there are no others.
    UINT64 STDMETHODCALLTYPE GetShaderStackSize(LPCWSTR name) override {
        const std::wstring_view wanted = name;
        return wanted.ends_with(L"::closesthit") ? 100 : GetShaderIdentifier(name) != nullptr ? 10 : UINT_MAX;
    }
    UINT64 STDMETHODCALLTYPE GetPipelineStackSize() override { return stack_size_; }
    void STDMETHODCALLTYPE SetPipelineStackSize(UINT64 size) override { stack_size_ = size; }

private:
    std::map<std::string, std::string> identifiers_;
    UINT64& stack_size_;
};

class StrictStateObject final : public StrictObject<ID3D12StateObject, ID3D12StateObject> {
public:
    using StrictObject::StrictObject;

    HRESULT STDMETHODCALLTYPE QueryInterface(REFIID wanted, void** object) override {
        return wanted == __uuidof(ID3D12StateObjectProperties)
                   ? hand_over(new StrictIdentifiers(state_, exports, stack_size), wanted, object)
                   : StrictObject::QueryInterface(wanted, object);
    }
    PSOCACHE_UNEXPECTED(HRESULT, GetDevice, REFIID, void**)

    Exports exports;
    bool is_collection = false;
    UINT flags = 0;
    UINT64 stack_size = 0; ///< Until it is set.
};

class Linker {
public:
    explicit Linker(const D3D12_STATE_OBJECT_DESC& desc) : subobjects_(desc.pSubobjects, desc.NumSubobjects) {}

    /// False if a name is missing or repeated, or a linked object is of the wrong kind.
    bool link(StrictStateObject& made, const StrictStateObject* grown) {
        each<D3D12_STATE_OBJECT_CONFIG>(D3D12_STATE_SUBOBJECT_TYPE_STATE_OBJECT_CONFIG,
                                        [&](const auto& config) { made.flags = config.Flags; });
        each<D3D12_DXIL_LIBRARY_DESC>(D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY, [&](const auto& library) {
            const ByteView bytes(static_cast<const std::byte*>(library.DXILLibrary.pShaderBytecode),
                                 library.DXILLibrary.BytecodeLength);
            const dxbc::Library contents = dxbc::read_library(bytes).value_or(dxbc::Library());
            Exports offered;
            for (const dxbc::Export& one : contents.exports) {
                offered[std::string(one.name)] = fmt::format("{} of {:x}", one.name, hash64(bytes));
            }
            take(offered, {library.pExports, library.NumExports});
        });
        associate();
        each<D3D12_EXISTING_COLLECTION_DESC>(
            D3D12_STATE_SUBOBJECT_TYPE_EXISTING_COLLECTION, [&](const auto& collection) {
                const auto& linked = *static_cast<StrictStateObject*>(collection.pExistingCollection);
                valid_ = valid_ && linked.is_collection;
                take(linked.exports, {collection.pExports, collection.NumExports});
            });
        each<D3D12_HIT_GROUP_DESC>(D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP, [&](const auto& group) {
            const std::string name = platform::narrow(group.HitGroupExport);
            take({{name, fmt::format("group {} ({}; {}; {}){}", int{group.Type}, meaning(group.ClosestHitShaderImport),
                                     meaning(group.AnyHitShaderImport), meaning(group.IntersectionShaderImport),
                                     associated_[name])}},
                 {});
        });
        if (grown != nullptr) {
            valid_ = valid_ && !grown->is_collection &&
                     (grown->flags & made.flags & D3D12_STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS) != 0;
            take(grown->exports, {});
        }
        made.exports = exports_;
        return valid_ &&
               std::ranges::all_of(associated_, [&](const auto& one) { return exports_.contains(one.first); });
    }

private:
    template <class Desc, class Use>
    void each(D3D12_STATE_SUBOBJECT_TYPE type, const Use& use) {
        for (const D3D12_STATE_SUBOBJECT& one : subobjects_) {
            if (one.Type == type) {
                use(*static_cast<const Desc*>(one.pDesc));
            }
        }
    }

    void take(const Exports& offered, std::span<const D3D12_EXPORT_DESC> wanted) {
        for (const auto& one : wanted.empty() ? offered : Exports()) {
            valid_ = exports_.insert(one).second && valid_;
        }
        for (const D3D12_EXPORT_DESC& one : wanted) {
            const auto found =
                offered.find(platform::narrow(one.ExportToRename != nullptr ? one.ExportToRename : one.Name));
            valid_ =
                found != offered.end() && exports_.emplace(platform::narrow(one.Name), found->second).second && valid_;
        }
    }

    std::string meaning(const wchar_t* name) {
        valid_ = valid_ && (name == nullptr || exports_.contains(platform::narrow(name)));
        return name != nullptr ? exports_[platform::narrow(name)] : "";
    }

    static std::string text_of(const D3D12_STATE_SUBOBJECT& one) {
        const auto* const words = static_cast<const UINT*>(one.pDesc);
        switch (one.Type) {
        case D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE:
        case D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE:
            return fmt::format(" root {} {:x}", int{one.Type},
                               hash_of(*static_cast<ID3D12RootSignature* const*>(one.pDesc)));
        case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_SHADER_CONFIG:
            return fmt::format(" sizes {} {}", words[0], words[1]);
        case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG: return fmt::format(" depth {} 0", words[0]);
        case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG1:
            return fmt::format(" depth {} {}", words[0], words[1]);
        default: return "";
        }
    }

    /// Adds to each of the shaders so far what it is associated with. A subobject with no association goes to all.
    void associate() {
        std::set<const D3D12_STATE_SUBOBJECT*> explicit_ones;
        std::map<std::string, std::set<std::string>> given;
        const auto give = [&](const std::string& text, std::span<const LPCWSTR> names) {
            for (const auto& one : names.empty() ? exports_ : Exports()) {
                given[one.first].insert(text);
            }
            for (const wchar_t* const name : names) {
                given[platform::narrow(name)].insert(text);
            }
        };
        each<D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION>(
            D3D12_STATE_SUBOBJECT_TYPE_SUBOBJECT_TO_EXPORTS_ASSOCIATION, [&](const auto& one) {
                valid_ = valid_ && std::ranges::any_of(
                                       subobjects_, [&](const auto& own) { return &own == one.pSubobjectToAssociate; });
                explicit_ones.insert(one.pSubobjectToAssociate);
                give(text_of(*one.pSubobjectToAssociate), {one.pExports, one.NumExports});
            });
        each<D3D12_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION>(
            D3D12_STATE_SUBOBJECT_TYPE_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION, [&](const auto& one) {
                give(" with " + meaning(one.SubobjectToAssociate), {one.pExports, one.NumExports});
            });
        for (const D3D12_STATE_SUBOBJECT& one : subobjects_) {
            if (!explicit_ones.contains(&one)) {
                give(text_of(one), {});
            }
        }
        for (const auto& [name, texts] : given) {
            (exports_.contains(name) ? exports_ : associated_)[name] += fmt::format("{}", fmt::join(texts, ""));
        }
    }

    std::span<const D3D12_STATE_SUBOBJECT> subobjects_;
    Exports exports_;
    Exports associated_; ///< For the names that are not those of its own shaders.
    bool valid_ = true;
};

} // namespace

HRESULT create_strict_object(StrictState& state, const D3D12_STATE_OBJECT_DESC& desc, ID3D12StateObject* grown,
                             REFIID wanted, void** object) {
    const ComPtr<StrictStateObject> made(new StrictStateObject(state));
    made->is_collection = desc.Type == D3D12_STATE_OBJECT_TYPE_COLLECTION;
    if (!Linker(desc).link(*made.Get(), static_cast<StrictStateObject*>(grown))) {
        return E_INVALIDARG;
    }
    ++state.compiles;
    if (state.settings.on_state_object) {
        state.settings.on_state_object(made->exports);
    }
    return made->QueryInterface(wanted, object);
}

} // namespace pso::d3d12::test
