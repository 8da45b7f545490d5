"""Carries a leader's orders to the chunks of an array, as tasks on dask.distributed.

Tasks are pure functions of earlier ones, so Dask makes up for a lost worker by running them again.
"""

from __future__ import annotations

import ctypes as c
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from distributed import Client, Future
from numpy.typing import NDArray

from ._parts import Extents, Order, Part, needs_of, obey

Slices = tuple[slice, ...]


def slices_of(extents: Extents, rank: int) -> Slices:
    return tuple(map(slice, extents.begin[:rank][::-1], extents.end[:rank][::-1]))


def cut_box(box: Slices, dtype: str, corners: list[Sequence[int]], *blocks: Any) -> NDArray[Any]:
    shape = [side.stop - side.start for side in box]
    whole = np.empty((*shape, *np.shape(blocks[0])[len(box) :]), dtype)
    for corner, block in zip(corners, blocks, strict=True):
        shifts = [at - side.start for at, side in zip(corner, box, strict=True)]
        pairs = list(zip(shifts, shape, strict=True))
        piece = block[tuple(slice(max(-shift, 0), side - shift) for shift, side in pairs)]
        places = zip(shifts, piece.shape, strict=False)
        whole[tuple(slice(max(at, 0), max(at, 0) + side) for at, side in places)] = piece
    return whole


def cut_core(part: Part, box: Slices, core: Slices, dtype: str) -> NDArray[Any]:
    mask = np.ndarray([side.stop - side.start for side in box], dtype, part.mask)
    pairs = zip(core, box, strict=True)
    return mask[tuple(slice(own.start - it.start, own.stop - it.start) for own, it in pairs)].copy()


class Cluster:
    """`inputs` are the four of parts.h, or None: chunked alike, with any channels last."""

    def __init__(self, client: Client, inputs: list[Any], rank: int, mask_type: str) -> None:
        self.client, self.inputs, self.rank, self.mask_type = client, inputs, rank, mask_type
        self.edges = [np.cumsum([0, *sides]).tolist() for sides in inputs[0].chunks[:rank]]
        self.places = list(np.ndindex(inputs[0].numblocks[:rank]))
        self.cores = (Extents * len(self.places))(*map(self.core_at, self.places))
        self.boxes: list[Any] = []
        self.parts: list[Future[Any] | None] = [None] * len(self.places)
        self.rims: dict[tuple[int, ...], Future[Any]] = {}
        self.masks: dict[tuple[int, ...], Future[Any]] = {}
        self.failure: BaseException | None = None

    def core_at(self, place: tuple[int, ...]) -> Extents:
        begin, end = ([self.edges[k][i + step] for k, i in enumerate(place)] for step in (0, 1))
        return Extents((*begin[::-1], 0)[:3], (*end[::-1], 1)[:3])

    def places_near(self, slices: Slices, reach: int = 0) -> list[tuple[int, ...]]:
        ranges = []
        for edges, side in zip(self.edges, slices, strict=True):
            first = np.searchsorted(edges[1:], side.start - reach, "right")
            ranges.append(range(first, np.searchsorted(edges[:-1], side.stop + reach)))
        return list(itertools.product(*ranges))

    def load_boxes(self, orders: list[Order]) -> list[Any]:
        blocks = [each if each is None else each.to_delayed() for each in self.inputs]
        boxes = []
        for order in orders:
            box = slices_of(order.box, self.rank)
            places = self.places_near(box)
            corners = [tuple(map(operator.getitem, self.edges, place)) for place in places]
            cuts = [None] * len(blocks)
            for i, own in enumerate(blocks):
                if own is not None:
                    near = [own.reshape(own.shape[: self.rank])[place] for place in places]
                    cuts[i] = delayed(cut_box)(box, self.inputs[i].dtype.name, corners, *near)
            boxes.append(delayed(list)(cuts))
        return list(self.client.compute(boxes))

    def submit(self, function: Any, *arguments: Any) -> Any:
        return self.client.submit(function, *arguments, pure=False)

    def send(self, orders: list[Order]) -> None:
        self.boxes = self.boxes or self.load_boxes(orders)
        rims, self.rims = self.rims, {}
        replies = {}
        for index, (place, order) in enumerate(zip(self.places, orders, strict=True)):
            if not order.bytes:
                continue
            text = c.string_at(order.bytes, order.byte_count)
            core = slices_of(self.cores[index], self.rank)
            near = [rims[at] for at in rims and self.places_near(core, order.reach) if at != place]
            part = self.submit(obey, text, self.boxes[index], self.parts[index], *near)
            self.parts[index] = part
            needs = needs_of(text)
            if needs.reply:
                replies[index] = self.submit(getattr, part, "reply")
            if needs.rim:
                self.rims[place] = self.submit(getattr, part, "rim")
            if needs.mask:
                box = slices_of(order.box, self.rank)
                self.masks[place] = self.submit(cut_core, part, box, core, self.mask_type)
        for index, reply in self.client.gather(replies).items():
            c.memmove(orders[index].reply, reply.tobytes(), orders[index].reply_bytes)

    def dispatch(self, user: Any, orders: Any) -> bool:
        """C cannot pass an exception on."""
        try:
            self.send(orders[: len(self.places)])
        except BaseException as error:
            self.failure = error
        return self.failure is None

    def let_go(self) -> None:
        """Frees the workers' memory, all but the mask's."""
        self.boxes, self.parts, self.rims = [], [], {}

    def mask(self) -> Any:
        name = f"segment-{self.masks[self.places[0]].key}"
        graph = {(name, *place): future for place, future in self.masks.items()}
        return da.Array(graph, name, self.inputs[0].chunks[: self.rank], self.mask_type)
