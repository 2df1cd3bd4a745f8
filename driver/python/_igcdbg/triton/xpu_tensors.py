"""Gives PyTorch the device "xpu". Its tensors are the CPU's, with a mark on their storage.

The mark passes from an operation's operands to its results. It makes `.to()` and `.cpu()` copy when
they would on a GPU, and is what the program sees in `.device`. PyTorch's own code sees the CPU.
"""

from __future__ import annotations

import functools
import sys
import threading
from typing import Any, Iterator

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device

from ..wrapping import wrap
from . import limits, pytorch, xpu_module

XPU = torch.device("xpu", 0)
MARK = "_igcdbg_is_on_xpu"
# What a marked tensor answers.
PROPERTIES = {
    torch.Tensor.device.__get__: XPU,
    torch.Tensor.is_xpu.__get__: True,
    torch.Tensor.is_cpu.__get__: False,
    torch.Tensor.get_device: 0,
}
MOVES = (torch.Tensor.to, torch.Tensor.type_as, torch.as_tensor, torch.asarray)
BACKWARD = (torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad)

_current = threading.local()


def _tensors(*values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        # A list of numbers may be long.
        elif isinstance(value, (list, tuple)) and value and not isinstance(value[0], (int, float)):
            yield from _tensors(*value)


def _storage(tensor: Any) -> Any:
    """None for the kinds of tensor that have none."""
    try:
        with torch._C.DisableTorchFunction():
            return tensor.untyped_storage()
    except (RuntimeError, NotImplementedError):
        return None


def is_marked(tensor: Any) -> bool:
    return hasattr(_storage(tensor), MARK)


def _mark(results: Any, operands: list[Any]) -> None:
    """A result that is a view of an operand stays where that is."""
    for tensor in _tensors(results):
        storage = _storage(tensor)
        if storage is not None and not any(storage is _storage(each) for each in operands):
            setattr(storage, MARK, True)
            limits.check_size(tensor.shape)


def _names_xpu(device: Any) -> bool:
    is_device = isinstance(device, (str, torch.device))
    if is_device and str(device).partition(":")[0] == "xpu" or type(device) is int:
        pytorch.check_index(device)
        return True
    return False


def _is_asked_by_torch() -> bool:
    frame: Any = sys._getframe()
    while frame.f_globals.get("__name__") in (__name__, _device.__name__):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith("torch.")


def _redirect(function: Any, arguments: list[Any], keywords: dict[str, Any]) -> bool | None:
    """Puts the CPU for the GPU. Returns whether the result goes to the GPU, if the call says."""
    # The mode of torch.set_default_device goes below all others, so it has not had its turn.
    if keywords.get("device") is None and function in _device._device_constructors():
        keywords["device"] = _device.CURRENT_DEVICE
    if keywords.get("device") is not None:
        is_xpu = _names_xpu(keywords["device"])
        keywords["device"] = "cpu" if is_xpu else keywords["device"]
        return is_xpu
    if function in (torch.Tensor.to, torch.Tensor.type_as) and len(arguments) > 1:
        target = arguments[1]
        if isinstance(target, torch.Tensor):
            return is_marked(target)
        if isinstance(target, (str, torch.device, int)):
            arguments[1] = "cpu" if _names_xpu(target) else target
            return _names_xpu(target)
    return None


def _move(source: Any, result: Any, to_xpu: bool) -> Any:
    """Between the host and a GPU there is always a copy."""
    is_tensor = isinstance(source, torch.Tensor)
    if (is_tensor and is_marked(source)) == to_xpu:
        return result
    return result.clone() if not is_tensor or _storage(result) is _storage(source) else result


class _Mode(TorchFunctionMode):
    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        arguments, keywords = list(args), dict(kwargs or {})
        # torch.compile traces this method, and could not follow the marks.
        if torch.compiler.is_compiling():
            if str(keywords.get("device")).startswith("xpu"):
                keywords["device"] = "cpu"
            return function(*arguments, **keywords)
        if function in PROPERTIES and is_marked(arguments[0]) and not _is_asked_by_torch():
            return PROPERTIES[function]
        if function in (torch.device, torch._C._nn._parse_to):
            return function(*arguments, **keywords)
        if function is torch.Tensor.xpu:
            function, arguments, keywords = torch.Tensor.to, arguments[:1], {"device": XPU}
        elif function is torch.Tensor.cpu:
            function, keywords["device"] = torch.Tensor.to, "cpu"
        elif function is torch.Tensor.pin_memory:
            function, arguments = torch.Tensor.clone, arguments[:1]
        keywords.pop("pin_memory", None)
        to_xpu = _redirect(function, arguments, keywords)
        operands = list(_tensors(*arguments, *keywords.values()))
        on_xpu = any(map(is_marked, operands)) if to_xpu is None else to_xpu
        if function in BACKWARD:
            _current.is_backward_on_xpu = on_xpu
        result = function(*arguments, **keywords)
        if to_xpu is not None and function in MOVES and arguments:
            result = _move(arguments[0], result, to_xpu)
        if on_xpu:
            _mark(result, operands)
        return result


def _in_mode(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """A new thread has no mode, and a mode is off during a call that it handles. Such a call may
    lead back to the program: to a `backward`, a hook or an operator of its own."""
    with _Mode():
        return function(*arguments, **keywords)


def _backward(apply: Any, context: Any, *gradients: Any) -> Any:
    if getattr(_current, "is_backward_on_xpu", False):
        _mark(gradients, [])
    return apply(context, *gradients)


def _register_kernel(register: Any, operator: Any, devices: Any, function: Any = None) -> Any:
    if devices is not None:
        names = [devices] if isinstance(devices, str) else devices
        devices = sorted({"cpu" if name == "xpu" else name for name in names})

    def add(kernel: Any) -> Any:
        register(operator, devices, functools.partial(_in_mode, kernel))
        return kernel

    return add(function) if function else add


def _restore(storage: Any, location: str) -> Any:
    if not _names_xpu(location):
        return None
    setattr(storage, MARK, True)
    return storage


def _autocast(
    init: Any, self: Any, device_type: str, dtype: Any = None, *rest: Any, **more: Any
) -> None:
    if device_type == "xpu":
        device_type, dtype = "cpu", dtype or torch.get_autocast_dtype("xpu")
    init(self, device_type, dtype, *rest, **more)


def _replace_generator() -> None:
    """Its constructor is not among the calls that a mode sees."""
    own: Any = torch.Generator

    class AnyGenerator(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, own) if cls is Generator else super().__instancecheck__(value)

    class Generator(own, metaclass=AnyGenerator):
        def __new__(cls, device: Any = "cpu") -> Any:
            return own.__new__(
                own if cls is Generator else cls, "cpu" if _names_xpu(device) else device
            )

    torch.Generator = Generator


@functools.lru_cache(maxsize=None)
def install() -> None:
    xpu_module.install()
    # This mode goes below any that the program has entered.
    entered = [torch.overrides._pop_mode() for _ in range(torch._C._len_torch_function_stack())]
    for mode in (_Mode(), *reversed(entered)):
        torch.overrides._push_mode(mode)
    _replace_generator()
    wrap(torch.autocast, "__init__", _autocast)
    # For torch.load. It asks in order of priority, and its own for GPUs begin at 20.
    torch.serialization.register_package(19, lambda storage: None, _restore)
    wrap(torch.autograd.function.BackwardCFunction, "apply", _backward)
    wrap(torch.autograd, "_engine_run_backward", _in_mode)
    wrap(torch.library.CustomOpDef, "register_kernel", _register_kernel)
    wrap(threading.Thread, "_bootstrap_inner", _in_mode)
