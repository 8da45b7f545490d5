"""Segmenting on a dask.distributed cluster, whose workers have the same build of libsegment."""

import ctypes as c
import dataclasses
import functools
import os
import time
from collections.abc import Sequence
from typing import Any, Unpack

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed
from distributed import Client, Future, get_client

from . import _c, _segment
from ._arrays import Array, reject_masked
from ._cluster import Cluster
from ._engine import borrow
from ._files import FilePath, read, write
from ._image import Image
from ._options import Job, Options
from ._parts import Dispatch
from ._result import Result, describe

__all__ = ["segment", "segment_files", "segment_frames"]

_OVERLAYS = ("init", "roi", "edge_map")


def _stand_in(array: Any) -> Any:
    """Of the same shape, and of the type that C would get, in no memory."""
    return np.broadcast_to(Array.readable(np.zeros((), array.dtype), "an array"), array.shape)


def _convert_to_dask(source: Any, name: str) -> Any:
    """A masked array is rejected at once, and a masked chunk when a worker computes it."""
    array = da.asarray(reject_masked(source.array if isinstance(source, Image) else source, name))
    return array.map_blocks(reject_masked, name, meta=array._meta)


def _attach_geometry(source: Any, array: Any) -> Any:
    """`array`, with the axes and geometry of `source` if that is an `Image`."""
    return dataclasses.replace(source, array=array) if isinstance(source, Image) else array


def _as_inputs(image: Any, overlays: dict[str, Any], job: Job) -> list[Any]:
    axes = job.image.axes
    if "c" in axes:
        image = da.moveaxis(image, axes.index("c"), -1)
        if (channel := job.given.get("channel")) is not None:
            image = image[..., channel]
    rank = len(job.image.shape)
    chunks = tuple(tuple(filter(None, sides)) for sides in image.chunks[:rank])
    return [
        each
        if each is None
        else each.astype(_stand_in(each).dtype).rechunk((*chunks, -1)[: each.ndim])
        for each in (image, *map(overlays.get, _OVERLAYS))
    ]


def segment(image: Any, *, client: Client | None = None, **options: Unpack[Options]) -> Result:
    """`libsegment.segment` for a Dask or Zarr array that no worker need hold whole.

    The mask is that of one machine, as a Dask array with the image's chunks, held by the workers.
    """
    begun = time.perf_counter()
    if options.get("energy"):
        raise ValueError("energy is not listed for a chunked array")
    chunked = _convert_to_dask(image, "image")
    given: dict[str, Any] = dict(options)
    names = [name for name in _OVERLAYS if not isinstance(given.get(name), str | None)]
    overlays = {name: _convert_to_dask(given[name], name) for name in names}
    keywords: Any = given | {
        name: _attach_geometry(given[name], _stand_in(array)) for name, array in overlays.items()
    }
    job = Job(_attach_geometry(image, _stand_in(chunked)), keywords)
    inputs = _as_inputs(chunked, overlays, job)
    cluster = Cluster(client or get_client(), inputs, len(job.image.shape), job.mask_type)
    dispatch = Dispatch(cluster.dispatch)
    with borrow(device="cpu") as engine:
        arguments = c.byref(job.image.c), c.byref(job.c), cluster.cores, len(cluster.cores)
        try:
            engine.call(_c.library.seg_lead, *arguments, dispatch, None)
        except InterruptedError:
            raise cluster.failure or KeyboardInterrupt() from None
        finally:
            cluster.let_go()
        result = describe(job, engine.result(), cluster.mask(), [], time.perf_counter() - begun)
    if domain := result._domain:  # `job` has only stand-ins for the arrays
        samples = None if domain.image is None else chunked
        result._domain = domain._replace(image=samples, roi=given.get("roi"))
    return result


def _make_frame_template(series: Any) -> Image | None:
    """For an `Image`, the axes and geometry of one index along its first axis, without samples."""
    if not isinstance(series, Image):
        return None
    axes = series.axes[1:]
    spacing = series.spacing and series.spacing[-len(axes.replace("c", "")) :]
    return dataclasses.replace(series, array=np.empty(0), axes=axes, spacing=spacing)


