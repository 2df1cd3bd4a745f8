"""A real Jupyter kernel under igcdbg run: what appears under each cell."""

import json
import os

from tools import OPENCL_PYTHON, ROOT, start_run, wait_until_emulating

DEFINE = '''from launches import *
mine = cl.Program(context, """
kernel void shift(global int *a) {
    a[get_global_id(0) + 1] = 1;
}
kernel void greet(global int *a) { printf("hello from %d\\\\n", (int)get_global_id(0)); }
""").build()'''
FAULT = "print('before')\nlaunch(mine.shift, 4)\nprint('after')"
QUOTES = "#0 shift at In[1]:4\n      a[get_global_id(0) + 1] = 1;\n"


def run_cells(folder, cells, *options):
    """Returns the outputs of each cell, what went to the server's terminal, and the status."""
    env = {"HOME": str(folder), "PYTHONPATH": str(ROOT / "tests"), "IGCDBG_PYTHON": "strict"}
    client = [OPENCL_PYTHON, ROOT / "tests/notebook_client.py", json.dumps(cells)]
    with start_run(*options, *client, cwd=folder, env={**os.environ, **env}) as process:
        try:
            if "spin()" in cells:
                process.stdout.readline()
                wait_until_emulating(process)
            output, errors = process.communicate("\n", timeout=120)
        finally:
            process.kill()
    assert output.startswith("[["), errors
    return json.loads(output), errors, process.returncode


def test_reports_and_output_appear_under_their_cell(tmp_path):
    cells = [
        DEFINE,
        FAULT,
        "fine();",
        FAULT,
        "for _ in range(3): overrun()",
        "print('a'); launch(mine.greet, 2); print('b')",
        "import threading\nthread = threading.Thread(target=race)\nthread.start(); thread.join()",
        "spin()",
        "print(fine())",
    ]
    outputs, terminal, status = run_cells(tmp_path, cells, "--check-races")
    define, first, fine, second, loop, printing, thread, endless, last = outputs
    assert define == fine == []
    for number, (before, (stream, report), after) in ((2, first), (4, second)):
        assert (before, stream, after) == (["stdout", "before\n"], "stderr", ["stdout", "after\n"])
        assert report.startswith("igcdbg: kernel shift: write of 4 bytes") and QUOTES in report
        assert f"at In[{number}]:2\n      launch(mine.shift, 4)\n" in report
    assert loop[0][1].count("#0 fill") == 1 and loop[0][1].endswith("again in 2 later launches\n")
    assert printing == [["stdout", "a\nhello from 0\nhello from 1\nb\n"]]
    assert thread[0][1].startswith("igcdbg: kernel race: data race")
    assert endless[0][1].startswith("igcdbg: kernel spin: interrupted")
    assert endless[1:] == [["error", "KeyboardInterrupt: "]]
    assert last == [["stdout", "[7, 7, 7, 7]\n"]]
    assert "igcdbg: kernel" not in terminal and "hello" not in terminal
    assert status == 1 and "notebook's cell; the first: kernel shift: write of 4 bytes" in terminal


def test_launches_between_cells_and_after_a_nested_one(tmp_path):
    cells = [
        "from launches import *\nget_ipython().kernel.io_loop.add_callback(overrun)",
        "print('next')",
        "get_ipython().run_cell('fine();'); race();",
    ]
    outputs, _, _ = run_cells(tmp_path, cells, "--check-races")
    first, ((_, report), printed), ((_, outer),) = outputs
    assert first == [] and printed == ["stdout", "next\n"]
    assert report.startswith("igcdbg: kernel fill: write of 4 bytes")
    assert outer.startswith("igcdbg: kernel race: data race")


def test_raise_fails_the_cell(tmp_path):
    (_, (before, (kind, text)), last), _, _ = run_cells(tmp_path, [DEFINE, FAULT, "1"], "--raise")
    assert (before, kind, last) == (["stdout", "before\n"], "error", [])
    assert text.startswith("KernelError: kernel shift: write of 4 bytes") and QUOTES in text
