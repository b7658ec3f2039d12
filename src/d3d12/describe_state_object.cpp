// D3D12's state objects as our ray tracing descriptions.
#include "d3d12/describer.hpp"
#include "d3d12/state_object.hpp"
#include "dxbc/shader.hpp"

#include <map>
#include <set>

namespace pso::d3d12 {
namespace {

std::string text_of(const wchar_t* name) {
    return name != nullptr ? platform::narrow(name) : std::string();
}

template <class Desc>
const Desc& body_of(const D3D12_STATE_SUBOBJECT& subobject) {
    return *static_cast<const Desc*>(subobject.pDesc);
}

class ObjectDescriber : Describer {
public:
    explicit ObjectDescriber(const Resolver& resolver) : Describer(resolver) {}

    Result<PsoDesc> run(const D3D12_STATE_OBJECT_DESC& info, ID3D12StateObject* grown) && {
        program_.kind = PipelineKind::ray_tracing;
        program_.d3d12.flags = {D3d12ProgramFlag::no_shader_config, D3d12ProgramFlag::no_pipeline_config};
        if (info.Type == D3D12_STATE_OBJECT_TYPE_COLLECTION) {
            program_.flags.add(ProgramFlag::library);
        } else {
            beyond(info.Type != D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE, "Type");
        }
        if (grown != nullptr) {
            program_.d3d12.flags.add(D3d12ProgramFlag::addition);
            program_.libraries.push_back(resolve(resolver_.linked, grown, "resolver.linked"));
        }
        for (const D3D12_STATE_SUBOBJECT& subobject : array(info.pSubobjects, info.NumSubobjects)) {
            subobject.pDesc != nullptr ? read(subobject) : fail({Errc::invalid, "pSubobjects: a pDesc is null"});
        }
        add_groups();
        add_implicit_root_signatures();
        return status_ ? canonical(std::move(desc_)) : status_.error();
    }

private:
    template <class T>
    std::span<const T> array(const T* first, UINT count) {
        if (first == nullptr && count != 0) {
            fail({Errc::invalid, "the state object has a count for an array that is null"});
        }
        return {first, first != nullptr ? count : 0};
    }

    void read(const D3D12_STATE_SUBOBJECT& one) {
        switch (one.Type) {
        case D3D12_STATE_SUBOBJECT_TYPE_STATE_OBJECT_CONFIG:
            return config(body_of<D3D12_STATE_OBJECT_CONFIG>(one).Flags);
        case D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE:
        case D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE: return root_signatures_.push_back(&one);
        case D3D12_STATE_SUBOBJECT_TYPE_NODE_MASK: return node_mask(body_of<D3D12_NODE_MASK>(one).NodeMask);
        case D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY: return library(body_of<D3D12_DXIL_LIBRARY_DESC>(one));
        case D3D12_STATE_SUBOBJECT_TYPE_EXISTING_COLLECTION:
            return collection(body_of<D3D12_EXISTING_COLLECTION_DESC>(one));
        case D3D12_STATE_SUBOBJECT_TYPE_SUBOBJECT_TO_EXPORTS_ASSOCIATION:
            return association(body_of<D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION>(one));
        case D3D12_STATE_SUBOBJECT_TYPE_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION:
            return association(body_of<D3D12_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION>(one));
        case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_SHADER_CONFIG:
            return shader_config(body_of<D3D12_RAYTRACING_SHADER_CONFIG>(one));
        case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG:
            return pipeline_config({body_of<D3D12_RAYTRACING_PIPELINE_CONFIG>(one).MaxTraceRecursionDepth});
        case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG1:
            return pipeline_config(body_of<D3D12_RAYTRACING_PIPELINE_CONFIG1>(one));
        case D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP: return hit_groups_.push_back(&body_of<D3D12_HIT_GROUP_DESC>(one));
        default: return beyond(true, fmt::format("a subobject of type {}", static_cast<int>(one.Type)));
        }
    }

    template <class Flag, std::size_t count>
    Flags<Flag> flags_of(UINT bits, const std::pair<Flag, UINT> (&table)[count], std::string_view field) {
        Flags<Flag> flags;
        for (const auto& [flag, bit] : table) {
            if ((std::exchange(bits, bits & ~bit) & bit) != 0) {
                flags.add(flag);
            }
        }
        beyond(bits != 0, field);
        return flags;
    }

