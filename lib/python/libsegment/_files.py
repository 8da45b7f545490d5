"""Reading and writing, through libsegment-io."""

import ctypes as c
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c, _c_io
from ._arrays import plain_view, wrap
from ._image import Image
from ._values import along_axes, choice, whole

FilePath = str | os.PathLike[str]


class Samples:
    """Owns what the library has read, for as long as an array refers to it."""

    def __init__(self) -> None:
        self.series = _c_io.Series()
        self.free = _c_io.library().seg_io_free
        self.image = c.byref(self.series.image)

    def __del__(self) -> None:
        self.free(self.image)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        series, image = self.series, self.series.image
        return {
            "version": 3,
            "data": (image.data, False),
            "typestr": np.dtype(_c.TYPES[image.type]).str,
            "shape": (series.frames, *image.size[::-1], image.channels),
            "strides": (series.frame_stride, *image.stride[::-1], image.channel_stride),
        }


def read(
    path: FilePath,
    *,
    slices: int | None = None,
    axes: str | None = None,
    as_mask: bool = False,
    mapped: bool = False,
    threads: int | None = None,
) -> Image:
    """Reads a file, or a folder of slices.

    `slices` cuts a tall picture into a stack, and `axes` overrules what the file says of its axes.
    With `as_mask`, transparent pixels are 0 and lossy formats are refused. With `mapped`, an
    uncompressed file is not loaded, and the array is read-only.
    """
    os.stat(path)  # for Python's own FileNotFoundError
    options = _c.with_defaults(_c_io.ReadOptions, _c_io.library().seg_read_options_init)
    options.slices = _c.AUTO if slices is None else whole("slices", slices)
    options.threads = _c.AUTO if threads is None else whole("threads", threads)
    options.as_mask = bool(as_mask)
    options.map_from = bool(mapped)
    options.axes = axes and axes.lower().encode()
    is_z_inferred = c.c_int32()
    options.is_z_inferred = c.pointer(is_z_inferred)
    samples = Samples()
    series = samples.series
    _c_io.call("seg_io_read_series", path, c.byref(options), c.byref(series))
    array = np.asarray(samples)
    if mapped:
        array.flags.writeable = False
    absent = tuple(axis for axis in (0, 1, 4) if array.shape[axis] == 1)
    names = "".join(letter for axis, letter in enumerate("tzyxc") if axis not in absent)
    sides = tuple(series.image.spacing[: 2 + ("z" in names)][::-1])
    geometry = _c_io.Geometry.from_buffer_copy(series.geometry)
    spacing = sides if any(geometry.spacing) else None
    return Image(array.squeeze(absent), names, spacing, geometry, bool(is_z_inferred))


def geometry_for(
    shape: tuple[int, ...], like: Image | None, spacing: Any, unit: str | None
) -> _c_io.Geometry:
    geometry = _c_io.Geometry.from_buffer_copy(like._geometry) if like else _c_io.Geometry()
    if like:
        sides = zip(like.array.shape, like.axes, strict=True)
        if shape != (theirs := tuple(side for side, axis in sides if axis in "zyx")):
            raise ValueError(f"the mask has the shape {shape}, but like has {theirs}")
    if spacing is not None:
        geometry.spacing = along_axes("spacing", spacing, len(shape), geometry.spacing[2])
        if not all(0 < side < np.inf for side in geometry.spacing[: len(shape)]):
            raise ValueError("spacing must be positive and finite")
    if unit is not None:
        geometry.unit = 1 + choice("unit", unit, _c_io.UNITS)
    return geometry


def as_stored(array: NDArray[Any]) -> tuple[NDArray[Any], int]:
    if array.dtype == bool:
        return array, _c_io.MASK
    if array.dtype.kind == "f":
        return array.astype(np.float32, copy=False), _c_io.REALS
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return array, _c_io.LABELS
    if not 0 <= array.min(initial=0) <= (highest := array.max(initial=0)) < 2**32:
        raise ValueError("labels must be whole numbers from 0 to 2**32 - 1")
    return array.astype(np.min_scalar_type(highest), copy=False), _c_io.LABELS


def write(
    path: FilePath,
    mask: Any,
    *,
    like: Image | None = None,
    spacing: Any = None,
    unit: str | None = None,
    threads: int | None = None,
) -> None:
    """Writes a mask, labels or a distance in the extension's format, whole or not at all.

    Booleans are a mask, integers keep their values, and floats become float32. `like` lends its
    geometry, and if it has time points, the first axis of `mask` may be time too.
    """
    like = like or (mask if isinstance(mask, Image) else None)
    array, content = as_stored(wrap(mask, "mask").to_numpy())
    has_time = like and "t" in like.axes and array.ndim == len(like.axes.replace("c", ""))
    frames = array if has_time else array[None]
    first = plain_view(frames[0], "mask")
    geometry = geometry_for(first.shape, like, spacing, unit)
    series = _c_io.Series(first.c, len(frames), frames.strides[0], geometry)
    count = _c.AUTO if threads is None else whole("threads", threads)
    _c_io.call("seg_io_write_on_threads", path, c.byref(series), content, count)
