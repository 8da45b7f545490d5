"""Times libsegment and its peers in one run, checks the masks, and prints Markdown tables."""

import argparse
import os
import re
from functools import partial
from pathlib import Path

import batches
import files
import jobs
import large
import matrix
import python_calls
import results
import scaling
import seeded_models
from binding import why_no_gpu


def on_both(table):
    return {device: partial(table, device) for device in ("cpu", "cuda")}


TABLES = {
    "matrix": on_both(matrix.table),
    "voxels": on_both(scaling.voxels_table),
    "threads": {"cpu": scaling.threads_table},
    "files": {"cpu": files.table},
    "fronts": on_both(seeded_models.front_table),
    "itk": {"cpu": seeded_models.itk_table},
    "python": on_both(python_calls.table),
    "results": {"cpu": results.table},
    "batches": {"cpu": batches.table},
    "large": {"cuda": large.table},
}


def hardware(device):
    if device == "cuda":
        import cupy

        return cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else "unnamed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="*", type=Path, help="grey images or volumes to add")
    parser.add_argument("--only", choices=["cpu", "cuda"])
    parser.add_argument("--table", choices=TABLES, action="append", help="repeatable")
    parser.add_argument("--model", choices=jobs.MODELS, action="append", help="of the matrix")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seed", type=int, default=9041)
    parser.add_argument("--max-voxels", type=float, default=2e8, help="2e9 adds 1024^3")
    arguments = parser.parse_args()
    for device in [arguments.only] if arguments.only else ["cpu", "cuda"]:
        if device == "cuda" and (reason := why_no_gpu()):
            print(f"\nNo GPU tables: {reason}")
            continue
        print(f"\n{hardware(device)}, {arguments.threads} threads")
        for name in arguments.table or TABLES:
            if device in TABLES[name]:
                TABLES[name][device](arguments)


if __name__ == "__main__":
    main()
