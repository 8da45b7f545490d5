"""The default model with no option, on the polarities, artifacts and noise of real images."""

import io

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw
from scipy import ndimage

import libsegment
from phantoms import ball, dice

SHAPE = (256, 256)
NUCLEI = ((np.indices(SHAPE) % 32 - 16) ** 2).sum(0) <= 7**2


@pytest.fixture
def rng():
    return np.random.default_rng(22)


@pytest.fixture
def segment(device):
    return lambda image, **options: libsegment.segment(image, device=device, **options)


def make_grain(rng, shape, sigma):
    grain = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return grain / grain.std()


def make_blobs(rng, coverage, shape=SHAPE, sigma=7):
    field = make_grain(rng, shape, sigma)
    return field > np.quantile(field, 1 - coverage)


def make_nuclei_image(rng):
    return rng.poisson(ndimage.gaussian_filter(100 + 300.0 * NUCLEI, 0.7)).astype(np.uint16)


def has_warning(result, text):
    return any(text in warning for warning in result.warnings)


@pytest.mark.parametrize("shape", [SHAPE, (48, 64, 64)])
@pytest.mark.parametrize("coverage", [0.02, 0.15, 0.3])
@pytest.mark.parametrize(("sign", "expected"), [(1, "bright"), (-1, "dark")])
def test_objects_are_foreground_in_either_polarity(segment, rng, shape, coverage, sign, expected):
    truth = make_blobs(rng, coverage, shape, 4)
    result = segment(rng.normal(500 + sign * 100 * truth, 10))
    assert result.options["foreground"] == expected
    assert dice(result.mask, truth) > 0.99
    assert not result.warnings


@pytest.mark.parametrize("coverage", [0.7, 0.9])
def test_confluent_cells_stay_bright(segment, rng, coverage):
    truth = make_blobs(rng, coverage)
    image = rng.poisson(5 + truth * (300 + 40 * make_grain(rng, SHAPE, 4)))
    assert dice(segment(image).mask, truth) > 0.99


def test_border_decides_polarity_of_one_large_object(segment, rng):
    truth = ball(SHAPE, (128, 128), 118)
    for sign in (1, -1):
        assert dice(segment(rng.normal(sign * 100 * truth, 10)).mask, truth) > 0.99


def test_equal_phases_stay_bright_with_a_warning(segment, rng):
    truth = make_blobs(rng, 0.5)
    result = segment(rng.normal(100 * truth, 10))
    assert dice(result.mask, truth) > 0.99
    assert has_warning(result, "either phase")
    assert not segment(rng.normal(100 * truth, 10), foreground="bright").warnings


def test_slices_do_not_flip(segment, rng):
    dark_objects = np.stack([make_blobs(rng, coverage) for coverage in (0.9, 0.1, 0.1, 0.5)])
    result = segment(rng.normal(200 - 100 * dark_objects, 10), per_slice=True)
    assert result.options["foreground"] == "dark"
    assert min(map(dice, result.mask, dark_objects)) > 0.99


@pytest.mark.parametrize("coverage", [0.1, 0.5, 0.8])
def test_mask_is_read_unchanged(segment, rng, coverage):
    truth = make_blobs(rng, coverage)
    for image in (truth, 255 * truth.astype(np.uint8), 1000.0 * truth):
        result = segment(image)
        assert np.array_equal(result.mask, truth)
        assert result.excluded_voxels == (0, 0)


@pytest.mark.parametrize(
    ("index", "value", "dtype", "is_foreground"),
    [
        (np.s_[1:7, 1:7], 65535, "u2", True),
        (np.s_[-6:-2, -70:-10], 1500, "u2", True),
        (np.s_[:, :12], 0, "u2", False),
        (np.s_[:, :160], 0, "u2", False),
        (np.s_[:30], 4095, "u2", False),
        (np.s_[:, :100], -3.4e38, "f4", False),
    ],
    ids=["patch", "scale_bar", "margin", "wide_margin", "white_margin", "no_data"],
)
def test_constant_does_not_change_the_rest(segment, rng, index, value, dtype, is_foreground):
    image = make_nuclei_image(rng).astype(dtype)
    is_artifact = np.zeros(SHAPE, bool)
    image[index], is_artifact[index] = value, True
    result = segment(image)
    assert sum(result.excluded_voxels) == is_artifact.sum()
    assert dice(result.mask[~is_artifact], NUCLEI[~is_artifact]) > 0.98
    assert np.all(result.mask[is_artifact] == is_foreground)


