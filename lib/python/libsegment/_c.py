"""segment.h and cuda.h, as ctypes sees them."""

import ctypes as c
from pathlib import Path
from typing import Any

AUTO = -1
MAX_PHASES = 8
MAX_INT = 2**31 - 1
OK, ARGUMENT, MEMORY, NO_DEVICE, DEVICE, FILE, CANCELLED = range(7)

# In the order of the C enums.
TYPES = (
    *("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"),
    *("float32", "float64"),
)
DEVICES = ("auto", "cpu", "cuda")
MODELS = ("morph-chan-vese", "chan-vese", "geodesic", "threshold")
STARTS = ("auto", "checkerboard", "disk")
FOREGROUNDS = ("bright", "dark", "start", "auto")
BORDERS = ("replicate", "zero")
STOPS = ("running", "converged", "cycle", "limit")


class DeviceError(RuntimeError):
    """No GPU can be used, or a CUDA call failed."""


ERRORS: dict[int, type[Exception]] = {
    ARGUMENT: ValueError,
    MEMORY: MemoryError,
    NO_DEVICE: DeviceError,
    DEVICE: DeviceError,
    FILE: OSError,
    CANCELLED: InterruptedError,
}


def fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Image(c.Structure):
    _fields_ = fields(
        (c.c_void_p, "data"),
        (c.c_int, "type memory"),
        (c.c_int64 * 3, "size"),
        (c.c_int64, "channels"),
        (c.c_int64 * 3, "stride"),
        (c.c_int64, "channel_stride"),
        (c.c_double * 3, "spacing"),
    )


class Allocator(c.Structure):
    _fields_ = fields((c.c_void_p, "allocate release user"))


class ContextOptions(c.Structure):
    _fields_ = fields(
        (c.c_size_t, "size"), (c.c_int, "device gpu threads"), (Allocator, "allocator")
    )


class Seed(c.Structure):
    _fields_ = fields((c.c_int64 * 3, "position"), (c.c_double, "radius"))


class Options(c.Structure):
    _fields_ = fields(
        (c.c_size_t, "size"),
        (c.c_int, "model start"),
        (c.POINTER(Image), "start_mask roi"),
        (c.c_int, "foreground border"),
        (c.c_double, "smoothing lambda_in lambda_out"),
        (c.c_int32, "iterations max_iterations"),
        (c.c_void_p, "progress cancel user"),
        (c.c_int32, "per_slice phases"),
        (c.c_double, "local_radius min_contrast level"),
        (c.c_double * 2, "clamp"),
        (c.POINTER(c.c_double), "channel_weights"),
        (c.c_int32, "channel_weight_count measure_energy"),
        (c.POINTER(Seed), "seeds"),
        (c.c_int32, "seed_count keep_apart"),
        (c.c_double * 2, "threshold_range"),
        (c.POINTER(Image), "edge_map"),
        (c.c_double, "balloon edge_sigma edge_threshold"),
        (c.c_double * 3 * 3, "direction"),
        (c.c_uint32, "selected_phases"),
    )


class Result(c.Structure):
    _fields_ = fields(
        (c.c_int, "stop iterations"),
        (c.c_int64, "foreground_voxels roi_voxels"),
        (c.c_double, "foreground_mean background_mean volume"),
        (c.c_double * 2, "range"),
        (c.c_double, "start_threshold smoothing"),
        (c.c_int32, "revision device phases"),
        (c.c_int64 * MAX_PHASES, "phase_voxels"),
        (c.c_double * MAX_PHASES, "phase_means"),
        (c.c_double, "lambda_in lambda_out local_radius min_contrast"),
        (c.POINTER(c.c_double), "channel_weights"),
        (c.c_double, "noise contrast energy"),
        (c.c_double * 2, "threshold_range"),
        (c.c_double, "balloon edge_sigma edge_threshold"),
        (c.c_int32, "objects"),
        (c.c_char_p * 4, "warnings"),
        (c.c_char_p, "doubt"),
        (c.c_int, "foreground"),
        (c.c_int64 * 2, "excluded_voxels"),
    )


class ObjectOptions(c.Structure):
    _fields_ = fields(
        (c.c_size_t, "size"),
        (c.c_int32, "per_slice fill_holes"),
        (c.POINTER(Image), "roi"),
        (c.c_int32, "connectivity split"),
        (c.POINTER(Image), "image"),
        (c.c_int64, "min_size largest"),
        (c.c_double * 3 * 3, "direction"),
        (c.c_int32, "phases"),
        (c.POINTER(Image), "segmented_image"),
    )


class Objects(c.Structure):
    _fields_ = fields(
        (c.c_int64, "count voxels"),
        (c.c_int64 * 3, "size"),
        (c.c_double * 3, "spacing"),
        (c.c_int32, "axes"),
    )


class Measurement(c.Structure):
    _fields_ = fields(
        (c.c_int64, "voxels"),
        (c.c_double, "volume surface"),
        (c.c_double * 3, "centroid"),
        (c.c_int32 * 3, "first last"),
        (c.c_uint32, "value"),
        (c.c_int32, "touches_border"),
    )


class Intensity(c.Structure):
    _fields_ = fields((c.c_int64, "samples"), (c.c_double, "mean min max"))


class Table(c.Structure):
    _fields_ = fields(
        (c.c_int64, "count channels"), (c.c_int32, "axes"), (c.c_void_p, "rows intensities")
    )


class Ring(c.Structure):
    _fields_ = fields(
        (c.c_int64, "first count"), (c.c_uint32, "label polygon"), (c.c_int32, "z is_hole")
    )


class Outlines(c.Structure):
    _fields_ = fields(
        (c.c_int64 * 3, "size"), (c.c_int64, "ring_count point_count"), (c.c_void_p, "rings points")
    )


class Mesh(c.Structure):
    _fields_ = fields(
        (c.c_int64, "vertex_count triangle_count"), (c.c_void_p, "vertices labels triangles")
    )


Interrupt = c.CFUNCTYPE(c.c_int, c.c_void_p)


def load(name: str) -> c.CDLL:
    """Calls through a CDLL release the GIL."""
    return c.CDLL(str(Path(__file__).with_name(name)))


library = load("libsegment.so")
library.seg_version.restype = c.c_char_p
library.seg_message.restype = c.c_char_p
library.seg_context_options_fault.restype = c.c_char_p
library.seg_compute_voxel_volume.restype = c.c_double
library.seg_get_result.restype = c.POINTER(Result)


def with_defaults(kind: type[c.Structure], init: Any) -> Any:
    options = kind()
    init(c.byref(options), c.c_size_t(c.sizeof(options)))
    return options
