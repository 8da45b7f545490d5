"""chan-vese's automatic parameters, against set_up_reference.py and a least-squares bias field."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

import libsegment
from filter_reference import get_sample_positions
from phantoms import ball, noisy
from set_up_reference import compute_set_up

WARNINGS = ("correlated noise", "either phase", "barely separates")
# The bias field is interpolated between cells of half this size. Small ones keep that error low.
LOCAL_RADIUS = 4


class Scene:
    """Seeded ingredients for images. Odd seeds give volumes."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        limits = ([10, 36, 36], [14, 44, 44]) if seed % 2 else ([80, 80], [128, 128])
        self.shape = tuple(self.random.integers(*limits))
        self.y, self.x = np.meshgrid(
            *(np.linspace(-1, 1, size) for size in self.shape[-2:]), indexing="ij"
        )

    def draw(self, low, high):
        """A log-uniform number."""
        return low * (high / low) ** self.random.random()

    def make_noise(self, stddev, width=0):
        field = ndimage.gaussian_filter(self.random.standard_normal(self.shape), width, mode="wrap")
        return stddev * field / field.std()

    def make_blobs(self, fraction, width=4):
        field = self.make_noise(1, width)
        return 1.0 * (field > np.quantile(field, 1 - fraction))

    def make_disk(self, radius):
        return np.broadcast_to(1.0 * (np.hypot(self.x, self.y) < radius), self.shape)

    def make_objects(self):
        return self.make_blobs(self.draw(0.1, 0.3)) + self.make_noise(self.draw(0.02, 0.07))

    def add_patch(self, image, side, value):
        """Sets a square in one slice, away from the border."""
        y, x = (self.random.integers(2, size - side - 2) for size in self.shape[-2:])
        image.reshape(-1, *self.shape[-2:])[0, y : y + side, x : x + side] = value
        return image


SCENES = {}


def register_scene(*rules):
    """Registers an image generator, with the rules that some of its images have to trigger."""

    def register(make_image):
        SCENES[make_image.__name__.removeprefix("make_")] = make_image, set(rules)
        return make_image

    return register


@register_scene("overlay confirmed: two phases")
def make_scale_bar(scene):
    image = scene.make_blobs(0.15) + scene.make_noise(0.15)
    image[..., -6:-3, 4:20] = -5 + scene.make_noise(0.1)[..., -6:-3, 4:20]
    image[..., -7, 4:20] = -np.linspace(1, 4.5, 16)
    return image


@register_scene("smoothing: detail", "smoothing: no split visible", "balance: faded")
def make_white_noise(scene):
    return scene.make_blobs(scene.draw(0.05, 0.5)) + scene.make_noise(scene.draw(0.03, 2.5))


@register_scene("secondary Otsu peak", "smoothing: rarity", "polarity: bright is rare", "empty")
def make_rare_objects(scene):
    return scene.make_blobs(scene.draw(0.002, 0.02), 3) + scene.make_noise(scene.draw(0.1, 0.8))


@register_scene("smoothing: repeated", "quantized noise: isolated voxels")
def make_photon_counts(scene):
    return scene.random.poisson(scene.draw(0.02, 3) * (0.2 + scene.make_blobs(0.25))).astype(
        np.uint16
    )


@register_scene("quantized noise: equal responses")
def make_quantized_noise(scene):
    image = (
        9
        + scene.random.integers(4) * scene.make_blobs(0.2, 8)
        + scene.make_noise(scene.draw(0.1, 0.5))
    )
    return (image + scene.random.choice([0, 0.5])).round().astype(np.uint8)


