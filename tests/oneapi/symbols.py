"""Reads a symbol file with pyelftools, and evaluates it on a stopped thread as gdb-oneapi would.
An operation that is not here fails the test; that GDB knows all that are."""

import io
import operator
import struct

from elftools.dwarf.callframe import FDE, CallFrameInfo
from elftools.elf.elffile import ELFFile
from oneapi.remote import number

MASK = 2**64 - 1
# Each byte of a piece that is optimized out.
ABSENT = b"\xff"
IP, SCRATCH_BASE, STATE_BASE, FIRST_GRF = 0, 6, 7, 16


def signed(value):
    return value - (value >> 63 << 64)


BINARY = {
    0x1A: operator.and_,
    0x1E: operator.mul,
    0x22: operator.add,
    0x24: operator.lshift,
    0x26: lambda value, count: signed(value) >> count,
    0x29: operator.eq,
    0x2A: operator.ge,
    0x2B: operator.gt,
}


def take_leb(code, is_signed=False):
    value = shift = 0
    while True:
        (byte,) = code.read(1)
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            return value - (is_signed and byte >> 6 << shift)


class Frame:
    def __init__(self, symbols, remote, registers, is_caller=False):
        """`registers` has the bytes of those that are known, by DWARF number."""
        self.symbols, self.remote, self.registers = symbols, remote, registers
        self.pc = remote.address >> 32 << 32 | number(registers[IP]) - is_caller
        self.function = next(die for die in symbols.functions if self.is_in(die))
        self.name = self.function.attributes["DW_AT_name"].value.decode()
        self.line = next((line for at, line in reversed(symbols.rows) if at <= self.pc), None)

    def is_in(self, die):
        values = {name: attribute.value for name, attribute in die.attributes.items()}
        if "DW_AT_ranges" not in values:
            return values.get("DW_AT_low_pc", 0) <= self.pc < values.get("DW_AT_high_pc", 0)
        ranges = self.symbols.dwarf.range_lists().get_range_list_at_offset(values["DW_AT_ranges"])
        return any(r.begin_offset <= self.pc - self.symbols.base < r.end_offset for r in ranges)

    def evaluate(self, expression, lane=0, size=8):
        """The top of the stack, and the bytes that are described."""
        code, stack, pieces, held = io.BytesIO(bytes(expression)), [], b"", None
        while operation := code.read(1):
            (operation,) = operation
            if operation in BINARY:
                right = stack.pop()
                stack.append(BINARY[operation](stack.pop(), right) & MASK)
            elif operation in (0x10, 0x11):  # constu, consts
                stack.append(take_leb(code, operation == 0x11) & MASK)
            elif operation in (0x08, 0x09):  # const1u, const1s
                stack.append(
                    int.from_bytes(code.read(1), "little", signed=operation == 0x09) & MASK
                )
            elif operation == 0x03:  # addr
                stack.append(number(code.read(8)))
            elif operation == 0x14:  # over
                stack.append(stack[-2])
            elif operation == 0x16:  # swap
                stack.append(stack.pop(-2))
            elif 0x30 <= operation < 0x50:  # lit
                stack.append(operation - 0x30)
            elif operation == 0x23:  # plus_uconst
                stack.append(stack.pop() + take_leb(code))
            elif operation - 0x70 in (SCRATCH_BASE, STATE_BASE):  # breg
                stack.append(number(self.registers[operation - 0x70]) + take_leb(code, True))
            elif operation == 0x94:  # deref_size
                stack.append(number(self.remote.read(stack.pop(), number(code.read(1)))))
            elif operation in (0x28, 0x2F):  # bra, skip
                (distance,) = struct.unpack("h", code.read(2))
                code.seek(distance if operation == 0x2F or stack.pop() else 0, io.SEEK_CUR)
            elif operation == 0xED:  # push_simd_lane
                stack.append(lane)
            elif operation == 0xFE:  # regval_bits
                offset, bits = stack.pop(), number(self.registers[stack.pop()])
                stack.append(bits >> offset & 2 ** number(code.read(1)) - 1)
            elif operation == 0x90:  # regx
                held = self.registers[take_leb(code)]
            elif operation == 0x9E:  # implicit_value
                held = code.read(take_leb(code))
            elif operation == 0x9F:  # stack_value
                held = stack.pop().to_bytes(8, "little")
            elif operation == 0x93:  # piece
                count = take_leb(code)
                held = held or (self.remote.read(stack.pop(), count) if stack else ABSENT * count)
                pieces, held = pieces + held[:count], None
            elif operation == 0x9D:  # bit_piece
                count, offset = take_leb(code) // 8, take_leb(code) // 8
                pieces, held = pieces + held[offset : offset + count], None
            else:
                assert operation == 0x96, f"operation {operation:#x}"  # nop
        if stack and size:
            held = self.remote.read(stack[-1], size)
        return stack[-1] if stack else None, pieces or held

    def variable(self, name, scope=None):
        for die in (scope or self.function).iter_children():
            if (
                "DW_AT_name" in die.attributes
                and die.attributes["DW_AT_name"].value == name.encode()
            ):
                return die
            if self.is_in(die) and (found := self.variable(name, die)):
                return found
        return None

    def locations(self, name):
        start = self.variable(name).attributes["DW_AT_location"].value
        return self.symbols.dwarf.location_lists().get_location_list_at_offset(start)

    def value(self, name, lane, form="i"):
        """Unpacked by the struct module's `form`."""
        (expression,) = [
            entry.loc_expr
            for entry in self.locations(name)
            if entry.begin_offset <= self.pc - self.symbols.base < entry.end_offset
        ]
        values = struct.unpack_from(form, self.evaluate(expression, lane, struct.calcsize(form))[1])
        return values if values[1:] else values[0]

    def caller(self):
        """By the call-frame information; None for the outermost frame."""
        (entry,) = [
            entry
            for entry in self.symbols.call_frames.get_entries()
            if isinstance(entry, FDE)
            and 0 <= self.pc - entry["initial_location"] < entry["address_range"]
        ]
        rules = dict([row for row in entry.get_decoded().table if row["pc"] <= self.pc][-1])
        del rules["pc"]
        address = self.evaluate(rules.pop("cfa").expr, size=0)[0]
        registers = dict(self.registers)
        for column, rule in rules.items():
            if rule.type == "UNDEFINED":
                registers.pop(column, None)
            elif rule.type == "OFFSET":
                registers[column] = self.remote.read(address + rule.arg, len(registers[column]))
            else:
                assert rule.type == "VAL_EXPRESSION"
                registers[column] = self.evaluate(rule.arg, size=0)[0].to_bytes(4, "little")
        return Frame(self.symbols, self.remote, registers, True) if IP in registers else None


