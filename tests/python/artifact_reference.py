"""chan-vese's artifact signatures in a histogram, for set_up_reference.py.

Each `find_` function examines the high end, and returns the first level to exclude, or None.
"""

from dataclasses import dataclass

import numpy as np

from histogram_reference import TOP_LEVEL, Histogram, find_split

NONE, STRAYS, OVERLAY, DEBRIS, CONSTANT = range(5)
MAX_STRAY_COUNT = 16
MIN_GAP = 2048


@dataclass
class HistogramEnd:
    histogram: Histogram
    center: float
    has_8_bit_range: bool  # otherwise one bin can hold a whole image
    noise: float
    step: float
    rules: set

    def get_max_bin_width(self, level):
        return 4 * np.sqrt(abs(level - self.center)) + 4


def trim_strays(histogram):
    """The lowest and highest level, without the outermost few voxels."""
    count = min(MAX_STRAY_COUNT, histogram.total / 256)
    return [
        side.values[np.searchsorted(side.counts.cumsum(), count, "right")]
        for side in (histogram, histogram[::-1])
    ]


def find_strays(end):
    low, high = trim_strays(end.histogram)
    span = high - low + 4
    return high + span if end.histogram.values[-1] > high + 4 * span else None


def find_constant(end):
    histogram, rest = end.histogram, end.histogram[:-1]
    level, count = histogram.values[-1], histogram.counts[-1]
    rest_max = rest.values[-1]
    is_spike = level - rest_max > MIN_GAP or count >= 4 * rest.counts[-1]
    if count <= MAX_STRAY_COUNT or not is_spike or (len(rest) == 1 and end.has_8_bit_range):
        return None
    if count * (level - histogram.mean) ** 2 < 0.01 * histogram.total * histogram.stddev**2:
        end.rules.add("constant: negligible variance")
        return None
    max_edge = level - MIN_GAP - (2 * end.step if len(rest) > 1 else 0)
    if trim_strays(rest)[1] + 3 * end.noise > max_edge:
        phase = find_split(rest).phases[-1]
        edge = phase.mean + 4 * phase.compute_peak_width(0.5)
        if edge > max_edge or rest.count_between(edge, TOP_LEVEL) > count / 6:
            end.rules.add("constant: no gap")
            return None
        end.rules.add("constant: interpolated edge")
    width = end.get_max_bin_width(level)
    return min(
        rest_max + end.get_max_bin_width(rest_max) + np.ptp(rest.values) / 16,
        TOP_LEVEL if level + width >= TOP_LEVEL else level - width,
    )


def find_debris(end):
    histogram = end.histogram
    split = find_split(histogram)
    debris_mean = split.means[-1]
    for _ in range(3):
        rest = split.phases[0]
        debris_count = histogram.total - rest.total
        split = find_split(rest)
        if debris_count > 0.05 * histogram.total or len(split) == 1:
            return None
        background, objects = split.phases
        contrast = split.contrast
        ratio = (debris_mean - background.mean) / contrast
        octave_count = histogram.count_between(*(background.mean + contrast * np.array([2, 4])))
        if ratio < 4 or objects.total < max(5 * octave_count, debris_count / 2):
            continue
        noise = min(end.noise, 1.5 * background.stddev)
        min_contrast = max(12 * noise, 6 * end.step, 5 * background.compute_peak_width(0.5))
        if contrast < min_contrast or (ratio < 12 and split.has_ambiguous_threshold(1)):
            end.rules.add("debris: rest too faint")
            continue
        return min(objects.mean + max(4 * objects.stddev, contrast), histogram.values[len(rest)])
    return None


def find_overlay(end):
    histogram = end.histogram
    top = histogram.values[-1]
    height = top - end.center
    level = top - height / 2
    count = histogram.count_between(level, top)
    plateau_count = histogram.count_between(top - height / 10, top)
    if not MAX_STRAY_COUNT < count <= histogram.total / 20 or plateau_count < 0.6 * count:
        return None
    margin = 3 * max(histogram.compute_peak_width(0.25), end.step)
    background_count = histogram.count_between(end.center - margin, end.center + margin)
    has_objects = histogram.total - background_count - count >= max(
        2 * count, histogram.total / 100
    )
    return level if height > 2 * margin and has_objects else None


FINDERS = {STRAYS: find_strays, CONSTANT: find_constant, DEBRIS: find_debris, OVERLAY: find_overlay}


def find_artifact(ends, max_kinds):
    """The kind, the index of the end (0 is low) and the level as seen from that end, or None."""
    for kind, find in FINDERS.items():
        for index in (1, 0):
            end = ends[index]
            if kind <= max_kinds[index] and len(end.histogram) > 1 and (level := find(end)):
                return kind, index, level
    return None
