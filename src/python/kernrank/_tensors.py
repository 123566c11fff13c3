"""Other libraries' tensors and streams. None of those libraries is imported here."""

from __future__ import annotations

import sys
from typing import Any, Iterable, NamedTuple

from . import _dlpack, _driver
from ._layout import LONG_NAMES, Layout, dense_strides, type_name

KINDS = {"f": "float", "i": "int", "u": "uint", "c": "complex"}


class View(NamedTuple):
    layout: Layout
    address: int
    device: int
    read_only: bool = False
    owner: object = None  # keeps the memory


def is_from(tensor: object, library: str, kind: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(tensor, getattr(module, kind))


def not_on_gpu(name: str) -> ValueError:
    return ValueError(f"{name} is not in the memory of an NVIDIA GPU")


def torch_view(name: str, tensor: Any) -> View:
    """PyTorch's own exports cost several times as much, and refuse bf16 or parameters."""
    if not tensor.is_cuda:
        raise not_on_gpu(name)
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ValueError(f"{name} requires a gradient; detach it, or call under torch.no_grad()")
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError(f"{name} is a lazy view; call its resolve_conj() or resolve_neg()")
    layout = Layout(type_name(tensor.dtype), tuple(tensor.shape), tensor.stride())
    return View(layout, tensor.data_ptr(), tensor.get_device())


def dlpack_view(name: str, tensor: Any, stream: int) -> View:
    if tensor.__dlpack_device__()[0] not in _dlpack.ON_GPU:
        raise not_on_gpu(name)
    capsule, found, read_only = _dlpack.export(tensor, stream)
    read_only |= is_from(tensor, "jax", "Array")  # whose capsules do not say so
    return View(
        found.layout(), (found.data or 0) + found.byte_offset, found.device, read_only, capsule
    )


def interface_view(name: str, interface: dict[str, Any], stream: int) -> View:
    order, kind, size = interface["typestr"][0], interface["typestr"][1], interface["typestr"][2:]
    shape, steps = tuple(interface["shape"]), interface.get("strides")
    if 0 in shape:
        raise ValueError(f"{name} is empty")
    if order == ">" or kind not in KINDS or interface.get("mask") is not None:
        raise TypeError(f"{name} is masked, or its type {interface['typestr']} is not supported")
    if steps and any(step % int(size) for step in steps):
        raise ValueError(f"the strides of {name} are not whole elements")
    strides = tuple(step // int(size) for step in steps) if steps else dense_strides(shape)
    address, read_only = interface["data"]
    device = _driver.device_of(address)
    if device is None:
        raise not_on_gpu(name)
    if interface.get("stream") not in (None, stream or _dlpack.LEGACY_STREAM):
        _driver.synchronize(interface["stream"])
    layout = Layout(type_name(f"{KINDS[kind]}{8 * int(size)}"), shape, strides)
    return View(layout, address, device, read_only)


def view_of(name: str, tensor: Any, stream: int) -> View:
    if is_from(tensor, "torch", "Tensor"):
        view = torch_view(name, tensor)
    elif hasattr(tensor, "__dlpack__"):
        view = dlpack_view(name, tensor, stream)
    elif hasattr(tensor, "__cuda_array_interface__"):
        view = interface_view(name, tensor.__cuda_array_interface__, stream)
    else:
        kind = type(tensor).__name__
        raise TypeError(f"{name}, a {kind}, has neither __dlpack__ nor __cuda_array_interface__")
    if 0 in view.layout.shape:
        raise ValueError(f"{name} is empty")
    return view


def stream_number(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    number = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(number, int) or number < 0:
        raise TypeError(f"stream is {stream!r}, but must be a CUDA stream or its handle")
    return number


def stream_for(stream: object, tensors: Iterable[Any]) -> int:
    """The one that is given, else that of the first tensor to have one, else the default stream."""
    if stream is not None:
        return stream_number(stream)
    for tensor in tensors:
        if is_from(tensor, "torch", "Tensor") and tensor.is_cuda:
            return int(sys.modules["torch"]._C._cuda_getCurrentRawStream(tensor.get_device()))
        if is_from(tensor, "cupy", "ndarray"):
            return int(sys.modules["cupy"].cuda.get_current_stream(tensor.device.id).ptr)
        if not hasattr(tensor, "__dlpack__"):
            own = getattr(tensor, "__cuda_array_interface__", {}).get("stream")
            if own is not None:
                return int(own)
    return 0


def allocate(
    name: str, layout: Layout, element_bytes: int, inputs: Iterable[Any], stream: int
) -> Any:
    """A tensor of the library of the first input that can make one. Both libraries hand out memory
    that earlier work on their current stream may still use, so no other stream may write it."""
    for like in inputs:
        if is_from(like, "torch", "Tensor") or is_from(like, "cupy", "ndarray"):
            break
    else:
        raise TypeError(f"give {name}, {layout}: only PyTorch's and CuPy's results are allocated")
    if (stream or _dlpack.LEGACY_STREAM) != (stream_for(None, [like]) or _dlpack.LEGACY_STREAM):
        raise ValueError(f"give {name}, {layout}, or make the stream the current one")
    if is_from(like, "torch", "Tensor"):
        dtype = getattr(sys.modules["torch"], LONG_NAMES[layout.type])
        return like.new_empty_strided(layout.shape, layout.strides, dtype=dtype)
    cupy = sys.modules["cupy"]
    with like.device:
        memory = cupy.cuda.alloc(layout.span() * element_bytes)
    strides = tuple(stride * element_bytes for stride in layout.strides)
    return cupy.ndarray(layout.shape, LONG_NAMES[layout.type], memory, strides)
