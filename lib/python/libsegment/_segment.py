"""A job, whole or in steps."""

import ctypes as c
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, Unpack

from . import _c
from ._engine import Engine, borrow
from ._options import Job, Options, seed_array
from ._result import Result, describe
from ._values import whole


def segment(
    image: Any,
    *,
    device: str | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Segments a 2D or 3D NumPy array, CuPy array, PyTorch tensor or `Image`.

    The keywords are segment-cli's options, listed in `Options`. Spacing and seeds are in NumPy's
    axis order. `device` ("auto", "cpu", "cuda" or "cuda:N") and `threads` never change the mask.
    """
    if options.get("energy"):
        with Evolution(image, device=device, threads=threads, **options) as evolution:
            evolution.step()
            return evolution.result()
    begun = time.perf_counter()
    job = Job(image, options)
    mask = job.new_mask()
    with borrow(job.arrays, device, threads) as engine:
        engine.call(_c.library.seg_segment, c.byref(job.image.c), c.byref(job.c), c.byref(mask.c))
        return describe(job, engine.result(), mask.array.data, [], time.perf_counter() - begun)


class Evolution:
    """The job of `segment` in steps, for drawing the front or drawing on it.

    The image must not change until the last step. Step sizes do not change the result.
    """

    def __init__(
        self,
        image: Any,
        *,
        device: str | None = None,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._job = job = Job(image, options)
        self._engine: Engine | None = borrow(job.arrays, device, threads)
        self._lock = threading.Lock()
        self._energy: list[float] = []
        self._seconds = 0.0
        with self._turn() as engine:
            engine.call(_c.library.seg_begin, c.byref(job.image.c), c.byref(job.c))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Hands the working memory on to later calls."""
        with self._lock:
            if self._engine:
                self._engine.__exit__()
            self._engine = None

    @contextmanager
    def _turn(self) -> Iterator[Engine]:
        with self._lock:
            if not self._engine:
                raise ValueError("the evolution has ended with its `with` block")
            begun = time.perf_counter()
            self._engine.follow(self._job.arrays)
            yield self._engine
            self._seconds += time.perf_counter() - begun

    def step(self, iterations: int | None = None) -> bool:
        """Runs so many more, or to the end. Returns whether the job is still running."""
        count = _c.MAX_INT if iterations is None else whole("iterations", iterations)
        with self._turn() as engine:
            if not self._job.c.measure_energy:
                engine.call(_c.library.seg_step, count)
            else:
                self._step_with_energy(engine, count)
            return not engine.result().stop

    def _step_with_energy(self, engine: Engine, count: int) -> None:
        for _ in range(count):
            engine.call(_c.library.seg_step, 0)  # fails if the job has
            if engine.result().stop:
                return
            engine.call(_c.library.seg_step, 1)
            self._energy.append(engine.result().energy)

    def add_seeds(self, seeds: Any) -> None:
        """For a job that began from seeds or a start mask. It runs on, even if it had settled."""
        self._draw(_c.library.seg_add_seeds, seeds, "seeds")

    def add_barriers(self, balls: Any) -> None:
        """Likewise. These are given as seeds are, and leave the mask and the region for good."""
        self._draw(_c.library.seg_add_barriers, balls, "balls")

    def _draw(self, function: Any, balls: Any, name: str) -> None:
        array = seed_array(balls, len(self._job.image.shape), name)
        with self._turn() as engine:
            engine.call(function, array, len(array))

    def result(self) -> Result:
        """The mask as it stands, in a new array."""
        mask = self._job.new_mask()
        with self._turn() as engine:
            engine.call(_c.library.seg_get_mask, c.byref(mask.c))
            used = engine.result()
            return describe(self._job, used, mask.array.data, self._energy, self._seconds)
