// Ray tracing descriptions as D3D12's state objects.
#pragma once

#include "d3d12/device.hpp"

namespace pso::d3d12 {

/// The entry of a `Stage::dxil_export` that takes the whole library.
inline constexpr std::string_view all_exports = "*";

inline constexpr std::pair<D3d12ProgramFlag, UINT> object_flags[] = {
    {D3d12ProgramFlag::needs_external_definitions,
     D3D12_STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS},
    {D3d12ProgramFlag::offers_definitions, D3D12_STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS},
    {D3d12ProgramFlag::allows_additions, D3D12_STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS}};
inline constexpr std::pair<ProgramFlag, UINT> pipeline_flags[] = {
    {ProgramFlag::skip_triangles, D3D12_RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES},
    {ProgramFlag::skip_procedural, D3D12_RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES}};

struct ExportedGroup {
    std::string name{};               ///< Empty if it is not exported.
    Stage stage = Stage::closest_hit; ///< Of a general group's shader; this one stands for any hit group.
};

/// Points into itself and into the CreateInfo, which `check_support` must have passed.
class ObjectRequest {
public:
    ObjectRequest(const Device& device, const Conventions& conventions, const CreateInfo& info);
    ObjectRequest(const ObjectRequest&) = delete;
    ObjectRequest& operator=(const ObjectRequest&) = delete;

    /// For the extension hook to edit.
    [[nodiscard]] D3D12_STATE_OBJECT_DESC& native() { return desc_; }
    [[nodiscard]] Result<ComPtr<ID3D12StateObject>> create() const;

private:
    template <class T>
    T* keep(T value);
    template <class T>
    const D3D12_STATE_SUBOBJECT* add(D3D12_STATE_SUBOBJECT_TYPE type, const T& body);
    /// Null for an empty name.
    [[nodiscard]] const wchar_t* wide(std::string_view name);
    [[nodiscard]] std::string stage_name(std::uint32_t stage) const;
    [[nodiscard]] std::string group_name(std::size_t group) const;
    [[nodiscard]] bool is_addition() const;

    void add_configs(UINT node_mask);
    void add_libraries();
    void add_hit_groups();
    void add_associations();
    void add_collections();
    /// In the order of the handles.
    [[nodiscard]] std::vector<ExportedGroup> all_groups() const;

    const Device& device_;
    const CreateInfo& info_;
    const Program& program_;
    std::vector<std::shared_ptr<void>> kept_;
    std::vector<D3D12_STATE_SUBOBJECT> subobjects_;
    D3D12_STATE_OBJECT_DESC desc_{};
};

/// The shader identifiers of a pipeline that an ObjectRequest has made. A group that it does not export gets zeros.
[[nodiscard]] Result<GroupHandles> shader_identifiers(ID3D12StateObject& object, std::uint32_t count);

} // namespace pso::d3d12
