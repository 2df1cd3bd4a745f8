"""The page of `igcdbg view`, as Chromium shows it."""

import html
import json
import re
import zipfile

import pytest
from dumps import compile_dump, rows
from tools import OPENCL_PYTHON, igcdbg, run

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"
SOURCE = f"""\
kernel void quarter(global int *a, int n)
{{
    int i = get_global_id(0); // {MARKUP}
    if (i % 4 == 0)
        for (int k = 0; k < n; k++)
            atomic_add(a + i, k);
    atomic_xor(a + i, 5);
}}
"""
PROGRAM = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, program = cl.CommandQueue(context), cl.Program(context, open("k.cl").read()).build()
for _ in range(2):
    program.quarter(queue, (128,), (64,), cl.Buffer(context, 1, 512), np.int32(1)).wait()
"""
HELPERS = """
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const cells = (row) => [...row.children].map((cell) => cell.textContent);
const pane = (index, selector = ".row") => all(selector, all(".pane")[index]);
const open = (name) => all("#tabs button").find((button) => button.name === name).click();
"""


def ask(page, script):
    """Runs a function's body in the page, and gives what it returns."""
    probe = page.with_name("probe.html")
    answer = f"try {{ answer = (() => {{ {script} }})() }} catch (e) {{ answer = e.stack }}"
    probe.write_text(
        f"{page.read_text()}<script>addEventListener('load', () => {{ {HELPERS}; let answer;"
        f"{answer}; document.body.replaceChildren(make('output', '', JSON.stringify(answer))) }})"
        "</script>"
    )
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1400,700"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += [f"--user-data-dir={page.parent / 'profile'}", "--dump-dom"]
    shown = run("chromium", *options, probe.as_uri()).stdout
    return json.loads(html.unescape(re.search(r'<output class="">(.*)</output>', shown)[1]))


def view(page, *paths):
    result = igcdbg("view", *paths, "-o", page)
    assert result.returncode == 0, result.stderr
    return page


def test_a_capture_is_counted_by_line_and_its_text_stays_text(tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)
    (tmp_path / "k.py").write_text(PROGRAM)
    igcdbg("run", "--capture", "k.zip", "--", OPENCL_PYTHON, "k.py", cwd=tmp_path, check=True)
    (tmp_path / "k.cl").unlink()
    result = igcdbg("view", "k.zip", "-k", "nope", "-o", "k.html", cwd=tmp_path)
    assert result.stderr == "igcdbg: k.zip has no kernel 'nope'; it has quarter\n"
    lines, linked, title, simd = ask(
        view(tmp_path / "k.html", tmp_path / "k.zip"),
        """const lines = pane(0).map(cells);
        pane(0)[6].click();
        return [lines, pane(1, ".chosen").map(cells), document.title, kernel.simd];""",
    )
    assert [line[-1] for line in lines] == SOURCE.splitlines()
    assert title == "quarter · igcdbg"
    threads = str(2 * 128 // simd)
    assert lines[5][2:4] == [threads, "25%"]
    assert lines[6][2:4] == [threads, "100%"]
    assert any(row[3].startswith(("send", "atomic_xor")) for row in linked)


def test_a_launch_that_is_cut_to_one_work_group_says_so(tmp_path):
    """Only the second group, of the work items from 64 on, takes the branch."""
    (tmp_path / "k.cl").write_text(SOURCE.replace("i % 4 == 0", "i >= 64"))
    (tmp_path / "k.py").write_text(PROGRAM)
    igcdbg("run", "--capture", "k.zip", "--", OPENCL_PYTHON, "k.py", cwd=tmp_path, check=True)
    with zipfile.ZipFile(tmp_path / "k.zip") as whole:
        files = {name: whole.read(name) for name in whole.namelist()}
    manifest = json.loads(files["manifest.json"])
    for launch in manifest["launches"]:
        launch["group"] = 1
    with zipfile.ZipFile(tmp_path / "cut.zip", "w") as cut:
        for name, contents in (files | {"manifest.json": json.dumps(manifest)}).items():
            cut.writestr(name, contents)
    lines, heading, simd = ask(
        view(tmp_path / "k.html", tmp_path / "cut.zip"),
        'return [pane(0).map(cells), document.getElementById("figures").textContent, kernel.simd];',
    )
    assert heading.endswith("launches 2 · cut to one work-group 2")
    assert lines[5][2:4] == lines[6][2:4] == [str(2 * 64 // simd), "100%"]


def test_a_launch_without_an_end_is_counted_in_part_and_its_twin_not_at_all(tmp_path):
    spin = "kernel void {}(volatile global int *a, int n) {{ while (a[0] < n); }}\n"
    (tmp_path / "k.cl").write_text(spin.format("twin") + spin.format("quarter"))
    (tmp_path / "k.py").write_text(PROGRAM)
    command = ["run", "--timeout", "0.2", "--capture", "k.zip", "--", OPENCL_PYTHON, "k.py"]
    assert "kernel quarter" in igcdbg(*command, cwd=tmp_path).stderr
    page = view(tmp_path / "k.html", tmp_path / "k.zip").read_text()
    kernels = json.loads(re.search('id="data">(.*)</script>', page)[1])["kernels"]
    counts = {kernel["name"]: kernel["counts"] for kernel in kernels}
    assert counts["twin"] is None
    assert counts["quarter"]["launches"] == counts["quarter"]["unfinished"] == 1
    assert 10_000_000 <= sum(counts["quarter"]["runs"]) < 11_000_000


def test_two_builds_are_compared_and_each_has_its_charts(tmp_path):
    old, new = (compile_dump(source=SOURCE.replace("5)", f"{n})")) for n in (5, 77))
    changed, variables, places, is_dark = ask(
        view(tmp_path / "k.html", old, new),
        """const changed = [".removed", ".added"].map((s) => all(s).map((c) => c.textContent));
        open("Variables");
        const variables = all(".row:not(.function) .name").map((cell) => cell.textContent);
        const places = all(".row:not(.function) .bar").map((bar) => bar.textContent);
        const paper = () => getComputedStyle(document.body).backgroundColor, light = paper();
        all("#theme")[0].click();
        return [changed, variables, places, light !== paper()];""",
    )
    assert [{text.split()[-1] for text in side} for side in changed] == [{"5:w"}, {"77:w"}]
    listed = [row for row in rows("vars", old) if not row["name"].startswith("__")]
    assert [name.split()[0] for name in variables] == [row["name"] for row in listed]
    assert set(places) == {place["place"] for row in listed for place in row["locations"]} != set()
    assert is_dark


@pytest.mark.smoke
def test_a_file_that_is_no_page_is_not_replaced(tmp_path):
    source = tmp_path / "k.cl"
    source.write_text(SOURCE)
    result = igcdbg("view", compile_dump(), "-o", source)
    assert result.returncode == 2 and "is not a web page" in result.stderr
    assert source.read_text() == SOURCE
    view(view(tmp_path / "k.html", compile_dump()), compile_dump())
