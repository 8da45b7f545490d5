"""NumPy, CuPy and PyTorch arrays behind one face. The last two are never imported here."""

import os
import re
import sys
from typing import Any

import numpy as np

from . import _c
from ._image import Image
from ._values import along_axes, whole

TYPES = {np.dtype(name): index for index, name in enumerate(_c.TYPES)} | {np.dtype(bool): 0}
TORCH_TYPES = {f"torch.{dtype}": index for dtype, index in TYPES.items()}


def reject_masked(array: Any, name: str) -> Any:
    """Returns `array`, unless converting it to a plain array would drop a mask."""
    if any(map(np.ma.is_masked, array if isinstance(array, list | tuple) else [array])):
        raise ValueError(f"{name} is a masked array: pass its .data, and ~.mask as roi")
    return array


class Array:
    """A NumPy array, or whatever converts to one. Subclasses are the other kinds."""

    gpu: int | None = None

    def __init__(self, array: Any, name: str) -> None:
        if type(array) is not np.ndarray:
            # np.asarray would compute a Dask array too, and drop the masks of its chunks.
            is_lazy = hasattr(array, "__dask_graph__")
            array = reject_masked(array.compute() if is_lazy else array, name)
        self.data = self.readable(np.asarray(array), name)
        self.pointer: int = self.data.ctypes.data
        self.strides: tuple[int, ...] = self.data.strides
        self.type = TYPES[self.data.dtype]

    @staticmethod
    def readable(array: Any, name: str) -> Any:
        if array.dtype in TYPES:
            return array
        if array.dtype.kind not in "iuf":
            raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
        if array.dtype.kind != "f":
            return array.astype(array.dtype.newbyteorder("="))
        return array.astype("float64" if array.itemsize > 4 else "float32")

    @property
    def module(self) -> Any:
        return np

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        """An array of the same kind, on the same device."""
        return np.empty(shape, dtype)

    def to_numpy(self) -> Any:
        return self.data

    def from_numpy(self, array: Any) -> Any:
        return array

    def stream(self) -> int:
        """The current one of the array's library, on which the caller has queued its work."""
        return 0

    def wait(self) -> None:
        """For that stream."""


class CupyArray(Array):
    def __init__(self, array: Any, name: str) -> None:
        self.gpu = array.device.id
        with array.device:
            self.data = self.readable(array, name)
        self.pointer = self.data.data.ptr
        self.strides = self.data.strides
        self.type = TYPES[self.data.dtype]

    @property
    def module(self) -> Any:
        return sys.modules["cupy"]

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self.data.device:
            return self.module.empty(shape, dtype)

    def to_numpy(self) -> Any:
        return self.data.get()

    def from_numpy(self, array: Any) -> Any:
        with self.data.device:
            return self.module.asarray(array)

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream(self.gpu).ptr)

    def wait(self) -> None:
        self.module.cuda.get_current_stream(self.gpu).synchronize()


class TorchArray(Array):
    def __init__(self, array: Any, name: str) -> None:
        if array.is_complex() or array.device.type not in ("cpu", "cuda"):
            raise TypeError(f"{name} must hold real numbers, on the CPU or a CUDA device")
        self.gpu = array.device.index if array.is_cuda else None
        array = array.detach().resolve_neg()
        self.data = array if str(array.dtype) in TORCH_TYPES else array.float()
        self.pointer = self.data.data_ptr()
        self.strides = tuple(step * self.data.element_size() for step in self.data.stride())
        self.type = TORCH_TYPES[str(self.data.dtype)]

    @property
    def module(self) -> Any:
        return sys.modules["torch"]

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.data.new_empty(shape, dtype=getattr(self.module, dtype))

    def to_numpy(self) -> Any:
        return self.data.cpu().numpy()

    def from_numpy(self, array: Any) -> Any:
        return self.module.from_numpy(array).to(self.data.device)

    def stream(self) -> int:
        return int(self.module.cuda.current_stream(self.gpu).cuda_stream)

    def wait(self) -> None:
        self.module.cuda.current_stream(self.gpu).synchronize()


