"""Views of psocache's handles, ids, flags and results. In gdb or .gdbinit: source psocache_gdb.py"""

import gdb
import gdb.printing


def short_name(text):
    return str(text).rsplit("::", 1)[-1]


def error_text(error):
    return f"{short_name(error['code'])}: {error['message']}"


class View:
    def __init__(self, value):
        self.value = value
        self.type = value.type.strip_typedefs()


class IdView(View):
    def to_string(self):
        tag = short_name(self.type.tag).removesuffix("Tag>")
        kind = {"Content": "ContentHash", "Digest": "Digest"}.get(tag, tag + "Id")
        bits = int(self.value["high"]) << 64 | int(self.value["low"])
        return f"{kind} {bits:032x}" if bits else f"{kind} none"


class HandleView(View):
    def to_string(self):
        slot = self.value["slot_"]
        if not slot:
            return "Handle (empty)"
        # An atomic is laid out as its value in every standard library.
        pipeline = int(slot["pipeline"].address.cast(gdb.lookup_type("unsigned long long").pointer()).dereference())
        return f"Handle {int(slot):#x} " + (f"(pipeline {pipeline:#x})" if pipeline else "(no pipeline)")


class FlagsView(View):
    def to_string(self):
        bits = int(self.value["bits_"])
        names = {field.enumval: short_name(field.name) for field in self.type.template_argument(0).fields()}
        return "{" + ", ".join(names.get(bit, str(bit)) for bit in range(64) if bits >> bit & 1) + "}"


class VoidResultView(View):
    def to_string(self):
        return error_text(self.value["error_"]) if self.value["failed_"] else "ok"


class ResultView(View):
    def __init__(self, value):
        super().__init__(value)
        # The standard library's own view knows where a variant keeps what it holds.
        variant = gdb.default_visualizer(value["state_"])
        self.held = next(iter(variant.children()))[1] if variant else value["state_"]
        self.failed = self.held.type.strip_typedefs().tag == "pso::Error"
        self.word = "ok" if variant else "Result"

    def to_string(self):
        return error_text(self.held) if self.failed else self.word

    def children(self):
        return [] if self.failed else [("value", self.held)]


views = gdb.printing.RegexpCollectionPrettyPrinter("psocache")
views.add_printer("Id", r"^pso::Id<.*>$", IdView)
views.add_printer("Handle", r"^pso::Handle$", HandleView)
views.add_printer("Flags", r"^pso::Flags<.*>$", FlagsView)
views.add_printer("VoidResult", r"^pso::Result<void>$", VoidResultView)
views.add_printer("Result", r"^pso::Result<.*>$", ResultView)
gdb.printing.register_pretty_printer(None, views, replace=True)
