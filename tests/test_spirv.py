"""What the driver makes of a valid SPIR-V module is valid too, by Khronos's spirv-val."""

import struct
from collections import Counter

import pytest
from bugs.verdicts import NUMBA_PROGRAM, OPENCL_PROGRAM
from tools import NUMBA_PYTHON, OPENCL_PYTHON, ROOT, igcdbg, run

PROGRAMS = ROOT / "tests" / "programs"

# Opcodes and operands, from the SPIR-V specification.
UNDEFINED, IMPORT, EXT_INST, ENTRY_POINT, TYPE_POINTER = 1, 11, 12, 15, 32
VARIABLE, LOAD = 59, 61
EXTRACT_DYNAMIC, EXTRACT, INT_TO_POINTER, BITCAST, PHI, LABEL = 77, 81, 120, 124, 245, 248
IN_FUNCTION, VOLATILE = 7, 1

# It keeps its input and fails, so the driver tries again without traps.
RECORDING_OCLOC = """#!/bin/sh
while [ "$1" != -file ]; do shift; done
cp --backup=numbered "$2" "$RECORDS/input"
echo refused
exit 1
"""
BUILD = """
import sys, pyopencl as cl
from pyopencl._cl import _create_program_with_il
context = cl.create_some_context(interactive=False)
try:
    _create_program_with_il(context, open(sys.argv[1], "rb").read())._build(b"", None)
except cl.Error:
    pass
"""

NEIGHBOURS = """
kernel void neighbours(global int *in, global int *out)
{
    int i = 2 * get_global_id(0);
    int first = in[i];
    int second = in[i + 1];
    out[i] = first * second;
}
"""

# Each way to reach one component of a built-in vector, as SYCL's compiler writes them.
BUILT_IN_POINTERS = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %kernel "k" %ids
OpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid
%long = OpTypeInt 64 0
%long3 = OpTypeVector %long 3
%to_long3 = OpTypePointer Input %long3
%to_long = OpTypePointer Input %long
%signature = OpTypeFunction %void %long
%zero = OpConstant %long 0
%one = OpConstant %long 1
%ids = OpVariable %to_long3 Input
%kernel = OpFunction %void None %signature
%axis = OpFunctionParameter %long
%entry = OpLabel
%to_x = OpBitcast %to_long %ids
%x = OpLoad %long %to_x
%to_y = OpInBoundsPtrAccessChain %to_long %ids %zero %one
%y = OpLoad %long %to_y
%to_any = OpInBoundsAccessChain %to_long %ids %axis
%any = OpLoad %long %to_any
OpReturn
OpFunctionEnd
"""


def to_bytes(words):
    return struct.pack(f"<{len(words)}I", *words)


class Module:
    """A header, and instructions as lists: the opcode and then the operands."""

    def __init__(self, path):
        words = [word for (word,) in struct.iter_unpack("<I", path.read_bytes())]
        self.header, self.instructions, at = words[:5], [], 5
        while at < len(words):
            self.instructions.append([words[at] & 0xFFFF, *words[at + 1 : at + (words[at] >> 16)]])
            at += words[at] >> 16

    def all(self, opcode):
        return [each for each in self.instructions if each[0] == opcode]

    def added_to(self, original):
        """How many more instructions of each opcode it has."""
        mine, theirs = (Counter(each[0] for each in one.instructions) for one in (self, original))
        return mine - theirs

    def volatile_loads(self):
        return sum(len(load) > 4 and load[4] & VOLATILE for load in self.all(LOAD))

    def complaint(self, folder):
        words = list(self.header)
        for opcode, *operands in self.instructions:
            words += [(len(operands) + 1) << 16 | opcode, *operands]
        (folder / "checked.spv").write_bytes(to_bytes(words))
        finished = run("spirv-val", folder / "checked.spv")
        assert bool(finished.returncode) == bool(finished.stderr)
        return finished.stderr

    def correct_known_faults(self, is_rewritten=False):
        """spirv-val stops at the first fault, so those of the front ends must go."""
        self.drop_debug_records()
        pointers = {each[1] for each in self.all(TYPE_POINTER) if not is_rewritten}
        # Numba declares variables of the Function class anywhere, and takes pointers out of structs
        # as another type, which a rewrite repairs. OpUndef gives a value of the claimed type.
        private = [each for each in self.all(VARIABLE) if each[3] == IN_FUNCTION]
        for each in private + [each for each in self.all(EXTRACT) if each[1] in pointers]:
            each[:] = [UNDEFINED, *each[1:3]]
        return self.list_global_variables()

    def list_global_variables(self):
        """Since SPIR-V 1.4 an entry point must list them, after its name."""
        for entry in self.all(ENTRY_POINT) if self.header[1] >= 0x10400 else []:
            name_end = next(at for at in range(3, len(entry)) if entry[at] >> 24 == 0)
            entry[name_end + 1 :] = [
                each[2] for each in self.all(VARIABLE) if each[3] != IN_FUNCTION
            ]
        return self

    def drop_debug_records(self):
        """LLVM's translator breaks their rules. A rewrite only repeats some, under new ids."""
        sets = {each[1] for each in self.all(IMPORT) if b"ebug" in to_bytes(each[2:])}
        ids = [each[2] for each in self.all(EXT_INST)] + [each[1] for each in self.all(LABEL)]
        assert len(set(ids)) == len(ids)
        assert max(ids) < self.header[3]
        self.instructions = [
            each for each in self.instructions if each[0] != EXT_INST or each[3] not in sets
        ]


