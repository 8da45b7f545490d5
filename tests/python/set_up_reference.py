"""The rules of docs/chan-vese-rules.md for one channel and `local_radius=0`, without the library.

It covers 2D and 3D images of up to 2^22 voxels, with at least 5 along x and y, and no seeds.
Intensities are in levels until `compute_set_up` converts them. `rules` collects the names of the
rules that applied, so that tests can check their own coverage.
"""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

import filter_reference as filters
from artifact_reference import (
    CONSTANT,
    DEBRIS,
    MAX_STRAY_COUNT,
    NONE,
    OVERLAY,
    STRAYS,
    find_artifact,
)
from estimate_reference import Estimate
from histogram_reference import TOP_LEVEL, find_split


@dataclass
class Exclusion:
    kind: int = NONE
    voxel_count: int = 0
    is_padding: bool = False
    is_surrounding: bool = False


def measure_face_fraction(levels, level, axes):
    faces = np.concatenate([levels.take([0, -1], axis).ravel() for axis in axes])
    return np.sum(faces == level) / max(np.sum(~np.isnan(faces)), 1)


def exclude_artifacts(estimate, max_kinds):
    exclusions, max_kinds = [Exclusion(), Exclusion()], list(max_kinds)
    for _ in range(6):
        artifact = find_artifact(estimate.make_histogram_ends(), max_kinds)
        if not artifact:
            break
        kind, end, level = artifact
        if not (rest := estimate.exclude_end(end, level)):
            max_kinds[end] = NONE
            continue
        count = int(estimate.histogram.total - rest.histogram.total)
        if kind == CONSTANT and count < estimate.histogram.counts[(0, -1)[end]] / 2:
            estimate.rules.add("constant: several values in the bin")
            max_kinds[end] = DEBRIS
            continue
        estimate, exclusion = rest, exclusions[end]
        exclusion.kind = max(exclusion.kind, kind)
        exclusion.voxel_count += count
        if kind == CONSTANT:
            levels, level = rest.quantized, (1, TOP_LEVEL)[end]
            xy_fraction = measure_face_fraction(levels, level, (-1, -2))
            z_fraction = measure_face_fraction(levels, level, (0,)) if levels.ndim == 3 else 0
            exclusion.is_padding = xy_fraction > 1 / 8 or z_fraction > 1 / 3
            exclusion.is_surrounding = xy_fraction > 3 / 4
        if count == 0:
            break
    return estimate, exclusions


def is_narrow_margin(exclusion, estimate):
    return exclusion.is_padding and exclusion.voxel_count <= estimate.histogram.total / 4


def judge_exclusions(estimate, exclusions, kind):
    """Completes `estimate`. Returns whether it confirms `exclusions`, and the reason."""
    step_fraction, has_isolated_voxels = filters.measure_variation(estimate.levels, 2**13)
    if kind > STRAYS and step_fraction < 0.1 and not has_isolated_voxels:
        return False, "noise-free"
    estimate.estimate_noise_and_smoothing()
    histogram = estimate.histogram
    split = find_split(histogram, estimate.phase_count, estimate.min_contrast)
    split = estimate.find_final_split() if kind == STRAYS else split
    has_phases = len(split) > 1 and min(phase.total for phase in split.phases) > MAX_STRAY_COUNT
    min_count = min(phase.total for phase in split.phases)
    if any(each.kind == OVERLAY and min_count < 2 * each.voxel_count for each in exclusions):
        return False, "too few objects"
    large = [each for each in exclusions if each.voxel_count > histogram.total / 4]
    if any(each.is_surrounding or not each.is_padding for each in large):
        peak_width = min(phase.compute_peak_width(0.5) for phase in split.phases)
        if not has_phases or peak_width > split.contrast / 5.5:
            return False, "no flat phase"
        return True, "flat phase"
    if has_phases:
        return True, "wide margin" if large else "two phases"
    if all(each.kind == NONE or is_narrow_margin(each, estimate) for each in exclusions):
        return True, "narrow margin"
    return False, "one phase"


