"""libkernrank, as kernrank.h declares it."""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
import struct
import weakref
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

SONAME = "libkernrank.so.0"
OK, MISS, MISMATCH, BAD_INPUT, FAILED = range(5)
NO_WINNER, OWN_AS_FAST, HOST_BOUND, UNSUITED, NOT_COMPARED = range(5)
ROLES = ("input", "output", "updated")


class Error(RuntimeError):
    """CUDA, cuBLAS or kernrank's library failed."""


class NoWinnerError(Error):
    """No winner takes the call."""


class Operand(NamedTuple):
    """A tensor of a plan. The role is "input", "output", or "updated" for an output that is read
    too. Strides count elements, and a complex tensor has a last axis for its two parts."""

    name: str
    type: str
    role: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    element_bytes: int
    bytes: int
    alignment: int
    is_complex: bool
    is_blocked: bool


class Winner(NamedTuple):
    """Times are for one call, as they were ranked; NaN if they are not known."""

    candidate: str
    time_us: float
    host_us: float
    default_us: float
    from_range: bool


class COperand(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_char_p),
        ("role", c_int32),
        ("element_bytes", c_int32),
        ("is_complex", c_int32),
        ("alignment", c_int32),
        ("block", c_int32),
        ("block_axis", c_int32),
        ("rank", c_int32),
        ("bytes", c_int64),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
    )

    def operand(self) -> Operand:
        names = (self.name.decode(), self.type.decode(), ROLES[self.role])
        layout = (tuple(self.shape[: self.rank]), tuple(self.strides[: self.rank]))
        sizes = (self.element_bytes, self.bytes, self.alignment)
        return Operand(*names, *layout, *sizes, bool(self.is_complex), bool(self.block))


class CWinner(ctypes.Structure):
    _fields_ = (
        ("candidate", c_char_p),
        ("reason", c_char_p),
        ("time_us", c_double),
        ("host_us", c_double),
        ("default_us", c_double),
        ("default_host_us", c_double),
        ("steps", c_int32),
        ("from_range", c_int32),
    )

    def winner(self) -> Winner | None:
        times = (self.time_us, self.host_us, self.default_us)
        if not self.candidate:
            return None
        return Winner(text(self.candidate), *times, bool(self.from_range))