def test_artifacts_at_both_ends_and_hot_pixels(segment, rng):
    image = make_nuclei_image(rng).astype(np.int16)
    image[:, :20] = -2000
    image[1:7, 33:39] = image[64, 64] = 4095
    image[48, 48] = -2000
    result = segment(image)
    assert result.excluded_voxels == (20 * 256 + 1, 37)
    assert dice(result.mask[8:, 20:], NUCLEI[8:, 20:]) > 0.98
    assert (result.mask[64, 64], result.mask[48, 48]) == (False, True)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, -1e5), (1e-3, -100.25), (1e6, 0)])
def test_padding_is_found_at_any_scale(segment, rng, scale, offset):
    image = rng.normal(1e5 + NUCLEI, 0.05)
    image[:, :8] = 0
    assert np.array_equal(segment(image * scale + offset).mask, NUCLEI)


def test_padding_beside_a_tiny_object(segment, rng):
    truth = ball(SHAPE, (100, 100), 2)
    image = rng.normal(5 + truth, 0.02)
    image[:, :10] = 0
    assert np.array_equal(segment(image).mask, truth)


@pytest.mark.parametrize("brightness", [10, 30, 1000])
def test_debris_of_any_brightness(segment, rng, brightness):
    truth = ball((128, 128), (64, 64), 40)
    image = rng.normal(truth, 0.03)
    image[4:14, 4:14] = brightness * rng.normal(1, 0.1, (10, 10))
    assert np.array_equal(segment(image).mask[16:], truth[16:])


def test_black_margin_is_not_stained_tissue(segment, rng):
    tissue = ball(SHAPE, (128, 150), 60)
    image = rng.normal(np.where(tissue[..., None], (200, 140, 190), (242, 240, 243)), 3)
    image[:, :20] = 0
    assert dice(segment(image.astype(np.uint8), axes="yxc").mask, tissue) > 0.99


@pytest.mark.parametrize("edge_sigma", [0, 0.5])
def test_ct_padding_is_background(segment, rng, edge_sigma):
    body = np.broadcast_to(ball((192, 192), (96, 96), 55), (6, 192, 192))
    field_of_view = ndimage.gaussian_filter(1.0 * ball((192, 192), (95.5, 95.5), 90), edge_sigma)
    image = field_of_view * rng.normal(np.where(body, 3064, 2024), 15) - 3024
    assert dice(segment(image.round().astype(np.int16)).mask, body) > 0.99


def test_debris_does_not_remove_nuclei(segment, rng):
    debris = ndimage.gaussian_filter(8000.0 * ball(SHAPE, (128, 128), 7), 1)
    mask = segment(make_nuclei_image(rng) + debris).mask
    assert dice(mask[debris < 1], NUCLEI[debris < 1]) > 0.98


@pytest.mark.parametrize("radius", [4, 30, 100])
def test_single_object_is_not_an_artifact(segment, rng, radius):
    truth = ball(SHAPE, (128, 128), radius)
    saturated = np.where(truth, 255, rng.normal(30, 5, SHAPE))
    masked = truth * (200 + 25 * make_grain(rng, SHAPE, 4))
    for image in (saturated, masked):
        assert np.array_equal(segment(image).mask, truth)


def test_vignetted_well_is_not_a_bias_field(segment, rng):
    y, x = np.indices((260, 348))
    squared_radius = ((y - 120) ** 2 + (x - 160) ** 2) / 110**2
    light = ndimage.gaussian_filter((squared_radius < 1) * 0.3**squared_radius, 2)
    assert dice(segment(rng.normal(100 + 1600 * light, 8)).mask, squared_radius < 1) > 0.95


@pytest.mark.parametrize("transform", [np.fliplr, np.flipud, np.transpose])
@pytest.mark.parametrize("name", ["page", "coins"])
def test_bias_field_is_symmetric(segment, name, transform):
    image = getattr(skimage.data, name)()
    original, transformed = segment(image), segment(transform(image))
    assert transformed.contrast == pytest.approx(original.contrast, rel=0.005)
    assert dice(transformed.mask, transform(original.mask)) > 0.99


def compress_as_jpeg(image):
    stream = io.BytesIO()
    Image.fromarray(image.astype(np.uint8)).save(stream, "JPEG", quality=75)
    return np.array(Image.open(stream))


@pytest.mark.parametrize("compress", [np.asarray, compress_as_jpeg])
def test_labelled_scale_bar_does_not_hide_particles(segment, rng, compress):
    truth = ball(SHAPE, (60, 60), 30) | ball(SHAPE, (130, 180), 25)
    micrograph = Image.fromarray(rng.normal(120 - 40 * truth, 10).astype(np.uint8))
    drawing = ImageDraw.Draw(micrograph)
    drawing.rectangle((10, 240, 90, 246), fill=255)
    drawing.text((14, 216), "200 nm", fill=255, font_size=18)
    assert dice(segment(compress(np.array(micrograph))).mask, truth) > 0.97


