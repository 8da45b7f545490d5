"""What a file holds."""

import ctypes as c
import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c_io


@dataclasses.dataclass(frozen=True, eq=False)
class Image:
    """Samples with their axes and geometry. Functions that take an array take this too."""

    array: NDArray[Any]
    axes: str
    """Those of "tzyxc" that the array has."""
    spacing: tuple[float, ...] | None
    """The voxel's sides in NumPy's order, if the file gives any."""
    _geometry: _c_io.Geometry = dataclasses.field(repr=False)
    _is_z_inferred: bool = dataclasses.field(default=False, repr=False)
    """The file declares no axes, so the first may be channels."""

    @property
    def unit(self) -> str | None:
        return _c_io.UNITS[int(self._geometry.unit) - 1] if self._geometry.unit else None

    @property
    def origin(self) -> tuple[float, ...] | None:
        """The first voxel's centre, in LPS coordinates."""
        return tuple(self._geometry.origin) if self._geometry.is_placed else None

    @property
    def direction(self) -> dict[str, tuple[float, ...]] | None:
        """A unit vector in LPS coordinates for each of "x", "y" and "z"."""
        vectors = map(tuple, self._geometry.direction)
        return dict(zip("xyz", vectors, strict=True)) if self._geometry.is_placed else None

    @property
    def frames(self) -> list["Image"]:
        """Each time point as an image of its own, without a copy."""
        if not self.axes.startswith("t"):
            return [self]
        return [dataclasses.replace(self, array=frame, axes=self.axes[1:]) for frame in self.array]

    def difference(self, other: "Image") -> str | None:
        """Which of spacing, orientation and origin keeps the two from overlaying, if any does."""
        geometries = c.byref(self._geometry), c.byref(other._geometry)
        found: bytes | None = _c_io.library().seg_geometry_difference(*geometries)
        return found.decode() if found else None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)