def wrap(array: Any, name: str) -> Array:
    if type(array) is np.ndarray:
        return Array(array, name)
    if isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return CupyArray(array, name)
    if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())):
        return TorchArray(array, name)
    if isinstance(array, str | os.PathLike):
        raise TypeError(f"{name} must be an array: libsegment.read gives that of a file")
    return Array(array, name)


def usual_axes(shape: tuple[int, ...], name: str) -> str:
    """As for a file that does not name them."""
    has_colour = len(shape) > 2 and shape[-1] <= 4 and min(shape[-3:-1]) >= 9
    rank = len(shape) - has_colour
    if rank not in (2, 3):
        raise ValueError(
            f"{name} has the shape {shape}: it must be 2D or 3D, or axes must name its axes, "
            'such as axes="czyx"'
        )
    return "zyx"[-rank:] + "c" * has_colour


def check_axes(axes: str, shape: tuple[int, ...], name: str) -> None:
    if "t" in axes:
        raise ValueError(f"{name} has time points: pass them one at a time, as Image.frames has")
    if len(axes) != len(shape) or axes.count("c") > 1 or not re.fullmatch("c?(zc?)?yc?xc?", axes):
        raise ValueError(
            "axes must be y and then x, perhaps with z before them and c anywhere, "
            f"a letter for each axis of {shape}, not {axes!r}"
        )


class View:
    """An array with named axes, and its seg_image. `shape` has no channels."""

    def __init__(self, array: Any, name: str, axes: str | None = None, spacing: Any = None) -> None:
        self.file = array if isinstance(array, Image) else None
        if self.file:
            axes = axes or self.file.axes
            spacing = self.file.spacing if spacing is None else spacing
        self.array = wrap(array, name)
        sides, strides = list(self.array.data.shape), list(self.array.strides)
        if 0 in sides:
            raise ValueError(f"{name} is empty: its shape is {tuple(sides)}")
        if axes is None:
            axes = usual_axes(tuple(sides), name)
        else:
            check_axes(axes, tuple(sides), name)
        self.axes = axes
        at = axes.find("c")
        channels, channel_stride = (sides.pop(at), strides.pop(at)) if at >= 0 else (1, 0)
        self.shape: tuple[int, ...] = tuple(sides)
        self.c = _c.Image(
            self.array.pointer,
            self.array.type,
            self.array.gpu is not None,
            (*sides[::-1], 1)[:3],
            channels,
            (*strides[::-1], 0)[:3],
            channel_stride,
            (1, 1, 1) if spacing is None else along_axes("spacing", spacing, len(sides), 1),
        )

    def select(self, channel: Any) -> None:
        if (index := whole("channel", channel)) >= self.c.channels:
            raise ValueError(
                f"there is no channel {channel}: the image has {self.c.channels}, "
                f"with axes={self.axes!r}"
            )
        self.c.data += index * self.c.channel_stride
        self.c.channels = 1

    def new(self, dtype: str) -> "View":
        """Room for one channel, in an array of the same kind."""
        return View(self.array.empty(self.shape, dtype), "out", "zyx"[-len(self.shape) :])

    def overlay(self, array: Any, name: str) -> "View":
        """Another array that lies on this one, voxel for voxel."""
        if isinstance(array, Image):
            other = View(array, name)
            if difference := self.file and self.file.difference(array):
                raise ValueError(f"{name} has another {difference} than the image")
        else:
            other = plain_view(array, name)
        if other.shape != self.shape:
            raise ValueError(f"{name} has the shape {other.shape}, but the image {self.shape}")
        return other


def plain_view(array: Any, name: str, spacing: Any = None) -> View:
    """For an array without channels, whatever its shape."""
    if isinstance(array, Image):
        return View(array, name, spacing=spacing)
    array = wrap(array, name).data
    if (rank := array.ndim) not in (2, 3):
        raise ValueError(f"{name} must be a 2D or 3D array, not {rank}D")
    return View(array, name, "zyx"[-rank:], spacing)
