"""From a mask to its objects, and what can be made of them."""

import ctypes as c
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _c, _c_io
from ._arrays import View, plain_view, wrap
from ._engine import borrow
from ._files import FilePath
from ._grid import check_shear, check_spacing, resolve_grid
from ._image import Image
from ._result import Result
from ._values import Direction, convert_direction, whole


class Outline(NamedTuple):
    """One polygon. Points are (y, x) on the pixels' corners, so pixel 0,0 spans 0 to 1."""

    label: int
    z: int
    exterior: NDArray[np.int32]
    holes: list[NDArray[np.int32]]


class Mesh(NamedTuple):
    """Vertices are Cartesian (z, y, x) in physical units. In that order triangles face outward."""

    vertices: NDArray[np.float32]
    triangles: NDArray[np.uint32]
    labels: NDArray[np.uint32]


class Owned:
    """Something that the library hands out. It lives as long as any array on its memory."""

    def __init__(self, kind: type[c.Structure]) -> None:
        self.pointer: Any = c.POINTER(kind)()
        self.free = _c.library.seg_free

    def __del__(self) -> None:
        self.free(self.pointer)

    def array(self, address: int, dtype: Any, *shape: int) -> NDArray[Any]:
        memory = (c.c_char * (int(np.prod(shape)) * np.dtype(dtype).itemsize)).from_address(address)
        memory.__dict__["owner"] = self
        return np.ndarray(shape, dtype, memoryview(memory))


def on_host(array: Any, name: str) -> Any:
    return array if isinstance(array, Image) else wrap(array, name).to_numpy()


def as_integers(mask: NDArray[Any]) -> NDArray[Any]:
    if mask.dtype.kind != "f" and mask.itemsize <= 4:
        return mask
    with np.errstate(invalid="ignore"):
        narrow = mask.astype(np.uint32)
    if not np.array_equal(narrow, mask):
        raise ValueError("mask must hold booleans, or whole numbers from 0 to 2**32 - 1")
    return narrow