class Symbols:
    def __init__(self, image):
        self.elf = ELFFile(io.BytesIO(image))
        self.dwarf = self.elf.get_dwarf_info()
        (unit,) = self.dwarf.iter_CUs()
        self.unit = unit.get_top_DIE()
        self.base = self.unit.attributes["DW_AT_low_pc"].value
        self.functions = [d for d in self.unit.iter_children() if d.tag == "DW_TAG_subprogram"]
        states = [entry.state for entry in self.dwarf.line_program_for_CU(unit).get_entries()]
        self.rows = [(s.address, s.line) for s in states if s and not s.end_sequence]
        # pyelftools reads every CIE as one of version 3, which lacks the sizes of addresses.
        frames = self.elf.get_section_by_name(".debug_frame").data()
        frames = (
            frames[:8] + frames[8:16].replace(b"\4\0\10\0", b"\3\0").ljust(8, b"\0") + frames[16:]
        )
        self.call_frames = CallFrameInfo(io.BytesIO(frames), len(frames), 0, unit.structs)

    def address_of(self, line):
        return min(address for address, row_line in self.rows if row_line == line)

    def frames(self, remote):
        """Of the selected thread, innermost first."""
        named = remote.registers()
        registers = {FIRST_GRF + int(n[1:]): value for n, value in named.items() if n[0] == "r"}
        frames = [
            Frame(
                self,
                remote,
                {
                    IP: named["cr0"][8:12],
                    SCRATCH_BASE: named["scrbase"],
                    STATE_BASE: named["genstbase"],
                    **registers,
                },
            )
        ]
        while caller := frames[-1].caller():
            frames.append(caller)
            assert len(frames) < 20
        return frames
