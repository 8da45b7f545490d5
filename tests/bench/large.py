"""A volume of over 2^32 voxels through segment-cli: on a GPU, in 2 GiB of it, and on the CPU."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import workloads
from binding import BUILD
from tables import milliseconds, print_header, print_row

SHAPE = (1100, 2048, 2048)
TILE = (275, 256, 256)  # no divisor of 2^32 voxels, so an index that wraps meets other samples
WAYS = {"GPU": "--device cuda", "`--memory 2G`": "--device cuda --memory 2G", "CPU": "--device cpu"}


def save_volume(path, seed):
    tile = (workloads.blobs(np, TILE, 10, seed) >> 4).astype(np.uint8)
    with path.open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": SHAPE}
        np.lib.format.write_array_header_1_0(file, header)
        for z in range(SHAPE[0]):
            np.tile(tile[z % TILE[0]], (SHAPE[1] // TILE[1], SHAPE[2] // TILE[2])).tofile(file)


def table(arguments):
    print_header("2048x2048x1100", *WAYS, "Hash")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_volume(folder / "volume.npy", arguments.seed)
        for model in ("chan-vese", "morph-chan-vese"):
            lines = []
            for way in WAYS.values():
                words = f"volume.npy -o mask.npy --report r.jsonl --model {model} {way}".split()
                command = [BUILD / "segment-cli", *words]
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                lines.append(json.loads((folder / "r.jsonl").read_text()))
            hashes = {line["mask_hash"] for line in lines}
            if len(hashes) > 1 or not 0.1 < lines[0]["fraction"] < 0.9:
                raise SystemExit(f"{model}: the masks differ, or miss the blobs: {lines}")
            print_row(model, *[milliseconds(line["seconds"]) for line in lines], *hashes)
