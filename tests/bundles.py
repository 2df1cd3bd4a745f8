"""Small HIP programs, built with clang and no ROCm, and what LLVM's own tools read in them."""

import re

from dumps import build_once
from tools import run

TARGETS = ["gfx906", "gfx1030"]
SOURCE = """\
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int hipConfigureCall(dim3, dim3, unsigned long, void *);

__device__ float table[4] = {1, 2, 3, ENTRY};
__device__ __attribute__((noinline)) float helper(float x) { return x * table[(int)x & 3]; }

__global__ __attribute__((amdgpu_num_vgpr(REGISTERS))) void heavy(volatile float *a)
{
    float v[48];
    int i = __builtin_amdgcn_workitem_id_x();
#pragma unroll
    for (int k = 0; k < 48; k++) v[k] = a[i + k];
#pragma unroll
    for (int k = 0; k < 48; k++) a[i + k] = v[47 - k];
}

template <class T> __global__ void scale(T *a, T s)
{
    a[__builtin_amdgcn_workitem_id_x()] *= helper(s) + BIAS;
}
template __global__ void scale<float>(float *, float);
template __global__ void scale<int>(int *, int);
"""


def compile_hip(*options, targets=TARGETS, **macros):
    """A folder with the bare `bundle`, and `library.so`, which has it in a section."""
    macros = {"REGISTERS": 64, "ENTRY": 4, "BIAS": 100, **macros}
    command = ["clang", "-x", "hip", "-O2", "-fPIC", "-nogpulib", "-nogpuinc", *options]
    command += [f"--offload-arch={target}" for target in targets]
    command += [f"-D{name}={value}" for name, value in macros.items()]

    def build(folder):
        (folder / "k.hip").write_text(SOURCE)
        run(*command, "--cuda-device-only", "-c", "k.hip", "-o", "bundle", cwd=folder, check=True)
        run(*command, "-c", "k.hip", "-o", "k.o", cwd=folder, check=True)
        run("clang", "-shared", "k.o", "-o", "library.so", cwd=folder, check=True)

    return build_once((SOURCE, command), build)


def code_objects(bundle):
    """Where each ELF file starts."""
    return [found.start() for found in re.finditer(b"\x7fELF", bundle)]


def noted_kernels(code_object):
    """The target, and each kernel's scalar fields by its name, according to llvm-readelf."""
    notes = run("llvm-readelf", "--notes", code_object, check=True).stdout
    blocks = re.split(r"^  - ", notes, flags=re.MULTILINE)[1:]
    kernels = [dict(re.findall(r"^    \.(\w+): +(\S+)$", block, re.MULTILINE)) for block in blocks]
    target = re.search(r"amdhsa.target: +\S+--(\w+)", notes)[1]
    return target, {kernel["name"]: kernel for kernel in kernels if kernel}
