"""A mask, and what the report says of it."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
import xxhash

from . import _c
from ._arrays import View, wrap
from ._options import Job, Seed
from ._values import Direction


class Phase(NamedTuple):
    voxels: int
    mean: float | None


class Domain(NamedTuple):
    """The arguments that decide which voxels belong to a phase. They are not copied."""

    image: Any
    axes: str
    channel: int | None
    roi: Any


@dataclasses.dataclass(eq=False, slots=True)
class Result:
    """The fields mean what they do in segment-cli's report."""

    mask: Any = dataclasses.field(repr=False)
    """Of the image's kind and on its device: booleans, or labels for `keep_apart`, and for
    `phases` without `select_phase`."""
    model: str
    revision: int
    iterations: int
    stop: str
    foreground_voxels: int
    roi_voxels: int
    excluded_voxels: tuple[int, int]
    """Kept out of the statistics, at the low and at the high end of `options["clamp"]`."""
    volume: float
    unit: str | None
    phases: list[Phase]
    objects: int | None
    noise: float | None
    contrast: float | None
    energy: list[float] | None
    warnings: list[str]
    device: str
    seconds: float
    options: dict[str, Any] = dataclasses.field(repr=False)
    direction: Direction | None = dataclasses.field(default=None, repr=False)
    """The `direction` argument, or that of the `Image`."""
    _is_spacing_explicit: bool = dataclasses.field(default=False, repr=False)
    _domain: Domain | None = dataclasses.field(default=None, repr=False)
    """Only if the mask holds phases and some of its zeros are not phase 0."""

    @property
    def fraction(self) -> float | None:
        return self.foreground_voxels / self.roi_voxels if self.roi_voxels else None

    @property
    def mask_hash(self) -> str:
        """Computed when it is asked for."""
        digest = xxhash.xxh3_128()
        # A chunked mask is fetched a layer at a time.
        for layer in self.mask.blocks if hasattr(self.mask, "blocks") else [self.mask]:
            digest.update(np.ascontiguousarray(wrap(layer, "mask").to_numpy()).data)
        return digest.hexdigest()


def hash_of(image: Any, *, axes: str | None = None) -> str:
    """The hash that a report gives these samples, as its `input_hash` or `mask_hash`."""
    view = View(image, "image", axes)
    samples = wrap(image, "image").to_numpy()
    if "c" in view.axes:
        samples = np.moveaxis(samples, view.axes.index("c"), -1)
    return xxhash.xxh3_128_hexdigest(np.ascontiguousarray(samples).data)


def known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def known_range(ends: Any) -> tuple[float | None, float | None] | None:
    low, high = ends[:]
    return None if math.isnan(low) and math.isnan(high) else (known(low), known(high))


def resolved_options(job: Job, used: _c.Result) -> dict[str, Any]:
    options, image = job.c, job.image
    rank = len(image.shape)
    seeds = options.seeds[: options.seed_count] if options.seed_count else []
    selected = [phase for phase in range(options.phases) if options.selected_phases >> phase & 1]
    weights = used.channel_weights
    return {
        "axes": image.axes,
        "channel": job.given.get("channel"),
        "spacing": tuple(image.c.spacing[:rank][::-1]),
        "init": "mask" if options.start_mask else _c.STARTS[options.start],
        "start_threshold": known(used.start_threshold),
        "foreground": _c.FOREGROUNDS[used.foreground],
        "smoothing": known(used.smoothing),
        "lambda_in": known(used.lambda_in),
        "lambda_out": known(used.lambda_out),
        "border": _c.BORDERS[options.border],
        "per_slice": bool(options.per_slice),
        "phases": options.phases,
        "select_phase": selected or None,
        "local_radius": known(used.local_radius),
        "min_contrast": known(used.min_contrast),
        "level": known(options.level),
        "clamp": known_range(used.range),
        "channel_weights": weights[: image.c.channels] if weights else None,
        "seeds": [Seed(tuple(seed.position[:rank][::-1]), seed.radius) for seed in seeds],
        "keep_apart": bool(options.keep_apart),
        "range": known_range(used.threshold_range),
        "balloon": known(used.balloon),
        "edge_sigma": known(used.edge_sigma),
        "edge_threshold": known(used.edge_threshold),
        "iterations": None if options.iterations == _c.AUTO else options.iterations,
        "max_iterations": options.max_iterations if options.iterations == _c.AUTO else None,
    }


def get_domain(job: Job, used: _c.Result) -> Domain | None:
    image = job.image
    if used.phases == 2 or used.roi_voxels == math.prod(image.shape):
        return None
    # Integers are finite, so such an image need not be kept alive.
    samples = image.array.data if _c.TYPES[image.c.type].startswith("float") else None
    return Domain(samples, image.axes, job.given.get("channel"), job.given.get("roi"))


def describe(job: Job, used: _c.Result, mask: Any, energy: list[float], seconds: float) -> Result:
    counts, means = used.phase_voxels[: used.phases], used.phase_means[: used.phases]
    return Result(
        mask=mask,
        model=_c.MODELS[job.c.model],
        revision=used.revision,
        iterations=used.iterations,
        stop=_c.STOPS[used.stop],
        foreground_voxels=used.foreground_voxels,
        roi_voxels=used.roi_voxels,
        excluded_voxels=tuple(used.excluded_voxels),
        volume=used.volume,
        unit=job.image.file.unit if job.image.file else None,
        phases=list(map(Phase, counts, map(known, means))),
        objects=used.objects if job.c.keep_apart else None,
        noise=known(used.noise),
        contrast=known(used.contrast),
        energy=list(energy) if job.c.measure_energy else None,
        warnings=[warning.decode() for warning in used.warnings[:] if warning],
        device=_c.DEVICES[used.device],
        seconds=seconds,
        options=resolved_options(job, used),
        direction=job.direction,
        _is_spacing_explicit="spacing" in job.given,
        _domain=get_domain(job, used),
    )
