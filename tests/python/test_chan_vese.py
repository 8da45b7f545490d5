"""The default model on phantoms whose right mask is known, with no option but the one tested."""

import numpy as np
import pytest
import skimage.data
from scipy import ndimage

from binding import STOPS, Context
from phantoms import ball, blob_shapes, dice, noisy

DISK = ball((64, 64), (32, 32), 15)
LARGE = ball((512, 512), (256, 256), 200)
SHAPES = {
    "disk": DISK,
    "large": LARGE,
    "small": ball((300, 400), (100, 300), 12),
    "ball": ball((64, 64, 64), (32, 32, 32), 20),
}


@pytest.fixture
def context(device):
    with Context(device) as opened:
        yield opened


def wrong(mask, truth):
    return np.count_nonzero(mask != truth)


def vignette(shape, width, centre=0.5):
    y, x = np.indices(shape)[-2:]
    return np.exp(-((y / shape[-2] - 0.5) ** 2 + (x / shape[-1] - centre) ** 2) / width)


@pytest.mark.parametrize(("shape", "sigma"), [((96, 96, 96), 5), ((512, 512), 8)])
@pytest.mark.parametrize(
    ("noise", "least"), [(0.15, 0.995), (0.33, 0.99), (0.7, 0.97), (1.2, 0.945)]
)
def test_blobs_in_noise(context, shape, sigma, noise, least):
    truths = [blob_shapes(np, shape, sigma, np.random.default_rng(seed)) for seed in range(3)]
    assert np.mean([dice(context.segment(noisy(truth, noise)), truth) for truth in truths]) >= least
    assert STOPS[context.result.stop] == "converged"
    assert context.result.noise == pytest.approx(noise, abs=0.05)


@pytest.mark.parametrize("noise", [0, 0.1, 0.4])
def test_sample_types_and_grey_colour_give_one_mask(context, noise):
    grey = (80 + 60 * noisy(DISK, noise)).clip(0, 255).astype(np.uint8)
    expected = context.segment(grey)
    assert dice(expected, DISK) > 0.98
    images = [grey * np.uint16(257), grey - np.int16(1000), grey / 255, grey * 1e-6, grey * 1e300]
    images += [grey.astype(np.float32) / 255, grey * np.int64(2**40), grey + np.uint32(2**31)]
    for image in images:
        assert wrong(context.segment(image), expected) == 0
    assert wrong(context.segment(np.dstack([grey] * 3), colour=True), expected) == 0


@pytest.mark.parametrize(("kind", "hot"), [("u2", 65535), ("f4", 1e30), ("f8", -1e30)])
@pytest.mark.parametrize("place", [5, 32])
@pytest.mark.parametrize("side", [1, 2, 3])
def test_hot_pixels_and_cosmic_rays(context, kind, hot, place, side):
    image = (500 + 100 * noisy(DISK, 0.1)).astype(kind)
    image[place : place + side, place : place + side] = hot
    assert wrong(context.segment(image), DISK) <= (side > 1) * side**2


def test_a_tiny_object_is_no_outlier_where_it_is_alone(context):
    truth = ball((64, 64), (20, 30), 1.5)
    for noise in (0, 0.01):
        assert wrong(context.segment(noisy(truth, noise)), truth) == 0


def test_salt_and_pepper(context):
    image = 60 + 100 * noisy(LARGE, 0.05)
    chance = np.random.default_rng(1).random(image.shape)
    image[chance < 0.002] = 0
    image[chance > 0.998] = 255
    assert wrong(context.segment(image), LARGE) < 30


@pytest.mark.parametrize("foreground", ["bright", "dark"])
def test_nan_is_background(context, foreground):
    image = noisy(DISK if foreground == "bright" else ~DISK, 0.1)
    image[:, :12] = image[32, 32] = np.nan
    image[50, 50] = np.inf
    assert wrong(context.segment(image, foreground=foreground), DISK & np.isfinite(image)) == 0
    assert context.result.roi_voxels == np.isfinite(image).sum()


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("noise", [0, 0.05])
def test_thin_tubes_are_kept(context, axis, noise):
    tubes = np.zeros((32, 32, 32), bool)
    tubes[:, 4, 4] = tubes[:, 10:12, 10:12] = tubes[:, 20:23, 20:23] = True
    tubes = tubes.swapaxes(0, axis)
    assert wrong(context.segment(noisy(tubes, noise)), tubes) == 0


