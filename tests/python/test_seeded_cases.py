"""Seeded jobs whose right result is known."""

import numpy as np
import pytest
import skimage.data
from scipy import ndimage
from scipy.spatial import KDTree

from binding import STOPS, Context
from phantoms import ball, dice, noisy

MODELS = ["threshold", "geodesic", "chan-vese", "morph-chan-vese"]
DISK = ball((64, 64), (32, 30), 15)
every_model = pytest.mark.parametrize("model", MODELS)


@pytest.fixture
def context(device):
    with Context(device) as opened:
        yield opened


@every_model
def test_the_sample_type_does_not_matter(context, model):
    image = np.where(DISK, 200, 40)
    forms = [
        image.astype("u1"),
        (257 * image).astype("u2"),
        (image - 1000).astype("i2"),
        (image / 255).astype("f4"),
        image * 1e-6,
    ]
    masks = [context.segment(form, model=model, seeds=[(30, 32)]) for form in forms]
    assert dice(masks[0], DISK) > 0.99
    assert all(np.array_equal(mask, masks[0]) for mask in masks)


@every_model
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("noise", [0, 0.05, 0.15])
def test_a_seed_picks_one_of_two_objects(context, model, sign, noise):
    wanted, other = (ball((80, 160), (40, x), 22) for x in (40, 115))
    image = noisy(sign * (wanted | other).astype(float), noise)
    assert dice(context.segment(image, model=model, seeds=[(45, 36)]), wanted) > 0.97


def test_a_faint_object_can_be_seeded_beside_a_bright_one(context):
    faint = ball((200, 200), (60, 60), 20)
    image = noisy(100 * faint + 1000 * ball((200, 200), (150, 150), 12), 5)
    assert dice(context.segment(image, seeds=[(60, 60)]), faint) > 0.97


@pytest.mark.parametrize("model", MODELS[:3])
def test_a_sphere_of_long_voxels_in_any_unit(context, model):
    z, y, x = np.indices((16, 64, 64))
    sphere = (4 * (z - 8)) ** 2 + (y - 32) ** 2 + (x - 32) ** 2 <= 22**2
    masks = [
        context.segment(noisy(sphere * 1.0, 0.05), model=model, seeds=[(32, 32, 8)], spacing=sides)
        for sides in [(1, 1, 4), (0.001, 0.001, 0.004)]
    ]
    assert dice(masks[0], sphere) > 0.97
    assert np.array_equal(*masks)


@pytest.mark.parametrize("model", MODELS[:2])
def test_a_front_covers_the_same_distance_along_each_axis(context, model):
    image = np.zeros((41, 41, 41), "u1")
    mask = context.segment(
        image, model=model, seeds=[(20, 20, 20, 0.5)], spacing=(1, 2, 4), iterations=12, smoothing=0
    )
    assert [np.ptp(indices) for indices in np.nonzero(mask)] == [6, 12, 24]


@pytest.mark.parametrize("name", ["coins", "grass"])
def test_geodesic_stops_though_voxels_flip_for_ever(context, name):
    image = getattr(skimage.data, name)()
    options = {"model": "geodesic", "start": "disk"}
    mask = context.segment(image, **options)
    iterations = context.result.iterations
    assert STOPS[context.result.stop] == "cycle"
    assert np.any(mask != context.segment(image, **options, iterations=iterations + 1))
    assert np.mean(mask != context.segment(image, **options, iterations=iterations + 1200)) < 0.01


@every_model
@pytest.mark.parametrize("apart", [False, True])
def test_300_seeds_all_count(context, model, apart):
    image = np.tile(ball((20, 20), (10, 10), 6), (15, 20)).astype("u1")
    seeds = [(x, y) for y in range(10, 300, 20) for x in range(10, 400, 20)]
    mask = context.segment(image, model=model, seeds=seeds, keep_apart=apart)
    assert dice(mask, image > 0) > 0.95
    if apart:
        assert context.result.objects == 300
        assert np.array_equal(mask, ndimage.label(mask)[0])


@every_model
def test_a_point_in_a_corner_grows(context, model):
    image = np.zeros((30, 30, 30), "u1")
    image[:14, :14, :14] = 90
    assert dice(context.segment(image, model=model, seeds=[(0, 0, 0)]), image > 0) > 0.95


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("seed", [(3, 9, 9), (3, 8, 8)])
def test_a_point_fills_a_thin_tube(context, model, seed):
    image = np.zeros((20, 20, 150), "u1")
    image[8:11, 8:11] = 200
    expected = image > 0
    if model == "geodesic":  # the steepest slope cuts the corners
        expected[8:11:2, 8:11:2] = False
    assert np.array_equal(context.segment(image, model=model, seeds=[seed]), expected)


