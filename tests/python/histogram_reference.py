"""chan-vese's histogram and its division into phases, for set_up_reference.py."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

TOP_LEVEL = 65535


@dataclass(frozen=True)
class Histogram:
    """The non-empty bins, in ascending order. A slice of it is a Histogram too."""

    values: np.ndarray
    counts: np.ndarray

    def __len__(self):
        return len(self.values)

    def __getitem__(self, bins):
        return Histogram(self.values[bins], self.counts[bins])

    @cached_property
    def total(self):
        return self.counts.sum()

    @cached_property
    def mean(self):
        return self.counts @ self.values / self.total

    @cached_property
    def stddev(self):
        return np.sqrt(self.compute_moment(2))

    def compute_moment(self, order):
        return self.counts @ (self.values - self.mean) ** order / self.total

    def count_between(self, low, high):
        return self.counts[(self.values > low) & (self.values <= high)].sum()

    def compute_peak_width(self, fraction):
        """The shortest interval that holds `fraction` of the voxels, over that of N(0, 1)."""
        cumulative = self.counts.cumsum()
        last = np.searchsorted(cumulative, cumulative - self.counts + fraction * self.total)
        is_complete = last < len(self)
        widths = self.values[last[is_complete]] - self.values[is_complete]
        return widths.min() / {0.25: 0.637, 0.5: 1.349}[fraction]

    def is_gaussian(self):
        if len(self) < 2:
            return False
        skewness = self.compute_moment(3) / self.stddev**3
        kurtosis = self.compute_moment(4) / self.stddev**4 - 3
        standard_error = np.sqrt(6 / (self.total / 20))
        return (
            abs(skewness) < 0.15 + 3 * standard_error and -0.15 - 4 * standard_error < kurtosis < 3
        )


def make_histogram(levels, center):
    """256 bins, whose edges lie 4 k^2 levels from `center`. NaN is not counted."""
    k = np.arange(-128, 129)
    edges = np.clip(center + 4 * k * abs(k), 1, TOP_LEVEL + 1)
    counts, _ = np.histogram(levels[~np.isnan(levels)], edges - 0.5)
    return Histogram((edges[:-1] + edges[1:] - 1) / 2, counts.astype(float))[counts > 0]


class Split:
    """The phases of `histogram`. Each of `cuts` is the index of a phase's first bin."""

    def __init__(self, histogram, cuts=()):
        self.histogram = histogram
        self.cuts = list(cuts)
        self.phases = [
            histogram[begin:end] for begin, end in zip([0, *cuts], [*cuts, None], strict=True)
        ]
        self.means = np.array([phase.mean for phase in self.phases])
        self.fractions = np.array([phase.total / histogram.total for phase in self.phases])
        self.contrast = np.diff(self.means).min() if self.cuts else 0.0
        self.within_stddev = np.sqrt(self.fractions @ [phase.stddev**2 for phase in self.phases])
        self.overlap = self.within_stddev / self.contrast if self.cuts else np.inf

    def __len__(self):
        return len(self.phases)

    def has_ambiguous_threshold(self, foreground_index):
        low, high = self.means.mean() + np.array([-1, 1]) * self.contrast / 8
        return self.histogram.count_between(low, high) >= self.phases[foreground_index].total / 2


def find_otsu_peak(histogram, min_contrast, is_allowed=True):
    """The criterion and the cut of the highest local maximum with `min_contrast`, or (0, 0)."""
    counts = histogram.counts.cumsum()[:-1]
    sums = (histogram.counts * histogram.values).cumsum()
    contrasts = (sums[-1] - sums[:-1]) / (histogram.total - counts) - sums[:-1] / counts
    criterion = counts * (histogram.total - counts) / histogram.total * contrasts**2
    padded = np.pad(criterion, 1)
    is_peak = (criterion >= padded[:-2]) & (criterion >= padded[2:])
    scores = np.append(0, criterion * (is_peak & (contrasts >= min_contrast) & is_allowed))
    return scores.max(), scores.argmax()


def find_min_variance_cuts(histogram, class_count):
    """One-dimensional k-means, solved exactly by dynamic programming."""
    counts = np.append(0, histogram.counts.cumsum())
    sums = np.append(0, (histogram.counts * histogram.values).cumsum())
    class_sizes = counts - counts[:, None]  # indexed by the first bin and the end bin
    scores = np.where(class_sizes > 0, (sums - sums[:, None]) ** 2 / class_sizes.clip(1), -np.inf)
    best, predecessors = scores[0], []
    for _ in range(class_count - 1):
        totals = best[:, None] + scores
        best = totals.max(0)
        predecessors.append(totals.argmax(0))
    cuts = [len(histogram)]
    for predecessor in reversed(predecessors):
        cuts.insert(0, predecessor[cuts[0]])
    return cuts[:-1]


def has_peak(histogram, begin, end):
    """Whether an inner quarter of a class is 1.5 times as dense as the sparser outer one."""
    limits = [histogram.values[index - 1 : index + 1].mean() for index in (begin, end)]
    quarters, _ = np.histogram(histogram.values, 4, limits, weights=histogram.counts)
    return end - begin < 8 or quarters[1:3].max() > 1.5 * quarters[[0, 3]].min()


def replace_edge_class(split, min_contrast, rules):
    """Exchanges a middle class that has no peak for a rare phase at an end of the histogram."""
    histogram, cuts = split.histogram, split.cuts
    if all(has_peak(histogram, *bins) for bins in pairwise(cuts)):
        return split
    fewer = find_split(histogram, len(split) - 1)
    min_step = max(0.8 * split.contrast, min_contrast)
    darkest, brightest = fewer.phases[0], fewer.phases[-1]
    low = find_otsu_peak(darkest, min_step, darkest.values[1:] < darkest.mean)
    high = find_otsu_peak(brightest, min_step, brightest.values[1:] >= brightest.mean)
    if max(low[0], high[0]) == 0:
        rules.add("edge class kept")
        return split
    rules.add("edge class replaced")
    cut = low[1] if low[0] >= high[0] else fewer.cuts[-1] + high[1]
    return Split(histogram, sorted([*fewer.cuts, cut]))


def find_split(histogram, phase_count=2, min_contrast=0, rules=None):
    """Has one phase if no split reaches `min_contrast`. Adds the rules it applies to `rules`."""
    rules = set() if rules is None else rules
    phase_count = min(phase_count, len(histogram))
    if phase_count <= 2:
        _, cut = find_otsu_peak(histogram, min_contrast)
        if cut and cut != find_otsu_peak(histogram, 0)[1]:
            rules.add("secondary Otsu peak")
        return Split(histogram, [cut] if cut else [])
    for class_count in range(phase_count, min(phase_count + 4, len(histogram)) + 1):
        split = Split(histogram, find_min_variance_cuts(histogram, class_count))
        while len(split) > phase_count:
            split = Split(histogram, np.delete(split.cuts, np.diff(split.means).argmin()))
        if split.contrast >= min_contrast:
            if class_count > phase_count:
                rules.add("classes merged")
            return replace_edge_class(split, min_contrast, rules)
    return Split(histogram)
