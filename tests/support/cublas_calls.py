"""Calls cuBLAS as a linked program does: by looking each function up in the global scope.

Matrices are addresses. Load the library with RTLD_GLOBAL first.
"""

import ctypes
import struct
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p

SCOPE = ctypes.CDLL(None)
TYPES = {
    "f32": 0,
    "f64": 1,
    "f16": 2,
    "i8": 3,
    "c32": 4,
    "c64": 5,
    "i32": 10,
    "bf16": 14,
    "e4m3": 28,
}
COMPUTE = {"f16": 64, "f32": 68, "pedantic": 69, "f64": 70, "i32": 72, "tf32": 77, "emulated": 78}
TYPED = {"H": "f16", "S": "f32", "D": "f64", "C": "c32", "Z": "c64"}
SCALARS = {"f16": "e", "f32": "f", "f64": "d", "c32": "ff", "c64": "dd", "i32": "i"}
ENTRY_POINTS = [
    name + suffix
    for name in [f"cublas{letter}gemm" + "_v2" * (letter != "H") for letter in TYPED]
    + [f"cublas{letter}gemmStridedBatched" for letter in TYPED]
    + ["cublasSgemmEx", "cublasGemmEx", "cublasGemmStridedBatchedEx"]
    for suffix in ("", "_64")
]
LT_ATTRIBUTES = {
    "pointer_mode": (2, c_int),
    "transa": (3, c_int),
    "transb": (4, c_int),
    "epilogue": (7, c_int),
    "bias": (8, c_void_p),
    "aux_ld": (12, c_int64),
    "sm_count": (15, c_int),
    "scale_a": (17, c_void_p),
    "scale_b": (18, c_void_p),
    "scale_d": (20, c_void_p),
    "fast": (25, ctypes.c_int8),
    "in_counters": (29, c_void_p),
    "out_counters": (30, c_void_p),
    "a_scale_mode": (31, c_int),
    "b_scale_mode": (32, c_int),
    "aux_scale_mode": (35, c_int),
    "emulation": (38, c_void_p),
    "batch_invariance": (41, c_int),
}


def call(name, *arguments):
    status = getattr(SCOPE, name)(*arguments)
    if status:
        raise RuntimeError(f"{name}: status {status}")


def created(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def scalar(value, kind):
    """A value becomes bytes on the host; a c_void_p stays a pointer to the device."""
    if isinstance(value, c_void_p):
        return value
    form = SCALARS[kind]
    return struct.pack(form, *(value, 0)[: len(form)])


def classic(name, handle, sizes, a, b, c, **how):
    """Each matrix is (address, leading dimension, stride)."""
    integer = c_int64 if name.endswith("_64") else c_int
    typed = TYPED.get(name[len("cublas")])
    kind, compute = how.get("type", typed or "f32"), how.get("compute", "f32")
    scale = typed or (compute if compute in SCALARS else "f32")

    def matrix(address, ld, stride=0, its_type=kind):
        words = [c_void_p(address), *[TYPES[its_type]] * ("Ex" in name), integer(ld)]
        return words + [c_int64(stride)] * ("Strided" in name)

    call(
        name,
        handle,
        how.get("ta", 0),
        how.get("tb", 0),
        *map(integer, sizes),
        scalar(how.get("alpha", 1), scale),
        *matrix(*a),
        *matrix(*b),
        scalar(how.get("beta", 0), scale),
        *matrix(*c, its_type=how.get("result", kind)),
        *[integer(how.get("batch", 1))] * ("Strided" in name),
        *[COMPUTE[compute], how.get("algo", -1)] * (typed is None),
    )


def layout(kind, rows, columns, ld, by_rows=False):
    made = created("cublasLtMatrixLayoutCreate", TYPES[kind], *map(c_int64, (rows, columns, ld)))
    call("cublasLtMatrixLayoutSetAttribute", made, 1, byref(c_int(by_rows)), c_size_t(4))
    return made


def lt(handle, a, b, d, c=None, **how):
    """Each matrix is (address, layout). Further keywords are attributes of the operation."""
    operation = created("cublasLtMatmulDescCreate", COMPUTE[how.get("compute", "f32")], 0)
    for key, (number, kind) in LT_ATTRIBUTES.items():
        if key in how:
            size = c_size_t(ctypes.sizeof(kind))
            call("cublasLtMatmulDescSetAttribute", operation, number, byref(kind(how[key])), size)
    workspace, size = how.get("workspace", (0, 0))
    a, b, c, d = [(c_void_p(address), form) for address, form in (a, b, c or d, d)]
    alpha, beta = scalar(how.get("alpha", 1), "f32"), scalar(how.get("beta", 0), "f32")
    last = how.get("algo"), c_void_p(workspace), c_size_t(size), c_void_p(how.get("stream", 0))
    call("cublasLtMatmul", handle, operation, alpha, *a, *b, beta, *c, *d, *last)
    call("cublasLtMatmulDescDestroy", operation)
