"""Times what is made of a mask, each from the mask on, beside SciPy and scikit-image."""

from functools import partial

import numpy as np
from scipy import ndimage
from skimage import feature, measure, segmentation

import libsegment
import workloads
from tables import milliseconds, name_with_size, print_header, print_row, seconds

PROPERTIES = ["area", "centroid", "bbox", "intensity_mean", "intensity_min", "intensity_max"]


def watershed(mask, image):
    depth = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(depth, min_distance=5, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = 1 + np.arange(len(peaks))
    return segmentation.watershed(-depth, markers, mask=mask)


def jobs(threads):
    """Ours and the peer's, as functions of the mask and the image."""
    objects = partial(libsegment.Objects, threads=threads)
    depth = ndimage.distance_transform_edt
    return {
        "Labels": (lambda m, _: objects(m).labels(), lambda m, _: ndimage.label(m)),
        "Fill holes": (
            lambda m, _: objects(m, fill_holes=True).mask(),
            lambda m, _: ndimage.binary_fill_holes(m),
        ),
        "Measurements": (
            lambda m, image: objects(m).measure(image),
            lambda m, image: measure.regionprops_table(ndimage.label(m)[0], image, PROPERTIES),
        ),
        "Distance": (lambda m, _: objects(m).distance(), lambda m, _: depth(~m) - depth(m)),
        "Mesh": (lambda m, _: objects(m).mesh(), lambda m, _: measure.marching_cubes(m, 0.5)),
        "Split": (lambda m, image: objects(m, split=True, image=image).labels(), watershed),
    }


def masks(arguments):
    for shape, sigma in [((256, 256, 256), 6), ((37, 301, 257), 3), ((2048, 2048), 8)]:
        image = workloads.blobs(np, shape, sigma, arguments.seed)
        yield name_with_size("Blobs", image), libsegment.segment(image).mask, image
    for path in arguments.images:
        image = workloads.load(path)
        yield name_with_size(path.name.split(".")[0], image), libsegment.segment(image).mask, image


def count_table(arguments):
    """Single voxels, more and more of them, in one volume."""
    image = workloads.blobs(np, (256, 256, 256), 6, arguments.seed)
    places = np.random.default_rng(arguments.seed).permutation(128**3)
    names = ["Labels", "Measurements", "Distance", "Mesh", "Split"]
    print_header("Objects in 256³", *names)
    for count in (10**4, 10**5, 10**6):
        mask = np.zeros(image.shape, bool)
        mask[::2, ::2, ::2].flat[places[:count]] = True
        calls = [partial(jobs(arguments.threads)[name][0], mask, image) for name in names]
        print_row(f"{count:,}", *[milliseconds(seconds(call)) for call in calls])


def table(arguments):
    print_header("Mask", *jobs(1))
    for name, mask, image in masks(arguments):
        cells = []
        for job, functions in jobs(arguments.threads).items():
            if job == "Mesh" and mask.ndim == 2:
                cells.append("")
                continue
            ours, theirs = (seconds(partial(function, mask, image)) for function in functions)
            cells.append(f"{milliseconds(ours)} ({theirs / ours:,.1f}x)")
        print_row(name, *cells)
    count_table(arguments)
