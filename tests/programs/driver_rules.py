"""What the device refuses, and what it says of kernels. The codes are the OpenCL standard's."""

import ctypes
import os
import signal
import threading
import warnings
from contextlib import contextmanager
from ctypes import c_char_p, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
from cases import run_cases
from numpy.testing import assert_array_equal

ALLOCATION_SIZE, COMPILE_SUB_GROUP_SIZE = 0x419C, 0x410A
warnings.simplefilter("ignore", UserWarning)
flags, about = cl.mem_flags, cl.kernel_work_group_info
context = cl.create_some_context(interactive=False)
device = context.devices[0]
queue = cl.CommandQueue(context)
other = cl.Context([device])
program = cl.Program(
    context,
    """
kernel void put(global int *out, int value) { *out = value; }
kernel void stage(global int *out, local int *a)
{ local int own[4]; a[*out] = own[*out] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = *a + *own; }
__attribute__((reqd_work_group_size(8, 2, 1))) __attribute__((vec_type_hint(float4)))
kernel void table(global int *out)
{ int t[3000]; for (int i = 0; i < 3000; i++) t[i] = out[i] + i; *out = t[out[1]]; }
""",
).build()
loader = ctypes.CDLL("libOpenCL.so.1")
loader.clGetExtensionFunctionAddressForPlatform.restype = c_void_p


def intel(name, *arguments, result=ctypes.c_int):
    """Calls a function of Intel's shared memory, whose arguments all fit a pointer."""
    platform = c_void_p(device.platform.int_ptr)
    address = loader.clGetExtensionFunctionAddressForPlatform(platform, c_char_p(name.encode()))
    function = ctypes.CFUNCTYPE(result, *[c_void_p] * len(arguments))(address)
    return function(*(getattr(argument, "int_ptr", argument) for argument in arguments))


def device_memory(size):
    return intel("clDeviceMemAllocINTEL", context, device, 0, size, 0, 0, result=c_void_p)


@contextmanager
def fails_with(code):
    try:
        yield
    except cl.Error as error:
        assert error.code == getattr(cl.status_code, code), error
    else:
        raise AssertionError(f"no {code}")


def read(buffer, count=1):
    array = np.empty(count, np.int32)
    cl.enqueue_copy(queue, array, buffer)
    return array


def check_a_long_value_is_cut():
    out = cl.Buffer(context, 0, 4)
    program.put(queue, (1,), None, out, np.int64(9 << 32 | 5))
    assert read(out) == 5


def check_objects_of_another_context():
    with fails_with("INVALID_CONTEXT"):
        read(cl.Buffer(other, 0, 4))
    with fails_with("INVALID_CONTEXT"):
        program.put(cl.CommandQueue(other), (1,), None, None, np.int32(0))
    with fails_with("INVALID_CONTEXT"):
        cl.enqueue_marker(queue, wait_for=[cl.UserEvent(other)])
    pointer, size = device_memory(48), c_size_t()
    for asked, expected in (context, 48), (other, 0):
        intel(
            "clGetMemAllocInfoINTEL", asked, pointer, ALLOCATION_SIZE, 8, ctypes.addressof(size), 0
        )
        assert size.value == expected


