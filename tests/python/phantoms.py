"""Images whose right mask is known, and the score. `xp` is NumPy or CuPy."""

from importlib import import_module

import numpy as np


def ball(shape, centre, radius):
    return (
        sum((axis - at) ** 2 for axis, at in zip(np.indices(shape), centre, strict=True))
        <= radius**2
    )


def make_gantry_steps(degrees, spacing):
    """The steps between voxels along x, y and z, as rows, for slices tilted about x."""
    tilt = np.deg2rad(degrees)
    return np.diag(spacing) @ np.array([[1, 0, 0], [0, np.cos(tilt), np.sin(tilt)], [0, 0, 1]])


def compute_positions(shape, steps):
    """Each voxel's physical position, along a new last axis."""
    return np.moveaxis(np.indices(shape)[::-1], 0, -1) @ steps[: len(shape)]


def make_sphere(steps, radius):
    """A sphere in physical space, or a disk for two steps, with a margin of background."""
    half_sizes = radius * np.sqrt(np.diag(np.linalg.inv(steps @ steps.T))) + 3
    positions = compute_positions(np.ceil(2 * half_sizes[::-1]).astype(int), steps)
    return np.linalg.norm(positions - (half_sizes - 0.37) @ steps, axis=-1) < radius


def blob_shapes(xp, shape, sigma, random):
    """Smooth shapes that fill about 27% of the image."""
    ndimage = import_module("scipy.ndimage" if xp.__name__ == "numpy" else "cupyx.scipy.ndimage")
    field = ndimage.gaussian_filter(random.standard_normal(shape, dtype=xp.float32), sigma)
    return field > 0.6 * field.std()


def noisy(image, deviation, seed=2027):
    return image + deviation * np.random.default_rng(seed).standard_normal(image.shape)


def dice(mask, truth):
    return (
        2
        * np.count_nonzero((mask > 0) & truth)
        / (np.count_nonzero(mask) + np.count_nonzero(truth))
    )
