"""Plants one wrong instruction in a capture, and asks crosscheck for it.

Where an instruction is, and its line, come from iga64 and llvm-dwarfdump.
"""

import json
import random
import re
import zipfile
from typing import NamedTuple

from tools import igcdbg, run

PLATFORMS = {"skl": "9", "tgllp": "12p1", "dg2": "12p71", "pvc": "12p72"}
OTHER_OPCODES = {
    "add": ["mul", "xor", "or"],
    "mul": ["add"],
    "and": ["or", "xor"],
    "or": ["and", "xor"],
    "xor": ["or", "and"],
    "shl": ["shr"],
    "shr": ["shl", "asr"],
    "asr": ["shr", "shl"],
    "mov": ["not"],
}
OTHER_CONDITIONS = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
REGISTER_SOURCE = r"(?<=\s)(-?)r(\d+)(?=\.\d+<\d+;)"


class Plant(NamedTuple):
    kernel: str
    offset: int
    line: int
    right: str
    wrong: str
    # Of the report of kind "mismatch", or None.
    report: dict | None

    @property
    def is_listed(self):
        details = self.report["details"] if self.report else {}
        return f"0x{self.offset:04x} " in details.get("instructions", "")

    @property
    def is_on_its_line(self):
        return bool(self.report) and self.line in [f["line"] for f in self.report["frames"][:1]]


def spoil(text, chooser):
    """The instruction with another opcode, condition, constant, sign or source register."""
    changes = []
    opcode = re.search(r"\b([a-z]\w*)(\.\w+)? +\(\d+\|M", text)
    if not opcode or not re.match("add|mul|and|x?or|sh|asr|mov|cmp|sel|mad|bfn|math", opcode[1]):
        return None
    changes += [(opcode.span(1), other) for other in OTHER_OPCODES.get(opcode[1], [])]
    if found := re.search(r"\((eq|ne|lt|ge|gt|le)\)", text):
        changes.append((found.span(1), OTHER_CONDITIONS[found[1]]))
    if found := re.search(r"\s(-?\d+|0x[0-9A-F]+):u?[wd]\b", text):
        changes.append((found.span(1), hex(int(found[1], 0) & 0xFFFF ^ 1 << chooser.randrange(4))))
    if found := re.search(r"\s(-?\d\S*):f\b", text):
        changes.append((found.span(1), "0.75"))
    for found in re.finditer(REGISTER_SOURCE, text):
        changes.append((found.span(1), "" if found[1] else "-"))
        changes.append((found.span(2), str(int(found[2]) + 2)))
    if not changes:
        return None
    (start, end), replacement = chooser.choice(changes)
    return text[:start] + replacement + text[end:]


class Garden:
    """One launch of a capture, with the instructions of its kernel."""

    def __init__(self, capture, index, folder):
        with zipfile.ZipFile(capture) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
        manifest = json.loads(self.files["manifest.json"])
        launch = manifest["launches"][index]
        self.files["manifest.json"] = json.dumps({**manifest, "launches": [launch]})
        self.kernel, self.folder = launch["kernel"], folder
        self.platform = f"-p={PLATFORMS[manifest['device']]}"
        self.module = f"modules/{launch['module']}/zebin"
        zebin = folder / "zebin"
        zebin.write_bytes(self.files[self.module])
        sections = run("readelf", "-SW", zebin, check=True).stdout
        place = re.search(rf"\.text\.{self.kernel} +PROGBITS +\w+ (\w+) (\w+)", sections)
        self.start, size = int(place[1], 16), int(place[2], 16)
        (folder / "code").write_bytes(self.files[self.module][self.start :][:size])
        listing = run("iga64", self.platform, "-d", "-n", "-Xprint-pc", folder / "code").stdout
        rows = re.findall(r"(?m)^/\* \[(\w+)\] +\*/ +(.*?) *(?://.*)?$", listing)
        self.instructions = [(int(offset, 16), text) for offset, text in rows]
        table = run("llvm-dwarfdump", "--debug-line", zebin, check=True).stdout
        self.lines = [(int(a, 16), int(n)) for a, n in re.findall(r"(?m)^(0x\w+) +(\d+)", table)]

    def assemble(self, text):
        (self.folder / "one.asm").write_text(text + "\n")
        output = self.folder / "one"
        done = run("iga64", self.platform, "-a", "-o", output, self.folder / "one.asm")
        return output.read_bytes() if done.returncode == 0 else b""

    def replace(self, offset, text, wrong):
        """Returns a capture with that instruction in place, or None if it has another size."""
        size = 8 if "Compacted" in text else 16
        code = self.assemble(wrong)
        if len(code) != size:
            return None
        zebin = bytearray(self.files[self.module])
        zebin[self.start + offset : self.start + offset + size] = code
        with zipfile.ZipFile(self.folder / "planted.zip", "w") as archive:
            for name, contents in {**self.files, self.module: zebin}.items():
                archive.writestr(name, contents)
        return self.folder / "planted.zip"

    def plant(self, chooser):
        """Returns None unless the change that it chose can be made, and alters a result."""
        offset, text = chooser.choice(self.instructions)
        wrong = spoil(text, chooser)
        capture, reports = wrong and self.replace(offset, text, wrong), self.folder / "reports.json"
        if not capture:
            return None
        if ": differs" not in igcdbg("run", "--timeout", "0.3", "--replay", capture).stdout:
            return None
        igcdbg("crosscheck", "--report-json", reports, "--replay", capture)
        found = [r for r in json.loads(reports.read_text())["reports"] if r["kind"] == "mismatch"]
        line = max((row for row in self.lines if row[0] <= offset), default=(0, 0))[1]
        right, wrong = (" ".join(each.split()) for each in (text, wrong))
        return Plant(self.kernel, offset, line, right, wrong, found[0] if found else None)


def plant_many(capture, folder, count, seed):
    """Yields that many different ones, from each launch in turn."""
    with zipfile.ZipFile(capture) as archive:
        launches = len(json.loads(archive.read("manifest.json"))["launches"])
    gardens = [Garden(capture, index, folder) for index in range(launches)]
    chooser, seen = random.Random(seed), set()
    while len(seen) < count:
        plant = gardens[len(seen) % launches].plant(chooser)
        if plant and plant[:5] not in seen:
            seen.add(plant[:5])
            yield plant
