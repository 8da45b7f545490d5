"""chan-vese's per-voxel operations, for set_up_reference.py.

Arrays are indexed (z, y, x) or (y, x), and NaN marks a voxel that takes no part.
"""

from functools import cache

import numpy as np
from scipy import ndimage

from histogram_reference import TOP_LEVEL


def find_neighbor_range(values):
    """The minimum and the maximum over each voxel's 8 or 26 neighbors."""
    footprint = np.ones((3,) * values.ndim, bool)
    footprint.flat[footprint.size // 2] = False
    negated_minimum, maximum = (
        ndimage.maximum_filter(
            np.where(np.isnan(values), -np.inf, sign * values),
            footprint=footprint,
            mode="constant",
            cval=-np.inf,
        )
        for sign in (-1, 1)
    )
    return -negated_minimum, maximum


def find_robust_range(values):
    """The extremes that two neighbors both reach, or the plain extremes if those coincide."""
    minimum, maximum = find_neighbor_range(values)
    low, high = np.nanmin(np.maximum(values, minimum)), np.nanmax(np.minimum(values, maximum))
    return [low, high] if low < high else [np.nanmin(values), np.nanmax(values)]


def quantize_values(values, low, high):
    """Maps `low` to 1 and `high` to TOP_LEVEL. Ties round up, with a margin of 2^-10."""
    scale = (TOP_LEVEL - 1) / (high - low) if high > low else 0
    return np.floor((values.clip(low, high) - low) * scale + 1.5 + 2**-10)


def remove_impulses(levels, threshold):
    minimum, maximum = find_neighbor_range(levels)
    is_valid = ~np.isnan(levels)
    neighbor_count = (
        ndimage.correlate(1 * is_valid, np.ones((3,) * levels.ndim), mode="constant") - 1
    )
    clamped = levels.clip(minimum, maximum)
    return np.where((abs(levels - clamped) > threshold) & (neighbor_count >= 3), clamped, levels)


def approximate_decay(x):
    """The product's portable exp(-x). The exact one would round some taps differently."""
    return (1 + x / 1024) ** -1024


@cache
def make_gaussian_taps(sigma, axis_length):
    radius = min(16, axis_length - 1)
    taps = np.floor(
        256 * approximate_decay(np.arange(-radius, radius + 1) ** 2 / 2 / sigma**2) + 0.5
    )
    return taps[taps >= 3]


def blur_levels(levels, sigmas, max_difference):
    """A normalized convolution along x, y and z in turn, over voxels within `max_difference`."""
    for axis in reversed(range(levels.ndim)):
        taps = make_gaussian_taps(sigmas[axis], levels.shape[axis])
        padding = [(len(taps) // 2 * (index == axis),) * 2 for index in range(levels.ndim)]
        padded = np.pad(levels, padding, constant_values=np.nan)
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(taps), axis)
        is_included = abs(windows - levels[..., None]) <= max_difference
        sums = np.float32(np.where(is_included, windows, 0) @ taps)
        with np.errstate(invalid="ignore"):  # 0 / 0 keeps a NaN voxel NaN
            levels = np.floor(sums / np.float32(is_included @ taps) + 0.5).astype(float)
    return levels


def get_sample_positions(shape):
    """Indices of Roberts's R2 or R3 sequence in one corner, with its 7 symmetric images."""
    ndim = len(shape)
    count = 1024 * (ndim - 1)
    if np.prod(shape) <= count:
        return tuple(np.indices(shape).reshape(ndim, -1))
    root = np.roots([1, *[0] * (ndim - 1), -1, -1]).real.max()  # of x^(ndim + 1) = x + 1
    point, symmetry = np.divmod(np.arange(count), 8)
    fractions = (0.5 + point * root ** -np.arange(1.0, ndim + 1)[:, None]) % 1  # x, y, z
    if ndim == 2:
        fractions = np.where(symmetry >= 4, fractions[::-1], fractions)
    sizes = np.array(shape[::-1])[:, None]
    offsets = (fractions * sizes / 2).astype(int)
    is_mirrored = symmetry >> np.arange(ndim)[:, None] & 1
    return tuple(np.where(is_mirrored, sizes - 1 - offsets, offsets)[::-1])


def select_rows(shape, voxel_count):
    """A mask of equidistant rows with about `voxel_count` voxels. Their period is odd."""
    depth, height = (1, *shape)[-3:-1]
    period = min(np.prod(shape) // voxel_count, (height + depth) // 16) | 1
    return np.broadcast_to(np.indices(shape[:-1]).sum(0)[..., None] % period == 0, shape)


def measure_response(levels, lag, rows=None, min_count=1):
    """Immerkaer's noise estimate in x and y, or 0 with fewer than `min_count` responses."""
    response = levels
    for _ in range(2):
        response = response[..., lag:] - response[..., :-lag]
        response = response[..., lag:, :] - response[..., :-lag, :]
    if rows is not None:
        response = response[rows[..., lag:-lag, lag:-lag]]
    sizes = abs(response[~np.isnan(response)])
    return np.sqrt(np.pi / 2) / 6 * sizes.mean() if sizes.size >= min_count else 0.0


def sample_response(levels, lag):
    return measure_response(
        levels, lag, select_rows(levels.shape, 2**13 if lag == 1 else 2**15), 900
    )


def measure_variation(levels, voxel_count):
    """The fraction of voxels that differ from their predecessor in x, and whether many of those
    are strict local extrema."""
    steps = np.diff(levels, prepend=np.nan)
    is_pair = select_rows(levels.shape, voxel_count) & ~np.isnan(steps)
    minimum, maximum = find_neighbor_range(levels)
    step_count = np.sum(is_pair & (steps != 0))
    isolated_count = np.sum(is_pair & ((levels < minimum) | (levels > maximum)))
    return step_count / max(is_pair.sum(), 1), isolated_count >= max(8, step_count / 16)
