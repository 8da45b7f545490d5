"""The C API call for call, in its own order of axes, for the tests and the benchmark."""

import ctypes as c
from pathlib import Path

import numpy as np

from libsegment import _c
from libsegment._c import DEVICES, TYPES, ContextOptions, Image, Options, Seed, library
from libsegment._c import with_defaults as defaults

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(_c.__file__).absolute().parents[2]

STOPS = _c.STOPS
CHOICES = {
    "model": _c.MODELS,
    "start": _c.STARTS,
    "foreground": _c.FOREGROUNDS,
    "border": _c.BORDERS,
}


def view_of(array, colour=False, spacing=(1, 1, 1)):
    """A NumPy or CuPy array with axes (z,) y, x(, channel). The spacing is x, y, z."""
    on_device = hasattr(array, "__cuda_array_interface__")
    channels, channel_stride = (array.shape[-1], array.strides[-1]) if colour else (1, 0)
    array = array[..., 0] if colour else array
    missing = 3 - array.ndim
    return Image(
        data=array.data.ptr if on_device else array.ctypes.data,
        type=TYPES.index(array.dtype.name.replace("bool", "uint8")),
        memory=on_device,
        size=(*array.shape[::-1], *[1] * missing),
        channels=channels,
        channel_stride=channel_stride,
        stride=(*array.strides[::-1], *[0] * missing),
        spacing=spacing,
    )


def seed_array(seeds):
    """Each is x, y[, z[, radius]]."""
    return (Seed * len(seeds))(*[Seed(seed[:3], *seed[3:]) for seed in seeds])


def options_from(keywords):
    options = defaults(Options, library.seg_options_init)
    for name, value in keywords.items():
        if name in ("start_mask", "roi", "edge_map"):
            setattr(options, name, c.pointer(view_of(value)))
        elif name == "seeds":
            options.seeds, options.seed_count = seed_array(value), len(value)
        elif name == "channel_weights":
            options.channel_weights = (c.c_double * len(value))(*value)
            options.channel_weight_count = len(value)
        else:
            setattr(options, name, CHOICES[name].index(value) if name in CHOICES else value)
    return options


class Context:
    def __init__(self, device, threads=-1):
        options = defaults(ContextOptions, library.seg_context_options_init)
        options.device = DEVICES.index(device)
        options.threads = threads
        self.handle = c.c_void_p()
        self.check(library.seg_context_create(c.byref(options), c.byref(self.handle)))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        library.seg_context_destroy(self.handle)

    def check(self, status):
        if status != 0:
            raise RuntimeError(library.seg_message(self.handle).decode())

    def make_room(self, image, colour, keywords):
        kind = np.uint16 if keywords.get("keep_apart") else np.uint8
        return np.empty(image.shape[: image.ndim - colour], kind)

    def segment(self, image, out=None, colour=False, spacing=(1, 1, 1), **keywords):
        out = self.make_room(image, colour, keywords) if out is None else out
        arguments = view_of(image, colour, spacing), options_from(keywords), view_of(out)
        self.check(library.seg_segment(self.handle, *map(c.byref, arguments)))
        return out

    def begin(self, image, colour=False, spacing=(1, 1, 1), **keywords):
        self.image, self.room = image, self.make_room(image, colour, keywords)
        arguments = view_of(image, colour, spacing), options_from(keywords)
        self.check(library.seg_begin(self.handle, *map(c.byref, arguments)))

    def step(self, iterations=10**9):
        self.check(library.seg_step(self.handle, iterations))

    def mask(self):
        self.check(library.seg_get_mask(self.handle, c.byref(view_of(self.room))))
        return self.room.copy()

    def add_seeds(self, seeds):
        self.check(library.seg_add_seeds(self.handle, seed_array(seeds), len(seeds)))

    def add_barriers(self, balls):
        self.check(library.seg_add_barriers(self.handle, seed_array(balls), len(balls)))

    def steps(self, image, **keywords):
        """Yields the mask at the start and after each iteration."""
        self.begin(image, **keywords)
        yield self.mask()
        while STOPS[self.result.stop] == "running":
            self.step(1)
            yield self.mask()

    def memory_need(self, image, colour=False, **keywords):
        arguments = view_of(image, colour), options_from(keywords), c.c_size_t(), c.c_int()
        self.check(library.seg_memory_need(self.handle, *map(c.byref, arguments)))
        return arguments[2].value

    @property
    def result(self):
        return library.seg_get_result(self.handle).contents


def why_no_gpu():
    """None if there is one."""
    with Context("cuda") as context:
        if library.seg_cuda_start(context.handle) == 0:
            return None
        return library.seg_message(context.handle).decode()
