"""How a tensor lies in memory, and the names of its types."""

from __future__ import annotations

from typing import NamedTuple, Sequence

# kernrank's name of each type, by that of NumPy and PyTorch.
TYPES = {
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
    "int8": "i8",
    "uint8": "u8",
    "int32": "i32",
    "int64": "i64",
    "complex64": "c32",
    "complex128": "c64",
}
LONG_NAMES = {ours: theirs for theirs, ours in TYPES.items()}
COMPLEX = {"f32": "c32", "f64": "c64"}


def type_name(dtype: object) -> str:
    """One that kernrank lacks keeps its own name."""
    name = str(dtype).rpartition(".")[2]
    return TYPES.get(name, name)


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= size
    return tuple(reversed(strides))


class Layout(NamedTuple):
    """Strides count elements."""

    type: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def axes(self) -> list[tuple[int, int]]:
        """The size and stride of each axis that is longer than 1."""
        return [axis for axis in zip(self.shape, self.strides) if axis[0] != 1]

    def storage_order(self) -> list[int] | None:
        """The axes that are longer than 1, outermost first. None if there are gaps or overlaps."""
        order = [axis for axis, size in enumerate(self.shape) if size != 1]
        order.sort(key=lambda axis: -self.strides[axis])
        gapless = dense_strides([self.shape[axis] for axis in order])
        return order if gapless == tuple(self.strides[axis] for axis in order) else None

    def is_contiguous(self) -> bool:
        order = self.storage_order()
        return order is not None and order == sorted(order)

    def transposed(self) -> Layout:
        """With the last two axes exchanged."""
        shape, strides = (axes[:-2] + axes[:-3:-1] for axes in (self.shape, self.strides))
        return Layout(self.type, shape, strides)

    def span(self) -> int:
        """Elements from the first to the end of the last."""
        return 1 + sum((size - 1) * stride for size, stride in self.axes())

    def __str__(self) -> str:
        return f"{self.type} of shape {self.shape} and strides {self.strides}"


def dense(type_: str, shape: Sequence[int]) -> Layout:
    return Layout(type_, tuple(shape), dense_strides(shape))
