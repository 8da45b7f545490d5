"""chan-vese's noise estimate and smoothing selection, in levels, for set_up_reference.py."""

from bisect import bisect_left

import numpy as np

import filter_reference as filters
from artifact_reference import (
    HistogramEnd,
)
from histogram_reference import TOP_LEVEL, Histogram, find_split, make_histogram

MIN_CONTRAST_TO_NOISE = 3.5
SMOOTHINGS = np.arange(25, 401) / 100


class Estimate:
    """The preprocessed image for one intensity range, and the statistics estimated from it."""

    def __init__(self, values, spacing, phase_count, limits, is_excluded, rules):
        self.values, self.spacing, self.phase_count = values, spacing, phase_count
        self.limits, self.is_excluded, self.rules = limits, is_excluded, rules
        self.quantized = filters.quantize_values(values, *limits)
        is_dropped = np.isin(self.quantized, np.compress(is_excluded, [1, TOP_LEVEL]))
        self.levels = np.where(is_dropped, np.nan, self.quantized)
        self.positions = filters.get_sample_positions(values.shape)
        self.noise = filters.measure_response(self.levels, 2)
        self.correlation_width, self.smoothing, self.gain = 0, 0.25, 1
        self.update_histogram(self.levels)
        self.step = np.diff(self.histogram.values).min(initial=TOP_LEVEL)

    def update_histogram(self, levels):
        self.samples = levels[self.positions]
        valid = np.sort(self.samples[~np.isnan(self.samples)])
        self.center = valid[len(valid) // 2]
        self.histogram = make_histogram(levels, self.center)

    @property
    def residual_noise(self):
        return self.noise * self.gain

    @property
    def min_contrast(self):
        return MIN_CONTRAST_TO_NOISE * self.residual_noise

    def compute_gain(self, smoothing):
        """The factor by which the blur scales the noise. Gaussian widths add in quadrature."""

        def compute_white_gain(sigma):
            taps = map(filters.make_gaussian_taps, sigma / self.spacing, self.values.shape)
            return np.prod([np.linalg.norm(axis_taps) / axis_taps.sum() for axis_taps in taps])

        width = self.correlation_width
        return compute_white_gain(np.hypot(smoothing, width)) / (
            compute_white_gain(width) if width else 1
        )

    def apply_smoothing(self, smoothing, contrast):
        self.smoothing, self.gain = smoothing, self.compute_gain(smoothing)
        levels = filters.remove_impulses(self.levels, max(5 * self.noise, contrast / 2))
        if np.nansum(abs(levels - self.levels)) > 0:
            self.rules.add("impulses removed")
        preserves_edges = self.phase_count > 2 and contrast > 0
        max_difference = max(1.4 * contrast, 4 * self.noise) if preserves_edges else np.inf
        self.update_histogram(filters.blur_levels(levels, smoothing / self.spacing, max_difference))

    def select_smoothing(self):
        contrast, was_visible = 0, False
        for _ in range(5):
            split = find_split(self.histogram, self.phase_count, 2.5 * self.residual_noise)
            is_at_limit = self.noise == 0 or self.gain <= 0.1 or self.smoothing == SMOOTHINGS[-1]
            is_clear = split.contrast >= 5.5 * self.residual_noise or len(split) > 2
            if len(split) == 1:
                if is_at_limit:
                    return
                self.rules.add("smoothing: no split visible")
                gain = max(0.35 * self.gain, 0.1)
            elif was_visible and (is_clear or is_at_limit):
                return
            else:
                contrast = split.contrast
                bounds = compute_gain_bounds(self.noise / contrast, split.fractions.min())
                bounds |= {"repeated": 0.6 * self.gain} if was_visible else {"none": 1}
                rule = min(bounds, key=bounds.get)
                self.rules.add(f"smoothing: {rule}")
                gain = bounds[rule]
            was_visible = len(split) > 1
            index = bisect_left(SMOOTHINGS[:-1], -gain, key=lambda s: -self.compute_gain(s))
            self.apply_smoothing(SMOOTHINGS[index], contrast)

    def has_quantized_noise(self, split):
        if self.noise >= 0.55 * self.step or split.contrast >= 8 * self.step:
            return False
        if filters.measure_variation(self.levels, 2**16)[1]:
            self.rules.add("quantized noise: isolated voxels")
            return True
        difference = abs(filters.sample_response(self.levels, 1) - self.noise)
        if self.noise >= self.step / 5 and difference <= 0.15 * self.noise:
            self.rules.add("quantized noise: equal responses")
            return True
        return False

    def detect_correlated_noise(self, split):
        """Updates `noise` and `correlation_width`. Returns whether the responses have a plateau."""
        max_noise = split.within_stddev / 0.5
        if not self.histogram.is_gaussian():
            max_noise = min(split.within_stddev / 0.55, self.histogram.compute_peak_width(0.25))
        if max_noise <= split.contrast / 10:
            return False
        responses = {lag: filters.sample_response(self.levels, lag) for lag in (1, 4, 8, 16)}
        responses[2] = self.noise
        if responses[1] == 0 or (
            responses[1] >= 0.85 * self.noise and max_noise < 1.5 * self.noise
        ):
            return False
        for lag, tolerance in (2, 0.1), (4, 0.2), (8, 0.1):
            if not 0 < responses[lag] <= max_noise:
                return False
            growth = responses[2 * lag] / responses[lag]
            if has_plateau := abs(growth - 1) <= tolerance + 5 / np.sqrt(self.values.size):
                break
        if not has_plateau and not (split.overlap >= 0.34 and 0 < growth <= 1.3):
            return False
        self.rules.add(f"plateau at lag {lag}" if has_plateau else "trial without plateau")
        self.noise = responses[lag]
        self.correlation_width = max(
            fit_correlation_width(shorter, responses[shorter] / self.noise)
            for shorter in responses
            if shorter < lag
        )
        return has_plateau

    def estimate_noise_and_smoothing(self):
        white_noise, unblurred, has_plateau = self.noise, find_split(self.histogram), False
        if self.has_quantized_noise(unblurred):
            self.noise = max(self.noise, self.step / 2)
        else:
            if unblurred.within_stddev < self.noise / 8:
                self.rules.add("clean pattern")
                self.noise = unblurred.within_stddev
            has_plateau = self.detect_correlated_noise(unblurred)
        self.select_smoothing()
        if self.correlation_width == 0:
            return
        if has_plateau and unblurred.histogram.is_gaussian():
            self.rules.add("correlated noise: Gaussian")
        elif find_split(self.histogram, 2, self.min_contrast).overlap < 0.9 * unblurred.overlap:
            self.rules.add("correlated noise: phases more distinct")
        else:
            self.rules.add("correlated noise: rejected")
            self.noise, self.correlation_width = white_noise, 0
            self.apply_smoothing(0.25, 0)
            self.select_smoothing()

    def find_final_split(self):
        """Only the two-phase split has to reach the minimum contrast."""
        split = find_split(self.histogram, self.phase_count, self.min_contrast, self.rules)
        if len(split) == 1 and len(find_split(self.histogram, 2, self.min_contrast)) == 2:
            self.rules.add("phases below the minimum contrast")
            return find_split(self.histogram, self.phase_count, 0, self.rules)
        return split

    def make_histogram_ends(self):
        """The low end, mirrored, and the high end."""
        histogram = self.histogram
        mirrored = Histogram(TOP_LEVEL + 1 - histogram.values, histogram.counts)[::-1]
        span = np.ptp(self.limits)
        common = span <= 255 and span % 1 == 0, self.noise, self.step, self.rules
        return (
            HistogramEnd(mirrored, TOP_LEVEL + 1 - self.center, *common),
            HistogramEnd(histogram, self.center, *common),
        )

    def exclude_end(self, end, level):
        """The estimate without the voxels from `level` on, or None if one value would remain."""
        limits, is_excluded = list(self.limits), list(self.is_excluded)
        is_excluded[end] = True
        if level < TOP_LEVEL:
            fraction = (level - 1) / (TOP_LEVEL - 1)
            limits[end] = limits[1 - end] + fraction * (limits[end] - limits[1 - end])
        if level <= TOP_LEVEL / 32:
            self.rules.add("range measured again")
            is_inside = self.values == self.values.clip(*limits)
            low, high = filters.find_robust_range(np.where(is_inside, self.values, np.nan))
            if low == high:
                return None
            margin = (high - low) / 16
            limits[end] = np.clip((low - margin, high + margin)[end], *limits)
        return Estimate(
            self.values, self.spacing, self.phase_count, limits, is_excluded, self.rules
        )


def compute_gain_bounds(noise_to_contrast, rarest_fraction):
    if noise_to_contrast == 0:
        return {}
    # ln(5 / p), rounded up to a multiple of ln 2.
    logarithm = 0.693 * (np.floor(np.log2(5 / rarest_fraction)) + 1)
    return {
        "detail": 0.15 * noise_to_contrast**0.25 / noise_to_contrast,
        "rarity": 1 / (2 * np.sqrt(2 * logarithm)) / noise_to_contrast,
    }


def fit_correlation_width(lag, relative_response):
    """The smallest Gaussian blur of white noise, up to 3, that lowers the response this far."""
    widths = np.arange(1, 31) / 10
    near, far = (filters.approximate_decay((k * lag / widths) ** 2 / 4) for k in (1, 2))
    predicted = np.append(1, (6 - 8 * near + 2 * far) / 6)  # from the autocorrelation at the taps
    return min(np.sum(predicted > 1.15 * relative_response + 0.02), 30) / 10
