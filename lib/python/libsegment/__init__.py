"""Level-set segmentation of images and 3D stacks, with the same mask on the CPU and on any GPU."""

from . import _c
from ._c import DeviceError
from ._engine import free_memory
from ._files import read, write
from ._image import Image
from ._objects import Mesh, Objects, Outline
from ._options import Options, Seed
from ._result import Phase, Result, hash_of
from ._segment import Evolution, segment

__version__: str = _c.library.seg_version().decode()

__all__ = [
    "DeviceError",
    "Evolution",
    "Image",
    "Mesh",
    "Objects",
    "Options",
    "Outline",
    "Phase",
    "Result",
    "Seed",
    "free_memory",
    "hash_of",
    "read",
    "segment",
    "write",
]