def _probe_foreground(block: Any, template: Image | None, keywords: Any) -> Any:
    """The decision is part of the model's set-up, so it takes no iteration."""
    keywords = keywords | {"iterations": 0, "max_iterations": None}
    return _segment.segment(_attach_geometry(template, block[0]), **keywords).options["foreground"]


def _find_foreground(frames: Any, template: Image | None, keywords: Any) -> tuple[int, str]:
    """The index of the first frame that decides the foreground, and its decision."""
    if keywords.get("foreground") not in (None, "auto"):
        return 0, keywords["foreground"]
    probe = delayed(functools.partial(_probe_foreground, template=template, keywords=keywords))
    begin = 0
    while begin < len(frames):
        end = min(2 * begin + 1, len(frames))  # a long run of blank frames takes few rounds
        decisions = compute(*map(probe, frames[begin:end].to_delayed().flat))
        for index, decision in enumerate(decisions, begin):
            if decision != "auto":
                return index, decision
        begin = end
    return 0, "auto"


def _segment_frame(
    block: Any, block_id: Any, template: Image | None, keywords: Any, decision: tuple[int, str]
) -> Any:
    deciding_index, foreground = decision
    if block_id[0] > deciding_index:
        keywords = keywords | {"foreground": foreground}
    return _segment.segment(_attach_geometry(template, block[0]), **keywords).mask[None]


def segment_frames(
    series: Any, *, device: str | None = None, threads: int = 1, **options: Unpack[Options]
) -> Any:
    """The masks of a series whose first axis is time, as a lazy Dask array.

    Each frame is segmented by itself on one worker. The options, `axes` too, are those of a frame.
    With the default `foreground`, this call computes the leading frames until one has two phases,
    and that frame's polarity holds for the later ones.
    """
    template = _make_frame_template(series)
    series = _convert_to_dask(series, "series")
    computed: Any = {
        name: value.compute() if isinstance(value, da.Array) else value
        for name, value in options.items()
    }
    job = Job(_attach_geometry(template, _stand_in(series[0])), computed)
    frames = series.rechunk((1, *[-1] * (series.ndim - 1)))
    keywords = {**computed, "device": device, "threads": threads}
    decision = _find_foreground(frames, template, keywords)
    has_channels = "c" in job.image.axes
    return frames.map_blocks(
        # Dask would rebuild an Image among map_blocks' arguments field by field.
        functools.partial(_segment_frame, template=template, keywords=keywords, decision=decision),
        chunks=(1, *job.image.shape),
        drop_axis=1 + job.image.axes.index("c") if has_channels else None,
        meta=np.empty((0,) * (1 + len(job.image.shape)), job.mask_type),
    )


def _segment_file(source: FilePath, target: FilePath, keywords: Any) -> list[dict[str, Any]]:
    image = read(source, axes=keywords.get("axes"), threads=keywords["threads"])
    results = []
    frame_keywords = keywords | {"axes": None}
    for frame in image.frames:
        results.append(_segment.segment(frame, **frame_keywords))
        if frame_keywords.get("foreground") in (None, "auto"):
            frame_keywords["foreground"] = results[-1].options["foreground"]
    masks = np.stack([result.mask for result in results])
    write(
        target,
        masks if "t" in image.axes else masks[0],
        like=image,
        spacing=keywords.get("spacing"),
    )
    names = [field.name for field in dataclasses.fields(Result)]
    names = [name for name in names if name != "mask" and not name.startswith("_")]
    return [
        {name: getattr(each, name) for name in (*names, "fraction", "mask_hash")}
        for each in results
    ]


def segment_files(
    sources: Sequence[FilePath],
    targets: Sequence[FilePath],
    *,
    client: Client | None = None,
    device: str | None = None,
    threads: int = 1,
    **options: Unpack[Options],
) -> "list[Future[Any]]":
    """Has the workers read each source, and write its mask to the target.

    Each future gives a `Result`'s fields, with no mask, as a dictionary for each frame.
    """
    written = set(map(os.path.realpath, targets))
    if len(written) != len(sources) or not written.isdisjoint(map(os.path.realpath, sources)):
        raise ValueError("each source needs a target of its own, and no source can be a target")
    keywords = {**options, "device": device, "threads": threads}
    paths = [[os.path.abspath(path) for path in each] for each in (sources, targets)]
    return list((client or get_client()).map(_segment_file, *paths, keywords=keywords, pure=False))