def rewrites(path, folder, *options):
    """What ocloc is given for a module: with traps, if it needs any, and without."""
    ocloc, records = folder / "ocloc", folder / f"{path.stem}-records"
    records.mkdir()
    ocloc.write_text(RECORDING_OCLOC)
    ocloc.chmod(0o755)
    env = {"IGCDBG_OCLOC": ocloc, "RECORDS": records, "IGCDBG_CACHE_MIB": 0}
    finished = igcdbg("run", *options, OPENCL_PYTHON, "-c", BUILD, path, env=env)
    assert finished.returncode == 0, finished.stderr
    return [Module(file) for file in sorted(records.iterdir(), reverse=True)]


def valid_rewrite(path, folder):
    """Checks the module and all that is made of it. Returns it, and the first rewrite."""
    original, rewritten = Module(path), rewrites(path, folder)
    assert original.correct_known_faults().complaint(folder) == "", "the original is not valid"
    for module in rewritten:
        assert module.correct_known_faults(is_rewritten=True).complaint(folder) == ""
    return original, rewritten[0]


def from_opencl(source, options, folder):
    (folder / "k.cl").write_text(source)
    words = ["-file", "k.cl", "-device", "pvc", "-spv_only", "-output_no_suffix"]
    finished = run("ocloc", "compile", *words, "-options", options, cwd=folder)
    assert finished.returncode == 0, finished.stdout
    return folder / "k.spv"


def from_numba(folder, *program, env=None):
    igcdbg("run", NUMBA_PYTHON, PROGRAMS / "save_spirv.py", folder, *program, env=env, timeout=300)
    paths = sorted(folder.glob("*.spv"))
    assert paths
    return paths


def source_of(name):
    return OPENCL_PROGRAM.with_name(name).read_text().split('SOURCE = """')[1].split('"""')[0]


@pytest.mark.parametrize("options", ["-g", "-g -cl-opt-disable"])
@pytest.mark.parametrize("program", ["opencl_bugs.py", "opencl_correct.py"])
def test_traps_in_opencl_c(tmp_path, program, options):
    path = from_opencl(source_of(program), f"-cl-std=CL2.0 {options}", tmp_path)
    original, rewritten = valid_rewrite(path, tmp_path)
    assert rewritten.added_to(original)[INT_TO_POINTER] > 0


UNROLLED = """
kernel void unrolled(global int *a)
{
    int t[80], i = 0;
    t[a[0]] = 3;
    #pragma unroll 2
    while (i < t[a[1]])
        t[++i] = a[3];
    a[4] = t[a[2]];
}
"""


@pytest.mark.parametrize("options", ["-g", "-g -cl-opt-disable"])
def test_records_of_private_variables(tmp_path, options):
    """Here the variables stay, since the front end has put them where they belong."""
    path = from_opencl(source_of("race_bugs.py") + UNROLLED, options, tmp_path)
    rewritten = rewrites(path, tmp_path, "--check-races")[0]
    assert rewritten.added_to(Module(path))[VARIABLE] > 0
    rewritten.drop_debug_records()
    assert rewritten.list_global_variables().complaint(tmp_path) == ""


@pytest.mark.parametrize("level", [0, 2])
def test_traps_in_numba(tmp_path, level):
    kernels = ["nested_bad_index", "bad_index_in_loop", "zero_division", "private_index"]
    paths = from_numba(tmp_path, NUMBA_PROGRAM, *kernels, env={"NUMBA_DPEX_OPT": level})
    assert len(paths) == len(kernels)
    for path in paths:
        original, rewritten = valid_rewrite(path, tmp_path)
        assert rewritten.added_to(original)[INT_TO_POINTER] > 0


def test_volatile_marks(tmp_path):
    original, rewritten = valid_rewrite(from_opencl(NEIGHBOURS, "-g", tmp_path), tmp_path)
    assert (original.volatile_loads(), rewritten.volatile_loads()) == (0, 2)


def test_pointers_into_a_built_in_vector(tmp_path):
    path = tmp_path / "k.spv"
    assembled = run("spirv-as", "--target-env", "spv1.2", "-o", path, input=BUILT_IN_POINTERS)
    assert assembled.returncode == 0, assembled.stderr
    original, rewritten = valid_rewrite(path, tmp_path)
    assert rewritten.added_to(original) == {EXTRACT: 2, EXTRACT_DYNAMIC: 1}


def test_a_cast_for_an_atomic_operation(tmp_path):
    program = PROGRAMS / "dpnp_operations.py", "check_atomics"
    (path,) = from_numba(tmp_path, *program, env={"NUMBA_DPEX_OPT": 0})
    original, rewritten = valid_rewrite(path, tmp_path)
    assert rewritten.added_to(original)[BITCAST] > 0


def test_a_corrupted_rewrite_is_noticed(tmp_path):
    path = from_opencl(source_of("opencl_bugs.py"), "-g", tmp_path)
    original, rewritten = valid_rewrite(path, tmp_path)
    # A trap splits a basic block. Here the phis name the first half, as they did before.
    for phi, before in zip(rewritten.all(PHI), original.all(PHI), strict=True):
        phi[:] = before
    assert "OpPhi" in rewritten.complaint(tmp_path)
