"""The OpenCL API as PyOpenCL programs use it. NumPy gives the expected values."""

import ctypes
import os
import struct
import threading
import warnings
from contextlib import contextmanager

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.clmath
import pyopencl.scan
from cases import run_cases
from numpy.testing import assert_allclose, assert_array_equal

warnings.simplefilter("error", cl.CompilerWarning)
flags = cl.mem_flags
context = cl.create_some_context(interactive=False)
device = context.devices[0]
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
program = cl.Program(
    context,
    """
kernel void scale(global int *a, int factor) { a[get_global_id(0)] *= factor; }

kernel void ids(global int *out)
{
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
        get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(2);
}

struct mixed { char c; long l; short s; };
kernel void values(global long *out, char c, struct mixed m, int unused, int3 v, global int *none)
{
    out[0] = c; out[1] = m.c; out[2] = m.l; out[3] = m.s; out[4] = v.z; out[5] = none == 0;
}

__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void reverse(global int *a, local char *small, local int *large)
{
    int i = get_local_id(0);
    small[i] = i;
    large[i] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = large[small[15 - i]];
}
""",
).build()
numbers = np.arange(256, dtype=np.int32)


def upload(array):
    return cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=array)


def download(buffer, dtype=np.int32):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array


def scale(buffer, factor, on=queue, count=256, **options):
    return program.scale(on, (count,), None, buffer, np.int32(factor), **options)


@contextmanager
def fails_with(code):
    try:
        yield
    except cl.Error as error:
        assert error.code == getattr(cl.status_code, code), error
    else:
        raise AssertionError(f"no {code}")


def check_sub_buffers():
    whole = upload(numbers)
    part = whole.get_sub_region(128, 256)
    scale(part, -1, count=64)
    assert_array_equal(download(whole), np.where((numbers >= 32) & (numbers < 96), -1, 1) * numbers)
    del whole
    assert_array_equal(download(part), -numbers[32:96])
    with fails_with("MISALIGNED_SUB_BUFFER_OFFSET"):
        upload(numbers).get_sub_region(4, 4)


def check_mapping():
    for placement in (flags.COPY_HOST_PTR, flags.USE_HOST_PTR):
        buffer = cl.Buffer(context, placement, hostbuf=numbers.copy())
        scale(buffer, 2)
        access = cl.map_flags.READ | cl.map_flags.WRITE
        mapped, _ = cl.enqueue_map_buffer(queue, buffer, access, 40, (5,), np.int32)
        assert_array_equal(mapped, 2 * numbers[10:15])
        mapped[:] = 1
        mapped.base.release(queue)
        scale(buffer, 3)
        assert_array_equal(download(buffer)[9:16], [54, 3, 3, 3, 3, 3, 90])


