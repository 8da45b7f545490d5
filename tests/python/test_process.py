"""The library as a guest in someone else's process."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import libsegment

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

VOLUME = np.random.default_rng(5).integers(0, 99, (64, 200, 200), np.uint8)
VOLUME[:, 50:120] += 80

# A front that needs 2^24 iterations for this line, and so many seconds.
LINE = np.broadcast_to(np.uint8(1), (2, 1 << 24))
ENDLESS = {"model": "threshold", "range": (0, 2), "smoothing": 0, "seeds": (0, 0)}


def segment_volume(threads):
    return libsegment.segment(VOLUME, threads=threads)


def test_forked_workers_go_on_with_the_parents_contexts():
    expected = [segment_volume(threads).mask_hash for threads in (4, 2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.map_async(segment_volume, [4, 2]).get(60)
        pool.apply_async(libsegment.free_memory).get(60)
    assert [result.mask_hash for result in results] == expected


def test_a_child_forked_after_cuda_has_started_uses_the_cpu(gpu):
    script = """
import multiprocessing, numpy, libsegment
image = numpy.zeros((400, 400, 400), numpy.uint8)
image[100:200] = 9
def report(_=None):
    result = libsegment.segment(image, threads=1)
    libsegment.free_memory() if _ else None
    return result.device, result.foreground_voxels
print(*report())
with multiprocessing.get_context("fork").Pool(1) as pool:
    for each in pool.map(report, [True, True]):
        print(*each)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=99)
    assert run.stdout == "cuda 16000000\ncpu 16000000\ncpu 16000000\n", run.stderr


def test_threads_segment_side_by_side(device):
    images = [VOLUME[i : i + 9] for i in range(16)]

    def digest(image):
        return libsegment.segment(image, device=device, threads=2).mask_hash

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(digest, images)) == list(map(digest, images))


def test_another_thread_runs_during_a_call_and_can_press_ctrl_c(device, capfd):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with libsegment.Evolution(LINE, device=device, **ENDLESS) as evolution:
        for _ in range(3):
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            with pytest.raises(KeyboardInterrupt):
                evolution.step()
        assert evolution.step(1)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        libsegment.segment(LINE, device=device, **ENDLESS)
    signal.signal(signal.SIGINT, previous)
    assert libsegment.segment(VOLUME, device=device).stop == "converged"
    assert capfd.readouterr().err == ""