def test_fine_patterns_are_not_noise(context):
    squares = (np.indices((64, 64)) // 2).sum(0) % 2 == 1
    for truth in (squares, ball((8, 8), (4, 4), 2), np.array([[False, True]])):
        assert wrong(context.segment(truth), truth) == 0
    slanting = np.eye(64, dtype=bool)
    assert wrong(context.segment(noisy(slanting, 0.03)), slanting) == 0


@pytest.mark.parametrize("start", ["auto", "checkerboard", "disk"])
def test_holes_and_far_objects_are_found_from_any_start(context, start):
    truth = ball((128, 128), (64, 64), 30) & ~ball((128, 128), (64, 64), 12)
    truth |= ball((128, 128), (8, 8), 6)
    assert dice(context.segment(noisy(truth, 0.2), start=start), truth) > 0.995


@pytest.mark.parametrize("noise", [0.1, 0.7])
def test_a_large_flat_object_stays_whole(context, noise):
    mask = context.segment(noisy(LARGE, noise))
    assert dice(mask, LARGE) > 0.995
    assert mask[ndimage.binary_erosion(LARGE, iterations=5)].mean() > 0.999


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("noise", [0, 0.1])
def test_uneven_light(context, name, noise):
    truth = SHAPES[name]
    ramp = np.linspace(0, 1, truth.shape[-1])
    for light in (2 * ramp, -5 * ramp, 0.7 * ramp, 3 * vignette(truth.shape, 0.3)):
        assert dice(context.segment(noisy(truth, noise) + light), truth) > 0.995
    assert dice(context.segment(noisy(truth, noise) + 2 * ramp, local_radius=0), truth) < 0.9


def test_objects_of_unequal_brightness(context):
    disks = [ball((256, 384), (64 + 128 * (i // 3), 64 + 128 * (i % 3)), 14) for i in range(6)]
    image = np.tensordot([1, 1, 1, 0.4, 0.4, 0.3], disks, 1)
    assert wrong(context.segment(noisy(image, 0.03)), image > 0) == 0
    assert wrong(context.segment(noisy(image, 0.03), local_radius=0), image > 0) > 500


def test_the_unevenly_lit_coins_come_apart(context):
    labels, _ = ndimage.label(context.segment(skimage.data.coins()))
    sizes = np.bincount(labels.ravel())[1:]
    assert (sizes > 500).sum() == 24
    assert sizes.max() < 4000


def test_a_rare_object_in_noise(context):
    truth = ball((1000, 1000), (300, 700), 6)
    assert dice(context.segment(noisy(truth, 0.3)), truth) > 0.9


def test_photon_counts(context):
    truth = blob_shapes(np, (512, 512), 12, np.random.default_rng(3))
    assert dice(context.segment(np.random.default_rng(4).poisson(0.2 + 1.3 * truth)), truth) > 0.95


@pytest.mark.parametrize("shape", [(64, 64), (300, 400), (12, 100, 100)])
@pytest.mark.parametrize("photons", [1, 100, 20000])
def test_an_empty_well(context, shape, photons):
    for light in (np.ones(shape), vignette(shape, 0.5), vignette(shape, 0.25, 0.35)):
        image = np.random.default_rng(5).poisson(photons * light).astype(np.uint16)
        for options in ({}, {"foreground": "dark"}, {"smoothing": 0}):
            assert not context.segment(image, **options).any()


def test_min_contrast_is_in_the_images_units(context):
    image = 1000 + 50 * noisy(DISK, 0.1)
    assert wrong(context.segment(image, min_contrast=45), DISK) == 0
    assert not context.segment(image, min_contrast=55).any()
    assert context.segment(noisy(0 * DISK, 1), min_contrast=0).any()


@pytest.mark.parametrize("kind", ["u1", "u2", "i2", "f4"])
def test_a_level_without_smoothing_is_a_threshold(context, kind):
    image = np.random.default_rng(6).integers(3, 60000 if kind == "u2" else 200, (40, 50, 60))
    for level in (-1e9, 2, 3, 99, 99.7, image.max() - 1, image.max(), 1e30):
        mask = context.segment(image.astype(kind), level=level, smoothing=0)
        assert wrong(mask, image > level) == 0


def test_a_level_makes_images_compare(context):
    for brightness, found in [(100, DISK), (40, 0 * DISK)]:
        assert wrong(context.segment(noisy(brightness * DISK, 5), level=60), found) == 0
    assert context.segment(np.full((9, 9), 70), level=60).all()
    assert context.segment(np.full((9, 9), 50), level=60, foreground="dark").all()


def test_lambdas_move_the_boundary(context):
    cone = 30 - np.hypot(*(np.indices((64, 64)) - 32)).clip(10, 30)
    for foreground in ("bright", "dark"):
        sizes = [
            context.segment(cone, foreground=foreground, lambda_in=weight, local_radius=0).sum()
            for weight in (0.25, 1, 4)
        ]
        assert sizes[0] > sizes[1] + 100 > sizes[2] + 200


def test_more_smoothing_shortens_the_boundary(context):
    image = noisy(LARGE, 0.6)
    masks = [context.segment(image, smoothing=width) for width in (0, 0.3, 0.45, 0.6, 1, 2, 8)]
    lengths = [np.count_nonzero(np.diff(mask)) for mask in masks]
    assert np.all(np.diff(lengths) < 0)


def test_red_on_green_of_equal_luminance(context):
    image = np.where(DISK[..., None], (200, 0, 0), (0, 200, 0))
    for seed in range(6):
        assert wrong(context.segment(noisy(image, 20, seed), colour=True), DISK) == 0


@pytest.mark.parametrize("noise", [0, 0.15])
def test_each_stain_is_foreground(context, noise):
    disks = [ball((128, 128), *disk) for disk in [((30, 30), 15), ((90, 40), 20), ((60, 100), 12)]]
    for stains in (2, 3):
        image = noisy(np.dstack(disks[:stains]), noise)
        assert dice(context.segment(image, colour=True), np.any(disks[:stains], 0)) > 0.99
    assert dice(context.segment(image, colour=True, channel_weights=[0, 1, 0]), disks[1]) > 0.99


def test_spacing_counts_but_not_its_unit(context):
    z, y, x = np.indices((20, 80, 80))
    sphere = (4 * (z - 10)) ** 2 + (y - 40) ** 2 + (x - 40) ** 2 <= 25**2
    image = noisy(sphere, 0.7)
    mask = context.segment(image, spacing=(1, 1, 4))
    assert dice(mask, sphere) > 0.97
    assert wrong(mask, context.segment(image, spacing=(0.001, 0.001, 0.004))) == 0
    sheet = noisy((z == 10) & (abs(y - 40) < 20), 0.05)
    assert context.segment(sheet, spacing=(1, 1, 8), smoothing=2)[10, 25:55].all()
    assert not context.segment(sheet, spacing=(1, 1, 8), smoothing=2)[9].any()
    assert context.segment(sheet, smoothing=2)[9, 25:55].all()


def test_a_region_is_as_if_cropped(context):
    image = 100 + 50 * noisy(DISK, 0.5)
    margin = ((50, 70), (61, 75))
    mask = context.segment(np.pad(image, margin), roi=np.pad(image < 1e9, margin), local_radius=0)
    assert wrong(mask, np.pad(context.segment(image, local_radius=0), margin)) == 0
    assert dice(mask, np.pad(DISK, margin)) > 0.97


def test_a_start_mask_picks_its_object(context):
    left, right = (ball((80, 160), (40, x), 25) for x in (40, 120))
    for image in (left | right, ~(left | right)):
        mask = context.segment(noisy(image, 0.2), start_mask=ball((80, 160), (40, 40), 4))
        assert dice(mask, left) > 0.98


@pytest.mark.parametrize("shape", [(200, 200), (64, 64, 64)])
@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("noise", [0, 0.2, 0.33])
def test_three_phases(context, shape, nested, noise):
    side = shape[0]
    balls = [(0.5, 0.42), (0.5, 0.25)] if nested else [(0.27, 0.2), (0.7, 0.2)]
    truth = np.zeros(shape, int)
    for label, (centre, radius) in enumerate(balls, 1):
        truth[ball(shape, [centre * side] * len(shape), radius * side)] = label
    labels = context.segment(noisy(truth, noise), phases=3)
    assert min(dice(labels == label, truth == label) for label in range(3)) >= 0.97


@pytest.mark.parametrize("phases", [3, 5, 8])
def test_colours_are_numbered_from_dark_to_bright(context, phases):
    colours = [(0, 0, 0), (0, 0, 150), (180, 0, 0), (0, 210, 0)]
    colours += [(150, 0, 150), (0, 170, 170), (190, 190, 0), (200, 200, 200)]
    y, x = np.indices((160, 160)) // 40
    truth = (3 * y + x) % phases
    labels = context.segment(noisy(np.array(colours)[truth], 5), colour=True, phases=phases)
    assert wrong(labels, truth) < 25


def test_four_phases_of_a_brain(context, data):
    import nibabel

    image = np.asarray(nibabel.load(data / "volumes/mri_t1_icbm152.nii.gz").dataobj)
    labels = context.segment(image, phases=4)
    air, fluid, grey, white = (np.mean(labels == label) for label in range(4))
    assert air > 0.5
    assert grey > white > fluid > 0.01
    assert np.all(np.diff(ndimage.mean(image, labels, range(4))) > 0)


@pytest.mark.parametrize("model", ["chan-vese", "morph-chan-vese"])
def test_per_slice_is_each_slice_by_itself(context, model):
    stack = np.stack([noisy(DISK * 0.5**z, 0.01, seed=z) + z for z in range(4)])
    roi = np.random.default_rng(7).random(stack.shape) > 0.02
    expected = [context.segment(a, roi=b, model=model) for a, b in zip(stack, roi, strict=True)]
    mask = context.segment(stack, roi=roi, model=model, per_slice=1, spacing=(1, 1, 3))
    assert wrong(mask, expected) == 0
    assert dice(mask, DISK & roi) > 0.98
    assert context.result.volume == 3 * context.result.foreground_voxels == 3 * mask.sum()
    assert context.result.foreground_mean == pytest.approx(stack[mask > 0].mean(), abs=1e-3)


def test_reported_values_give_the_same_mask_when_set_by_hand(context):
    for image in (skimage.data.coins(), skimage.data.immunohistochemistry(), skimage.data.page()):
        colour = image.ndim == 3
        expected = context.segment(image, colour=colour)
        result = context.result
        names = ["smoothing", "lambda_in", "lambda_out", "local_radius", "min_contrast"]
        options = {name: getattr(result, name) for name in names} | {"clamp": tuple(result.range)}
        options |= {"channel_weights": result.channel_weights[:3]} if colour else {}
        assert wrong(context.segment(image, colour=colour, **options), expected) == 0


def test_the_energy_falls_at_each_step(context):
    steps = context.steps(noisy(LARGE, 0.7), start="checkerboard", measure_energy=1)
    energies = [context.result.energy for _ in steps]
    assert len(energies) > 4
    assert np.all(np.diff(energies)[:-1] < 0)
    assert energies[-1] == energies[-2]


@pytest.mark.parametrize("shape", [(256, 256, 256), (5, 1000, 1000), (2048, 2048)])
@pytest.mark.parametrize("kind", ["u1", "f4"])
def test_working_memory_is_under_3_bytes_a_voxel(shape, kind):
    image = np.broadcast_to(np.zeros(1, kind), shape)
    with Context("cpu") as context:
        assert context.memory_need(image) < 3 * image.size