class Objects:
    """The connected objects of a mask, labelled from 1 in the order of their first voxels.

    `mask` is a `Result`, which brings its `per_slice` and `phases`, an `Image` or an array.
    `spacing` and `direction` default to those of `mask`, or else to those of `image`. Voxels of
    different values are different objects, and with `phases` of 3 or more, 0 is such a value too.
    The other keywords are segment-cli's. `roi` bounds `fill_holes` and phase 0, and in a stack
    `image` helps `split`, as both do there. The work is done on the CPU, and images come back in
    the mask's kind of array.
    """

    def __init__(
        self,
        mask: Any,
        *,
        spacing: Any = None,
        direction: Direction | None = None,
        per_slice: bool | None = None,
        phases: int | None = None,
        fill_holes: bool = False,
        roi: Any = None,
        connectivity: int = 1,
        split: bool = False,
        image: Any = None,
        min_size: int = 0,
        largest: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._grid = resolve_grid(mask, image, spacing, direction)
        domain = None
        if is_result := isinstance(mask, Result):
            phases = len(mask.phases) if phases is None else phases
            if domain := mask._domain:
                roi = domain.roi if roi is None else roi
            per_slice = mask.options["per_slice"] if per_slice is None else per_slice
            mask = mask.mask
        given = plain_view(mask, "mask", self._grid.spacing)
        if given.c.channels > 1:
            raise ValueError("mask must have one channel")
        if largest == 0:
            raise ValueError("largest must be 1 or more")
        samples = as_integers(given.array.to_numpy())
        view = View(samples, "mask", given.axes)
        view.c.spacing = given.c.spacing
        options = _c.with_defaults(_c.ObjectOptions, _c.library.seg_object_options_init)
        options.per_slice, options.split = bool(per_slice), bool(split)
        options.fill_holes = bool(fill_holes)
        options.connectivity = whole("connectivity", connectivity)
        options.min_size = whole("min_size", min_size, 2**62)
        options.largest = whole("largest", largest or 0, 2**62)
        options.phases = whole("phases", phases or 0)
        options.direction = convert_direction(self._grid.direction)
        if roi is not None:
            region = given.overlay(on_host(roi, "roi"), "roi")
            options.roi = c.pointer(region.c)
        # Only the kind is kept, and not the mask's memory.
        self._kind = wrap(given.array.empty((0,), "uint8"), "mask")
        self._shape, self._dtype, self._threads = view.shape, samples.dtype.name, threads
        if image is not None:
            guide = self._image(image, None)
            options.image = c.pointer(guide.c)
            if not is_result:
                options.segmented_image = options.image
        if domain and domain.image is not None:
            segmented = self._image(domain.image, domain.axes)
            if domain.channel is not None:
                segmented.select(domain.channel)
            options.segmented_image = c.pointer(segmented.c)
        self._owned = Owned(_c.Objects)
        with borrow(device="cpu", threads=threads) as engine:
            arguments = map(c.byref, [view.c, options, self._owned.pointer])
            engine.call(_c.library.seg_find_objects, *arguments)

    def __len__(self) -> int:
        return int(self._owned.pointer.contents.count)

    def _call(self, function: Any, *arguments: Any) -> None:
        with borrow(device="cpu", threads=self._threads) as engine:
            engine.call(function, self._owned.pointer, *arguments)

    def _fill(self, function: Any, dtype: str) -> Any:
        view = plain_view(np.empty(self._shape, dtype), "out")
        self._call(function, c.byref(view.c))
        return self._kind.from_numpy(view.array.data)

    def _make(self, function: Any, kind: type[c.Structure], *arguments: Any) -> Owned:
        made = Owned(kind)
        self._call(function, *arguments, c.byref(made.pointer))
        return made

    def _image(self, image: Any, axes: str | None) -> View:
        samples = on_host(image, "image")
        if axes is None and not isinstance(image, Image):
            axes = "zyx"[-len(self._shape) :] + "c" * (samples.ndim > len(self._shape))
        view = View(samples, "image", axes)
        if view.shape != self._shape:
            raise ValueError(f"image has the shape {view.shape}, but the mask {self._shape}")
        if view.file:
            check_spacing(self._grid, len(self._shape), view.file, "image")
            # Unspecified, because C would compare it without regard to units or overrides.
            view.c.spacing = (1, 1, 1)
        return view

    def labels(self) -> Any:
        """As uint16, or as uint32 if there are more."""
        label_type = _c.library.seg_label_type(c.c_int64(len(self)))
        return self._fill(_c.library.seg_get_labels, _c.TYPES[label_type])

    def mask(self) -> Any:
        """The mask after the clean-up."""
        return self._fill(_c.library.seg_get_clean_mask, self._dtype)

    def distance(self, dtype: Any = "float32") -> Any:
        """To the nearest voxel on the other side, in physical units, and negative inside."""
        return self._fill(_c.library.seg_get_distance, np.dtype(dtype).name)

    def measure(self, image: Any = None, *, axes: str | None = None) -> dict[str, NDArray[Any]]:
        """The columns of segment-cli's table, as `pandas.DataFrame` takes them."""
        view = None if image is None else self._image(image, axes)
        if view and view.file:
            check_shear(self._grid, len(self._shape), view.file)
        made = self._make(_c.library.seg_measure, _c.Table, view and c.byref(view.c))
        table = made.pointer.contents
        rows = made.array(table.rows, _c.Measurement, table.count)
        extent, boundary = ("area", "perimeter") if table.axes == 2 else ("volume", "surface_area")
        columns = {"label": np.arange(1, table.count + 1), "value": rows["value"]}
        columns |= {"voxels": rows["voxels"], extent: rows["volume"], boundary: rows["surface"]}
        for name, axis in itertools.product(["centroid", "first", "last"], range(len(self._shape))):
            columns[f"{name}_{'xyz'[axis]}"] = rows[name][:, axis]
        columns["touches_border"] = rows["touches_border"] != 0
        intensities = made.array(table.intensities, _c.Intensity, table.count, table.channels)
        for channel, name in itertools.product(range(table.channels), ["mean", "min", "max"]):
            columns[f"{name}_{channel}"] = intensities[name][:, channel]
        return columns

    def outlines(self) -> list[Outline]:
        """A polygon for each piece that an object has in a slice."""
        made = self._make(_c.library.seg_trace_outlines, _c.Outlines)
        traced = made.pointer.contents
        points = made.array(traced.points, np.int32, traced.point_count, 2)[:, ::-1]
        rings = made.array(traced.rings, _c.Ring, traced.ring_count)
        found: list[Outline] = []
        for first, count, label, _, z, is_hole in rings.tolist():
            if is_hole:
                found[-1].holes.append(points[first : first + count])
            else:
                found.append(Outline(label, z, points[first : first + count], []))
        return found

    def _mesh(self, smoothing: int, is_cartesian: bool) -> Owned:
        build = _c.library.seg_build_cartesian_mesh if is_cartesian else _c.library.seg_build_mesh
        return self._make(build, _c.Mesh, whole("smoothing", smoothing))

    def mesh(self, smoothing: int = 0) -> Mesh:
        """A closed surface for each object. 10 to 20 rounds of smoothing take the steps away."""
        made = self._mesh(smoothing, is_cartesian=True)
        mesh = made.pointer.contents
        return Mesh(
            made.array(mesh.vertices, np.float32, mesh.vertex_count, 3)[:, ::-1],
            made.array(mesh.triangles, np.uint32, mesh.triangle_count, 3)[:, ::-1],
            made.array(mesh.labels, np.uint32, mesh.vertex_count),
        )

    def _preview(self, image: Any, axes: str | None) -> Owned:
        view = self._image(image, axes)
        return self._make(_c.library.seg_draw_preview, _c.Image, c.byref(view.c))

    def preview(self, image: Any, *, axes: str | None = None) -> NDArray[np.uint8]:
        """An RGB picture of the boundaries on the image, or on three cuts through it."""
        made = self._preview(image, axes)
        picture = made.pointer.contents
        return made.array(picture.data, np.uint8, picture.size[1], picture.size[0], 3)

    def write_preview(self, path: FilePath, image: Any, *, axes: str | None = None) -> None:
        """As PNG."""
        made = self._preview(image, axes)
        geometry = c.byref(image._geometry) if isinstance(image, Image) else None
        _c_io.call("seg_io_write_oriented_preview", path, made.pointer, geometry)

    def write_outlines(self, path: FilePath, *, frame: int = 0) -> None:
        """As GeoJSON or SVG, by the extension."""
        made = self._make(_c.library.seg_trace_outlines, _c.Outlines)
        _c_io.call("seg_io_write_outlines", path, made.pointer, c.c_int64(whole("frame", frame)))

    def write_mesh(self, path: FilePath, *, like: Image | None = None, smoothing: int = 0) -> None:
        """As PLY or STL, by the extension. `like` lends its origin, orientation and unit."""
        if like:
            check_spacing(self._grid, len(self._shape), like, "like")
        # The writer applies the direction of `like`, which includes its shear.
        made = self._mesh(smoothing, is_cartesian=not (like and like.direction))
        _c_io.call("seg_io_write_mesh", path, made.pointer, like and c.byref(like._geometry))