# The type of each function's result, and those of its arguments.
FUNCTIONS = {
    "message": (c_char_p,),
    "load": (c_int, POINTER(c_char_p), POINTER(c_char_p), POINTER(c_void_p)),
    "attach": (c_int, POINTER(c_void_p)),
    "results_notices": (c_char_p, c_void_p),
    "results_problems": (c_char_p, c_void_p),
    "results_want_passes": (c_int, c_void_p),
    "results_free": (None, c_void_p),
    "plan_new": (c_int, c_void_p, c_char_p, c_int, POINTER(c_void_p)),
    "plan_free": (None, c_void_p),
    "plan_problem": (c_char_p, c_void_p),
    "plan_operand_count": (c_int, c_void_p),
    "plan_operand": (POINTER(COperand), c_void_p, c_int),
    "plan_winner": (POINTER(CWinner), c_void_p, c_int),
    "plan_run": (c_int, c_void_p, c_char_p, c_void_p),
    "plan_rehearse": (c_int, c_void_p, c_char_p, c_void_p),
    "plan_pass": (None, c_void_p, c_int),
    "plan_begin": (None, c_void_p),
    "plan_end": (None, c_void_p),
    "plan_set_own_time": (None, c_void_p, c_double),
}


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def library_folders() -> Iterator[Path]:
    """Those of the kernrank that started this process, of `make install`, of the source tree, and
    of the kernrank on the PATH."""
    for name in os.environ.get("LD_PRELOAD", "").replace(":", " ").split():
        if os.path.basename(name) == "libkernrank-preload.so":
            yield from (Path(name).parent, Path(name).parent.parent)
    package = Path(__file__).resolve().parent
    yield package
    if (package.parent / "build.am").exists():
        yield package.parents[2] / "build"
    program = shutil.which("kernrank")
    if program:
        folder = Path(program).resolve().parent
        yield from (folder, folder.parent / "lib", folder.parent / "lib64")


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    found = (str(path.resolve()) for f in library_folders() if (path := f / SONAME).exists())
    try:
        loaded = ctypes.CDLL(os.environ.get("KERNRANK_LIBRARY") or next(found, SONAME))
        for name, (result, *arguments) in FUNCTIONS.items():
            function = getattr(loaded, f"kernrank_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        advice = "put a kernrank that was built with CUDA on the PATH, or set KERNRANK_LIBRARY"
        raise Error(f"cannot load kernrank's library ({error}); {advice}") from None
    return loaded


def cublas_calls() -> int:
    """How many calls of this thread the preloaded library has seen."""
    count = getattr(ctypes.CDLL(None), "kernrank_cublas_calls", None)
    return int(count()) if count else 0


def check(status: int, place: str = "") -> None:
    if status != OK:
        kind = {MISS: NoWinnerError, MISMATCH: NoWinnerError, BAD_INPUT: ValueError}
        message = text(library().kernrank_message())
        raise kind.get(status, Error)(f"{place}: {message}" if place else message)


def c_text(word: str) -> bytes:
    if "\0" in word:
        raise ValueError(f"{word!r} holds a null character")
    return os.fsencode(word)


def c_list(words: Sequence[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * (len(words) + 1))(*map(c_text, words))


class Handle:
    """Frees what it points to when it is collected, but not at exit, when threads may still run."""

    def __init__(self, pointer: c_void_p, free: Callable[[c_void_p], None]) -> None:
        self.pointer = pointer
        weakref.finalize(self, free, pointer).atexit = False


class ResultsHandle(Handle):
    def __init__(self, pointer: c_void_p) -> None:
        super().__init__(pointer, library().kernrank_results_free)
        self.notices = text(library().kernrank_results_notices(pointer)).splitlines()
        self.problems = text(library().kernrank_results_problems(pointer)).splitlines()
        self.want_passes = bool(library().kernrank_results_want_passes(pointer))


def load(paths: Sequence[str], flags: Sequence[str]) -> ResultsHandle:
    pointer = c_void_p()
    check(library().kernrank_load(c_list(paths), c_list(flags), byref(pointer)))
    return ResultsHandle(pointer)


def attach() -> ResultsHandle:
    pointer = c_void_p()
    check(library().kernrank_attach(byref(pointer)))
    return ResultsHandle(pointer)


class PlanHandle(Handle):
    """`run` and `rehearse` take `pointer`, what `pack` makes of the addresses, and a stream."""

    def __init__(self, results: ResultsHandle, problem: str, device: int) -> None:
        c, pointer = library(), c_void_p()
        check(c.kernrank_plan_new(results.pointer, c_text(problem), device, byref(pointer)))
        super().__init__(pointer, c.kernrank_plan_free)
        self.device = device
        self.problem = text(c.kernrank_plan_problem(pointer))
        count = c.kernrank_plan_operand_count(pointer)
        self.operands: tuple[Operand, ...] = tuple(
            c.kernrank_plan_operand(pointer, number).contents.operand() for number in range(count)
        )
        eager, captured = (c.kernrank_plan_winner(pointer, how).contents for how in (0, 1))
        self.winner: Winner | None = eager.winner()
        self.graph_winner: Winner | None = captured.winner()
        self.pack = struct.Struct(f"{count}P").pack
        self.run, self.rehearse = c.kernrank_plan_run, c.kernrank_plan_rehearse
        self.count_passed = functools.partial(c.kernrank_plan_pass, pointer)
        self.begin = functools.partial(c.kernrank_plan_begin, pointer)
        self.end = functools.partial(c.kernrank_plan_end, pointer)
        self.set_own_time = functools.partial(c.kernrank_plan_set_own_time, pointer)
