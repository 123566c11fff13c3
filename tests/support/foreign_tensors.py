"""Tensors of no library that kernrank knows, in the memory of the stand-in driver."""

import ctypes
import math
from ctypes import c_char_p, c_int64, c_void_p

from kernrank import _dlpack
from standin import floats, matrix

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Array:
    """Has __cuda_array_interface__."""

    def __init__(self, *shape, typestr="<f4", seed=1, offset=0, read_only=False, **more):
        self.address, self.shape = matrix(seed, offset), shape
        members = {"shape": shape, "typestr": typestr, "data": (self.address, read_only)}
        self.__cuda_array_interface__ = {"version": 3, **members, **more}

    def values(self):
        return floats(self.address)[: math.prod(self.shape)]


class Exporter:
    """Has DLPack, in the form from before 1.0 unless it has flags. It is of bf16 by default."""

    def __init__(self, *shape, kind=4, bits=16, device=(2, 0), flags=None):
        self.address, self.device, self.flags, self.streams = matrix(1), device, flags, []
        sizes = (c_int64 * len(shape))(*shape)
        tensor = _dlpack.Tensor(self.address - 256, *device, len(shape), kind, bits, 1, sizes)
        tensor.byte_offset = 256
        self.kept = sizes
        self.whole = _dlpack.Versioned((1, 0), flags=flags or 0, tensor=tensor)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream, **newer):
        if newer and self.flags is None:
            raise TypeError("unexpected keyword")
        self.streams.append(stream)
        if self.flags is None:
            return new_capsule(ctypes.addressof(self.whole.tensor), b"dltensor", None)
        return new_capsule(ctypes.addressof(self.whole), b"dltensor_versioned", None)
