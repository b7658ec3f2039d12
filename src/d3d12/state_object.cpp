#include "d3d12/state_object.hpp"

#include "base/text.hpp"
#include "d3d12/private_data.hpp"

#include <map>
#include <set>

namespace pso::d3d12 {
namespace {

/// Where a state object keeps its groups, for its handles and for whatever links it.
constexpr GUID groups_slot{0x2f6e41c8, 0x7d09, 0x4b53, {0x9c, 0x1a, 0x63, 0xe2, 0x58, 0xb4, 0x0d, 0x97}};

std::vector<ExportedGroup> groups_in(ID3D12StateObject& object) {
    const Bytes bytes = private_data(object, groups_slot);
    std::vector<ExportedGroup> groups;
    for (Reader in(bytes); !in.rest().empty();) {
        groups.push_back({std::string(in.text()), static_cast<Stage>(in.varint())});
    }
    return groups;
}

/// An addition starts with the stack size of what it grows, and a ray that needs more removes the device. This gives
/// it the size that DXR's specification gives to a new pipeline.
HRESULT size_the_stack(ID3D12StateObject& object, std::span<const ExportedGroup> groups, UINT64 recursion) {
    ComPtr<ID3D12StateObjectProperties> properties;
    if (const HRESULT code = object.QueryInterface(IID_PPV_ARGS(&properties)); FAILED(code)) {
        return code;
    }
    using enum Stage;
    std::map<Stage, UINT64> largest;
    const auto measure = [&](Stage stage, const std::string& name) {
        // All ones is the answer for a shader that it lacks.
        const UINT64 size = properties->GetShaderStackSize(platform::widen(name).c_str());
        largest[stage] = std::max(largest[stage], size < UINT_MAX ? size : 0);
    };
    for (const auto& [name, stage] : groups) {
        if (!name.empty() && stage != closest_hit) {
            measure(stage, name);
        } else if (!name.empty()) {
            measure(closest_hit, name + "::closesthit");
            measure(any_hit, name + "::anyhit");
            measure(intersection, name + "::intersection");
        }
    }
    const UINT64 each_ray = std::max(largest[closest_hit], largest[miss]);
    const UINT64 rays =
        recursion == 0 ? 0 : std::max(each_ray, largest[intersection] + largest[any_hit]) + (recursion - 1) * each_ray;
    properties->SetPipelineStackSize(largest[ray_generation] + rays + 2 * largest[callable]);
    return S_OK;
}

template <class Flag, std::size_t count>
UINT bits_of(Flags<Flag> flags, const std::pair<Flag, UINT> (&table)[count]) {
    UINT bits = 0;
    for (const auto& [flag, bit] : table) {
        bits |= flags.has(flag) ? bit : 0;
    }
    return bits;
}

} // namespace

ObjectRequest::ObjectRequest(const Device& device, const Conventions& conventions, const CreateInfo& info)
    : device_(device), info_(info), program_(info.desc.program) {
    // Associations point into it, so it must not move.
    constexpr std::size_t most_configs = 5;
    subobjects_.reserve(most_configs + program_.stages.size() + program_.ray_tracing.groups.size() +
                        2 * program_.d3d12.associations.size() + program_.libraries.size());
    add_configs(conventions.node_mask);
    add_libraries();
    add_hit_groups();
    add_associations();
    add_collections();
    desc_ = {program_.flags.has(ProgramFlag::library) ? D3D12_STATE_OBJECT_TYPE_COLLECTION
                                                      : D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE,
             static_cast<UINT>(subobjects_.size()), subobjects_.data()};
}

template <class T>
T* ObjectRequest::keep(T value) {
    return static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
}

template <class T>
const D3D12_STATE_SUBOBJECT* ObjectRequest::add(D3D12_STATE_SUBOBJECT_TYPE type, const T& body) {
    PSOCACHE_ASSERT(subobjects_.size() < subobjects_.capacity());
    return &subobjects_.emplace_back(D3D12_STATE_SUBOBJECT{type, keep(body)});
}

const wchar_t* ObjectRequest::wide(std::string_view name) {
    return name.empty() ? nullptr : keep(platform::widen(name))->c_str();
}

// A name that is made up has the description's digest in it, so that no two libraries of a pipeline share one.

std::string ObjectRequest::stage_name(std::uint32_t stage) const {
    if (stage == ShaderGroup::none) {
        return {};
    }
    const ShaderStage& named = program_.stages[stage];
    if (!named.d3d12_name.empty() || named.stage == Stage::dxil_export) {
        return named.d3d12_name.empty() ? named.entry : named.d3d12_name;
    }
    return fmt::format("s{}_{}", to_string(info_.name), stage);
}

std::string ObjectRequest::group_name(std::size_t group) const {
    const ShaderGroup& named = program_.ray_tracing.groups[group];
    if (named.kind == GroupKind::general) {
        return stage_name(named.general);
    }
    return named.d3d12.name.empty() ? fmt::format("g{}_{}", to_string(info_.name), group) : named.d3d12.name;
}

bool ObjectRequest::is_addition() const {
    return program_.d3d12.flags.has(D3d12ProgramFlag::addition);
}

void ObjectRequest::add_configs(UINT node_mask) {
    const RayTracing& tracing = program_.ray_tracing;
    if (const UINT bits = bits_of(program_.d3d12.flags, object_flags); bits != 0) {
        add(D3D12_STATE_SUBOBJECT_TYPE_STATE_OBJECT_CONFIG,
            D3D12_STATE_OBJECT_CONFIG{static_cast<D3D12_STATE_OBJECT_FLAGS>(bits)});
    }
    if (node_mask != 0) {
        add(D3D12_STATE_SUBOBJECT_TYPE_NODE_MASK, D3D12_NODE_MASK{node_mask});
    }
    if (info_.desc.layout) {
        add(D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE,
            D3D12_GLOBAL_ROOT_SIGNATURE{root_signature_of(info_.layout)});
    }
    if (!program_.d3d12.flags.has(D3d12ProgramFlag::no_shader_config)) {
        add(D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_SHADER_CONFIG,
            D3D12_RAYTRACING_SHADER_CONFIG{tracing.payload_size, tracing.attribute_size});
    }
    if (const UINT bits = bits_of(program_.flags, pipeline_flags); bits != 0) {
        add(D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG1,
            D3D12_RAYTRACING_PIPELINE_CONFIG1{tracing.max_recursion,
                                              static_cast<D3D12_RAYTRACING_PIPELINE_FLAGS>(bits)});
    } else if (!program_.d3d12.flags.has(D3d12ProgramFlag::no_pipeline_config)) {
        add(D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG,
            D3D12_RAYTRACING_PIPELINE_CONFIG{tracing.max_recursion});
    }
}

/// Stages that follow each other with the same bytes are the exports of one library.
void ObjectRequest::add_libraries() {
    for (std::uint32_t first = 0, end = 0; first < program_.stages.size(); first = end) {
        const ByteView bytes = info_.shaders[first].bytes;
        const D3D12_SHADER_BYTECODE bytecode{bytes.data(), bytes.size()};
        std::vector<D3D12_EXPORT_DESC> exports;
        bool whole = false;
        for (; end < program_.stages.size() && info_.shaders[end].bytes.data() == bytes.data(); ++end) {
            const std::string& entry = program_.stages[end].entry;
            const std::string name = stage_name(end);
            if (entry == all_exports && !std::exchange(whole, true)) {
                add(D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY, D3D12_DXIL_LIBRARY_DESC{bytecode});
            } else if (!whole || name != entry) {
                exports.push_back({wide(name), name != entry ? wide(entry) : nullptr});
            }
        }
        if (const auto count = static_cast<UINT>(exports.size()); count != 0) {
            add(D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY,
                D3D12_DXIL_LIBRARY_DESC{bytecode, count, keep(std::move(exports))->data()});
        }
    }
}

void ObjectRequest::add_hit_groups() {
    const auto imported = [this](std::uint32_t stage, const std::string& name) {
        return wide(name.empty() ? stage_name(stage) : name);
    };
    for (std::size_t i = 0; i < program_.ray_tracing.groups.size(); ++i) {
        const ShaderGroup& group = program_.ray_tracing.groups[i];
        if (group.kind != GroupKind::general && !group.d3d12.in_bytecode) {
            add(D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP,
                D3D12_HIT_GROUP_DESC{wide(group_name(i)),
                                     group.kind == GroupKind::triangles ? D3D12_HIT_GROUP_TYPE_TRIANGLES
                                                                        : D3D12_HIT_GROUP_TYPE_PROCEDURAL_PRIMITIVE,
                                     imported(group.any_hit, group.d3d12.any_hit),
                                     imported(group.closest_hit, group.d3d12.closest_hit),
                                     imported(group.intersection, group.d3d12.intersection)});
        }
    }
}

void ObjectRequest::add_associations() {
    for (std::size_t i = 0; i < program_.d3d12.associations.size(); ++i) {
        const D3d12Association& association = program_.d3d12.associations[i];
        std::vector<const wchar_t*>& names = *keep(std::vector<const wchar_t*>());
        for (const std::string& name : association.exports) {
            names.push_back(keep(platform::widen(name))->c_str());
        }
        const auto count = static_cast<UINT>(names.size());
        if (association.kind == D3d12AssociationKind::in_bytecode) {
            add(D3D12_STATE_SUBOBJECT_TYPE_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION,
                D3D12_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION{wide(association.subobject), count, names.data()});
            continue;
        }
        ID3D12RootSignature* const signature = root_signature_of(info_.associated[i]);
        const D3D12_STATE_SUBOBJECT* const declared =
            association.kind == D3d12AssociationKind::global_root_signature
                ? add(D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE, D3D12_GLOBAL_ROOT_SIGNATURE{signature})
                : add(D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE, D3D12_LOCAL_ROOT_SIGNATURE{signature});
        if (!association.implicit) {
            add(D3D12_STATE_SUBOBJECT_TYPE_SUBOBJECT_TO_EXPORTS_ASSOCIATION,
                D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION{declared, count, names.data()});
        }
    }
}

void ObjectRequest::add_collections() {
    std::map<std::size_t, std::vector<D3D12_EXPORT_DESC>>& imports =
        *keep(std::map<std::size_t, std::vector<D3D12_EXPORT_DESC>>());
    for (const D3d12Import& one : program_.d3d12.imports) {
        imports[one.library].push_back({wide(one.name), wide(one.renames)});
    }
    // A library that is linked twice gives its groups twice, but D3D12 takes each name once.
    std::set<Pipeline> whole;
    for (std::size_t i = is_addition() ? 1 : 0; i < info_.libraries.size(); ++i) {
        if (std::vector<D3D12_EXPORT_DESC>& exports = imports[i];
            !exports.empty() || whole.insert(info_.libraries[i]).second) {
            add(D3D12_STATE_SUBOBJECT_TYPE_EXISTING_COLLECTION,
                D3D12_EXISTING_COLLECTION_DESC{state_object(info_.libraries[i]), static_cast<UINT>(exports.size()),
                                               exports.data()});
        }
    }
}

std::vector<ExportedGroup> ObjectRequest::all_groups() const {
    std::vector<ExportedGroup> groups =
        is_addition() ? groups_in(*state_object(info_.libraries[0])) : std::vector<ExportedGroup>();
    for (std::size_t i = 0; i < program_.ray_tracing.groups.size(); ++i) {
        const ShaderGroup& group = program_.ray_tracing.groups[i];
        groups.push_back({group_name(i), group.kind == GroupKind::general ? program_.stages[group.general].stage
                                                                          : Stage::closest_hit});
    }
    std::map<std::size_t, std::map<std::string, std::string>> imported;
    for (const D3d12Import& one : program_.d3d12.imports) {
        imported[one.library].try_emplace(one.renames.empty() ? one.name : one.renames, one.name);
    }
    for (std::size_t i = is_addition() ? 1 : 0; i < info_.libraries.size(); ++i) {
        for (const auto& [name, stage] : groups_in(*state_object(info_.libraries[i]))) {
            groups.push_back({imported.contains(i) ? imported[i][name] : name, stage});
        }
    }
    return groups;
}

Result<ComPtr<ID3D12StateObject>> ObjectRequest::create() const {
    ComPtr<ID3D12StateObject> object;
    HRESULT code = is_addition() ? device_.with_additions->AddToStateObject(&desc_, state_object(info_.libraries[0]),
                                                                            IID_PPV_ARGS(&object))
                                 : device_.with_tracing->CreateStateObject(&desc_, IID_PPV_ARGS(&object));
    const std::vector<ExportedGroup> groups = all_groups();
    if (SUCCEEDED(code)) {
        Writer out;
        for (const auto& [name, stage] : groups) {
            out.text(name);
            out.varint(static_cast<std::uint64_t>(stage));
        }
        code = set_private_data(*object.Get(), groups_slot, out.view());
    }
    if (SUCCEEDED(code) && is_addition() && !program_.ray_tracing.dynamic_stack_size) {
        const bool known = !program_.d3d12.flags.has(D3d12ProgramFlag::no_pipeline_config);
        code = size_the_stack(*object.Get(), groups,
                              known ? program_.ray_tracing.max_recursion
                                    : D3D12_RAYTRACING_MAX_DECLARABLE_TRACE_RECURSION_DEPTH);
    }
    return FAILED(code) ? Result<ComPtr<ID3D12StateObject>>(device_.creation_error(code, "create the state object"))
                        : object;
}

Result<GroupHandles> shader_identifiers(ID3D12StateObject& object, std::uint32_t count) {
    constexpr std::size_t size = D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES;
    ComPtr<ID3D12StateObjectProperties> properties;
    if (const HRESULT code = object.QueryInterface(IID_PPV_ARGS(&properties)); FAILED(code)) {
        return error_of(code, "get the shader identifiers");
    }
    const std::vector<ExportedGroup> groups = groups_in(object);
    if (groups.size() != count) {
        return make_error(Errc::failed, "the state object knows the names of {} groups, and not {}", groups.size(),
                          count);
    }
    GroupHandles handles{.size = size, .bytes = Bytes(size * count)};
    for (std::size_t i = 0; i < count; ++i) {
        if (groups[i].name.empty()) {
            continue;
        }
        const void* const identifier = properties->GetShaderIdentifier(platform::widen(groups[i].name).c_str());
        if (identifier == nullptr) {
            return make_error(Errc::failed, "the state object has no identifier for group {}, {}", i, groups[i].name);
        }
        std::copy_n(static_cast<const std::byte*>(identifier), size, &handles.bytes[size * i]);
    }
    return handles;
}

} // namespace pso::d3d12
