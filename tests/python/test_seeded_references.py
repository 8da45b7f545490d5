"""geodesic and threshold beside scikit-image, ITK and their own definitions."""

from functools import partial

import numpy as np
import pytest
import skimage.data
from scipy import ndimage
from skimage import segmentation

import fronts
from binding import STOPS, Context
from phantoms import ball, dice

SPACINGS = [(1, 1, 1), (1, 1, 4), (2, 1, 1), (0.5, 2, 1), (1, 1, 1.5)]


def waves(random, shape, sigma=2.5):
    field = ndimage.gaussian_filter(random.standard_normal(shape), sigma)
    return (field - field.min()) / np.ptp(field)


def assert_equals_scikit_image(device, edges, start, iterations, smoothing, threshold, balloon):
    # Even counts restore the order of the smoothing operators, which scikit-image keeps globally.
    expected = segmentation.morphological_geodesic_active_contour(
        edges.astype(float), iterations, start, smoothing, threshold, balloon
    )
    assert 0 < expected.sum() < expected.size
    with Context(device) as context:
        mask = context.segment(
            edges,
            model="geodesic",
            **{"start" if isinstance(start, str) else "start_mask": start},
            edge_map=edges,
            border="zero",
            iterations=iterations,
            smoothing=smoothing,
            edge_threshold=threshold,
            balloon=balloon,
        )
    assert np.count_nonzero(mask != expected) == 0


@pytest.mark.parametrize("smoothing", range(4))
@pytest.mark.parametrize("balloon", [-1, 0, 1, 1.5])
@pytest.mark.parametrize("kind", ["u1", "u2", "i4", "f8"])
def test_geodesic_on_a_picture(device, kind, balloon, smoothing):
    top = 255 if kind == "u1" else 60000
    edges = top * segmentation.inverse_gaussian_gradient(skimage.data.coins()[:150, :200] / 255)
    start = np.ones(edges.shape, bool) if balloon < 0 else "disk"
    assert_equals_scikit_image(
        device, edges.astype(kind), start, 30, smoothing, 0.69 * top, balloon
    )


@pytest.mark.parametrize("smoothing", range(3))
@pytest.mark.parametrize("balloon", [-1, 0, 1])
def test_geodesic_on_a_volume(device, balloon, smoothing):
    random = np.random.default_rng(5)
    edges = (40 * waves(random, (21, 40, 123))).astype(np.int16) - 7  # few levels give many ties
    start = waves(random, edges.shape, 4) > 0.35
    assert_equals_scikit_image(device, edges, start, 6, smoothing, 11, balloon)


def random_job(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 9, 20]), random.integers(2, 45), random.choice([3, 56, 57, 120])
    region = waves(random, shape, 1) > 0.25 if seed % 3 == 0 else np.ones(shape, bool)
    image = (1000 * waves(random, shape)).astype(np.uint16)
    places = random.permutation(np.argwhere(region & (image >= 400)))[: random.integers(1, 9)]
    seeds = [(*map(int, at[::-1]), random.choice([0.5, 1.5, 3, 5])) for at in places]
    options = {"seeds": seeds, "spacing": SPACINGS[seed % 5], "keep_apart": seed % 2}
    return random, image, region, options | ({"roi": region} if seed % 3 == 0 else {})


def assert_steps(device, image, passable, step, options):
    owners = fronts.paint(image.shape, options["spacing"], options["seeds"])
    apart = options["keep_apart"]
    mask = passable & (owners > 0) & ~(apart & (owners == fronts.CONTESTED)).astype(bool)
    sides = fronts.relative_sides(image.shape, options["spacing"])
    with Context(device) as context:
        for iteration, ours in enumerate(context.steps(image, **options)):
            assert np.array_equal(ours, owners * mask if apart else mask), iteration
            assert context.result.foreground_voxels == mask.sum()
            if mask.any():
                assert context.result.foreground_mean == pytest.approx(image[mask].mean())
            newest = step(mask, sides, iteration)
            mask = fronts.keep_apart(mask, newest, owners) if apart else newest


