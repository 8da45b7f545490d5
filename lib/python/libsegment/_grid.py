"""The voxel grid on which objects are measured, and whether an `Image` has the same one."""

import ctypes as c
from typing import Any, NamedTuple

from . import _c, _c_io
from ._image import Image
from ._result import Result
from ._values import Direction, along_axes, convert_direction


class Grid(NamedTuple):
    spacing: Any
    """In NumPy's axis order. None is 1."""
    direction: Direction | None
    unit: str | None
    is_spacing_explicit: bool
    """A `spacing` argument overrides that of any file, so it cannot disagree with one."""


def resolve_grid(mask: Any, image: Any, spacing: Any, direction: Direction | None) -> Grid:
    """Takes each value from its argument, else from `mask`, else from `image`."""
    grid = Grid(None, None, None, False)
    for source in (image, mask):
        if isinstance(source, Result):
            inherited = source.options["spacing"], source.direction or grid.direction
            grid = Grid(*inherited, source.unit, source._is_spacing_explicit)
        elif isinstance(source, Image):
            grid = grid._replace(direction=source.direction or grid.direction)
            if source.spacing:
                grid = grid._replace(spacing=source.spacing, unit=source.unit)
    if spacing is not None:
        grid = grid._replace(spacing=spacing, is_spacing_explicit=True)
    return grid if direction is None else grid._replace(direction=direction)


def check_spacing(grid: Grid, rank: int, image: Image, name: str) -> None:
    if grid.is_spacing_explicit:
        return
    spacing = (1,) * rank if grid.spacing is None else grid.spacing
    geometry = _c_io.Geometry(
        spacing=along_axes("spacing", spacing, rank, 0),
        unit=1 + _c_io.UNITS.index(grid.unit) if grid.unit else 0,
        is_volume=rank == 3,
    )
    geometries = c.byref(geometry), c.byref(image._geometry)
    if _c_io.library().seg_geometry_difference(*geometries) == b"spacing":
        raise ValueError(
            f"{name} has the spacing {image.spacing}, but the mask has {spacing}: "
            f"pass spacing={name}.spacing to Objects"
        )


def compute_volume_factor(direction: Direction | None, rank: int) -> float:
    """The volume or area of a voxel of spacing 1, which is less than 1 with shear."""
    voxel = _c.Image(size=(1, 1, rank - 1), spacing=(1, 1, 1))
    return float(_c.library.seg_compute_voxel_volume(c.byref(voxel), convert_direction(direction)))


def check_shear(grid: Grid, rank: int, image: Image) -> None:
    """An orthogonal `image` passes, because its format may be unable to store a shear."""
    factor = compute_volume_factor(image.direction, rank)
    if factor != 1 and abs(compute_volume_factor(grid.direction, rank) - factor) > 1e-4:
        raise ValueError(
            "image has sheared axes, but the mask has another shear or none: "
            "pass direction=image.direction to Objects"
        )