    void config(UINT bits) {
        program_.d3d12.flags = program_.d3d12.flags | flags_of(bits, object_flags, "D3D12_STATE_OBJECT_CONFIG.Flags");
    }

    /// All the configs of one kind in a state object have to agree, so their associations say nothing more.
    void take_config(D3d12ProgramFlag absent, const RayTracing& numbers, Flags<ProgramFlag> flags) {
        beyond(!program_.d3d12.flags.has(absent) && (numbers != program_.ray_tracing || flags != program_.flags),
               "a config that differs from another");
        program_.d3d12.flags.remove(absent);
        program_.ray_tracing = numbers;
        program_.flags = flags;
    }

    void shader_config(const D3D12_RAYTRACING_SHADER_CONFIG& config) {
        RayTracing numbers = program_.ray_tracing;
        numbers.payload_size = config.MaxPayloadSizeInBytes;
        numbers.attribute_size = config.MaxAttributeSizeInBytes;
        take_config(D3d12ProgramFlag::no_shader_config, numbers, program_.flags);
    }

    void pipeline_config(const D3D12_RAYTRACING_PIPELINE_CONFIG1& config) {
        RayTracing numbers = program_.ray_tracing;
        numbers.max_recursion = config.MaxTraceRecursionDepth;
        take_config(D3d12ProgramFlag::no_pipeline_config, numbers,
                    (program_.flags & Flags{ProgramFlag::library}) |
                        flags_of(config.Flags, pipeline_flags, "D3D12_RAYTRACING_PIPELINE_CONFIG1.Flags"));
    }

    void library(const D3D12_DXIL_LIBRARY_DESC& info) {
        const std::optional<dxbc::Library> contents = dxbc::read_library(bytes_of(info.DXILLibrary));
        if (!contents) {
            return fail({Errc::unsupported, "DXILLibrary: it has no table of exports that can be read"});
        }
        const ShaderId shader = resolve(resolver_.shader, info.DXILLibrary, "resolver.shader");
        const auto add = [&](Stage stage, std::string_view entry, std::string_view name) {
            program_.stages.push_back(
                {.stage = stage, .shader = shader, .entry = std::string(entry), .d3d12_name = std::string(name)});
        };
        const auto note_subobject = [&](const dxbc::Export& one, std::string_view name) {
            config(one.object_flags);
            if (one.is_hit_group) {
                declared_groups_.push_back(
                    {.kind = GroupKind::triangles, .d3d12 = {.name = std::string(name), .in_bytecode = true}});
            }
        };
        for (const D3D12_EXPORT_DESC& wanted : array(info.pExports, info.NumExports)) {
            beyond(wanted.Flags != D3D12_EXPORT_FLAG_NONE, "D3D12_EXPORT_DESC.Flags");
            const std::string name = text_of(wanted.Name);
            const std::string entry = wanted.ExportToRename != nullptr ? text_of(wanted.ExportToRename) : name;
            const dxbc::Export* const found = contents->find(entry);
            if (found == nullptr) {
                return fail(make_error(Errc::invalid, "DXILLibrary: it exports nothing named {}", entry));
            }
            add(found->stage, entry, name);
            note_subobject(*found, name);
        }
        if (info.NumExports != 0) {
            return;
        }
        if (std::ranges::count(contents->exports, Stage::dxil_export, &dxbc::Export::stage) != 0) {
            add(Stage::dxil_export, all_exports, all_exports);
        }
        for (const dxbc::Export& one : contents->exports) {
            one.stage != Stage::dxil_export ? add(one.stage, one.name, one.name) : note_subobject(one, one.name);
        }
    }

    void collection(const D3D12_EXISTING_COLLECTION_DESC& info) {
        for (const D3D12_EXPORT_DESC& wanted : array(info.pExports, info.NumExports)) {
            beyond(wanted.Flags != D3D12_EXPORT_FLAG_NONE, "D3D12_EXPORT_DESC.Flags");
            program_.d3d12.imports.push_back({static_cast<std::uint32_t>(program_.libraries.size()),
                                              text_of(wanted.Name), text_of(wanted.ExportToRename)});
        }
        program_.libraries.push_back(resolve(resolver_.linked, info.pExistingCollection, "resolver.linked"));
    }