@pytest.mark.parametrize("seed", range(30))
def test_threshold_follows_its_definition(device, seed):
    _, image, region, options = random_job(seed)
    passable = region & (image >= 400)
    options |= {"model": "threshold", "threshold_range": (400, np.nan), "smoothing": 0}

    def step(mask, sides, iteration):
        return fronts.threshold_step(mask, passable, sides, iteration)

    assert_steps(device, image, passable, step, options | {"iterations": 40})


@pytest.mark.parametrize("seed", range(60))
def test_geodesic_follows_its_definition(device, seed):
    random, image, region, options = random_job(seed)
    rule = {
        "balloon": random.choice([1, 1, 2, 0, -1]),
        "edge_threshold": 350,
        "smoothing": random.integers(3),
    }
    options |= rule | {"model": "geodesic", "edge_map": image, "iterations": 14}

    def step(mask, sides, iteration):
        return fronts.geodesic_step(mask, image, region, sides, iteration, **rule)

    assert_steps(device, image, region, step, options)


TARGETS = {
    "volumes/ct_lung.mha": ((45, 80, 70), (-1300, -500)),
    "truth/spinalcord_mri3d/t1w.nii.gz": ((23, 38, 37), (380, 650)),
    "truth/spinalcord_mri3d/t2.nii.gz": ((31, 27, 25), (150, 400)),
    "truth/tumour_mri3d/breast1.nrrd": ((25, 69, 9), (100, 250)),
}


def grow_target(device, path, seed, limits, **options):
    itk = pytest.importorskip("SimpleITK")
    image = itk.ReadImage(path)
    with Context(device) as context:
        mask = context.segment(
            itk.GetArrayFromImage(image),
            model="threshold",
            spacing=image.GetSpacing(),
            seeds=[seed],
            threshold_range=limits,
            **options,
        )
        assert STOPS[context.result.stop] == "converged"
    return mask, itk.GetArrayFromImage(itk.ConnectedThreshold(image, [seed], *limits))


@pytest.mark.parametrize("name", TARGETS)
def test_without_smoothing_threshold_is_connected_threshold(device, data, name):
    mask, expected = grow_target(device, data / name, *TARGETS[name], smoothing=0)
    assert np.array_equal(mask, expected)


@pytest.mark.parametrize(
    ("name", "least"), list(zip(list(TARGETS)[1:], [0.9, 0.92, 0.78], strict=True))
)
def test_smoothing_holds_back_real_leaks(device, data, name, least):
    itk = pytest.importorskip("SimpleITK")
    mask, _ = grow_target(device, data / name, *TARGETS[name])
    truth = itk.ReadImage(data / name.replace(".", ".mask.", 1))
    assert dice(mask, itk.GetArrayFromImage(truth) > 0) >= least


@pytest.mark.parametrize("seed", range(8))
def test_smoothing_follows_its_definition(device, seed):
    """Breadths are rounded here in another way, so the mask has to lie between two."""
    random = np.random.default_rng(seed)
    image = waves(random, (1 + seed % 2 * 17, 50, 70), 1.5)
    at = np.unravel_index(image.argmax(), image.shape)
    spacing, smoothing = SPACINGS[seed % 5], random.uniform(0.5, 1.5)
    sigmas = smoothing / fronts.relative_sides(image.shape, spacing)
    blur = partial(ndimage.gaussian_filter, sigma=sigmas, mode="constant")
    breadth = blur((image >= 0.45) * 1.0) / blur(np.ones(image.shape))
    start = np.zeros(image.shape, bool)
    start[at] = True
    breadth[ndimage.maximum_filter(start, 3)] = 1
    with Context(device) as context:
        options = {"seeds": [at[::-1]], "threshold_range": (0.45, 2), "smoothing": smoothing}
        mask = context.segment(image, model="threshold", spacing=spacing, **options) > 0
    least, most = (fronts.grow(start, image >= 0.45, breadth, error) for error in (-0.01, 0.01))
    assert least.sum() > 9
    assert not np.any(least & ~mask)
    assert not np.any(mask & ~most)


def test_a_typed_bound_takes_in_the_float_that_it_names(device):
    disk = ball((20, 20), (9, 9), 5)
    image = np.where(disk, 0.1, 0.2).astype(np.float32)
    with Context(device) as context:
        mask = context.segment(image, model="threshold", seeds=[(9, 9)], threshold_range=(0, 0.1))
    assert dice(mask, disk) > 0.97