@pytest.mark.parametrize("coverage", [0.06, 0.25])
def test_leaves_are_found_on_soil_with_shadows(segment, rng, coverage):
    truth = make_blobs(rng, coverage, sigma=10)
    shadows = 1 + 0.25 * make_grain(rng, SHAPE, 2.5)
    image = np.where(truth[..., None], (70, 130, 50), (110, 85, 60)) * shadows[..., None]
    assert dice(segment(rng.normal(image, 3), axes="yxc").mask, truth) > 0.97


EMPTY_FIELDS = {
    "sparse_steps": lambda rng: np.round(rng.normal(10, 0.2, SHAPE)),
    "two_values": lambda rng: np.round(rng.normal(2.4, 0.2, SHAPE)),
    "two_values_3d": lambda rng: np.round(rng.normal(2.4, 0.1, (32, 64, 64))),
    "rare_photons": lambda rng: rng.poisson(0.02, SHAPE),
    "fine_grain": lambda rng: make_grain(rng, SHAPE, 0.6),
    "coarse_grain": lambda rng: make_grain(rng, SHAPE, 1.5),
    "grain_3d": lambda rng: make_grain(rng, (40, 100, 100), 1),
    "interpolated": lambda rng: ndimage.zoom(rng.normal(size=(128, 128)), 2, order=1),
    "jpeg": lambda rng: compress_as_jpeg(rng.normal(100, 4, SHAPE)),
    "margin": lambda rng: rng.normal(100, 5, SHAPE) * (np.arange(256) > 9),
}


@pytest.mark.parametrize("name", EMPTY_FIELDS)
def test_empty_field_stays_empty(segment, rng, name):
    assert not segment(EMPTY_FIELDS[name](rng)).mask.any()


def test_texture_can_be_segmented_as_the_warning_says(segment, rng):
    image = make_grain(rng, SHAPE, 1.2)
    assert has_warning(segment(image), "correlated noise")
    assert dice(segment(image, min_contrast=0, smoothing=1).mask, image > 0) > 0.85


@pytest.mark.parametrize("sign", [1, -1])
def test_particles_in_grain(segment, rng, sign):
    truth = ball(SHAPE, (60, 60), 40) | ball(SHAPE, (180, 90), 30) | ball(SHAPE, (120, 190), 35)
    mask = segment(sign * 100 * truth + 25 * make_grain(rng, SHAPE, 1.2)).mask
    assert dice(mask, truth) > 0.98
    assert ndimage.label(mask)[1] == 3


def test_objects_one_quantization_step_high(segment, rng):
    assert dice(segment(np.round(rng.normal(10 + NUCLEI, 0.25))).mask, NUCLEI) > 0.97


def test_fine_structure_is_not_correlated_noise(segment, rng):
    truth = make_blobs(rng, 0.3, sigma=1.5)
    image = rng.normal(ndimage.gaussian_filter(100.0 * truth, 0.7), 5)
    assert dice(segment(image).mask, truth) > 0.95


def test_graded_intensities_give_a_warning(segment, rng):
    assert has_warning(segment(np.exp(make_grain(rng, SHAPE, 6) / 2), local_radius=0), "barely")


@pytest.mark.parametrize("means", [(20, 120, 200), (200, 100, 20)])
def test_rare_phase_is_found(segment, rng, means):
    shape = (64, 64, 64)
    truth = np.where(make_blobs(rng, 0.003, shape, 3), 2, make_blobs(rng, 0.92, shape, 3))
    image = rng.normal(ndimage.gaussian_filter(np.float32(means)[truth], 0.8), 6)
    labels = segment(image, phases=3).mask
    expected = truth if means[0] < means[2] else 2 - truth
    assert min(dice(labels == phase, expected == phase) for phase in range(3)) > 0.8


def test_blurred_edge_gets_no_middle_phase(segment, rng):
    middle, top = ball(SHAPE, (70, 70), 50), ball(SHAPE, (180, 180), 50)
    image = rng.normal(ndimage.gaussian_filter(100.0 * middle + 200 * top, 0.8), 4)
    is_middle = segment(image, phases=3).mask == 1
    assert not (is_middle & ndimage.binary_dilation(top, iterations=4)).any()
    assert dice(is_middle, middle) > 0.99
    assert dice(segment(image, phases=3, select_phase=1).mask, middle) > 0.99


def test_energy_is_not_negative(segment):
    image = ndimage.gaussian_filter(200.0 * ball((128, 128), (64, 64), 30), 1)
    assert min(segment(image, energy=True, lambda_out=4).energy) >= 0