    template <class Association>
    void associate(D3d12Association association, const Association& info) {
        for (const wchar_t* const name : array(info.pExports, info.NumExports)) {
            association.exports.push_back(text_of(name));
        }
        program_.d3d12.associations.push_back(std::move(association));
    }

    D3d12Association root_signature(const D3D12_STATE_SUBOBJECT& subobject) {
        const bool global = subobject.Type == D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE;
        ID3D12RootSignature* const object = global
                                                ? body_of<D3D12_GLOBAL_ROOT_SIGNATURE>(subobject).pGlobalRootSignature
                                                : body_of<D3D12_LOCAL_ROOT_SIGNATURE>(subobject).pLocalRootSignature;
        beyond(object == nullptr, "a root signature subobject that is null");
        return {.kind =
                    global ? D3d12AssociationKind::global_root_signature : D3d12AssociationKind::local_root_signature,
                .layout = resolve(resolver_.layout, object, "resolver.layout")};
    }

    void association(const D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION& info) {
        const D3D12_STATE_SUBOBJECT* const subobject = info.pSubobjectToAssociate;
        if (subobject == nullptr || subobject->pDesc == nullptr) {
            return fail({Errc::invalid, "pSubobjectToAssociate: it is null"});
        }
        if (subobject->Type == D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE ||
            subobject->Type == D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE) {
            associated_.insert(subobject);
            associate(root_signature(*subobject), info);
        }
    }

    void association(const D3D12_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION& info) {
        associate({.kind = D3d12AssociationKind::in_bytecode, .subobject = text_of(info.SubobjectToAssociate)}, info);
    }

    void add_implicit_root_signatures() {
        for (const D3D12_STATE_SUBOBJECT* const subobject : root_signatures_) {
            if (associated_.contains(subobject)) {
                continue;
            }
            D3d12Association association = root_signature(*subobject);
            association.implicit = true;
            if (association.kind == D3d12AssociationKind::global_root_signature && !desc_.layout) {
                desc_.layout = association.layout;
            } else {
                program_.d3d12.associations.push_back(std::move(association));
            }
        }
    }

    void add_groups() {
        std::vector<ShaderGroup>& groups = program_.ray_tracing.groups;
        std::map<std::pair<Stage, std::string_view>, std::uint32_t> positions;
        for (std::uint32_t i = 0; i < program_.stages.size(); ++i) {
            const ShaderStage& stage = program_.stages[i];
            positions.try_emplace({stage.stage, stage.d3d12_name}, i);
            if (Flags{Stage::ray_generation, Stage::miss, Stage::callable}.has(stage.stage)) {
                groups.push_back({.general = i});
            }
        }
        const auto locate = [&](Stage stage, const wchar_t* wanted, std::uint32_t& position, std::string& name) {
            name = text_of(wanted);
            if (const auto found = positions.find({stage, name}); found != positions.end()) {
                position = found->second;
                name.clear();
            }
        };
        for (const D3D12_HIT_GROUP_DESC* const info : hit_groups_) {
            ShaderGroup& group = groups.emplace_back();
            group.kind = info->Type == D3D12_HIT_GROUP_TYPE_TRIANGLES ? GroupKind::triangles : GroupKind::procedural;
            group.d3d12.name = text_of(info->HitGroupExport);
            locate(Stage::closest_hit, info->ClosestHitShaderImport, group.closest_hit, group.d3d12.closest_hit);
            locate(Stage::any_hit, info->AnyHitShaderImport, group.any_hit, group.d3d12.any_hit);
            locate(Stage::intersection, info->IntersectionShaderImport, group.intersection, group.d3d12.intersection);
        }
        groups.insert(groups.end(), declared_groups_.begin(), declared_groups_.end());
    }

    Program& program_ = desc_.program;
    std::vector<const D3D12_HIT_GROUP_DESC*> hit_groups_;
    std::vector<ShaderGroup> declared_groups_; ///< By DXIL libraries.
    std::vector<const D3D12_STATE_SUBOBJECT*> root_signatures_;
    std::set<const D3D12_STATE_SUBOBJECT*> associated_;
};

} // namespace

Result<PsoDesc> describe(const D3D12_STATE_OBJECT_DESC& info, const Resolver& resolver, ID3D12StateObject* grown) {
    return ObjectDescriber(resolver).run(info, grown);
}

} // namespace pso::d3d12
