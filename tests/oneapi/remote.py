"""A client for gdb-oneapi's dialect of the remote protocol, so that tests need no such GDB."""

import contextlib
import re
import socket
import struct
import subprocess
from xml.etree import ElementTree

from tools import IGCDBG

# Says that it knows Intel's GPUs, names the socket that it is given, and waits for its input's end.
STAND_IN = """#!/bin/sh
case "$*" in *'show version'*) printf 'GNU gdb 15.1\\nset architecture intelgt\\n'; exit;; esac
printf '%s\\n' "$@" | grep -o '/proc/.*/[.]gdb$' && exec cat
"""


class Remote:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(120)
        self.socket.connect(path)
        self.stream = self.socket.makefile("rb")
        self.console = ""
        self.send("QStartNoAckMode")
        self.socket.sendall(b"+")
        self.features = self.ask("qSupported:multiprocess+;swbreak+").split(";")

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, packet):
        self.socket.sendall(f"${packet}#{sum(packet.encode()) % 256:02x}".encode())
        return self.receive()

    def receive(self):
        packet = bytearray()
        while (byte := self.stream.read(1)) != b"#":
            assert byte, "the stub has gone"
            packet += byte
        packet = packet.partition(b"$")[2]
        assert int(self.stream.read(2), 16) == sum(packet) % 256
        return packet.decode()

    def ask(self, packet):
        reply = self.send(packet)
        while reply.startswith("O") and reply != "OK":
            self.console += bytes.fromhex(reply[1:]).decode()
            reply = self.receive()
        return reply

    def document(self, name, annex=""):
        text, part = "", "m"
        while part[0] == "m":
            part = self.ask(f"qXfer:{name}:read:{annex}:{len(text):x},1000")
            text += part[1:]
        return ElementTree.fromstring(text)

    def read(self, address, size, space=""):
        data = b""
        while len(data) < size:
            data += bytes.fromhex(self.ask(f"m{address + len(data):x}{space},{size - len(data):x}"))
        return data

    def write(self, address, data, space=""):
        return self.ask(f"M{address:x}{space},{len(data):x}:{data.hex()}")

    def registers(self):
        """Of the selected thread, by name. The text of one that is unavailable stays as it is."""
        text, found = self.ask("g"), {}
        for register in self.document("features", "target.xml").iter("reg"):
            digits = int(register.get("bitsize")) // 4
            value, text = text[:digits], text[digits:]
            assert len(value) == digits
            found[register.get("name")] = value if "x" in value else bytes.fromhex(value)
        assert not text
        return found

    def pc(self):
        registers = self.registers()
        return number(registers["isabase"]) + struct.unpack("4I", registers["cr0"])[2]

    def active_lanes(self):
        registers = self.registers()
        mask = number(registers["ce"]) & struct.unpack("4I", registers["sr0"])[2]
        return [lane for lane in range(32) if mask >> lane & 1]

    def start(self, *arguments):
        """Runs the program until its first kernel is loaded, and notes that kernel's library."""
        self.pid = self.ask("vRun;" + "".join(";" + str(a).encode().hex() for a in arguments))
        self.pid = self.pid.partition("p")[2].partition(".")[0]
        while not len(libraries := self.document("libraries")):
            assert re.fullmatch(rf"Up{self.pid}\.\w+;library", self.ask("vCont;c"))
        (library,) = libraries
        assert (library.tag, library.get("ack")) == ("in-memory-library", "yes")
        self.image_range = begin, end = int(library.get("begin"), 16), int(library.get("end"), 16)
        self.address = int(library.find("segment").get("address"), 16)
        self.image = self.read(begin, end - begin)
        assert self.ask(f"vAck:in-memory-library:{begin:#x},{end:#x}") == "OK"

    def thread(self, index):
        return f"p{self.pid}.{index:x}"

    def flip_breakpoint(self, address):
        code = number(self.read(address, 16))
        is_compacted = code >> 29 & 1
        code ^= 1 << (7 if is_compacted else 30)
        assert self.write(address, code.to_bytes(16, "little")[: 8 if is_compacted else 16]) == "OK"


def number(data):
    return int.from_bytes(data, "little")


@contextlib.contextmanager
def connect(folder, *arguments):
    """Starts `igcdbg gdb` with those arguments. Afterwards `output` has what was printed."""
    gdb = folder / "gdb"
    gdb.write_text(STAND_IN)
    gdb.chmod(0o755)
    command = [IGCDBG, "gdb", "--gdb", gdb, *arguments]
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    with subprocess.Popen(command, text=True, **pipes) as process:
        with contextlib.closing(Remote(process.stdout.readline().strip())) as remote:
            yield remote
        remote.output = "".join(process.communicate(timeout=60))
    assert process.returncode == 0, remote.output
