"""How time and memory grow with the voxels, and how time falls with the threads."""

from functools import partial

import numpy as np

import jobs
import workloads
from binding import Context
from tables import figure, milliseconds, print_header, print_row, seconds

# These are beyond the caches of a GPU. Ten of each are stacked along the longest axis.
SHAPES = [
    ((384, 320, 320), ""),
    ((384, 320, 320), "float"),
    ((384, 320, 320), "Fortran"),
    ((5, 4096, 2048), ""),
    ((8192, 4096), ""),
    ((8192, 4096), "RGB"),
]
FIXED = {"chan-vese": 4, "threshold": jobs.ITERATIONS}  # neither has converged by then


def first_job(model, case):
    job = next(jobs.MODELS[model](case))
    job.options = job.options | {"iterations": FIXED.get(model, jobs.ITERATIONS)}
    return job


def cost(context, case, job, image, start):
    mask = case.xp.empty(image.shape[: case.grey.ndim], np.uint8)
    keywords = jobs.c_keywords(case, job, start)
    call = partial(context.segment, image, mask, **keywords)
    call()  # a large job would else be timed with its page faults, and a small one without
    return np.array([seconds(call, 1), context.memory_need(image, **keywords)])


def ten_of(xp, array, axis):
    if array is None:
        return None
    order = "F" if array.flags.f_contiguous else "C"
    return xp.asarray(xp.concatenate([array] * 10, axis), order=order)


def voxels_table(device, arguments):
    """A cell is the larger size's time and memory over the smaller one's."""
    xp = jobs.modules_of(device)[0]
    print_header("Ten times", *[f"`{model}`" for model in jobs.MODELS])
    with Context(device, arguments.threads) as context:
        for shape, kind in SHAPES:
            image = workloads.blobs(xp, shape, 8, arguments.seed)
            case, axis = workloads.blobs_of_kind(xp, image, kind), int(np.argmax(shape))
            large = ten_of(xp, case.image, axis)
            cells = []
            for model in jobs.MODELS:
                job = first_job(model, case)
                ratios = cost(context, case, job, large, ten_of(xp, job.start, axis))
                ratios /= cost(context, case, job, case.image, job.start)
                cells.append(f"{ratios[0]:.1f}x, {ratios[1]:.2f}x")
            print_row(case.name, *cells)


def threads_table(arguments):
    counts = [1 << power for power in range(arguments.threads.bit_length())]
    image = workloads.blobs(np, (512, 512, 512), 10, arguments.seed)
    case = workloads.blobs_of_kind(np, image, "")
    print_header("Threads, 512³", *map(str, counts))
    for model in jobs.MODELS:
        job = first_job(model, case)
        times = []
        for count in counts:
            with Context("cpu", count) as context:
                times.append(cost(context, case, job, image, job.start)[0])
        print_row(
            f"`{model}`", *[f"{milliseconds(time)} ({figure(times[0] / time)}x)" for time in times]
        )
