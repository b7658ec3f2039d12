"""The structs that may extend a create info: which are stored, and the tables that src/registry walks."""

import dataclasses

import rules
from vk_xml import Member, unique

NUMBERS = {"uint16_t": ("u16", "std::uint16_t"), "uint32_t": ("u32", "std::uint32_t"), "VkBool32": ("u32", "std::uint32_t"),
           "int32_t": ("i32", "std::int32_t"), "float": ("f32", "float"), "uint64_t": ("u64", "std::uint64_t"),
           "VkDeviceSize": ("u64", "std::uint64_t")}
CONVERSION, CONVERSION_INFO = "VkSamplerYcbcrConversion", "VkSamplerYcbcrConversionCreateInfo"


def quoted(words):
    return '"' + (words if isinstance(words, str) else " ".join(words)) + '"'


class Schema:
    def __init__(self, registry):
        self.registry = registry
        self.structs = {}  # By name, each after those that it holds.
        self.roles = {}
        self.reasons = {}
        self.enumerations = list(rules.ENUMERATIONS)
        for base in rules.BASES:
            self._add_extensions_of(base)
        for name, members in rules.REMAINDERS.items():
            self._add(self._remainder(name, members), "remainder")
        self.enumerations = sorted(set(self.enumerations))

    def _add_extensions_of(self, base):
        for name in self.registry.extending(base):
            if name in self.structs:
                continue
            struct = self.registry.struct(name)
            reason = rules.REFUSED.get(name) or self._obstacle(struct)
            role = "hint" if name in rules.HINTS else "fields" if name in rules.FIELDS else "refused" if reason else "stored"
            if role == "refused":
                self.reasons[name] = reason
            # Of those that are never stored, only the plain ones keep their members: the importer reads them by the
            # tables, and a refused one may be absent if zero.
            plain = all(not m.pointers and self.registry.category(m.type) not in ("struct", "handle") and
                        m.type not in ("VkDeviceAddress", "size_t") for m in struct.members)
            if role != "stored":
                numbers = [dataclasses.replace(m, type=self._number_for(m.type)) for m in struct.members]
                struct = dataclasses.replace(struct, members=numbers if plain and role != "hint" else [])
            self._add(struct, role)

    def _number_for(self, name):
        category = self.registry.category(name)
        return "uint64_t" if category == "bitmask" and self.registry.is_wide(name) else "uint32_t" if category in ("bitmask", "enum") else name

    def _obstacle(self, struct):
        for member in struct.members:
            category = self.registry.category(member.type)
            if member.type == "void" or (member.pointers and not member.const):
                return f"{member.name} points to the host's memory"
            if member.type == "VkDeviceAddress":
                return f"{member.name} is an address on one device"
            if category == "handle" and member.type != CONVERSION:
                return f"{member.name} holds a {member.type}"
        held = (self.registry.struct(m.type) for m in struct.members if self.registry.category(m.type) in ("struct", "union"))
        return next(filter(None, map(self._obstacle, held)), None)

    def _remainder(self, name, wanted):
        whole = self.registry.struct(name)
        members = {m.name: m for m in whole.members}
        kept = [members[m] if isinstance(m, str) else Member(m[0], m[1], 1, True, None, {"len": m[2]}) for m in wanted]
        return dataclasses.replace(whole, name=name + "Rest", members=kept, extends=[name])

    def _add(self, struct, role):
        if struct.is_union and not all("selection" in m.attributes for m in struct.members):
            # Nothing says which member is meant, so it is kept as the bits of its last one.
            struct = dataclasses.replace(struct, members=struct.members[-1:], is_union=False)
        for member in struct.members:
            held = CONVERSION_INFO if member.type == CONVERSION else self.registry.resolve(member.type)
            if self.registry.category(held) in ("struct", "union") and held not in self.structs:
                self._add(self.registry.struct(held), "nested")
                self._add_extensions_of(held)
            elif enumeration := self._enumeration_of(member):
                self.enumerations.append(enumeration)
        self.structs[struct.name] = struct
        self.roles[struct.name] = role

    def _enumeration_of(self, member):
        category = self.registry.category(member.type)
        name = member.type if category == "enum" else self.registry.bits_of(member.type) if category == "bitmask" else None
        return name and self.registry.resolve(name)

    def _kind_and_type(self, member):
        category = self.registry.category(member.type)
        if member.type in NUMBERS:
            return NUMBERS[member.type]
        if member.type == CONVERSION:
            return "conversion", "Handle"
        if category == "bitmask":
            return ("flags64", "std::uint64_t") if self.registry.is_wide(member.type) else ("flags", "std::uint32_t")
        if category == "enum":
            return "enumerator", "std::uint32_t"
        name = self.registry.resolve(member.type)
        return "choice" if self.structs[name].is_union else "structure", name[2:]

    def needs_of(self, enumerator):
        if enumerator in rules.NEEDS:
            return rules.NEEDS[enumerator].split()
        if enumerator.startswith("VK_PIPELINE_CREATE_2_"):
            # A bit that also fits the narrow flags needs what it needs there, and not the wide ones.
            for narrow in self.registry.enumerators["VkPipelineCreateFlagBits"]:
                if self.registry.value(narrow) == self.registry.value(enumerator):
                    return self.registry.needs(narrow)
            return [name for name in self.registry.needs(enumerator) if name not in ("maintenance5", "VK_VERSION_1_4")]
        return self.registry.needs(enumerator)

    def used_names(self):
        """Every struct and enumerator that pipelines and their objects can hold."""
        return [*(name for name, role in self.roles.items() if role not in ("hint", "refused")),
                *(name for group in self.enumerations if group != "VkFormat" for name in self.registry.enumerators[group])]

    def header(self):
        lines = ["/// The bits of a handle that is not dispatchable.", "using Handle = std::uint64_t;", ""]
        for struct in self.structs.values():
            if not struct.members:
                continue
            lines.append(f"{'union' if struct.is_union else 'struct'} {struct.name[2:]} {{")
            if struct.stype is not None:
                lines.append(f"    static constexpr std::uint32_t type = {struct.stype};")
                lines.append("    std::uint32_t sType = type; const void* pNext = nullptr;")
            for member in struct.members:
                held = self._kind_and_type(member)[1]
                declared = f"const {held}*" if member.pointers else held
                lines.append(f"    {declared} {member.name}{f'[{member.length}]' if member.length else ''};")
            lines.append("};")
        lines += ["", "/// Indexes `enumeration_table`.", "enum class Enumeration : std::uint8_t {"]
        return lines + [f"    {name[2:]}," for name in self.enumerations] + ["    none,", "};"]

    def _dynamic(self, state):
        if state in (None, rules.WITHOUT_OUTPUT):
            return state or "no_state"
        return self.registry.value("VK_DYNAMIC_STATE_" + state)

    def _member_row(self, struct, member):
        key = f"{struct.name}.{member.name}"
        names = [m.name for m in struct.members]
        kind, held = self._kind_and_type(member)
        row = {"name": quoted(member.name), "kind": "Kind::" + kind, "offset": f"offsetof({struct.name[2:]}, {member.name})"}
        if member.pointers:
            row["form"] = "Form::array" if "len" in member.attributes else "Form::pointer"
        if member.length:
            row["length"] = member.length
        if other := member.attributes.get("len") or member.attributes.get("selector"):
            assert names.index(other) < names.index(member.name), f"{key} comes before {other}"
            row["governor"] = names.index(other)
        if "selection" in member.attributes:
            row["selection"] = self.registry.value(member.attributes["selection"])
        if kind in ("structure", "choice", "conversion"):
            row["holds"] = list(self.structs).index(CONVERSION_INFO if kind == "conversion" else "Vk" + held)
        if enumeration := self._enumeration_of(member):
            row["enumeration"] = "Enumeration::" + enumeration[2:]
        if member.pointers and key not in rules.IGNORED:
            if member.attributes.get("optional", "").startswith("true") or key in rules.NULLABLE:
                row["nullable"] = "true"
            else:
                assert "noautovalidity" not in member.attributes, f"{key} needs a rule that says when it may be followed"
        if key in rules.IGNORED:
            state, *guard = rules.IGNORED[key]
            guard = guard and [names.index(guard[0]), guard[1], self._dynamic(guard[2])]
            row["ignored"] = "{" + ", ".join(map(str, [self._dynamic(state), *guard])) + "}"
        if key in rules.NEEDS:
            row["needs"] = quoted(rules.NEEDS[key])
        return row

    def _struct_row(self, struct):
        name, role = struct.name, self.roles[struct.name]
        real = name.removesuffix("Rest")
        row = {"name": quoted(real), "role": "Role::" + role}
        if struct.stype is not None:
            row["type"] = struct.stype
        if struct.members:
            row |= {"size": f"sizeof({name[2:]})", "members": f"members_of_{name[2:]}"}
        if bases := [base for base in struct.extends if base in rules.BASES or base in self.structs]:
            row["bases"] = "{" + ", ".join(str(self.registry.struct(base).stype) for base in bases) + "}"
        if parts := rules.PARTS.get(real) or next((rules.PARTS[b] for b in struct.extends if b in rules.BLOCKS), None):
            row["parts"] = parts
        row |= {flag: "true" for flag, names in (("absent_if_zero", rules.ABSENT_IF_ZERO),
                                                 ("ignored_with_pass", rules.IGNORED_WITH_PASS)) if name in names}
        if role == "stored" and not self.registry.is_given(name):
            row["needs"] = quoted(self.registry.providers[name])
        if role == "stored" and (features := self.registry.features_for(name)):
            row["features"] = quoted(features)
        if role == "refused":
            row["refusal"] = quoted(self.reasons[name])
        return row

    def tables(self):
        def initialiser(row):
            return "    {" + ", ".join(f".{field} = {value}" for field, value in row.items()) + "},"

        lines = ["namespace {", ""]
        for struct in filter(lambda one: one.members, self.structs.values()):
            lines += [f"constexpr Member members_of_{struct.name[2:]}[] = {{",
                      *(initialiser(self._member_row(struct, member)) for member in struct.members), "};"]
        lines += ["", "constexpr Struct struct_rows[] = {", *(initialiser(self._struct_row(s)) for s in self.structs.values()), "};", ""]
        for group in filter(self.registry.enumerators.get, self.enumerations):
            lines.append(f"constexpr Enumerator values_of_{group[2:]}[] = {{")
            for name in sorted(self.registry.enumerators[group], key=self.registry.value):
                lines.append(f"    {{{self.registry.value(name)}, {quoted(name)}, {quoted(self.needs_of(name))}}},")
            lines.append("};")
        lines += ["", "constexpr std::span<const Enumerator> enumeration_rows[] = {",
                  *(f"    values_of_{g[2:]}," if self.registry.enumerators[g] else "    {}," for g in self.enumerations),
                  "    {},", "};", "", "} // namespace", ""]
        return lines + ["constinit const std::span<const Struct> struct_table = struct_rows;",
                        "constinit const std::span<const std::span<const Enumerator>> enumeration_table = enumeration_rows;"]

    def layout_checks(self):
        """Compares each struct with the real one, for headers that have them all."""
        lines = []
        for name, struct in self.structs.items():
            platform = any(self.registry.extensions[p].get("platform") for p in self.registry.providers[name]
                           if p in self.registry.extensions)
            if struct.members and self.roles[name] != "remainder" and not platform:
                lines.append(f"static_assert(sizeof({name[2:]}) == sizeof({name}));")
                lines += [f"PSO_SAME_MEMBER({name[2:]}, {member.name});" for member in struct.members]
        return lines

    def manual(self):
        def row(name):
            bases = unique(b.removeprefix("Vk") for b in self.structs[name].extends if b in rules.BASES or b in self.structs)
            return f"| `{name}` | {', '.join(bases)} |"

        refused = [f"| `{name}` | {reason[0].upper() + reason[1:] if name in rules.REFUSED else '`' + reason.replace(' ', '` ', 1)} |"
                   for name, reason in sorted(self.reasons.items())]
        return ["## Refused", "", "| Struct | Why |", "|---|---|", *refused, "",
                "## Left out", "", "These say how to create an object, and not what it is.", "",
                *(f"- `{name}`" for name in sorted(rules.HINTS)), "",
                "## Stored", "", "Every other struct has fields of its own in a description or a recipe, or is one of these.", "",
                "| Struct | Extends |", "|---|---|", *(row(n) for n in sorted(self.structs) if self.roles[n] == "stored")]
