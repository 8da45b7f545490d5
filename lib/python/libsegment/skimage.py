"""scikit-image's morphological snakes, with its signatures and its results.

CuPy arrays and PyTorch tensors work too, and come back as the same kind.
"""

import ctypes as c
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._arrays import Array, TorchArray, View, plain_view, wrap
from ._engine import borrow
from ._options import Options, Range
from ._segment import Evolution, segment
from ._values import along_axes, amount, choice

__all__ = [
    "checkerboard_level_set",
    "disk_level_set",
    "inverse_gaussian_gradient",
    "morphological_chan_vese",
    "morphological_geodesic_active_contour",
]


def _no_callback(level_set: Any) -> None:
    """The default, which spares a mask after each iteration."""


def _start(init_level_set: Any) -> Any:
    if isinstance(init_level_set, str):
        choice("init_level_set", init_level_set, _c.STARTS[1:])
        return init_level_set
    start = wrap(init_level_set, "init_level_set")
    return start.data if _c.TYPES[start.type].startswith("u") else start.data > 0


def _evolve(image: View, callback: Callable[[Any], object], **options: Unpack[Options]) -> Any:
    options.update({"axes": image.axes, "foreground": "start", "border": "zero"})
    int8 = image.array.module.int8
    if callback is _no_callback:
        return segment(image.array.data, **options).mask.view(int8)
    with Evolution(image.array.data, **options) as evolution:
        callback(level_set := evolution.result().mask.view(int8))
        for _ in range(options["iterations"] or 0):
            evolution.step(1)
            callback(level_set := evolution.result().mask.view(int8))
        return level_set


def _whole_range(array: Array) -> Range | None:
    """scikit-image lets hot pixels count in the means, where libsegment would clamp them."""
    dtype = np.dtype(_c.TYPES[array.type])
    if dtype.itemsize <= 2:
        return None
    low, high = float(array.data.min()), float(array.data.max())
    if dtype.kind != "f":
        high = max(high, low + 65535)  # a level for each integer
    return (low, high) if math.isfinite(low) and math.isfinite(high) else None


def morphological_chan_vese(
    image: Any,
    num_iter: int,
    init_level_set: Any = "checkerboard",
    smoothing: int = 1,
    lambda1: float = 1,
    lambda2: float = 1,
    iter_callback: Callable[[Any], object] = _no_callback,
) -> Any:
    """Active contours without edges. Returns the inside as ones of int8.

    `init_level_set` is "checkerboard", "disk", or an array that is positive inside. `lambda1`
    weighs the inside's variance and `lambda2` the outside's. `iter_callback` gets the start, and
    then the level set after each iteration.
    """
    view = plain_view(image, "image")
    return _evolve(
        view,
        iter_callback,
        model="morph-chan-vese",
        iterations=num_iter,
        init=_start(init_level_set),
        smoothing=smoothing,
        lambda_in=lambda1,
        lambda_out=lambda2,
        clamp=_whole_range(view.array),
    )


def _percentile(array: Array, percent: float) -> float:
    if not isinstance(array, TorchArray):
        return float(array.module.percentile(array.data, percent))
    # torch.quantile refuses more than 2^24 values.
    ordered = array.data.flatten().sort().values
    place = percent / 100 * (len(ordered) - 1)
    pair = ordered[math.floor(place) : math.ceil(place) + 1].cpu().numpy()
    return float(np.quantile(pair, place % 1))


def morphological_geodesic_active_contour(
    gimage: Any,
    num_iter: int,
    init_level_set: Any = "disk",
    smoothing: int = 1,
    threshold: float | str = "auto",
    balloon: float = 0,
    iter_callback: Callable[[Any], object] = _no_callback,
) -> Any:
    """Geodesic active contours on an edge map that is low on edges. Returns ones of int8.

    The `balloon` inflates the start, or below 0 deflates it, where the map is above
    `threshold / abs(balloon)`. "auto" is the map's 40th percentile.
    """
    edges = plain_view(gimage, "gimage")
    if isinstance(threshold, str):
        choice("threshold", threshold, ["auto"])
        threshold = _percentile(edges.array, 40) if balloon else 0
    # The image gives the model only its means, and bytes need no converting.
    blank = edges.new("uint8")
    blank.array.data[...] = 0
    return _evolve(
        blank,
        iter_callback,
        model="geodesic",
        iterations=num_iter,
        init=_start(init_level_set),
        smoothing=smoothing,
        edge_map=edges.array.data,
        edge_threshold=threshold,
        balloon=balloon,
    )


def inverse_gaussian_gradient(
    image: Any, alpha: float = 100.0, sigma: float | Sequence[float] = 5.0
) -> Any:
    """An edge map: 1 / sqrt(1 + alpha * g), where g is the length of the Gaussian gradient.

    It is float32 for such an image, and else float64.
    """
    source = plain_view(image, "image")
    edges = source.new("float32" if _c.TYPES[source.c.type] == "float32" else "float64")
    sigmas = (c.c_double * 3)(*along_axes("sigma", sigma, len(source.shape), 0))
    with borrow([source.array]) as engine:
        arguments = c.byref(source.c), c.c_double(amount("alpha", alpha)), sigmas, c.byref(edges.c)
        engine.call(_c.library.seg_inverse_gaussian_gradient, *arguments)
    return edges.array.data


def disk_level_set(
    image_shape: Sequence[int],
    *,
    center: Sequence[float] | None = None,
    radius: float | None = None,
) -> NDArray[np.int8]:
    """Ones within `radius` of `center`: by default 3/8 of the shortest side, around the middle."""
    middle = [side // 2 for side in image_shape] if center is None else center
    axes = np.indices(image_shape, sparse=True)
    offsets = zip(axes, np.broadcast_to(middle, len(axes)), strict=True)
    distance = np.sqrt(sum((axis - at) ** 2 for axis, at in offsets))
    inside: NDArray[Any] = distance < (min(image_shape) * 3 / 8 if radius is None else radius)
    return inside.view(np.int8)


def checkerboard_level_set(image_shape: Sequence[int], square_size: int = 5) -> NDArray[np.int8]:
    """Squares or cubes of zeros and ones, with zeros first."""
    axes = np.indices(image_shape, sparse=True)
    stripes = [(axis // square_size % 2).astype(np.int8) for axis in axes]
    return functools.reduce(np.bitwise_xor, stripes)
