"""What a device can enable: features, the extensions that extensions need, and what SPIR-V needs."""

import json
import re
import textwrap

import rules
from schema import quoted
from vk_xml import unique

VERSION_STRUCTS = {f"VkPhysicalDeviceVulkan1{minor}Features": max(minor, 2) for minor in range(1, 5)}


def wrapped(words):
    lines = textwrap.wrap(" ".join(words), 108, drop_whitespace=False)
    return quoted(words) if len(" ".join(words)) < 60 else "".join(f'\n     "{line}"' for line in lines)


def spirv_needs(registry, element):
    """A capability that rests on a property needs its own name, which the backend gives to devices that have it."""
    enables = element.findall("enable")
    names = [e.get("feature") or e.get("extension") or e.get("version") for e in enables if not e.get("property")]
    if {"VK_VERSION_1_0", "VK_VERSION_1_1"} & set(names):
        return []
    if any(e.get("property") for e in enables):
        extensions = [name for e in enables if e.get("property") for name in e.get("requires").split(",")
                      if name in registry.extensions]
        is_core = any("VK_VERSION" in e.get("requires") for e in enables if e.get("property"))
        names += [element.get("name")] if is_core else extensions
    return unique(name for name in names if not name.startswith("VK_") or "VERSION" in name or name in registry.extensions)


def spirv_tables(registry, grammar_path):
    with open(grammar_path, encoding="utf-8") as file:
        kinds = json.load(file)["operand_kinds"]
    values = {name: one["value"] for kind in kinds if kind["kind"] == "Capability" for one in kind["enumerants"]
              for name in (one["enumerant"], *one.get("aliases", ()))}
    capabilities = {}
    for element in registry.root.find("spirvcapabilities"):
        # The registry also lists capabilities of extensions that are not published yet.
        if element.get("name") in values:
            _, needs = capabilities.setdefault(values[element.get("name")], (element.get("name"), []))
            needs += spirv_needs(registry, element)
    extensions = {e.get("name"): spirv_needs(registry, e) for e in registry.root.find("spirvextensions")}
    lines = ["namespace {", "", "constexpr SpirvCapability capability_rows[] = {",
             *(f"    {{{value}, {quoted(name)}, {quoted(unique(needs))}}}," for value, (name, needs) in sorted(capabilities.items())),
             "};", "", "constexpr Dependency spirv_extension_rows[] = {",
             *(f"    {{{quoted(name)}, {quoted(needs)}}}," for name, needs in sorted(extensions.items())),
             "};", "", "} // namespace", "",
             "constinit const std::span<const SpirvCapability> spirv_capabilities = capability_rows;",
             "constinit const std::span<const Dependency> spirv_extensions = spirv_extension_rows;"]
    return lines, {name for needs in (*(n for _, n in capabilities.values()), *extensions.values()) for name in needs}


def needed_extensions(registry, depends):
    """The device extensions that meet an expression such as "(A,VK_VERSION_1_1)+B" on Vulkan 1.1."""
    tokens = re.findall(r"[\w:]+|\S", depends)

    def operand():
        token = tokens.pop(0)
        if token == "(":
            return expression(), tokens.pop(0)
        if token in registry.extensions:
            return [token] if registry.extensions[token].get("type") == "device" else [], None
        return [] if token in ("VK_VERSION_1_0", "VK_VERSION_1_1") else None, None

    def expression():
        left = operand()[0]
        while tokens and tokens[0] != ")":
            operator, right = tokens.pop(0), operand()[0]
            known = [side for side in (left, right) if side is not None]
            left = sum(known, []) if operator == "+" and known else min(known, key=len, default=None)
        return left

    return unique(expression() or [])


def feature_tables(registry, pipeline_names):
    """`pipeline_names` are the features and extensions that pipelines can need."""
    def members_of(name):
        return [m.name + rules.FEATURE_SUFFIXES.get(name, "") for m in registry.struct(name).members]

    rows = [(registry.struct("VkPhysicalDeviceFeatures2").stype, 1, True, [], members_of("VkPhysicalDeviceFeatures"))]
    for name in registry.extending("VkPhysicalDeviceFeatures2"):
        members = members_of(name)
        extensions = [p for p in registry.providers[name] if p in registry.extensions]
        core = min((int(p[-1]) for p in registry.providers[name] if p not in registry.extensions), default=0)
        needed = core != 0 or bool(pipeline_names & {*members, *extensions})
        rows.append((registry.struct(name).stype, core, needed, extensions, members))
    assert max(len(row[4]) for row in rows) <= 64, "max_features is too small"
    dependencies = {name: needed_extensions(registry, e.get("depends")) for name, e in registry.extensions.items()
                    if e.get("depends") and e.get("type") == "device"}
    for name, features in rules.IMPLIED.items():
        dependencies[name] = dependencies.get(name, []) + features.split()
    sizes = {registry.value(f.get("name")): f.get("blockSize") for f in registry.root.find("formats")}
    last = registry.value("VK_FORMAT_E5B9G9R9_UFLOAT_PACK32")
    return ["namespace {", "", "constexpr FeatureStruct feature_struct_rows[] = {",
            *(f"    {{{stype}, {core}, {str(needed).lower()}, {quoted(extensions)}, {wrapped(members)}}},".replace(" \n", "\n")
              for stype, core, needed, extensions, members in sorted(rows)),
            "};", "", "constexpr Dependency dependency_rows[] = {",
            *(f"    {{{quoted(name)}, {quoted(needs)}}}," for name, needs in sorted(dependencies.items()) if needs),
            "};", "", "constexpr std::uint8_t format_size_rows[] = {",
            *("    " + line for line in textwrap.wrap(" ".join(f"{sizes.get(v, 0)}," for v in range(last + 1)), 112)),
            "};", "", "} // namespace", "",
            "constinit const std::span<const FeatureStruct> feature_structs = feature_struct_rows;",
            "constinit const std::span<const Dependency> dependencies = dependency_rows;",
            "constinit const std::span<const std::uint8_t> format_sizes = format_size_rows;"]
