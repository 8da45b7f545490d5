"""Times segment-cli on many PNGs beside libpng alone, and measures its peak memory."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import libsegment
import workloads
from binding import BUILD
from tables import print_header, print_row, require_equal

DIFFERENT = 50  # the other files are links to these


def make_inputs(folder, count, seed):
    (folder / "in").mkdir()
    images = [workloads.blobs(np, (512, 512), 4 + i % 9, seed + i) for i in range(DIFFERENT)]
    images = [(image >> 4).astype(np.uint8) for image in images]
    for i in range(count):
        if i < DIFFERENT:
            Image.fromarray(images[i]).save(folder / f"in/{i}.png")
        else:
            (folder / f"in/{i}.png").hardlink_to(folder / f"in/{i % DIFFERENT}.png")
    masks = np.stack([libsegment.segment(image).mask for image in images]) * np.uint8(255)
    masks.tofile(folder / "masks.raw")
    return masks


def seconds_of(folder, *command):
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    begin = time.perf_counter()
    subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - begin


def table(arguments):
    print_header("PNGs of 512x512", "segment-cli", "Peak memory", "libpng, images", "libpng, masks")
    for count in (1000, 10000):
        with tempfile.TemporaryDirectory() as name:
            folder, threads = Path(name), arguments.threads
            masks = make_inputs(folder, count, arguments.seed)
            command = ["time", "-f%M", "-opeak", BUILD / "segment-cli", "--threads", threads]
            ours = seconds_of(folder, *command, "--each", "in", "-o", "out", "--report", "r.jsonl")
            last = np.array(Image.open(folder / f"out/{count - 1}.segmented.png"))
            require_equal(last, masks[(count - 1) % DIFFERENT], "the last mask")
            cells = [f"{ours:.1f} s", f"{int((folder / 'peak').read_text()) / 1024:.0f} MB"]
            for what in ("images", "masks"):
                theirs = seconds_of(folder, BUILD / "png_alone", what, threads, folder, count)
                cells.append(f"{theirs:.1f} s ({ours / theirs:.2f}x)")
            print_row(f"{count:,}", *cells)
