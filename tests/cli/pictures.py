"""Small images, saved and read by Pillow."""

import struct
import zlib
from pathlib import Path

import numpy as np
import xxhash
from PIL import Image


def disk(dark=40, bright=200, centre=32, radius=15):
    y, x = np.indices((64, 64))
    noise = np.random.default_rng(1).integers(0, 20, x.shape)
    inside = (x - centre) ** 2 + (y - 32) ** 2 <= radius**2
    return (np.where(inside, bright, dark) + noise).astype(np.uint8)


def stack(depth=12):
    return np.stack([disk(centre=20 + z) for z in range(depth)])


def save(path, array, **keywords):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **keywords)
    return path


def load(path):
    with Image.open(path) as image:
        return np.array(image)


def hash_of(array):
    return xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).tobytes())


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def files():
    """All that the current folder holds, hidden files too."""
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
