"""Contexts of the C library, lent to one call at a time and kept for the next."""

import collections
import ctypes as c
import re
import weakref
from collections.abc import Generator, Sequence
from typing import Any, Self

from . import _c
from ._arrays import Array
from ._values import whole

Key = tuple[int, int, int]  # device, gpu, threads

idle: dict[Key, list["Engine"]] = collections.defaultdict(list)


def watch_for_signals(caught: list[BaseException]) -> Generator[int, Any, None]:
    """Python runs signal handlers when C calls it back. ctypes would drop what they raise at the
    entry to a function, but a generator resumes inside its `try`."""
    while True:
        try:
            yield len(caught)
        except GeneratorExit:
            return
        except BaseException as error:
            caught.append(error)


def key_of(device: str | None, threads: int | None, arrays: Sequence[Array]) -> Key:
    match = re.fullmatch(r"(auto|cpu|cuda)|cuda:(\d{1,9})", str(device or "auto"))
    if not match:
        raise ValueError(f"device must be auto, cpu, cuda or cuda:N, not {device!r}")
    gpu = int(match[2]) if match[2] else _c.AUTO
    for array in arrays:
        if array.gpu is not None and match[1] == "cpu":
            raise ValueError('an array lies on a GPU, but device is "cpu"')
        if array.gpu is not None and gpu == _c.AUTO:
            gpu = array.gpu
    count = _c.AUTO if threads is None else whole("threads", threads)
    return _c.DEVICES.index(match[1] or "cuda"), gpu, count


class Engine:
    """A seg_context. Leaving a `with` block hands it back."""

    def __init__(self, key: Key) -> None:
        options = _c.with_defaults(_c.ContextOptions, _c.library.seg_context_options_init)
        options.device, options.gpu, options.threads = self.key = key
        if fault := _c.library.seg_context_options_fault(c.byref(options)):
            raise ValueError(fault.decode())
        self.handle = c.c_void_p()
        if _c.library.seg_context_create(c.byref(options), c.byref(self.handle)) != _c.OK:
            raise MemoryError
        # At exit a daemon thread may still be inside a call, and CUDA may have shut down.
        weakref.finalize(self, _c.library.seg_context_destroy, self.handle).atexit = False
        self.stream: int | None = None
        self.caught: list[BaseException] = []
        watcher = watch_for_signals(self.caught)
        next(watcher)
        self.callback = _c.Interrupt(watcher.send)
        _c.library.seg_set_interrupt(self.handle, self.callback, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        idle[self.key].append(self)

    def call(self, function: Any, *arguments: Any) -> None:
        status = function(self.handle, *arguments)
        if self.caught:
            raise self.caught.pop()
        if status != _c.OK:
            message = _c.library.seg_message(self.handle).decode()
            if message.startswith(("the seed at", "the barrier at")):
                message += " (x comes first here, unlike in NumPy)"
            raise _c.ERRORS[status](message)

    def follow(self, arrays: Sequence[Array]) -> None:
        """Queues later work behind what the caller has queued for these arrays."""
        on_gpu = [array for array in arrays if array.gpu is not None]
        if not on_gpu and self.stream is None:
            return
        stream = on_gpu[0].stream() if on_gpu else 0
        for array in on_gpu[1:]:
            if array.stream() != stream:
                array.wait()
        if stream != self.stream:
            self.call(_c.library.seg_cuda_set_stream, c.c_void_p(stream))
            self.stream = stream

    def result(self) -> _c.Result:
        result: _c.Result = _c.library.seg_get_result(self.handle).contents
        return result


def borrow(
    arrays: Sequence[Array] = (), device: str | None = None, threads: int | None = None
) -> Engine:
    key = key_of(device, threads, arrays)
    try:
        engine = idle[key].pop()
    except IndexError:
        engine = Engine(key)
    engine.follow(arrays)
    return engine


def free_memory() -> None:
    """Gives back the threads and the host and GPU memory that are kept from call to call."""
    idle.clear()
