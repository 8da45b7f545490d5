"""Times segment-cli from file to file, beside reading and writing those files alone."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

import libsegment
import workloads
from binding import PROJECT
from tables import (
    milliseconds,
    name_with_size,
    print_header,
    print_row,
    require_equal,
    run_cli,
    seconds,
)

OUTPUTS = {
    "--labels": "labels.tif",
    "--measure": "table.csv",
    "--contours": "outlines.geojson",
    "--mesh": "mesh.ply",
    "--distance": "distance.nii",
    "--preview": "preview.png",
}


def save(path, volume):
    if path.suffix == ".tif":
        tifffile.imwrite(path, volume, compression="zlib", compressionargs={"level": 1})
    else:
        Image.fromarray(volume.reshape(-1, volume.shape[-1])).save(path, compress_level=1)


def load(path):
    return tifffile.imread(path) if path.suffix == ".tif" else np.asarray(Image.open(path))


def row(source, depth, threads):
    target = source.with_stem("mask")
    slices = {"slices": depth} if source.suffix == ".png" else {}
    words = [
        source,
        "-o",
        target,
        "--threads",
        threads,
        *[f"--slices={n}" for n in slices.values()],
    ]
    whole = seconds(partial(run_cli, *words), 1)
    read = partial(libsegment.read, source, threads=threads, **slices)
    mask = libsegment.segment(read()).mask
    stored = mask * np.uint8(255)
    require_equal(load(target).reshape(mask.shape), stored, source.name)
    ours = seconds(read) + seconds(partial(libsegment.write, target, mask, threads=threads))
    theirs = seconds(partial(load, source)) + seconds(partial(save, target, stored))
    return [
        milliseconds(whole),
        *[f"{milliseconds(alone)} ({whole / alone:.2f}x)" for alone in (theirs, ours)],
    ]


def stacks_table(folder, volumes, threads):
    print_header("File to file", "segment-cli", "tifffile or Pillow alone", "libsegment-io alone")
    for name, volume in volumes:
        for kind, suffix in [("Deflate TIFF", ".tif"), ("PNG", ".png")]:
            save(source := folder / f"image{suffix}", volume)
            print_row(f"{kind}, {name_with_size(name, volume)}", *row(source, len(volume), threads))


def outputs_table(folder, volumes, threads):
    print_header("TIFF to TIFF, with", "Nothing more", *[f"`{option}`" for option in OUTPUTS])
    for name, volume in volumes:
        save(source := folder / "image.tif", volume)
        words = [source, "-o", folder / "mask.tif", "--threads", threads]
        extras = [[], *[[option, folder / file] for option, file in OUTPUTS.items()]]
        times = [seconds(partial(run_cli, *words, *extra)) for extra in extras]
        print_row(name_with_size(name, volume), *map(milliseconds, times))


def table(arguments):
    Image.MAX_IMAGE_PIXELS = None
    volume = workloads.blobs(np, (200, 420, 380), 8, arguments.seed)
    volumes = [("16-bit Blobs", volume), ("8-bit Blobs", (volume >> 4).astype(np.uint8))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stacks_table(folder, volumes, arguments.threads)
        outputs_table(folder, volumes[:1], arguments.threads)
        sample = partial(run_cli, PROJECT / "samples" / "volume.png", "-o", folder / "mask.png")
        print(f"\nsegment-cli samples/volume.png: {milliseconds(seconds(sample))}")
