"""What scripts do with the device "xpu". Each case asserts its results."""

import copy
import io
import threading

import torch

assert torch.xpu.is_available()
import triton  # noqa: E402
from kernels import add, copy_rows, gather, matmul  # noqa: E402

DEVICE = triton.runtime.driver.active.get_active_torch_device()


def plus(x, y):
    assert x.is_xpu and x.device == y.device == DEVICE
    out = torch.empty_like(x)
    add[(triton.cdiv(x.numel(), 256),)](x, y, out, x.numel(), BLOCK=256)
    return out


def ways_to_the_device():
    host = torch.arange(500.0)
    with torch.device("xpu"):
        by_default = torch.arange(500.0)
    for x in (
        torch.arange(500.0, device="xpu"),
        torch.tensor(host.tolist(), device=torch.device("xpu:0")),
        torch.as_tensor(host.numpy(), device=DEVICE),
        host.to("xpu"),
        host.to(device=DEVICE, non_blocking=True),
        host.double().to("xpu:0", torch.float32),
        host.pin_memory().xpu(),
        host.to(by_default),
        by_default,
        copy.deepcopy(by_default),
        torch.cat([by_default[:9], by_default[9:]]),
    ):
        assert torch.equal(plus(x, x).cpu(), 2 * host)
    assert host.is_cpu and not host.is_xpu and by_default.cpu().device.type == "cpu"


def default_device():
    torch.set_default_device("xpu")
    x = torch.ones(500)
    assert torch.get_default_device() == DEVICE and torch.ones(1, device="cpu").is_cpu
    torch.set_default_device(None)
    assert plus(x, x).sum() == 1000 and torch.ones(1).is_cpu


def moves_copy():
    host = torch.ones(500)
    for x in host.to("xpu"), host.xpu(), torch.as_tensor(host.numpy(), device="xpu"):
        before = x.cpu()
        add[(2,)](x, x, x.to("xpu").xpu(), 500, BLOCK=256)
        assert (host.sum(), before.sum(), x.sum()) == (500, 500, 1000)
    assert host.copy_(x).is_cpu


def host_tensors_and_views():
    whole, out = torch.arange(120.0).reshape(6, 20), torch.zeros(4, 16)
    view = whole.T[2:6]
    copy_rows[(4,)](view, out, *view.stride(), 16, 6, BLOCK=16)
    assert torch.equal(out[:, :6], view)


def bfloat16():
    a, b = torch.randint(-4, 5, (2, 32, 32), device="xpu").bfloat16()
    c = torch.empty(32, 32, device=a.device)
    matmul[(1,)](a, b, c, N=32)
    assert torch.equal(c, a.float() @ b.float())


def table_of_addresses():
    rows = [torch.full((8,), float(number), device="xpu") for number in range(3)]
    out = torch.empty(3, 8, device="xpu")
    gather[(3,)](torch.tensor([row.data_ptr() for row in rows], device="xpu"), out, BLOCK=8)
    assert out[:, 7].tolist() == [0, 1, 2] and rows[2][0] == -1


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return plus(x, x)

    @staticmethod
    def backward(context, gradient):
        return plus(gradient.contiguous(), torch.ones(500, device="xpu") * gradient)


def modules_and_gradients():
    layer = torch.nn.Linear(500, 500).to("xpu")
    norm = torch.nn.LayerNorm(500).xpu()
    assert layer.weight.is_xpu and norm.bias.device == DEVICE
    x = torch.ones(500, device="xpu", requires_grad=True)
    Double.apply(layer(x)).sum().backward()
    assert torch.allclose(x.grad, 2 * layer.weight.sum(0), atol=1e-5) and layer.bias.grad.is_xpu
    with torch.autocast("xpu"):
        assert layer(x).dtype == torch.float16
    assert layer.cpu().weight.is_cpu


@torch.library.custom_op("test::double", mutates_args=(), device_types="xpu")
def double(x: torch.Tensor) -> torch.Tensor:
    return plus(x, torch.zeros(500, device="xpu") + x)


def custom_operator():
    assert double(torch.ones(500, device="xpu")).sum() == 1000


def random_numbers():
    generator = torch.Generator(device="xpu").manual_seed(3)
    first = torch.rand(4, device="xpu", generator=generator)
    torch.xpu.manual_seed_all(3)
    assert torch.equal(first, torch.rand(4, device="xpu"))
    assert isinstance(generator, torch.Generator)


def files():
    file = io.BytesIO()
    torch.save({"x": torch.ones(500, device="xpu")}, file)
    file.seek(0)
    x = torch.load(file, map_location="xpu")["x"]
    assert plus(x, x).sum() == 1000


def the_module():
    start, end = torch.xpu.Event(enable_timing=True), torch.xpu.Event(enable_timing=True)
    with torch.xpu.device(DEVICE), torch.xpu.stream(torch.xpu.Stream()):
        start.record()
        torch.xpu.current_stream().synchronize()
        end.record()
    torch.xpu.synchronize()
    assert start.elapsed_time(end) >= 0 and torch.xpu.device_count() == 1
    assert "Data Center GPU Max" in torch.xpu.get_device_name(0)
    assert torch.xpu.get_device_properties(DEVICE).sub_group_sizes == [16, 32]
    try:
        torch.ones(1, device="xpu:1")
    except RuntimeError as error:
        assert "one GPU" in str(error)
    else:
        raise AssertionError("there is a second GPU")


def another_thread():
    made = []
    thread = threading.Thread(target=lambda: made.append(torch.ones(1, device="xpu")))
    thread.start()
    thread.join()
    assert made[0].is_xpu


for case in (
    ways_to_the_device,
    default_device,
    moves_copy,
    host_tensors_and_views,
    bfloat16,
    table_of_addresses,
    modules_and_gradients,
    custom_operator,
    random_numbers,
    files,
    the_module,
    another_thread,
):
    case()
print("all right")
