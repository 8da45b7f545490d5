"""Seeded images and starts. `xp` is NumPy or CuPy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from skimage.filters import threshold_otsu

import libsegment
from phantoms import blob_shapes
from tables import name_with_size

DIVIDE = 1800  # half way between the phases of the blobs

# Shape, sigma, kind, and whether morph-chan-vese runs from every start.
BLOBS = [
    ((64, 64), 4, "", False),
    ((512, 512), 8, "", True),
    ((4096, 4096), 8, "", True),
    ((1500, 2100), 8, "RGB", False),
    ((128, 128, 128), 4, "", True),
    ((37, 301, 257), 5, "float", False),
    ((5, 2048, 2048), 8, "", False),
    ((333, 401, 509), 10, "", False),
    ((333, 401, 509), 10, "Fortran", False),
    ((512, 512, 512), 10, "", True),
    ((512, 512, 512), 10, "float", False),
    ((1024, 1024, 1024), 16, "", True),
]


def on_host(array):
    return array if isinstance(array, np.ndarray) else array.get(order="A")


def load(path):
    return np.ascontiguousarray(libsegment.read(path).array)


def blobs(xp, shape, sigma, seed):
    """Smooth shapes in a 12-bit image, under noise of a third of their contrast."""
    random = xp.random.default_rng(seed)
    shapes = blob_shapes(xp, shape, sigma, random)
    image = 400 * random.standard_normal(shape, dtype=xp.float32) + 1200
    image[shapes] += 1200
    return image.clip(0, 4095).astype(xp.uint16)


def checkerboard_start(xp, image):
    axes = xp.ogrid[tuple(map(slice, image.shape))]
    return sum((axis // 5 % 2).astype(xp.uint8) for axis in axes) % 2 == 1


def brightest_cube(xp, image):
    """The slices of the cube of 8 voxels a side with the highest mean, on a grid of such cubes."""
    sides = [min(side, 8) for side in image.shape]
    counts = [whole // side for whole, side in zip(image.shape, sides, strict=True)]
    grid = image[tuple(slice(n * side) for n, side in zip(counts, sides, strict=True))]
    cubes = grid.reshape([n for pair in zip(counts, sides, strict=True) for n in pair])
    sums = cubes.sum(axis=tuple(range(1, cubes.ndim, 2)))
    corner = map(int, xp.unravel_index(sums.argmax(), sums.shape))
    return tuple(slice(i * side, (i + 1) * side) for i, side in zip(corner, sides, strict=True))


def seed_start(xp, image):
    start = xp.zeros(image.shape, bool)
    start[brightest_cube(xp, image)] = True
    return start


@dataclass
class Case:
    label: str
    xp: object
    image: object
    divide: float  # between the phases of `grey`
    colour: bool = False
    every_start: bool = False

    @cached_property
    def grey(self):
        return self.image.mean(-1, dtype="float32") if self.colour else self.image

    @property
    def name(self):
        return name_with_size(self.label, self.grey)

    def start(self, name):
        if name == "threshold":
            return self.xp.ascontiguousarray(self.grey > self.divide)
        return (seed_start if name == "seed" else checkerboard_start)(self.xp, self.grey)


def blobs_of_kind(xp, image, kind):
    label = f"Blobs, {kind}," if kind else "Blobs"
    if kind == "RGB":
        channels = [(image // 16).astype(xp.uint8), (image // 32).astype(xp.uint8)]
        return Case(label, xp, xp.stack([*channels, channels[1]], -1), DIVIDE / 24, colour=True)
    if kind == "float":
        return Case(label, xp, image.astype(xp.float32) / 1200, DIVIDE / 1200)
    return Case(label, xp, xp.asfortranarray(image) if kind == "Fortran" else image, DIVIDE)


def cases(xp, arguments):
    for shape, sigma, kind, every_start in BLOBS:
        if np.prod(shape) <= arguments.max_voxels:
            case = blobs_of_kind(xp, blobs(xp, shape, sigma, arguments.seed), kind)
            case.every_start = every_start
            yield case
    for path in arguments.images:
        image = load(path)
        yield Case(path.name.split(".")[0], xp, xp.asarray(image), float(threshold_otsu(image)))
