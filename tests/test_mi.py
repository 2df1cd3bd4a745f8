"""GDB/MI, in the exchange that VS Code's cppdbg has for the launch configuration in the docs."""

import json
import os
import re

import pexpect
import pytest
from tools import IGCDBG, OPENCL_PYTHON, OTHER_GDBS, ROOT, SAMPLES


class Editor:
    def __init__(self, gdb, terminal):
        text = (ROOT / "docs" / "debugging.md").read_text()
        self.launch = json.loads(re.search(r"```json\n(.*?)```", text, re.S)[1])["configurations"][
            0
        ]
        assert os.path.basename(self.launch["miDebuggerPath"]) == IGCDBG.name
        arguments = ["--interpreter=mi", f"--tty={terminal}", "-nx", f"--gdb={gdb}"]
        self.gdb = pexpect.spawn(str(IGCDBG), arguments, encoding="utf-8", timeout=120, echo=False)
        self.token = 0

    def ask(self, command, result="done"):
        self.token += 1
        self.gdb.sendline(f"{self.token}{command}")
        self.gdb.expect(rf"\n{self.token}\^(\w+)([^\r]*)\r")
        assert self.gdb.match[1] == result, self.gdb.after
        return self.gdb.match[2]

    def resume(self, command):
        self.ask(command, "running")
        return self.stop()

    def stop(self):
        self.gdb.expect(r"\n\*stopped,([^\r]*)\r")
        return dict(reversed(re.findall(r'([\w-]+)="([^"]*)"', self.gdb.match[1])))


@pytest.mark.parametrize("gdb", ["gdb", *OTHER_GDBS], ids=str)
def test_a_session_from_an_editor(gdb):
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    editor = Editor(gdb, os.ttyname(terminal))
    editor.ask("-gdb-set mi-async on")
    for setup in editor.launch["setupCommands"]:
        editor.ask(setup["text"])
    editor.ask(f"-environment-cd {SAMPLES}")
    editor.ask(f'-file-exec-and-symbols "{OPENCL_PYTHON}"')
    editor.ask("-exec-arguments opencl_sum.py")
    editor.ask("-break-insert -f main")
    editor.ask(f'-break-insert -f -c "i == 3" {SAMPLES}/opencl_sum.py:16')

    stop = editor.resume("-exec-run")
    assert (stop["reason"], stop["func"], stop["line"]) == (
        "breakpoint-hit",
        "data_parallel_sum",
        "16",
    )
    assert stop["fullname"] == f"{SAMPLES}/opencl_sum.py"
    assert "work item 9" in editor.ask("-thread-info")
    thread = f"--thread {stop['thread-id']}"
    stop = editor.resume(f"-exec-step {thread}")
    assert (stop["reason"], stop["func"], stop["line"]) == ("end-stepping-range", "kernel_sum", "9")
    frames = editor.ask(f"-stack-list-frames {thread}")
    assert re.findall(r'func="(.*?)"', frames) == ["kernel_sum", "data_parallel_sum"]
    assert 'name="left",arg="1",value="3"' in editor.ask(
        f"-stack-list-variables {thread} --frame 0 1"
    )
    editor.resume(f"-exec-next {thread}")
    assert 'value="4"' in editor.ask(f"-var-create {thread} --frame 0 total * total")
    editor.ask(f"-var-assign {thread} total 40")
    editor.ask('-interpreter-exec console "lanes total"')
    assert re.search(r"work item 3: .*40", editor.gdb.before, re.S)
    stop = editor.resume(f"-exec-next {thread} --reverse")
    assert (stop["func"], stop["line"]) == ("kernel_sum", "9")
    assert editor.resume(f"-exec-finish {thread} --frame 0")["func"] == "data_parallel_sum"

    assert editor.resume("-exec-continue")["reason"] == "exited-normally"
    assert "(main) was never resolved" in editor.gdb.before
    assert "c = [ 1.  2.  3.  4." in os.read(screen, 1000).decode()
    editor.ask("-gdb-exit", "exit")
    editor.gdb.expect(pexpect.EOF)
