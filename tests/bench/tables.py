"""Timing, and Markdown tables."""

import statistics
import subprocess
import time

import numpy as np

from binding import BUILD


def seconds(call, budget=0.5):
    """The median of as many calls as fit the budget. Results are awaited by `call` itself."""
    times = []
    while sum(times) < budget:
        begin = time.perf_counter()
        call()
        times.append(time.perf_counter() - begin)
    return statistics.median(times)


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


def milliseconds(value):
    return f"{figure(1000 * value)} ms"


def run_cli(*words):
    command = [str(word) for word in (BUILD / "segment-cli", *words)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def require_equal(mask, expected, what):
    if not np.array_equal(mask, expected):
        raise SystemExit(f"{what}: {np.count_nonzero(mask != expected)} voxels differ")


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*columns):
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def name_with_size(name, image):
    return f"{name} {'x'.join(map(str, image.shape[::-1]))}"