@register_scene("clean pattern", "smoothing: none")
def make_fine_pattern(scene):
    squares = (np.indices(scene.shape) // 2).sum(0) % 2
    return squares + scene.make_noise(scene.draw(0.02, 0.4))


@register_scene(
    "plateau at lag 2",
    "plateau at lag 4",
    "plateau at lag 8",
    "trial without plateau",
    "correlated noise: Gaussian",
    "correlated noise: rejected",
    "warning: correlated noise",
)
def make_grain(scene):
    return scene.make_noise(1, scene.draw(0.5, 2.5))


@register_scene("correlated noise: phases more distinct", "warning: barely separates")
def make_objects_in_grain(scene):
    return scene.make_blobs(scene.draw(0.02, 0.3), 6) + scene.make_noise(
        scene.draw(0.15, 0.6), scene.draw(0.5, 2.2)
    )


@register_scene("polarity: default", "warning: either phase")
def make_dense_objects(scene):
    blobs = ndimage.gaussian_filter(
        scene.make_blobs(scene.draw(0.2, 0.5), scene.draw(1, 2)), scene.draw(0.6, 1.2)
    )
    return blobs + scene.make_noise(0.02)


@register_scene("impulses removed", "constant: negligible variance")
def make_impulses_and_nan(scene):
    image = scene.make_objects()
    for value in (-50, 3, 1e6, np.nan, np.inf):
        image[scene.random.random(scene.shape) < 0.002] = value
    return image.astype(np.float32)


@register_scene("strays confirmed: two phases", "strays undone: one phase", "range measured again")
def make_strays(scene):
    image = scene.make_objects() if scene.random.random() < 0.7 else scene.make_noise(0.05)
    return scene.add_patch(
        image, scene.random.integers(2, 5), scene.random.choice([-1, 1]) * scene.draw(3, 300)
    )


@register_scene("constant confirmed: two phases", "constant undone: one phase")
def make_overlay(scene):
    image = scene.make_objects() if scene.random.random() < 0.7 else scene.make_noise(0.3)
    return scene.add_patch(
        image, scene.random.integers(5, 12), 0.5 + scene.random.choice([-1, 1]) * scene.draw(0.7, 4)
    )


@register_scene("constant confirmed: narrow margin", "constant confirmed: wide margin")
def make_padding(scene):
    image = scene.make_objects() if scene.random.random() < 0.6 else scene.make_noise(0.05)
    padding = np.moveaxis(image, scene.random.integers(image.ndim), 0)
    padding[: int(len(padding) * scene.draw(0.1, 0.5))] = scene.random.choice([-1, 1]) * scene.draw(
        2, 100
    )
    return image


@register_scene("range measured again")
def make_no_data_margin(scene):
    image = scene.make_objects()
    image[..., :6] = scene.random.choice([-1, 1]) * scene.draw(1e3, 1e12)
    return image


@register_scene("constant: interpolated edge")
def make_interpolated_padding(scene):
    weight = np.clip((scene.x + 0.3 * scene.y + 0.5) * scene.draw(10, 100), 0, 1)
    return (scene.make_objects() + scene.draw(1, 5)) * weight


@register_scene("constant confirmed: flat phase", "constant undone: no flat phase")
def make_field_of_view(scene):
    image = scene.make_objects() if scene.random.random() < 0.5 else scene.make_noise(0.2, 3)
    return (image + 3) * scene.make_disk(scene.draw(0.6, 1))


@register_scene("constant: no gap")
def make_clipped_objects(scene):
    image = ndimage.gaussian_filter(scene.make_blobs(0.3), 1.5) + scene.make_noise(0.05)
    return image.clip(scene.random.uniform(-0.15, 0.05), scene.draw(0.7, 1.1))


@register_scene("constant undone: noise-free")
def make_phantom(scene):
    return np.where(
        scene.make_disk(0.4), scene.draw(150, 900), 100 * scene.make_blobs(0.3, 8)
    ).astype(np.int16)


@register_scene(
    "debris confirmed: two phases", "debris: rest too faint", "constant: several values in the bin"
)
def make_debris(scene):
    objects = ndimage.gaussian_filter(scene.make_blobs(0.15, 6), 0.7)
    particle = ndimage.gaussian_filter(scene.make_disk(scene.draw(0.08, 0.3)), 1) * scene.draw(
        6, 30
    )
    return scene.random.choice([-1, 1]) * (
        objects + particle + scene.make_noise(scene.draw(0.01, 0.12))
    )


@register_scene("polarity: mask", "polarity: mask in a bright frame")
def make_mask(scene):
    return (
        scene.make_blobs(scene.draw(0.3, 0.8)) > 0
        if scene.random.random() < 0.5
        else scene.make_disk(0.7) == 0
    )


@register_scene("polarity: bright border", "polarity: dark border")
def make_central_object(scene):
    inside = scene.make_disk(scene.draw(0.65, 1.15))
    image = inside * (1 + scene.make_noise(scene.draw(0.01, 0.3))) + scene.make_noise(0.03)
    return scene.random.choice([-1, 1]) * image


@register_scene("polarity: dark is flatter", "polarity: bright is flatter")
def make_even_phases(scene):
    bright = scene.make_blobs(scene.random.uniform(0.35, 0.65), 8)
    textured = scene.random.choice([bright, 1 - bright])
    return bright + textured * scene.make_noise(scene.draw(0.1, 0.25), 4) + scene.make_noise(0.01)


@register_scene("polarity: bright is common", "polarity: bright is dominant")
def make_bright_majority(scene):
    return scene.make_blobs(scene.random.uniform(0.6, 0.82), 2) + scene.make_noise(
        scene.draw(0.03, 0.2)
    )


@register_scene("balance", "balance: clipped")
def make_varied_objects(scene):
    brightness = np.exp(scene.make_noise(scene.draw(0.2, 0.8), 6))
    return scene.random.choice([-1, 1]) * scene.make_blobs(0.25) * brightness + scene.make_noise(
        0.02
    )


@register_scene("classes merged")
def make_three_phases(scene):
    image = scene.make_blobs(0.3, 6) + scene.draw(0.3, 2) * scene.make_blobs(
        scene.draw(0.003, 0.2), 5
    )
    return image + scene.make_noise(scene.draw(0.05, 0.5))


@register_scene("edge class kept", "edge class replaced")
def make_three_phases_with_edges(scene):
    image = np.maximum(
        scene.make_blobs(0.4), scene.draw(1.1, 2.5) * scene.make_disk(scene.draw(0.05, 0.1))
    )
    return scene.random.choice([-1, 1]) * ndimage.gaussian_filter(image, 1) + scene.make_noise(0.02)


@register_scene("phases below the minimum contrast")
def make_three_phases_with_one_missing(scene):
    return scene.make_blobs(0.3, 6) + scene.make_noise(scene.draw(0.05, 0.5))


def assert_matches_reference(image, device, **options):
    """Returns the rules that applied."""
    expected = compute_set_up(image, **options)
    result = libsegment.segment(image, device=device, local_radius=0, **options)
    actual = result.options | {
        "noise": result.noise,
        "contrast": result.contrast,
        "excluded_voxels": result.excluded_voxels,
    }
    for name in ("excluded_voxels", "smoothing", "foreground", "lambda_in"):
        assert actual[name] == getattr(expected, name), name
    # Both sides have the same integer levels. Only the order of float64 operations differs.
    for name in ("clamp", "noise", "min_contrast", "contrast"):
        value = getattr(expected, name)
        assert actual[name] == (value and pytest.approx(value, rel=1e-9)), name
    warnings = [phrase for phrase in WARNINGS if any(phrase in text for text in result.warnings)]
    assert warnings == ([expected.warning] if expected.warning else [])
    assert ("the mask is empty" in result.warnings) == (expected.contrast is None)
    return expected.rules


@pytest.mark.parametrize("name", SCENES)
def test_set_up_matches_reference(device, name):
    make_image, expected_rules = SCENES[name]
    rules = set()
    for seed in range(24):
        print(f"seed {seed}")
        image = make_image(Scene(seed))
        options = {"phases": 3} if name.startswith("three_phases") else {}
        if seed % 6 == 5:
            options["spacing"] = (2.5, 1, 1.25)
        rules |= assert_matches_reference(image, device, **options)
    assert expected_rules <= rules


def make_design_matrix(positions, shape, degree):
    """A column for each monomial of up to `degree`, in coordinates from -1 to 1."""
    coordinates = (2 * np.transpose(positions) + 1) / shape - 1
    powers = [power for power in np.ndindex((degree + 1,) * len(shape)) if sum(power) <= degree]
    return np.prod(coordinates[:, None] ** np.array(powers), axis=-1)


def fit_bias_field(image, truth):
    """Fits a quartic and the phases' levels to the samples, given the true phases."""
    positions = get_sample_positions(image.shape)
    samples, is_object = image[positions], truth[positions]
    quartic, quadratic = (make_design_matrix(positions, image.shape, degree) for degree in (4, 2))
    coefficients, (squared_error,), *_ = np.linalg.lstsq(np.c_[quartic, is_object], samples)
    bias = quartic @ coefficients[:-1]
    higher_order = bias - quadratic @ np.linalg.lstsq(quadratic, bias)[0]
    unfitted_error = sum(
        phase.var() * phase.size for phase in (samples[is_object], samples[~is_object])
    )
    residual = np.sqrt(squared_error / samples.size)
    everywhere = np.indices(image.shape).reshape(image.ndim, -1)
    field = make_design_matrix(everywhere, image.shape, 4) @ coefficients[:-1]
    return SimpleNamespace(
        corrected=image - field.reshape(image.shape),
        variance_ratio=squared_error / unfitted_error,
        min_contrast=min(np.ptp(bias) / 50 + np.ptp(higher_order) / 5, 12 * residual),
    )


def make_biased_image(shape, amplitude, noise):
    truth = ball(shape, np.multiply(shape, 0.65), 0.18 * shape[0])
    y, x = np.indices(shape)[-2:] * 2 / shape[0] - 1
    bias = x + 0.5 * y - 0.4 * x * y + 0.5 * y**3 - 0.4 * x**4
    return noisy(truth + amplitude * bias, noise), truth


@pytest.mark.parametrize("shape", [(128, 128), (32, 32, 32)])
@pytest.mark.parametrize(
    ("amplitude", "is_accepted"), [(0.025, False), (0.04, False), (0.045, True), (0.1, True)]
)
def test_bias_field_is_subtracted_if_it_explains_enough_variance(
    device, shape, amplitude, is_accepted
):
    image, truth = make_biased_image(shape, amplitude, 0.04)
    fit = fit_bias_field(image, truth)
    assert (fit.variance_ratio < 0.6) == is_accepted
    contrasts = [compute_set_up(each).contrast for each in (image, fit.corrected)]
    # The library interpolates the polynomial between cells, and bins the result differently.
    tolerance = 0.002
    assert abs(contrasts[0] - contrasts[1]) > 3 * tolerance
    result = libsegment.segment(image, device=device, local_radius=LOCAL_RADIUS)
    assert result.contrast == pytest.approx(contrasts[is_accepted], abs=tolerance)


@pytest.mark.parametrize("shape", [(128, 128), (32, 32, 32)])
@pytest.mark.parametrize("amplitude", [1.5, 3])
def test_bias_field_raises_min_contrast(device, shape, amplitude):
    """The smaller amplitude is bounded by the field's span, and the larger by the residual."""
    image, truth = make_biased_image(shape, amplitude, 0.04)
    result = libsegment.segment(image, device=device, local_radius=LOCAL_RADIUS)
    assert result.options["min_contrast"] > 3.5 * result.noise
    # The library fits in float32, to samples that it has quantized and clamped.
    expected = fit_bias_field(image, truth).min_contrast
    assert result.options["min_contrast"] == pytest.approx(expected, rel=0.01)