def check_overlapping_copies():
    grid = np.arange(32, dtype=np.int32).reshape(4, 8)
    buffer = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=grid)
    box = {"src_origin": (0, 0), "region": (16, 3), "src_pitches": (32,), "dst_pitches": (32,)}
    with fails_with("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, buffer, buffer, dst_origin=(12, 1), **box)
    cl.enqueue_copy(queue, buffer, buffer, dst_origin=(16, 1), **box)
    grid[1:, 4:] = grid[:3, :4]
    assert_array_equal(read(buffer, 32), grid.ravel())
    pointer = device_memory(64)
    for distance, status in (31, cl.status_code.MEM_COPY_OVERLAP), (32, 0):
        assert (
            intel("clEnqueueMemcpyINTEL", queue, 1, pointer + distance, pointer, 32, 0, 0, 0)
            == status
        )


def check_flags():
    for parent, child in (
        (flags.READ_ONLY, flags.READ_WRITE),
        (flags.HOST_NO_ACCESS, flags.HOST_READ_ONLY),
    ):
        with fails_with("INVALID_VALUE"):
            cl.Buffer(context, parent, 256).get_sub_region(0, 128, child)
    assert (
        cl.Buffer(context, flags.READ_WRITE, 256).get_sub_region(0, 128, flags.READ_ONLY).size
        == 128
    )
    with fails_with("INVALID_VALUE"):
        both = cl.map_flags.READ | cl.map_flags.WRITE_INVALIDATE_REGION
        cl.enqueue_map_buffer(queue, cl.Buffer(context, 0, 4), both, 0, (1,), np.int32)


def check_a_command_after_a_failed_event_has_an_event():
    failed = cl.UserEvent(context)
    failed.set_status(-5)
    assert cl.enqueue_marker(queue, wait_for=[failed]).command_execution_status < 0


def check_a_blocking_free_waits_for_its_users_alone():
    pointer, host = device_memory(64), np.arange(16, dtype=np.int32)
    copy = np.zeros_like(host)
    intel("clEnqueueMemcpyINTEL", queue, 1, pointer, host.ctypes.data, 64, 0, 0, 0)
    gate = cl.UserEvent(context)
    cl.enqueue_barrier(queue, wait_for=[gate])
    intel("clEnqueueMemcpyINTEL", queue, 0, copy.ctypes.data, pointer, 64, 0, 0, 0)
    assert intel("clMemBlockingFreeINTEL", context, device_memory(4)) == 0
    threading.Timer(0.1, gate.set_status, [0]).start()
    assert intel("clMemBlockingFreeINTEL", context, pointer) == 0
    assert_array_equal(copy, host)


def check_the_host_cannot_touch_device_memory():
    pointer = device_memory(64)
    child = os.fork()
    if child == 0:
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        ctypes.c_int.from_address(pointer).value = 1
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGSEGV


def check_an_argument_that_was_released():
    unused = cl.Buffer(context, 0, 4)
    kernel = (
        cl.Program(context, "kernel void k(global int *a, global int *b) { *a = 3; }").build().k
    )
    out = cl.Buffer(context, 0, 4)
    kernel.set_args(out, unused)
    unused.release()
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    assert read(out) == 3


def check_builds_that_fail():
    with fails_with("INVALID_BUILD_OPTIONS"):
        cl.Program(context, "kernel void k() {}").build("-fno-such-thing")
    caller = "int missing(int); kernel void k(global int *a) { *a = missing(*a); }"
    with fails_with("BUILD_PROGRAM_FAILURE"):
        cl.Program(context, caller).build()
    # PyOpenCL 2022 releases the program of a failed link twice.
    part, status = cl.Program(context, caller).compile(), ctypes.c_int()
    parts, result = ctypes.byref(c_void_p(part.int_ptr)), ctypes.byref(status)
    loader.clLinkProgram(c_void_p(context.int_ptr), 0, None, b"", 1, parts, None, None, result)
    assert status.value == cl.status_code.LINK_PROGRAM_FAILURE


def check_a_library_is_one_again_from_its_binary():
    part = cl.Program(context, "int missing(int x) { return x; }").compile()
    library = cl.link_program(context, [part], options="-create-library")
    again = cl.Program(context, [device], library.binaries)
    kind = again.get_build_info(device, cl.program_build_info.BINARY_TYPE)
    assert kind == cl.program_binary_type.LIBRARY


def check_what_kernels_say():
    assert program.table.attributes == "reqd_work_group_size(8,2,1) vec_type_hint(float4)"
    assert 12000 <= program.table.get_work_group_info(about.PRIVATE_MEM_SIZE, device) < 24000
    stage = cl.Kernel(program, "stage")
    stage.set_arg(1, cl.LocalMemory(1025))
    assert 2048 + 16 <= stage.get_work_group_info(about.LOCAL_MEM_SIZE, device) <= 2048 + 64
    source = "__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global int *a) {*a = 1;}"
    large = cl.Program(context, source).build("-cl-intel-256-GRF-per-thread").k
    assert large.get_work_group_info(about.WORK_GROUP_SIZE, device) == 512
    lanes = c_size_t()
    handles = c_void_p(large.int_ptr), c_void_p(device.int_ptr)
    loader.clGetKernelSubGroupInfo(
        *handles, COMPILE_SUB_GROUP_SIZE, 0, None, 8, ctypes.byref(lanes), None
    )
    assert lanes.value == 16
    with fails_with("INVALID_WORK_GROUP_SIZE"):
        large(queue, (1024,), (1024,), cl.Buffer(context, 0, 4))


def check_kernels_see_no_feature_that_the_device_lacks():
    source = """
    #if defined __opencl_c_images || defined cl_khr_3d_image_writes || !defined cl_khr_fp16
    #error
    #endif
    kernel void k() {}
    """
    assert cl.Program(context, source).build("-cl-std=CL3.0").kernel_names == "k"


run_cases(globals())
