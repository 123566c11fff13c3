"""The few calls of CUDA's driver that Python makes itself."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from ctypes import byref, c_int, c_void_p
from typing import Iterator

from ._library import Error

DEVICE_ORDINAL = 9  # a CUpointer_attribute
RELAXED = 2  # a CUstreamCaptureMode


@functools.lru_cache(maxsize=None)
def driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Error(f"there is no CUDA driver: {error}") from None


def current_device() -> int:
    """That of the thread's context, or 0 if it has none."""
    number = c_int()
    with contextlib.suppress(Error):
        return 0 if driver().cuCtxGetDevice(byref(number)) else number.value
    return 0


def device_of(address: int) -> int | None:
    """None unless the address is of a GPU's memory."""
    number = c_int()
    failed = driver().cuPointerGetAttribute(byref(number), DEVICE_ORDINAL, c_void_p(address))
    return None if failed else number.value


def synchronize(stream: int) -> None:
    status = driver().cuStreamSynchronize(c_void_p(stream))
    if status:
        raise Error(f"waiting for stream {stream:#x} failed with CUDA error {status}")


@contextlib.contextmanager
def beside_captures() -> Iterator[None]:
    """Lets this thread wait for the GPU without breaking a capture on some other stream."""
    mode = c_int(RELAXED)
    driver().cuThreadExchangeStreamCaptureMode(byref(mode))
    try:
        yield
    finally:
        driver().cuThreadExchangeStreamCaptureMode(byref(mode))
