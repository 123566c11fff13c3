"""The little application of standin.py, with the stand-in CUPTI. Each product is two kernels."""

import ctypes
import os

import cublas_calls as blas
from standin import FOLDER, KEPT

cupti = ctypes.CDLL(os.path.join(FOLDER, "libcupti.so.13"))
if "CUDA_INJECTION64_PATH" in os.environ:
    ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()


def launch(name, microseconds=10, count=1):
    KEPT.append(name.encode())
    for _ in range(count):
        cupti.standin_launch(KEPT[-1], microseconds)


def capture(work):
    cupti.standin_capture(True)
    work()
    cupti.standin_capture(False)


def replay(count=1):
    for _ in range(count):
        cupti.standin_replay()


def product():
    launch("partial_sums", 8)
    launch("final_sums", 2)


def during_product(work):
    KEPT.append(ctypes.CFUNCTYPE(None)(work))
    hook = ctypes.c_void_p.in_dll(blas.SCOPE, "standin_during_product")
    hook.value = ctypes.cast(KEPT[-1], ctypes.c_void_p).value


during_product(product)
