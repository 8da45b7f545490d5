"""Times the Python package beside the C call that it makes, and its snakes beside the peer's."""

import ctypes as c
import time
from functools import partial

import numpy as np

import libsegment
import workloads
from binding import Context, library, options_from, view_of
from jobs import modules_of
from libsegment import skimage as snakes
from tables import milliseconds, name_with_size, print_header, print_row, seconds

SHAPES = {"cpu": [(512, 512), (100, 100, 100)], "cuda": [(2048, 2048), (512, 512, 512)]}


def in_turns(*calls):
    """Median seconds of each. Taking turns gives them the same machine."""
    times = np.empty((500, len(calls)))
    for turn, index in np.ndindex(times.shape):
        begin = time.perf_counter()
        calls[index]()
        times[turn, index] = time.perf_counter() - begin
    return np.median(times, axis=0)


def overhead_table(device, xp, arguments):
    print_header("256x256", "C", "Python", "More")
    image = workloads.blobs(xp, (256, 256), 6, arguments.seed)
    mask, start = xp.empty(image.shape, xp.uint8), image > 1800
    snake = {"model": "morph-chan-vese", "iterations": 10, "border": "zero"}
    with Context(device, 1) as context:
        for name, in_c, in_python in [
            ("Defaults", {}, {}),
            ("Three options and a start", snake | {"start_mask": start}, snake | {"init": start}),
        ]:
            structures = map(c.byref, [view_of(image), options_from(in_c), view_of(mask)])
            times = in_turns(
                partial(library.seg_segment, context.handle, *structures),
                partial(libsegment.segment, image, device=device, threads=1, **in_python),
            )
            print_row(name, *[f"{1e6 * value:,.0f} µs" for value in (*times, times[1] - times[0])])


def awaited(function, *arguments, **keywords):
    return function(*arguments, **keywords).flat[0].item()


def table(device, arguments):
    xp, peer = modules_of(device)
    overhead_table(device, xp, arguments)
    print_header("Function", "float32", "`libsegment.skimage`", "Peer", "Ratio")
    for shape in SHAPES[device]:
        image = workloads.blobs(xp, shape, 8, arguments.seed).astype(xp.float32) / 1200
        edges = snakes.inverse_gaussian_gradient(image)
        for name, given, keywords in [
            ("morphological_chan_vese", image, {"num_iter": 50}),
            ("morphological_geodesic_active_contour", edges, {"num_iter": 50, "balloon": -1}),
            ("inverse_gaussian_gradient", image, {}),
        ]:
            times = []
            for function in [getattr(module, name) for module in (snakes, peer)]:
                function(given, **keywords | ({"num_iter": 2} if keywords else {}))  # compiles
                times.append(seconds(partial(awaited, function, given, **keywords)))
            cells = [*map(milliseconds, times), f"{times[1] / times[0]:,.1f}x"]
            print_row(f"`{name}`", name_with_size("Blobs", image), *cells)
