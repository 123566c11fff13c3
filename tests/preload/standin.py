"""What a test's little application has at hand: the stand-in libraries, and matrices for them."""

import ctypes
import os
import sys
import threading
from ctypes import c_void_p

import cublas_calls as blas

FOLDER = os.path.join(os.environ["KERNRANK_BUILD"], "tests", "preload")
driver = ctypes.CDLL(os.environ.get("STANDIN_DRIVER", os.path.join(FOLDER, "libcuda.so.1")))
MAJOR = os.environ.get("STANDIN_MAJOR", "13")
ctypes.CDLL(os.path.join(FOLDER, f"libcublas.so.{MAJOR}"), ctypes.RTLD_GLOBAL)
handle = blas.created("cublasCreate_v2")
KEPT = []


def matrix(seed, offset=0):
    """The address of 4096 small whole floats."""
    KEPT.append(ctypes.create_string_buffer(4 * 4096 + 512))
    address = -(-ctypes.addressof(KEPT[-1]) // 256) * 256 + offset
    floats(address)[:] = [(i * seed + i // 7) % 5 for i in range(4096)]
    return address


def floats(address):
    return (ctypes.c_float * 4096).from_address(address)


def say(*words):
    sys.stdout.write(" ".join(map(str, words)) + "\n")
    sys.stdout.flush()


def setting(name, value):
    blas.call(f"cublasSet{name}", handle, c_void_p(value))


def during_next(step, work):
    """Holds up the library's next "check" or "product" until another thread has done `work`."""
    hook = c_void_p.in_dll(blas.SCOPE, f"standin_during_{step}")

    def wait():
        hook.value = None
        thread = threading.Thread(target=work)
        thread.start()
        thread.join(60)
        say("stuck" if thread.is_alive() else "done")

    KEPT.append(ctypes.CFUNCTYPE(None)(wait))
    hook.value = ctypes.cast(KEPT[-1], c_void_p).value


def gemm(m=8, n=4, k=6, name="cublasGemmEx", offset=0, lds=None, **how):
    """Prints the status, or else a checksum of the result."""
    lds = lds or (k if how.get("ta") else m, k, m)
    a, b, c = matrix(1, offset), matrix(2), matrix(3)
    try:
        blas.classic(name, handle, (m, n, k), *zip((a, b, c), lds, (100, 200, 300)), **how)
        say("answer", checksum(c))
    except RuntimeError as error:
        say("refused", str(error)[-1])


def lt(m=8, n=4, k=6, kind="f32", by_rows=False, apart=False, scheme=None, **how):
    shapes = [(m, k), (k, n), (m, n), (m, n)]
    a, b, d, c = [
        (matrix(seed), blas.layout(kind, *shape, shape[by_rows], by_rows))
        for seed, shape in enumerate(shapes, 1)
    ]
    if scheme is not None:
        how["algo"] = (ctypes.c_uint64 * 8)(99, scheme)
    blas.lt(handle, a, b, d, c if apart else d, **how)
    say("answer", checksum(d[0]))


def scaled(modes, n=4, by_rows=False, **how):
    """An fp8 product of m=16 and k=32, with these scale modes of A and B."""
    shapes = [("e4m3", 32, 16), ("e4m3", 32, n), ("bf16", 16, n)]
    a, b, d = [(matrix(1), blas.layout(*shape, shape[1 + by_rows], by_rows)) for shape in shapes]
    scales = {"scale_a": 4096, "scale_b": 8208, "a_scale_mode": modes[0], "b_scale_mode": modes[1]}
    blas.lt(handle, a, b, d, transa=1, **{**scales, **how})


def checksum(address):
    return f"sum={int(sum(x * (i % 11 + 1) for i, x in enumerate(floats(address))))}"
