"""Work-groups on several processors, and in order."""

import json
import re

import pytest
from tools import OPENCL_PYTHON, igcdbg

SCRIPT = '''\
import sys, numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), np.zeros(int(sys.argv[2]) + 1, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
program = cl.Program(context, """
    kernel void tickets(global int *out) { out[1 + get_global_id(0)] = atomic_inc(out); }
    kernel void meet(volatile global int *out)
    {
        atomic_inc(out);
        while (atomic_add(out, 0) < get_num_groups(0))
            ;
    }
    kernel void overrun(volatile global int *out)
    {
        int i = get_global_id(0);
        for (int delay = i == 3 ? 200000 : 0; delay > 0; delay--)
            out[0] = delay;
        out[i < 3 ? i : i << 16] = 1;
    }""").build()
cl.Kernel(program, sys.argv[1])(queue, (out.size - 1,), (1,), buffer)
cl.enqueue_copy(queue, out, buffer)
print(out.tolist())
'''


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("schedule") / "script.py"
    path.write_text(SCRIPT)
    return [OPENCL_PYTHON, path]


def test_groups_run_at_once(script):
    assert igcdbg("run", "--jobs", 3, *script, "meet", 3).stdout == "[3, 0, 0, 0]\n"


def test_every_group_runs_once(script):
    total, *tickets = json.loads(igcdbg("run", "--jobs", 4, *script, "tickets", 50001).stdout)
    assert total == 50001 and sorted(tickets) == list(range(total))


@pytest.mark.parametrize(
    "command",
    [["run", "--jobs", 4, "--repeatable"], ["gdb", "-nx", "-batch", "-ex", "run", "--args"]],
    ids=["asked", "gdb"],
)
def test_the_order_can_be_repeatable(script, command):
    assert str([20000, *range(20000)]) in igcdbg(*command, *script, "tickets", 20000).stdout


def test_the_first_group_with_a_fault_is_named_even_if_it_is_slow(script):
    finished = igcdbg("run", "--jobs", 4, *script, "overrun", 8)
    assert re.search(r"work item \((\d+)\)", finished.stderr)[1] == "3"


@pytest.mark.parametrize("jobs", ["0", "-1", "two", "", "1025"])
def test_a_bad_number_of_jobs(jobs):
    finished = igcdbg("run", "--jobs", jobs, "true")
    assert finished.returncode == 2 and "--jobs takes a number" in finished.stderr
