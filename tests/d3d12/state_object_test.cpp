// Ray tracing: from the engine's state objects to descriptions, and from descriptions to state objects.
#include "d3d12/command_log.hpp"
#include "d3d12/strict_device.hpp"
#include "support/containers.hpp"
#include "support/temp_dir.hpp"

#include <psocache/capture.hpp>
#include <psocache/d3d12_attach.hpp>
#include <psocache/psocache.hpp>

#include <directx/d3dx12.h>
#include <gmock/gmock.h>

#include <set>

namespace pso::d3d12::test {
namespace {

using Exports = std::map<std::string, std::string>;
using testing::HasSubstr;

class StateObjects : public testing::Test {
protected:
    StateObjects() {
        device.settings().on_state_object = [this](const Exports& exports) {
            const std::lock_guard lock(mutex);
            made.insert(exports);
        };
    }

    static void add_library(CD3DX12_STATE_OBJECT_DESC& desc, const Bytes& code,
                            std::initializer_list<std::pair<LPCWSTR, LPCWSTR>> exports = {}) {
        auto* const library = desc.CreateSubobject<CD3DX12_DXIL_LIBRARY_SUBOBJECT>();
        const D3D12_SHADER_BYTECODE bytecode{code.data(), code.size()};
        library->SetDXILLibrary(&bytecode);
        for (const auto& [name, renamed] : exports) {
            library->DefineExport(name, renamed);
        }
    }

    static void add_hit_group(CD3DX12_STATE_OBJECT_DESC& desc, LPCWSTR name, LPCWSTR closest_hit) {
        auto* const group = desc.CreateSubobject<CD3DX12_HIT_GROUP_SUBOBJECT>();
        group->SetHitGroupExport(name);
        group->SetClosestHitShaderImport(closest_hit);
    }

    static void add_configs(CD3DX12_STATE_OBJECT_DESC& desc, ID3D12RootSignature* global) {
        desc.CreateSubobject<CD3DX12_STATE_OBJECT_CONFIG_SUBOBJECT>()->SetFlags(
            D3D12_STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS);
        desc.CreateSubobject<CD3DX12_RAYTRACING_SHADER_CONFIG_SUBOBJECT>()->Config(16, 8);
        desc.CreateSubobject<CD3DX12_RAYTRACING_PIPELINE_CONFIG1_SUBOBJECT>()->Config(
            2, D3D12_RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES);
        desc.CreateSubobject<CD3DX12_GLOBAL_ROOT_SIGNATURE_SUBOBJECT>()->SetRootSignature(global);
    }

    /// A collection, a pipeline that links part of it under other names, and an addition to that.
    ComPtr<ID3D12StateObject> play(Attachment& attachment) const {
        ComPtr<ID3D12RootSignature> global;
        ComPtr<ID3D12RootSignature> local;
        EXPECT_EQ(attachment.CreateRootSignature(0, global_blob.data(), global_blob.size(), IID_PPV_ARGS(&global)),
                  S_OK);
        EXPECT_EQ(attachment.CreateRootSignature(0, local_blob.data(), local_blob.size(), IID_PPV_ARGS(&local)), S_OK);

        CD3DX12_STATE_OBJECT_DESC materials(D3D12_STATE_OBJECT_TYPE_COLLECTION);
        add_configs(materials, global.Get());
        add_library(materials, material_code, {{L"oak", L"hit"}, {L"ash", L"hit"}});
        add_hit_group(materials, L"table", L"oak");
        add_hit_group(materials, L"chair", L"ash");
        auto* const signature = materials.CreateSubobject<CD3DX12_LOCAL_ROOT_SIGNATURE_SUBOBJECT>();
        signature->SetRootSignature(local.Get());
        auto* const association = materials.CreateSubobject<CD3DX12_SUBOBJECT_TO_EXPORTS_ASSOCIATION_SUBOBJECT>();
        association->SetSubobjectToAssociate(*signature);
        association->AddExport(L"table");
        association->AddExport(L"oak");
        ComPtr<ID3D12StateObject> collection;
        EXPECT_EQ(attachment.CreateStateObject(materials, IID_PPV_ARGS(&collection)), S_OK);

        CD3DX12_STATE_OBJECT_DESC whole(D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE);
        add_configs(whole, global.Get());
        add_library(whole, frame_code);
        add_library(whole, frame_code, {{L"shadow", L"sky"}});
        auto* const linked = whole.CreateSubobject<CD3DX12_EXISTING_COLLECTION_SUBOBJECT>();
        linked->SetExistingCollection(collection.Get());
        linked->DefineExport(L"desk", L"table");
        linked->DefineExport(L"ash");
        add_hit_group(whole, L"stool", L"ash");
        auto* const declared = whole.CreateSubobject<CD3DX12_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION>();
        declared->SetSubobjectNameToAssociate(L"declared");
        declared->AddExport(L"shadow");
        ComPtr<ID3D12StateObject> pipeline;
        EXPECT_EQ(attachment.CreateStateObject(whole, IID_PPV_ARGS(&pipeline)), S_OK);

        CD3DX12_STATE_OBJECT_DESC addition(D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE);
        add_configs(addition, global.Get());
        add_library(addition, material_code);
        add_hit_group(addition, L"bench", L"hit");
        addition.CreateSubobject<CD3DX12_LOCAL_ROOT_SIGNATURE_SUBOBJECT>()->SetRootSignature(local.Get());
        ComPtr<ID3D12StateObject> grown;
        EXPECT_EQ(attachment.AddToStateObject(addition, pipeline.Get(), IID_PPV_ARGS(&grown)), S_OK);
        return grown;
    }

