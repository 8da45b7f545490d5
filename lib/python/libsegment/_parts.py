"""parts.h, as ctypes sees it, and a part's side of it as a pure function."""

import ctypes as c
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._c import fields
from ._engine import borrow


class Extents(c.Structure):
    _fields_ = fields((c.c_int64 * 3, "begin end"))


class Order(c.Structure):
    _fields_ = fields(
        (c.c_void_p, "bytes"),
        (c.c_size_t, "byte_count"),
        (Extents, "box"),
        (c.c_int64, "reach"),
        (c.c_void_p, "reply"),
        (c.c_size_t, "reply_bytes"),
    )


class Needs(c.Structure):
    _fields_ = fields((c.c_size_t, "bulk state reply rim mask"), (c.c_int32, "writes_bulk"))


class Memory(c.Structure):
    _fields_ = fields(
        (c.c_void_p * 4, "inputs"),
        (c.c_void_p, "bulk state"),
        (c.POINTER(c.c_void_p), "rims"),
        (c.c_int32, "rim_count"),
        (c.c_void_p, "reply rim mask"),
    )


Dispatch = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(Order))

# Words, so that they stay aligned on their way between workers.
Words = NDArray[np.uint64]


class Part(NamedTuple):
    """As an order has left it."""

    bulk: Words
    state: Words
    reply: Words
    rim: Words
    mask: Words


def needs_of(order: bytes) -> Needs:
    needs = Needs()
    with borrow(device="cpu", threads=1) as engine:
        engine.call(_c.library.seg_size_order, order, c.byref(needs))
    return needs


def obey(order: bytes, inputs: list[Any], before: Part | None, *rims: Words) -> Part:
    needs = needs_of(order)

    def new(name: str) -> Words:
        return np.zeros(-(-getattr(needs, name) // 8), np.uint64)

    bulk = (before.bulk.copy() if needs.writes_bulk else before.bulk) if before else new("bulk")
    state = before.state.copy() if before else new("state")
    part = Part(
        *(np.require(each, requirements=["C", "A"]) for each in (bulk, state)),
        *map(new, Part._fields[2:]),
    )
    dense = [
        each if each is None else np.require(each, requirements=["C", "A"])
        for each in (*inputs, *rims)
    ]
    addresses = [each if each is None else each.ctypes.data for each in dense]
    memory = Memory(
        inputs=tuple(addresses[:4]),
        rims=(c.c_void_p * len(rims))(*addresses[4:]),
        rim_count=len(rims),
        **{name: array.ctypes.data for name, array in part._asdict().items()},
    )
    with borrow(device="cpu", threads=1) as engine:
        engine.call(_c.library.seg_obey_order, order, c.byref(memory))
    return part
