"""Reads the tensor in a DLPack capsule. The capsule is not consumed, so it frees what it holds."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

from ._layout import Layout, dense_strides, type_name

ON_GPU = (2, 13)  # kDLCUDA and kDLCUDAManaged
KINDS = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}
KINDS.update({10: "float8_e4m3fn", 12: "float8_e5m2"})
LEGACY_STREAM = 1  # DLPack has no stream 0
READ_ONLY = 1


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device", c_int32),
        ("rank", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    def layout(self) -> Layout:
        name = KINDS.get(self.kind, f"DLPack type {self.kind}").format(self.bits)
        shape = tuple(self.shape[: self.rank])
        strides = tuple(self.strides[: self.rank]) if self.strides else dense_strides(shape)
        return Layout(type_name(name + f"x{self.lanes}" * (self.lanes != 1)), shape, strides)


class Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_int32 * 2),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def export(producer: Any, stream: int) -> tuple[object, Tensor, bool]:
    """The capsule, its tensor, and whether that is read-only. The producer makes `stream` wait for
    whatever still writes the tensor."""
    try:
        capsule = producer.__dlpack__(stream=stream or LEGACY_STREAM, max_version=(1, 0))
    except TypeError:  # one from before DLPack 1.0
        capsule = producer.__dlpack__(stream=stream or LEGACY_STREAM)
    name = capsule_name(capsule)
    address = capsule_pointer(capsule, name)
    if name == b"dltensor":
        return capsule, Tensor.from_address(address), False
    versioned = Versioned.from_address(address)
    return capsule, versioned.tensor, bool(versioned.flags & READ_ONLY)
