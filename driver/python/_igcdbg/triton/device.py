"""The emulated GPU, through the OpenCL interface that any other program uses."""

from __future__ import annotations

import ctypes
import functools
import os
import weakref
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, Sequence

# From CL/cl.h and CL/cl_ext.h.
DEVICE_TYPE_GPU = 4
DEVICE_MAX_COMPUTE_UNITS = 0x1002
DEVICE_MAX_WORK_GROUP_SIZE = 0x1004
DEVICE_MAX_CLOCK_FREQUENCY = 0x100C
DEVICE_GLOBAL_MEM_SIZE = 0x101F
DEVICE_LOCAL_MEM_SIZE = 0x1023
DEVICE_NAME = 0x102B
DEVICE_DOUBLE_FP_CONFIG = 0x1032
DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108
PROGRAM_BUILD_LOG = 0x1183
KERNEL_NUM_ARGS = 0x1191
KERNEL_WORK_GROUP_SIZE = 0x11B0
KERNEL_SPILL_MEM_SIZE_INTEL = 0x4109

# See driver/opencl/kernel.c.
KERNEL_EXEC_INFO_DESCRIPTIONS = 0x1DB60

# See driver/compiler/compiler.h.
TRITON_OPTION = "-igcdbg-triton"

Range = c_size_t * 3
Notify = ctypes.CFUNCTYPE(None, c_char_p, c_void_p, c_size_t, c_void_p)


def _number(answer: bytes) -> int:
    return int.from_bytes(answer, "little")


def _text(answer: bytes) -> str:
    return answer.rstrip(b"\0").decode(errors="replace")


class Device:
    def __init__(self) -> None:
        self.gpu = os.environ["IGCDBG_SESSION_DEVICE"]
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        self._complaint = ""
        self._platform, self.id = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(self._platform), None)
        kind = c_uint64(DEVICE_TYPE_GPU)
        self.call("clGetDeviceIDs", self._platform, kind, 1, byref(self.id), None)
        self._notify = Notify(lambda text, *_: setattr(self, "_complaint", _text(text)))
        self.context = self.create("clCreateContext", None, 1, byref(self.id), self._notify, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.id, c_uint64(0))

        self.name = _text(self._about(DEVICE_NAME))
        self.compute_units = _number(self._about(DEVICE_MAX_COMPUTE_UNITS))
        self.clock_mhz = _number(self._about(DEVICE_MAX_CLOCK_FREQUENCY))
        self.max_group_size = _number(self._about(DEVICE_MAX_WORK_GROUP_SIZE))
        self.memory_size = _number(self._about(DEVICE_GLOBAL_MEM_SIZE))
        self.local_size = _number(self._about(DEVICE_LOCAL_MEM_SIZE))
        self.has_double = bool(_number(self._about(DEVICE_DOUBLE_FP_CONFIG)))
        self.sub_group_sizes = memoryview(self._about(DEVICE_SUB_GROUP_SIZES_INTEL)).cast("Q")

    def check(self, status: int, function: str) -> None:
        complaint, self._complaint = self._complaint, ""
        if status:
            raise RuntimeError(complaint or f"the emulated GPU failed {function} with {status}")

    def call(self, function: str, *arguments: Any) -> None:
        self.check(getattr(self.cl, function)(*arguments), function)

    def create(self, function: str, *arguments: Any) -> c_void_p:
        status = c_int()
        getattr(self.cl, function).restype = c_void_p
        handle = getattr(self.cl, function)(*arguments, byref(status))
        self.check(status.value, function)
        return c_void_p(handle)

    def query(self, function: str, *arguments: Any) -> bytes:
        size = c_size_t()
        self.call(function, *arguments, c_size_t(0), None, byref(size))
        answer = ctypes.create_string_buffer(size.value)
        self.call(function, *arguments, size, answer, None)
        return answer.raw

    def _about(self, name: int) -> bytes:
        return self.query("clGetDeviceInfo", self.id, name)

    def extension(self, name: str, result: Any, *parameters: Any) -> Any:
        find = self.cl.clGetExtensionFunctionAddressForPlatform
        find.restype = c_void_p
        return ctypes.CFUNCTYPE(result, *parameters)(find(self._platform, name.encode()))

    def allocate(self, size: int) -> int:
        """The address of that many zeros, which the host and the GPU can both use."""
        self.cl.clSVMAlloc.restype = c_void_p
        address: int = self.cl.clSVMAlloc(self.context, c_uint64(0), c_size_t(size), 0)
        if not address:
            raise MemoryError(f"the emulated GPU cannot allocate {size:,} bytes")
        return address

    def free(self, address: int) -> None:
        self.cl.clSVMFree(self.context, c_void_p(address))

    def cache_path(self, key: str) -> str | None:
        """The place for that key in igcdbg's cache, unless there is no cache."""
        path = ctypes.create_string_buffer(4096)
        find = self.extension("clGetCachePathIGCDBG", c_int, c_char_p, c_size_t, c_char_p)
        return None if find(key.encode(), len(path), path) else os.fsdecode(path.value)


@functools.lru_cache(maxsize=None)
def device() -> Device:
    return Device()


class Kernel:
    """Machine code that is loaded into the device."""

    def __init__(self, name: str, spirv: bytes, options: str) -> None:
        gpu = device()
        program = gpu.create("clCreateProgramWithIL", gpu.context, spirv, c_size_t(len(spirv)))
        try:
            words = f"{TRITON_OPTION} {options}".encode()
            if gpu.cl.clBuildProgram(program, 0, None, words, None, None):
                log = gpu.query("clGetProgramBuildInfo", program, gpu.id, PROGRAM_BUILD_LOG)
                raise RuntimeError(f"cannot build {name} for {gpu.gpu}: {_text(log).strip()}")
            self.handle = gpu.create("clCreateKernel", program, name.encode())
        finally:
            gpu.cl.clReleaseProgram(program)
        weakref.finalize(self, gpu.cl.clReleaseKernel, self.handle).atexit = False
        self.name = name
        self.argument_count = _number(gpu.query("clGetKernelInfo", self.handle, KERNEL_NUM_ARGS))
        self.spilled, self.max_group_size = (
            _number(gpu.query("clGetKernelWorkGroupInfo", self.handle, gpu.id, question))
            for question in (KERNEL_SPILL_MEM_SIZE_INTEL, KERNEL_WORK_GROUP_SIZE)
        )

    def set_pointer(self, index: int, address: int) -> None:
        device().call("clSetKernelArgSVMPointer", self.handle, index, c_void_p(address))

    def set_value(self, index: int, value: bytes) -> None:
        device().call("clSetKernelArg", self.handle, index, c_size_t(len(value)), value)

    def set_local_memory(self, index: int, size: int) -> None:
        device().call("clSetKernelArg", self.handle, index, c_size_t(size), None)

    def describe_arguments(self, descriptions: bytes) -> None:
        name, size = KERNEL_EXEC_INFO_DESCRIPTIONS, c_size_t(len(descriptions))
        device().call("clSetKernelExecInfo", self.handle, name, size, descriptions)

    def launch(self, grid: Sequence[int], group_size: int) -> None:
        """Returns when the kernel has ended. `grid` counts work-groups."""
        gpu = device()
        sizes = Range(grid[0] * group_size, grid[1], grid[2]), Range(group_size, 1, 1)
        gpu.call(
            "clEnqueueNDRangeKernel", gpu.queue, self.handle, c_uint(3), None, *sizes, 0, None, None
        )
        gpu.call("clFinish", gpu.queue)
