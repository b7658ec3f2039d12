// The name of every enumerator, as its header spells it. Any thread may call anything here.
#pragma once

#include <psocache/desc.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pso::key {

/// Indexed by value. The argument only picks the type.
using Names = std::span<const std::string_view>;
[[nodiscard]] Names names(PipelineKind);
[[nodiscard]] Names names(Stage);
[[nodiscard]] Names names(Part);
[[nodiscard]] Names names(GroupKind);
[[nodiscard]] Names names(StageFlag);
[[nodiscard]] Names names(ProgramFlag);
[[nodiscard]] Names names(Topology);
[[nodiscard]] Names names(StepRate);
[[nodiscard]] Names names(Dynamic);
[[nodiscard]] Names names(PolygonMode);
[[nodiscard]] Names names(Cull);
[[nodiscard]] Names names(FrontFace);
[[nodiscard]] Names names(DepthClip);
[[nodiscard]] Names names(DepthRange);
[[nodiscard]] Names names(LineMode);
[[nodiscard]] Names names(ProvokingVertex);
[[nodiscard]] Names names(Conservative);
[[nodiscard]] Names names(DomainOrigin);
[[nodiscard]] Names names(Compare);
[[nodiscard]] Names names(StencilOp);
[[nodiscard]] Names names(BlendFactor);
[[nodiscard]] Names names(BlendOp);
[[nodiscard]] Names names(Channel);
[[nodiscard]] Names names(LogicOp);
[[nodiscard]] Names names(RateCombiner);
[[nodiscard]] Names names(d3d12::StripCut);
[[nodiscard]] Names names(D3d12StateFlag);
[[nodiscard]] Names names(D3d12AssociationKind);
[[nodiscard]] Names names(D3d12ProgramFlag);

/// Its name, or its number if it has none.
[[nodiscard]] std::string name_of(Format format);

template <class Enum>
[[nodiscard]] std::string name_of(Enum value) {
    const auto index = static_cast<std::size_t>(value);
    return index < names(value).size() ? std::string(names(value)[index]) : std::to_string(index);
}

/// "cull|front_face", or "none".
[[nodiscard]] std::string flag_names(std::uint64_t bits, Names members);

template <class Enum>
[[nodiscard]] std::string name_of(Flags<Enum> flags) {
    return flag_names(flags.bits(), names(Enum{}));
}

/// The position of `text` among `choices`, in any letter case.
[[nodiscard]] std::optional<std::size_t> find_name(std::string_view text, Names choices);
/// The same, or `invalid` with the choices listed.
[[nodiscard]] Result<std::size_t> choose(std::string_view text, Names choices);

/// A name in any letter case. `invalid` lists the choices.
[[nodiscard]] Result<Format> format_named(std::string_view text);

} // namespace pso::key