def test_threshold_follows_a_thin_winding_vessel(context):
    t = np.linspace(0, 1, 3000)
    path = np.stack([15 + 9 * np.sin(9 * t), 15 + 9 * np.cos(7 * t), 3 + 84 * t], axis=1)
    distance, _ = KDTree(path).query(np.moveaxis(np.indices((30, 30, 90)), 0, -1))
    vessel = distance <= 1.5
    mask = context.segment(vessel, model="threshold", seeds=[(3, 24, 15)], threshold_range=(1, 1))
    assert dice(mask, vessel) > 0.95


def test_no_limit_cuts_a_long_vessel_short(context):
    image = np.ones((1, 101000), "u1")
    assert context.segment(image, model="threshold", seeds=[(0, 0)]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": [(30, 32), (64, 5)]}, "seed at 64,5 lies outside the image, which is 64x64"),
        ({"seeds": [(5, 5, 1)]}, "seed at 5,5,1 lies outside the image"),
        ({"seeds": [(5, 5, 0, np.nan)]}, "radius"),
        (
            {"seeds": [(30, 32), (2, 3), (4, 4)], "threshold_range": (100, np.nan)},
            "seed at 2,3 has the value 40, outside the range 100:inf",
        ),
        ({"seeds": [(57, 3, 0, 2)], "threshold_range": (100, 200)}, "57,3 has the value 40,"),
        ({"seeds": [(2, 3)], "roi": DISK}, "seed at 2,3 lies outside the region"),
        ({"seeds": [(0, 0)]}, "seed at 0,0 lies on NaN"),
        ({}, "give a seed"),
        ({"start_mask": DISK * 0.5, "keep_apart": True}, "whole numbers"),
        ({"seeds": [(30, 32)] * 65535, "keep_apart": True, "threshold_range": (0, 255)}, "65534"),
        ({"seeds": [(30, 32)], "balloon": 2}, "only geodesic"),
        ({"seeds": [(30, 32)], "threshold_range": (2, 1)}, "low end first"),
    ],
)
def test_a_bad_seed_is_named(context, options, message):
    image = np.where(DISK, 200.0, 40)
    image[0, 0] = np.nan
    with pytest.raises(RuntimeError, match=message):
        context.segment(image, model="threshold", **options)


@every_model
def test_a_start_mask_in_any_form(context, model):
    start = ball((64, 64), (32, 30), 5)
    forms = [start, start * np.uint8(255), start * np.float32(0.25), start * np.int16(-1)]
    masks = [context.segment(DISK * 9.0, model=model, start_mask=form) for form in forms]
    assert dice(masks[0], DISK) > 0.99
    assert all(np.array_equal(mask, masks[0]) for mask in masks)


@every_model
def test_touching_objects_stay_apart_in_any_order(context, model):
    image = (ball((50, 81), (25, 26), 16) | ball((50, 81), (25, 54), 16)).astype("u1")
    seeds = [(26, 25), (54, 25)]
    mask, swapped = (
        context.segment(image, model=model, seeds=order, keep_apart=True)
        for order in (seeds, seeds[::-1])
    )
    assert np.array_equal(np.choose(mask, [0, 2, 1]), swapped)
    assert not mask[:, 40].any()
    assert dice(mask == 1, (image > 0) & (np.arange(81) < 40)) > 0.98
    assert dice(mask == 2, (image > 0) & (np.arange(81) > 40)) > 0.98


