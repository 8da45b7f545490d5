"""From keywords to seg_options."""

import ctypes as c
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from . import _c
from ._arrays import View, wrap
from ._values import Direction, amount, choice, convert_direction, ends, signed, whole


class Seed(NamedTuple):
    """A ball around a voxel. The radius is in finest voxel sides."""

    position: Sequence[float]
    radius: float = 0


Range = tuple[float | None, float | None]


class Options(TypedDict, total=False):
    """segment-cli's options, in NumPy's axis order. None is the default of each."""

    model: Literal["chan-vese", "morph-chan-vese", "geodesic", "threshold"] | None
    axes: str | None
    channel: int | None
    spacing: float | Sequence[float] | None
    direction: Direction | None
    roi: Any
    per_slice: bool | None
    foreground: Literal["auto", "bright", "dark", "start"] | None
    init: Any
    seeds: Any
    keep_apart: bool | None
    smoothing: float | None
    lambda_in: float | None
    lambda_out: float | None
    border: Literal["replicate", "zero"] | None
    iterations: int | None
    max_iterations: int | None
    phases: int | None
    select_phase: int | Sequence[int] | None
    local_radius: float | None
    min_contrast: float | None
    level: float | None
    clamp: Range | None
    channel_weights: Sequence[float] | None
    energy: bool | None
    range: Range | None
    balloon: float | None
    edge_sigma: float | None
    edge_threshold: float | None
    edge_map: Any


def flag(name: str, value: Any) -> bool:
    return bool(value)


CONVERSIONS: dict[str, Callable[[str, Any], Any]] = {
    "model": partial(choice, names=_c.MODELS),
    "foreground": partial(choice, names=_c.FOREGROUNDS),
    "border": partial(choice, names=_c.BORDERS),
    **dict.fromkeys(["per_slice", "keep_apart", "energy"], flag),
    **dict.fromkeys(["iterations", "max_iterations", "phases"], whole),
    **dict.fromkeys(["smoothing", "lambda_in", "lambda_out", "local_radius"], amount),
    **dict.fromkeys(["min_contrast", "edge_sigma"], amount),
    **dict.fromkeys(["level", "balloon", "edge_threshold"], signed),
    **dict.fromkeys(["clamp", "range"], ends),
}
C_NAMES = {"energy": "measure_energy", "range": "threshold_range", "init": "start_mask"}
EXCLUSIVE = [("iterations", "max_iterations"), ("channel", "channel_weights")]
DEFAULTS = _c.with_defaults(_c.Options, _c.library.seg_options_init)


def seed_array(seeds: Any, rank: int, name: str) -> Any:
    """Takes one seed or several, each a position or a Seed. Fractions go to the nearest voxel."""
    if hasattr(seeds, "shape"):
        seeds = wrap(seeds, name).to_numpy().tolist()
    if isinstance(seeds, Seed) or (len(seeds) and np.isscalar(seeds[0])):
        seeds = [seeds]
    array = (_c.Seed * len(seeds))()
    for slot, seed in zip(array, seeds, strict=True):
        position, radius = seed if isinstance(seed, Seed) else (seed, 0)
        if len(position) != rank:
            raise ValueError(f"{name}: {position} is no position in an image of {rank} axes")
        slot.position = tuple(int(min(amount(name, at), 2**62) + 0.5) for at in position)[::-1]
        slot.radius = amount(f"{name}: radius", radius)
    return array


def convert_phase_selection(selection: Any, phase_count: int) -> int:
    """From `select_phase` to a bit for each phase."""
    values = selection if np.iterable(selection) else [selection]
    phases = {whole("select_phase", value) for value in values}
    if phase_count < 3:
        raise ValueError(
            f"select_phase={selection!r} needs phases of 3 or more: pass that, or choose one of 2 "
            'phases with foreground="dark" or "bright"'
        )
    last = min(phase_count, _c.MAX_PHASES) - 1
    if not phases or max(phases) > last:
        raise ValueError(
            f"select_phase={selection!r} is {'out of range' if phases else 'empty'} for "
            f"phases={phase_count}: select from 0 (darkest) to {last}"
        )
    return sum(1 << phase for phase in phases)


class Job:
    """An image and its options for C, with all the arrays that those point to."""

    def __init__(self, image: Any, keywords: Options) -> None:
        if unknown := keywords.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.given: dict[str, Any] = {k: v for k, v in keywords.items() if v is not None}
        self.image = View(image, "image", self.given.get("axes"), self.given.get("spacing"))
        self.arrays = [self.image.array]
        self.c = _c.Options.from_buffer_copy(DEFAULTS)
        file_direction = self.image.file.direction if self.image.file else None
        self.direction: Direction | None = self.given.get("direction", file_direction)
        if self.direction is not None:
            self.c.direction = convert_direction(self.direction)
        for name, value in self.given.items():
            self.set(name, value)
        if (selection := self.given.get("select_phase")) is not None:
            self.c.selected_phases = convert_phase_selection(selection, self.c.phases)
        self.check_channel_axis()
        for one, other in EXCLUSIVE:
            if one in self.given and other in self.given:
                raise ValueError(f"{one} and {other} exclude each other")

    def check_channel_axis(self) -> None:
        """A 3D array without `axes` is a stack, but an option for channels suggests otherwise."""
        image = self.image
        has_declared_axes = "axes" in self.given or (image.file and not image.file._is_z_inferred)
        if has_declared_axes or image.axes != "zyx" or image.shape[0] == 1:
            return
        for name in ("channel", "channel_weights"):
            if name in self.given:
                raise ValueError(
                    f"{name}={self.given[name]} is ambiguous, because the shape {image.shape} has "
                    'no channel axis by default: pass axes="cyx" or "yxc", or "zyx" for a stack'
                )

    def set(self, name: str, value: Any) -> None:
        field = C_NAMES.get(name, name)
        if convert := CONVERSIONS.get(name):
            setattr(self.c, field, convert(name, value))
        elif name == "init" and isinstance(value, str):
            self.c.start = choice(name, value, _c.STARTS)
        elif name in ("init", "roi", "edge_map"):
            view = self.image.overlay(value, name)
            self.arrays.append(view.array)
            setattr(self.c, field, c.pointer(view.c))
        elif name == "seeds":
            self.c.seeds = seeds = seed_array(value, len(self.image.shape), name)
            self.c.seed_count = len(seeds)
            if not seeds and "init" not in self.given:
                raise ValueError("seeds is empty, so nothing could grow")
        elif name == "channel_weights":
            self.c.channel_weights = (c.c_double * len(value))(*(signed(name, w) for w in value))
            self.c.channel_weight_count = len(value)
        elif name == "channel":
            self.image.select(value)

    @property
    def mask_type(self) -> str:
        has_phase_labels = self.c.phases > 2 and not self.c.selected_phases
        return "uint16" if self.c.keep_apart else "uint8" if has_phase_labels else "bool"

    def new_mask(self) -> View:
        return self.image.new(self.mask_type)