def measure_bright_border_fraction(estimate, threshold):
    """Over the outermost eighth of the samples, in whole square rings of 1/64 of the radius."""
    is_valid = ~np.isnan(estimate.samples)
    sizes = np.array(estimate.values.shape[-2:])[:, None]
    rings = (abs(2 * np.array(estimate.positions[-2:]) + 1 - sizes) * 64 // sizes).max(0)[is_valid]
    innermost_ring = np.sort(rings)[::-1][(len(rings) - 1) // 8]
    return np.mean(estimate.samples[is_valid][rings >= innermost_ring] > threshold)


def decide_polarity(estimate, split):
    """The first applicable row of the table: its name, the foreground, and whether it warns."""
    bright = split.fractions[1]
    border = measure_bright_border_fraction(estimate, split.means.mean())
    widths = np.array([phase.compute_peak_width(0.25) for phase in split.phases])
    is_dark_flatter, is_bright_flatter = widths[::-1] > np.maximum(
        3 * widths, 1.5 * estimate.residual_noise
    )
    is_mask = all(phase.compute_peak_width(0.5) == 0 for phase in split.phases)
    table = [
        (bright < 0.3, "bright is rare", "bright", False),
        (is_mask and border >= 0.95, "mask in a bright frame", "dark", False),
        (is_mask, "mask", "bright", False),
        (bright >= 0.97, "bright is nearly all", "dark", False),
        (border >= (0.99 if is_dark_flatter else 0.85), "bright border", "dark", False),
        (is_dark_flatter, "dark is flatter", "bright", border >= 0.6),
        (border < min(0.6, bright - 0.15), "dark border", "bright", False),
        (bright >= 0.75, "bright is dominant", "dark", False),
        (bright >= 0.625 and widths[1] < split.contrast / 4, "bright is common", "dark", False),
        (is_bright_flatter and border >= 0.5, "bright is flatter", "dark", False),
        (True, "default", "bright", bright >= 0.4),
    ]
    return next(row[1:] for row in table if row[0])


def compute_lambda_in(estimate, split, foreground_index):
    """With lambda_out = 1, the two costs are equal at `balance` of the way to the foreground."""
    excess = split.phases[foreground_index].stddev - split.phases[1 - foreground_index].stddev
    shift = excess / (3 * split.contrast)
    fade = max(1 - estimate.residual_noise / (split.contrast / 6), 0)
    estimate.rules.add(
        "balance: faded" if fade == 0 else "balance: clipped" if abs(shift) > 0.1 else "balance"
    )
    balance = 0.5 - np.clip(shift, -0.1, 0.1) * fade
    return round((balance / (1 - balance)) ** 2, 3)


def compute_set_up(image, phases=2, spacing=None):
    """What the library should report. `warning` is a phrase from the text of the expected one."""
    values = np.where(np.isfinite(image), image.astype(float), np.nan)
    spacing = np.ones(image.ndim) if spacing is None else np.divide(spacing, min(spacing))
    limits, max_kinds, rules = filters.find_robust_range(values), [CONSTANT] * 2, set()
    while True:
        whole = Estimate(values, spacing, phases, limits, [False, False], rules)
        estimate, exclusions = exclude_artifacts(whole, max_kinds)
        kind = max(exclusion.kind for exclusion in exclusions)
        if kind == NONE:
            estimate.estimate_noise_and_smoothing()
            break
        is_confirmed, reason = judge_exclusions(estimate, exclusions, kind)
        name = ("strays", "overlay", "debris", "constant")[kind - STRAYS]
        rules.add(f"{name} {'confirmed' if is_confirmed else 'undone'}: {reason}")
        if is_confirmed:
            break
        rejected = [
            end
            for end in (0, 1)
            if reason == "noise-free" or not is_narrow_margin(exclusions[end], estimate)
        ]
        for end in rejected:
            max_kinds[end] = min(max_kinds[end], max(exclusions[i].kind for i in rejected) - 1)

    split = estimate.find_final_split()
    foreground, lambda_in, warning = "bright", 1.0, None
    if len(split) == 1:
        rules.add("empty")
        foreground = "auto"
        warning = "correlated noise" if estimate.correlation_width > 0 else None
    elif len(split) == 2:
        row, foreground, is_doubtful = decide_polarity(estimate, split)
        rules.add(f"polarity: {row}")
        foreground_index = int(foreground == "bright")
        lambda_in = compute_lambda_in(estimate, split, foreground_index)
        if is_doubtful:
            warning = "either phase"
        elif split.has_ambiguous_threshold(foreground_index):
            warning = "barely separates"
    if warning:
        rules.add(f"warning: {warning}")
    unit = np.ptp(estimate.limits) / (TOP_LEVEL - 1)
    return SimpleNamespace(
        noise=estimate.noise * unit,
        contrast=split.contrast * unit if len(split) > 1 else None,
        min_contrast=estimate.min_contrast * unit,
        clamp=tuple(estimate.limits),
        excluded_voxels=tuple(exclusion.voxel_count for exclusion in exclusions),
        smoothing=estimate.smoothing,
        foreground=foreground,
        lambda_in=lambda_in if phases == 2 else None,
        warning=warning,
        rules=rules,
    )