def check_copy_and_fill():
    source, target = upload(numbers), upload(numbers)
    cl.enqueue_fill_buffer(queue, target, np.array([7, 8], np.int32), 8, 40)
    cl.enqueue_copy(queue, target, source, byte_count=8, src_offset=400, dst_offset=0)
    assert_array_equal(download(target)[:14], [100, 101, *[7, 8] * 5, 12, 13])
    with fails_with("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, source, source, byte_count=8, src_offset=0, dst_offset=4)
    with fails_with("INVALID_VALUE"):
        cl.enqueue_copy(queue, np.empty(257, np.int32), source)


def check_rectangles():
    cube = numbers.reshape(4, 8, 8)
    box = {"region": (12, 2, 2), "buffer_pitches": (32, 256), "host_origin": (0, 0, 0)}
    buffer, other, part = upload(cube), upload(0 * cube), np.zeros((2, 2, 3), np.int32)
    cl.enqueue_copy(queue, part, buffer, buffer_origin=(4, 5, 1), **box)
    assert_array_equal(part, cube[1:3, 5:7, 1:4])
    cl.enqueue_copy(queue, other, part, buffer_origin=(20, 6, 2), **box)
    corner = {"src_origin": (0, 1), "dst_origin": (4, 0), "region": (8, 3)}
    cl.enqueue_copy(queue, other, buffer, src_pitches=(32,), dst_pitches=(32,), **corner)
    expected = 0 * cube
    expected[2:, 6:, 5:] = part
    expected[0, :3, 1:3] = cube[0, 1:4, :2]
    assert_array_equal(download(other), expected.ravel())
    with fails_with("INVALID_VALUE"):
        cl.enqueue_copy(queue, part, buffer, buffer_origin=(24, 6, 2), **box)


def check_ranges():
    z, y, x = np.mgrid[3:6, 2:12, 1:15]
    for groups in (None, (7, 5, 1), (2, 2, 3)):
        out = cl.Buffer(context, flags.WRITE_ONLY, 4 * x.size)
        program.ids(queue, (14, 10, 3), groups, out, global_offset=(1, 2, 3))
        assert_array_equal(download(out), (x + 100 * y + 10000 * z).ravel())
    with fails_with("INVALID_WORK_GROUP_SIZE"):
        program.ids(queue, (14,), (4,), out)


def check_arguments():
    out = cl.Buffer(context, flags.WRITE_ONLY, 48)
    mixed = struct.pack("bqh6x", -2, 2**40, -4)
    vector = cl.cltypes.make_int3(5, 6, 7)
    program.values(queue, (1,), None, out, np.int8(-1), mixed, np.int32(0), vector, None)
    assert_array_equal(download(out, np.int64), [-1, -2, 2**40, -4, 7, 1])
    with fails_with("INVALID_ARG_SIZE"):
        program.scale.set_arg(1, np.int16(1))
    with fails_with("INVALID_KERNEL_ARGS"):
        cl.enqueue_nd_range_kernel(queue, cl.Kernel(program, "scale"), (1,), None)
    assert program.values.get_arg_info(4, cl.kernel_arg_info.NAME) == "v"
    assert program.values.get_arg_info(4, cl.kernel_arg_info.TYPE_NAME) == "int3"


def check_local_arguments():
    buffer = upload(numbers)
    program.reverse(queue, (256,), None, buffer, cl.LocalMemory(17), cl.LocalMemory(64))
    assert_array_equal(download(buffer), numbers.reshape(16, 16)[:, ::-1].ravel())


def check_a_user_event_holds_commands_back():
    buffer, gate, called = upload(numbers), cl.UserEvent(context), threading.Event()
    held = cl.CommandQueue(context)
    scale(buffer, 2, on=held, wait_for=[gate])
    last = scale(buffer, 3, on=held)
    last.set_callback(cl.command_execution_status.COMPLETE, lambda status: called.set())
    assert_array_equal(download(buffer), numbers)
    threading.Thread(target=gate.set_status, args=[cl.command_execution_status.COMPLETE]).start()
    held.finish()
    assert_array_equal(download(buffer), 6 * numbers)
    assert called.wait(60)


def check_an_unordered_queue_goes_past_a_waiting_command():
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    free = cl.CommandQueue(context, properties=unordered)
    buffer, gate = upload(numbers), cl.UserEvent(context)
    waiting = scale(buffer, 2, on=free, wait_for=[gate])
    scale(buffer, 3, on=free).wait()
    gate.set_status(-1)
    with fails_with("EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
        waiting.wait()
    assert_array_equal(download(buffer), 3 * numbers)


def check_profiling():
    first, second = (scale(upload(numbers), 2).profile for _ in range(2))
    assert 0 < first.queued <= first.submit <= first.start < first.end <= second.start


def check_binaries():
    again = cl.Program(context, [device], program.binaries).build()
    buffer = upload(numbers)
    again.scale(queue, (256,), None, buffer, np.int32(5))
    assert_array_equal(download(buffer), 5 * numbers)
    assert again.kernel_names == "scale;ids;values;reverse"
    with fails_with("INVALID_BINARY"):
        cl.Program(context, [device], [program.binaries[0][:1000]])


def check_compile_and_link():
    header = cl.Program(context, "int twice(int x);")
    caller = '#include "lib/twice.h"\nkernel void k(global int *a) { a[1] = twice(a[1]) + BIAS; }'
    objects = [
        cl.Program(context, caller).compile("-DBIAS=40", headers=[("lib/twice.h", header)]),
        cl.Program(context, "int twice(int x) { return 2 * x; }").compile(),
    ]
    library = cl.link_program(context, objects[1:], options="-create-library")
    buffer = upload(numbers)
    cl.link_program(context, [objects[0], library]).k(queue, (1,), None, buffer)
    assert download(buffer)[1] == 42


def check_shared_virtual_memory():
    array = cl.fsvm_empty(context, 256, np.int32)
    cl.enqueue_copy(queue, cl.SVM(array), numbers)
    scale(cl.SVM(array[128:]), 2, count=128).wait()
    assert_array_equal(array, np.where(numbers < 128, 1, 2) * numbers)


def check_threads():
    buffers = [upload(numbers) for _ in range(4)]

    def work(buffer):
        own_queue, kernel = cl.CommandQueue(context), cl.Kernel(program, "scale")
        for _ in range(20):
            kernel(own_queue, (256,), None, buffer, np.int32(2)).wait()

    threads = [threading.Thread(target=work, args=[buffer]) for buffer in buffers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for buffer in buffers:
        assert_array_equal(download(buffer), numbers << 20)


def check_a_forked_child_cannot_free_its_parents_memory():
    buffer = upload(numbers)
    child = os.fork()
    if child == 0:
        buffer.release()
        os._exit(0)
    os.waitpid(child, 0)
    scale(buffer, 2)
    assert_array_equal(download(buffer), 2 * numbers)


def check_arrays():
    host = np.random.default_rng(1).random(3001, np.float32)
    array = cl.array.to_device(queue, host)
    assert_allclose(cl.clmath.sin(2 * array).get(), np.sin(2 * host), atol=1e-6)
    assert_allclose(cl.array.dot(array, array).get(), host @ host, rtol=1e-5)
    assert_array_equal(cl.array.cumsum(cl.array.to_device(queue, numbers)).get(), numbers.cumsum())


def check_pvc_has_no_images():
    assert not device.image_support
    pixels = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    with fails_with("INVALID_OPERATION"):
        cl.Image(context, flags.READ_ONLY, pixels, shape=(4, 4))


def check_no_dispatch_entry_is_null():
    table = ctypes.c_void_p.from_address(device.int_ptr).value
    # OpenCL 3.0's table ends with clSetContextDestructorCallback, its 149th entry.
    assert all((ctypes.c_void_p * 149).from_address(table))


run_cases(globals())
