"""Checks what ctypes would pass on unseen: wrapped integers, and C's marks for "automatic"."""

import ctypes as c
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from . import _c

Direction = Mapping[str, Sequence[float]]


def choice(name: str, value: Any, names: Sequence[str]) -> int:
    if value not in names:
        raise ValueError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def whole(name: str, value: Any, most: int = _c.MAX_INT) -> int:
    try:
        integer = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if integer < 0:
        raise ValueError(f"{name} is negative")
    return min(integer, most)


def signed(name: str, value: Any) -> float:
    try:
        is_nan = math.isnan(value)
    except TypeError:
        raise TypeError(f"{name} must be a number, not {value!r}") from None
    if is_nan:
        raise ValueError(f"{name} is NaN")
    return float(value)


def amount(name: str, value: Any) -> float:
    if (number := signed(name, value)) < 0:
        raise ValueError(f"{name} is negative")
    return number


def ends(name: str, value: Any) -> tuple[float, ...]:
    """C takes NaN for an end that is left open."""
    if not hasattr(value, "__len__") or len(value) != 2:
        raise ValueError(f"{name} must be (low, high), with None for an open end, not {value!r}")
    return tuple(
        math.nan if end is None or signed(name, end) == open_end else float(end)
        for end, open_end in zip(value, (-math.inf, math.inf), strict=True)
    )


def along_axes(name: str, value: Any, rank: int, missing: float) -> tuple[float, ...]:
    """One number, or one an axis in NumPy's order, as x, y and z."""
    numbers = list(value) if hasattr(value, "__len__") else [value] * rank
    if len(numbers) != rank:
        raise ValueError(f"{name} has {len(numbers)} numbers, but the image has {rank} axes")
    return (*(amount(name, number) for number in reversed(numbers)), *[missing] * (3 - rank))


def convert_direction(direction: Direction | None) -> Any:
    """From the form of `Image.direction` to C's matrix, which is all zeros for None."""
    matrix = (c.c_double * 3 * 3)()
    if direction is None:
        return matrix
    if not isinstance(direction, Mapping) or direction.keys() != set("xyz"):
        raise ValueError('direction must map "x", "y" and "z" to vectors, as Image.direction does')
    for row, axis in zip(matrix, "xyz", strict=True):
        if not hasattr(vector := direction[axis], "__len__") or len(vector) != 3:
            raise ValueError(f'direction["{axis}"] must have 3 components, not {vector!r}')
        row[:] = [signed("direction", component) for component in vector]
    return matrix
