"""Reads vk.xml: structs, enumerators, and the versions, extensions and features that bring them."""

import re
import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from dataclasses import dataclass


@dataclass
class Member:
    name: str
    type: str
    pointers: int
    const: bool
    length: str | None  # Of a fixed array.
    attributes: dict[str, str]


@dataclass
class Struct:
    name: str
    members: list[Member]  # Without sType and pNext.
    stype: int | None
    extends: list[str]
    is_union: bool


def unique(items):
    return list(dict.fromkeys(items))


def for_vulkan(element, attribute="api"):
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def read_member(element):
    text = (element.text or "") + "".join(child.tail or "" for child in element)
    length = element.findtext("enum") or next(iter(re.findall(r"\[(\d+)\]", text)), None)
    return Member(element.findtext("name"), element.findtext("type"), text.count("*"), "const" in text, length,
                  element.attrib)


class Registry:
    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.types = {t.get("name") or t.findtext(".//name"): t for t in self.root.find("types").findall("type")
                      if for_vulkan(t)}
        self.revision = int(self.types["VK_HEADER_VERSION"].find("name").tail)
        self.extensions = {e.get("name"): e for e in self.root.find("extensions") if for_vulkan(e, "supported")}
        self.values = {}
        self.aliases = {name: t.get("alias") for name, t in self.types.items() if t.get("alias")}
        self.enumerators = defaultdict(list)  # By the name of their type.
        self.providers = defaultdict(list)  # The versions and extensions that bring a type or an enumerator.
        for group in self.root.findall("enums"):
            for enum in group.findall("enum"):
                self._add_enumerator(group.get("name"), enum, None)
        required = []
        for owner in [*filter(for_vulkan, self.root.findall("feature")), *self.extensions.values()]:
            provider = owner.get("name") if owner.tag == "extension" else "VK_VERSION_" + owner.get("number").replace(".", "_")
            for item in (item for block in owner.findall("require") if for_vulkan(block) for item in block):
                if item.tag == "enum" and item.get("extends"):
                    self._add_enumerator(item.get("extends"), item, owner.get("number"))
                if item.tag in ("enum", "type") and for_vulkan(item):
                    required.append((item.get("name"), provider))
        for name, provider in required:
            self.providers[self.resolve(name)] = unique([*self.providers[self.resolve(name)], provider])

    def _add_enumerator(self, group, enum, extension_number):
        name = enum.get("name")
        if enum.get("alias"):
            self.aliases[name] = enum.get("alias")
        elif for_vulkan(enum) and name not in self.values and group != "API Constants":
            if enum.get("offset"):
                value = 1_000_000_000 + (int(enum.get("extnumber") or extension_number) - 1) * 1000 + int(enum.get("offset"))
            else:
                value = 1 << int(enum.get("bitpos")) if enum.get("bitpos") else int(enum.get("value"), 0)
            self.values[name] = value
            self.enumerators[group].append(name)

    def resolve(self, name):
        return self.resolve(self.aliases[name]) if name in self.aliases else name

    def value(self, enumerator):
        return self.values[self.resolve(enumerator)]

    def category(self, type_name):
        return self.types[self.resolve(type_name)].get("category")

    def bits_of(self, flags):
        """The enumeration of a flags type's bits, or None while it is reserved."""
        element = self.types[self.resolve(flags)]
        return element.get("requires") or element.get("bitvalues")

    def is_wide(self, flags):
        return self.types[self.resolve(flags)].findtext("type") == "VkFlags64"

    def struct(self, name):
        return self.read_struct(self.types[self.resolve(name)])

    def read_struct(self, element):
        members = [read_member(m) for m in element.findall("member") if for_vulkan(m)]
        stype = next((self.value(m.attributes["values"]) for m in members if "values" in m.attributes), None)
        return Struct(element.get("name"), [m for m in members if m.name not in ("sType", "pNext")], stype,
                      [self.resolve(base) for base in element.get("structextends", "").split(",") if base],
                      element.get("category") == "union")

    def extending(self, base):
        """The names of the structs that may be chained to `base`."""
        return [name for name, t in self.types.items()
                if base in t.get("structextends", "").split(",") and self.providers[name]]

    def features_of(self, extension):
        """The features of an extension's own, of which a device that has the extension has at least one."""
        return unique(name for feature in self.extensions[extension].iter("feature")
                      if extension in self.providers[self.resolve(feature.get("struct"))]
                      for name in feature.get("name").split(","))

    def is_given(self, name):
        """Whether every device of Vulkan 1.1 has it, or it comes with its type."""
        return not self.providers[name] or bool({"VK_VERSION_1_0", "VK_VERSION_1_1"} & set(self.providers[name]))

    def features_for(self, name):
        """The features of which one must be enabled to use it. None if an extension alone is enough."""
        lists = [self.features_of(p) for p in self.providers[name] if p in self.extensions]
        return unique(sum(lists, [])) if all(lists) else []

    def needs(self, name):
        """The features, or failing those the extensions and versions, of which one must be enabled to use it."""
        if self.is_given(name):
            return []
        extensions = [p for p in self.providers[name] if p in self.extensions]
        versions = [p for p in self.providers[name] if p not in self.extensions]
        return self.features_for(name) or unique(versions + sum((self.features_of(e) or [e] for e in extensions), []))
