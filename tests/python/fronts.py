"""The seeded models as their page defines them, on whole arrays of z, y and x."""

import itertools

import numpy as np
from scipy import ndimage

CONTESTED = 65535
FACES = [(axis, step) for axis in range(3) for step in (-1, 1)]


def neighbour(array, axis, step, mode="constant"):
    padded = np.pad(array, [(1, 1) if each == axis else (0, 0) for each in range(3)], mode)
    return padded.take(np.arange(array.shape[axis]) + 1 + step, axis)


def relative_sides(shape, spacing):
    sides = np.where(np.array(shape) > 1, spacing[::-1], np.inf)
    return np.round(sides / sides.min() * 1024) / 1024


def moves(side, iteration):
    return side == np.inf or (iteration + 1) // side > iteration // side


def paint(shape, spacing, seeds):
    """The seeds' labels, with CONTESTED where balls overlap."""
    sides = np.minimum(relative_sides(shape, spacing), 1e9)
    owners = np.zeros(shape, int)
    for label, (*at, radius) in enumerate(seeds, 1):
        offsets = zip(np.indices(shape), at[::-1], sides, strict=True)
        ball = sum(((index - centre) * side) ** 2 for index, centre, side in offsets) <= radius**2
        owners[ball] = np.where(owners[ball] > 0, CONTESTED, label)
    return owners


def keep_apart(last, newest, owners):
    """Returns what is left of `newest`, and updates `owners`."""
    claims = np.stack([neighbour(np.where(last, owners, 0), *face) for face in FACES])
    highest = claims.max(axis=0)
    is_alone = (highest > 0) & np.all((claims == 0) | (claims == highest), axis=0)
    gained = newest & ~last & is_alone & ((owners == 0) | (owners == highest))
    owners[gained] = highest[gained]
    return (newest & last) | gained


def threshold_step(mask, passable, sides, iteration):
    open_faces = [face for face in FACES if moves(sides[face[0]], iteration)]
    return mask | (passable & np.any([neighbour(mask, *face) for face in open_faces], axis=0))


def grow(mask, in_range, breadth, error):
    """threshold with smoothing, to its end. `error` loosens both of its comparisons."""
    while True:
        broadest = np.max([neighbour(breadth * mask, *face) for face in FACES], axis=0)
        fits = np.minimum(breadth, 0.82) <= broadest + 0.06 + error
        grown = mask | (in_range & fits & (breadth >= 0.5 - error))
        if np.array_equal(grown, mask):
            return mask
        mask = grown


def sup_inf(mask):
    """Where some plane of 3x3 through the voxel is wholly set. The edge repeats."""
    offsets = np.indices((3, 3, 3)) - 1
    normals = [n for n in itertools.product((-1, 0, 1), repeat=3) if n > (0, 0, 0) and 0 in n]
    planes = [np.tensordot(normal, offsets, 1) == 0 for normal in normals]
    if len(mask) == 1:
        planes = [plane for plane, normal in zip(planes, normals, strict=True) if normal[0] == 0]
    kept = [ndimage.minimum_filter(mask, footprint=plane, mode="nearest") for plane in planes]
    return np.any(kept, axis=0)


def geodesic_step(mask, edges, region, sides, iteration, balloon, edge_threshold, smoothing):
    if balloon != 0:
        moved = mask ^ (balloon < 0)
        for axis in (axis for axis in (2, 1, 0) if moves(sides[axis], iteration)):
            moved = moved | neighbour(moved, axis, -1, "edge") | neighbour(moved, axis, 1, "edge")
            moved &= region | (balloon < 0)
        mask = np.where(edges > edge_threshold / abs(balloon), moved ^ (balloon < 0), mask)
    pull = sum(
        np.gradient(edges.astype(float), axis=axis)
        * np.gradient(mask.astype(float), axis=axis)
        * (1 / sides[axis] ** 2)
        for axis in range(3)
        if mask.shape[axis] > 1
    )
    mask = np.where(pull == 0, mask, pull > 0) & region
    for turn in range(iteration * smoothing, (iteration + 1) * smoothing):
        for fills in (turn % 2 == 0, turn % 2 == 1):
            mask = (~sup_inf(~mask) if fills else sup_inf(mask)) & region
    return mask