@every_model
def test_a_starts_labels_are_kept_and_seeds_follow_them(context, model):
    disks = [ball((40, 120), (20, x), 12) for x in (20, 60, 100)]
    start = 7 * ball((40, 120), (20, 20), 4) + 300 * ball((40, 120), (20, 60), 4)
    image = np.any(disks, axis=0)
    mask = context.segment(image, model=model, start_mask=start, seeds=[(100, 20)], keep_apart=True)
    assert all(dice(mask == n, disk) > 0.97 for n, disk in zip([7, 300, 301], disks, strict=True))


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize("depth", [1, 21])
def test_smoothing_holds_the_front_at_a_leak(context, depth, length):
    image = np.full((depth, 21, 40 + length), 100, "u1")
    image[..., 20 : 20 + length] = 0
    image[depth // 2, 10] = 100
    options = {"model": "threshold", "seeds": [(5, 5, 0)], "threshold_range": (50, 150)}
    mask = context.segment(image, **options)
    assert mask[..., :20].all()
    assert not mask[..., 20 + length :].any()
    assert np.array_equal(context.segment(image, **options, smoothing=0), image > 0)


@every_model
@pytest.mark.parametrize("slope", [(0, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("depth", [1, 12])
def test_a_thin_wall_is_not_crossed(context, model, slope, depth):
    z, y, x = np.indices((depth, 40, 90))
    across = x - 30 - slope[0] * z - slope[1] * y
    image = (y < 32).astype("u1")
    mask = context.segment(image, model=model, seeds=[(10, 10, 0)], roi=across != 0)
    assert not mask[across >= 0].any()
    assert dice(mask, (across < 0) & (y < 32)) > 0.97


@every_model
@pytest.mark.parametrize("apart", [False, True])
def test_seeds_and_barriers_between_steps(context, model, apart):
    image = np.zeros((70, 300), "u1")
    image[10:30, 10:290] = image[45:65, 200:290] = 100
    context.begin(image, model=model, seeds=[(20, 20)], keep_apart=apart)
    context.step(7)
    context.add_barriers([(100, y) for y in range(40)])
    context.step()
    expected = (image > 0) * (np.arange(300) < 100).astype(int)
    before = context.mask()
    assert dice(before, expected > 0) > 0.99

    with pytest.raises(RuntimeError, match="100,20 lies outside the region"):
        context.add_seeds([(250, 55), (100, 20)])
    assert np.array_equal(context.mask(), before)
    context.add_seeds([(250, 55)])
    assert STOPS[context.result.stop] == "running"
    context.step()
    expected[45:65, 200:290] = 1 + apart
    mask = context.mask()
    assert np.count_nonzero(mask != expected) < 40
    assert context.result.foreground_voxels == np.count_nonzero(mask)
    assert context.result.roi_voxels == image.size - 40


def test_a_job_without_seeds_cannot_be_drawn_on(context):
    context.begin(DISK)
    with pytest.raises(RuntimeError, match="without seeds"):
        context.add_seeds([(1, 1)])


@pytest.mark.parametrize("seed", [(30, 32), (44, 32)])
def test_the_estimated_range_is_that_of_the_seeds_tissue(context, seed):
    image = noisy(np.where(DISK, 500, 300), 10).astype("i2")
    mask = context.segment(image, model="threshold", seeds=[seed])
    assert tuple(context.result.threshold_range) == pytest.approx((470, 530), abs=10)
    assert dice(mask, DISK) > 0.99


@pytest.mark.parametrize("kind", ["i2", "i4", "f4"])
@pytest.mark.parametrize("value", [-9000, 9000])
def test_the_estimated_range_holds_a_seed_on_an_outlier(context, kind, value):
    image = np.where(DISK, 500, 300).astype(kind)
    image[32, 30] = value
    assert context.segment(image, model="threshold", seeds=[(30, 32)])[32, 30]


@pytest.mark.parametrize("model", MODELS[:2])
@pytest.mark.parametrize("kind", ["i2", "f8"])
@pytest.mark.parametrize("values", [(100, 200, 200), (100, 100, 200), (400, 1000, 100)])
def test_seeds_in_objects_of_unequal_brightness(context, model, kind, values):
    disks = [ball((60, 180), (30, x), 20) for x in (30, 90, 150)]
    image = noisy(np.tensordot(values, disks, 1), 5).astype(kind)
    mask = context.segment(image, model=model, seeds=[(30, 30), (90, 30), (150, 30)])
    assert dice(mask, np.any(disks, axis=0)) > 0.99


def test_a_negative_balloon_shrinks_to_the_edge(context):
    start = ball((64, 64), (32, 30), 26)
    mask = context.segment(noisy(DISK * 1.0, 0.1), model="geodesic", start_mask=start, balloon=-1)
    assert dice(mask, DISK) > 0.98


@pytest.mark.parametrize("kind", ["u1", "f4"])
def test_a_given_maps_threshold_is_found_though_most_of_it_is_flat(context, kind):
    edges = (200 - 1000 * ndimage.gaussian_gradient_magnitude(DISK * 0.4, 1)).astype(kind)
    mask = context.segment(DISK, model="geodesic", seeds=[(30, 32)], edge_map=edges)
    assert dice(mask, DISK) > 0.98
