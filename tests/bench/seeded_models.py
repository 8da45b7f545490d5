"""Times threshold beside ITK, and what an iteration costs as the image around a front grows."""

import os
import time
from functools import partial
from pathlib import Path

import numpy as np

from binding import Context
from jobs import modules_of
from phantoms import dice
from tables import milliseconds, name_with_size, print_header, print_row, seconds

# Seed, range, and the radius of ITK's start in the image's units.
TARGETS = {
    "volumes/ct_lung.mha": ((45, 80, 70), (-1300, -500), 4.1),
    "truth/spinalcord_mri3d/t1w.nii.gz": ((23, 38, 37), (380, 650), 2.5),
    "truth/spinalcord_mri3d/t2.nii.gz": ((31, 27, 25), (150, 400), 2.5),
    "truth/tumour_mri3d/breast1.nrrd": ((25, 69, 9), (100, 250), 2.5),
}


def seconds_of_steps(context, image, model):
    options = {"threshold_range": (50, 150)} if model == "threshold" else {}
    times = []
    for _ in range(21):
        context.begin(image, model=model, seeds=[(64, 64, 64, 4)], **options)
        begin = time.perf_counter()
        context.step()
        times.append(time.perf_counter() - begin)
    return min(times) / context.result.iterations


def front_table(device, arguments):
    xp, _ = modules_of(device)
    sides = [side for side in (128, 256, 512) if side**3 <= arguments.max_voxels]
    print_header("An iteration of", *[f"In {side}³" for side in sides])
    ball = sum((axis - 64) ** 2 for axis in xp.ogrid[:128, :128, :128]) <= 40**2
    images = [xp.pad(100 * ball.astype(xp.uint8), (0, side - 128)) for side in sides]
    with Context(device, arguments.threads) as context:
        for model in ["threshold", "geodesic", "chan-vese", "morph-chan-vese"]:
            times = [seconds_of_steps(context, image, model) for image in images]
            print_row(f"`{model}`", *[f"{1e6 * value:.0f} µs" for value in times])


def itk_level_set(itk, image, seed, limits, radius):
    axes = zip(np.ogrid[tuple(map(slice, image.GetSize()))], seed, image.GetSpacing(), strict=True)
    distance = np.sqrt(sum(((axis - at) * side) ** 2 for axis, at, side in axes))
    start = itk.GetImageFromArray((distance.T - radius).astype(np.float32))
    start.CopyInformation(image)
    level_set = itk.ThresholdSegmentationLevelSetImageFilter()
    level_set.SetLowerThreshold(limits[0])
    level_set.SetUpperThreshold(limits[1])
    level_set.SetNumberOfIterations(100000)
    return itk.GetArrayFromImage(level_set.Execute(start, itk.Cast(image, itk.sitkFloat32))) < 0


def itk_table(arguments):
    if not os.environ.get("SEG_DATA"):
        print("\nNo table beside ITK: SEG_DATA is not set")
        return
    import SimpleITK as itk

    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(arguments.threads)
    print_header("Image", "`threshold`", "ITK", "Ratio", "Dice with ITK", "Dice", "ITK's Dice")
    for name, (seed, limits, radius) in TARGETS.items():
        path = Path(os.environ["SEG_DATA"]) / name
        image = itk.ReadImage(path)
        begin = time.perf_counter()
        theirs = itk_level_set(itk, image, seed, limits, radius)
        their_time = time.perf_counter() - begin
        options = {"spacing": image.GetSpacing(), "seeds": [seed], "threshold_range": limits}
        with Context("cpu", arguments.threads) as context:
            grow = partial(
                context.segment, itk.GetArrayFromImage(image), model="threshold", **options
            )
            ours, our_time = grow(), seconds(grow)
        scores = [f"{dice(ours, theirs):.3f}", "", ""]
        if (labels := path.with_name(path.name.replace(".", ".mask.", 1))).exists():
            truth = itk.GetArrayFromImage(itk.ReadImage(labels)) > 0
            scores[1:] = [f"{dice(mask, truth):.3f}" for mask in (ours, theirs)]
        times = [*map(milliseconds, [our_time, their_time]), f"{their_time / our_time:,.0f}x"]
        print_row(name_with_size(path.name.split(".")[0], ours), *times, *scores)
