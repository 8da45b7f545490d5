"""io.h, as ctypes sees it."""

import ctypes as c
import functools
import os
from typing import Any

from . import _c
from ._c import fields

UNITS = ("pm", "angstrom", "nm", "um", "mm", "cm", "inch", "m")
MASK, LABELS, REALS = range(3)


class Header(c.Structure):
    _fields_ = fields((c.c_uint32, "stamp"), (c.c_ubyte * 576, "bytes"))


class Geometry(c.Structure):
    _fields_ = fields(
        (c.c_double * 3, "spacing"),
        (c.c_int32, "unit is_placed"),
        (c.c_double * 3, "origin"),
        (c.c_double * 3 * 3, "direction"),
        (c.c_double, "frame_seconds"),
        (c.c_int32, "is_volume"),
        (Header, "header"),
    )


class Series(c.Structure):
    _fields_ = fields(
        (_c.Image, "image"), (c.c_int64, "frames frame_stride"), (Geometry, "geometry")
    )


class ReadOptions(c.Structure):
    _fields_ = fields(
        (c.c_size_t, "size"),
        (c.c_int64, "slices"),
        (c.c_int, "as_mask"),
        (c.c_char_p, "axes"),
        (c.c_int32, "threads"),
        (c.c_int64, "map_from"),
        (c.POINTER(c.c_int32), "is_z_inferred"),
    )


class Error(c.Structure):
    _fields_ = fields((c.c_char * 1024, "message"))


@functools.cache
def library() -> c.CDLL:
    """Loaded late, so that segmenting arrays needs none of the formats' libraries."""
    loaded = _c.load("libsegment-io.so")
    loaded.seg_geometry_difference.restype = c.c_char_p
    return loaded


def call(function: str, path: str | os.PathLike[str], *arguments: Any) -> None:
    """For functions that take a path first and an error last."""
    if b"\0" in (name := os.fsencode(path)):
        raise ValueError("path holds a null character")
    error = Error()
    if status := library()[function](name, *arguments, c.byref(error)):
        raise _c.ERRORS[status](f"{os.fspath(path)}: {os.fsdecode(error.message)}")