    static std::string identifier(ID3D12StateObject& object, LPCWSTR name) {
        ComPtr<ID3D12StateObjectProperties> properties;
        EXPECT_EQ(object.QueryInterface(IID_PPV_ARGS(&properties)), S_OK);
        return {static_cast<const char*>(properties->GetShaderIdentifier(name)), D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES};
    }

    static std::vector<std::string> handles_of(const Traced& traced) {
        std::vector<std::string> handles;
        handles.reserve(traced.group_count());
        for (std::uint32_t group = 0; group < traced.group_count(); ++group) {
            handles.emplace_back(as_text(traced.handle(group)));
        }
        return handles;
    }

    const Bytes frame_code =
        library_container({{"camera", Stage::ray_generation}, {"sky", Stage::miss, 16}, {"declared"}});
    const Bytes material_code = library_container({{"hit", Stage::closest_hit, 16}});
    const ByteView global_blob = must(hlsl_source().layout(tinted_desc().layout)).bytes;
    const ByteView local_blob = must(hlsl_source().layout(fill_desc().layout)).bytes;
    TempDir dir;
    const Options options{.directory = dir.path()};
    std::mutex mutex;
    std::multiset<Exports> made;
    StrictDevice device;
};

TEST_F(StateObjects, EveryLaunchPrecachesWhatAnAttachedEngineMadeExportForExport) {
    (void)play(*must(attach({device.get()}, options)));
    const std::multiset<Exports> engines = made;
    ASSERT_EQ(engines.size(), 3U);
    // D3D12 has no cache for them but the driver's own.
    for (int launch = 0; launch < 2; ++launch) {
        made.clear();
        const auto attachment = must(attach({device.get()}, options));
        attachment->precaching().wait();
        EXPECT_EQ(made, engines);
        (void)play(*attachment);
        EXPECT_EQ(attachment->stats().hit, 3U);
        EXPECT_TRUE(attachment->report().failures.empty());
    }
}

TEST_F(StateObjects, HandlesAreTheIdentifiersOfWhatWasGrownThenOfItsOwnGroups) {
    const ComPtr<ID3D12StateObject> engines = play(*must(attach({device.get()}, options)));
    Capture capture("d3d12", options);
    const auto cache = Cache::open(device.backend(), capture, options);
    cache->precache_recorded().wait();
    const List rows = must(List::load(dir / "recorded.psolist"));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const PsoDesc desc = must(rows.desc(row));
        const Traced traced = cache->get_traced(must(cache->declare(desc)), OnMiss::skip);
        ASSERT_NE(static_cast<bool>(traced), desc.program.flags.has(ProgramFlag::library));
        std::vector<std::string> expected;
        for (const wchar_t* const name : {L"camera", L"sky", L"shadow", L"stool", L"declared", L"desk"}) {
            expected.push_back(identifier(*engines.Get(), name));
        }
        expected.emplace_back(D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES, '\0'); // The collection's other group.
        if (desc.program.d3d12.flags.has(D3d12ProgramFlag::addition)) {
            expected.push_back(identifier(*engines.Get(), L"bench"));
            ComPtr<ID3D12StateObjectProperties> properties;
            ASSERT_EQ(state_object(traced.pipeline)->QueryInterface(IID_PPV_ARGS(&properties)), S_OK);
            EXPECT_EQ(properties->GetPipelineStackSize(), 10U + 2 * 100)
                << "a ray generation shader, and two rays deep";
        }
        EXPECT_EQ(handles_of(traced), traced ? expected : std::vector<std::string>());
    }
}

TEST_F(StateObjects, ADescriptionWithNoNamesLinksAsOnVulkanAndFollowsAReloadOfItsLocalRootSignature) {
    Capture capture("d3d12", options);
    const auto cache = Cache::open(device.backend(), capture, options);
    const RayTracing sizes{.payload_size = 16, .attribute_size = 8};
    PsoDesc link{.program = {.kind = PipelineKind::ray_tracing,
                             .stages = {{Stage::ray_generation, capture.add_shader({frame_code}), "camera"}},
                             .ray_tracing = sizes},
                 .layout = capture.add_layout({global_blob})};
    link.program.ray_tracing.groups = {{.general = 0}};
    for (const std::uint32_t payload : {4, 8}) {
        PsoDesc library = link;
        library.program = {
            .kind = PipelineKind::ray_tracing,
            .stages = {{Stage::closest_hit,
                        capture.add_shader({library_container({{"main", Stage::closest_hit, payload}})})}},
            .flags = {ProgramFlag::library},
            .ray_tracing = sizes,
            .d3d12 = {.associations = {{.layout = capture.add_layout({local_blob}, "local")}}}};
        library.program.ray_tracing.groups = {{.kind = GroupKind::triangles, .closest_hit = 0}};
        must(cache->declare(library));
        link.program.libraries.push_back(must(digest(library)));
    }
    link.program.libraries.push_back(link.program.libraries.front());
    const Handle handle = must(cache->declare(link));
    const std::vector<std::string> handles = handles_of(cache->get_traced(handle, OnMiss::block));
    ASSERT_EQ(handles.size(), 4U);
    EXPECT_EQ(handles[1], handles[3]);
    EXPECT_EQ(std::set(handles.begin(), handles.end()).size(), 3U);

    (void)capture.add_layout({global_blob}, "local");
    EXPECT_THAT(handles_of(cache->get_traced(handle, OnMiss::block)),
                testing::ElementsAre(handles[0], testing::Ne(handles[1]), testing::Ne(handles[2]), testing::_));

    CommandLog list;
    Binder binder(*cache);
    binder.begin(list.commands());
    binder.set(must(cache->intern(link)));
    EXPECT_TRUE(binder.bind(OnMiss::block));
    EXPECT_THAT(list.take(), testing::ElementsAre("SetPipelineState1"));
}

TEST_F(StateObjects, WhatCannotBeDescribedIsNamedAndWhatLinksItPassesThroughToo) {
    const auto attachment = must(attach({device.get()}, options));
    CD3DX12_STATE_OBJECT_DESC other_node(D3D12_STATE_OBJECT_TYPE_COLLECTION);
    add_library(other_node, frame_code);
    other_node.CreateSubobject<CD3DX12_NODE_MASK_SUBOBJECT>()->SetNodeMask(2);
    ComPtr<ID3D12StateObject> collection;
    ASSERT_EQ(attachment->CreateStateObject(other_node, IID_PPV_ARGS(&collection)), S_OK);
    CD3DX12_STATE_OBJECT_DESC link(D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE);
    link.CreateSubobject<CD3DX12_EXISTING_COLLECTION_SUBOBJECT>()->SetExistingCollection(collection.Get());
    ComPtr<ID3D12StateObject> pipeline;
    EXPECT_EQ(attachment->CreateStateObject(link, IID_PPV_ARGS(&pipeline)), S_OK);
    std::string reasons;
    for (const Report::Failure& failure : attachment->report().failures) {
        reasons += failure.error.message;
    }
    EXPECT_THAT(reasons, testing::AllOf(HasSubstr("NodeMask"), HasSubstr("its collection")));
}

TEST_F(StateObjects, ADeviceWithoutRayTracingSaysSo) {
    device.settings().modern = false;
    const PsoDesc desc{
        .program = {.kind = PipelineKind::ray_tracing, .stages = {{Stage::ray_generation, ShaderId::of("camera")}}}};
    EXPECT_TRUE(failed_with(make(*device.backend(), desc), Errc::unsupported, "program.kind"));
}

} // namespace
} // namespace pso::d3d12::test
