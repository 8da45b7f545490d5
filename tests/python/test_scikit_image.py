"""With a zero border, masks equal scikit-image's voxel for voxel."""

import os

import numpy as np
import pytest
import skimage.data
import tifffile
from skimage.filters import threshold_otsu
from skimage.segmentation import morphological_chan_vese

from binding import STOPS, Context

VOLUME_ROUNDS = 4 * int(os.environ.get("SEG_TEST_PERCENT", "100")) // 100
VOLUMES = [
    "confocal_morphsnakes.npy",
    "ct_lung.mha",
    "em_c_elegans",
    "fluo_chromosomes.tif",
    "microct_bone.tif",
    "microct_cement.tif",
    "mri_t1_icbm152.nii.gz",
]


def read_volume(path):
    if path.is_dir():
        return np.stack([tifffile.imread(file) for file in sorted(path.iterdir())])
    if path.suffix == ".mha":
        import SimpleITK

        return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))
    if path.suffix == ".gz":
        import nibabel

        return np.asarray(nibabel.load(path).dataobj.get_unscaled()).T
    return np.load(path) if path.suffix == ".npy" else tifffile.imread(path)


def segment(context, image, **options):
    return context.segment(image, model="morph-chan-vese", **options)


def assert_equals_peer(device, image, iterations, start, smoothing, weights=(1, 1)):
    expected = morphological_chan_vese(image, iterations, start, smoothing, *weights)
    assert 0 < expected.sum() < expected.size
    with Context(device) as context:
        mask = segment(
            context,
            image,
            **{"start" if isinstance(start, str) else "start_mask": start},
            foreground="start",
            border="zero",
            iterations=iterations,
            smoothing=smoothing,
            lambda_in=weights[0],
            lambda_out=weights[1],
        )
    assert np.count_nonzero(mask != expected) == 0


@pytest.mark.parametrize("smoothing", range(4))
@pytest.mark.parametrize("start", ["checkerboard", "disk"])
@pytest.mark.parametrize("name", ["camera", "coins"])
def test_pictures(device, name, start, smoothing):
    assert_equals_peer(device, getattr(skimage.data, name)(), 36, start, smoothing)


@pytest.mark.parametrize("weights", [(1, 2), (2, 1), (0.3, 1.7), (1, 1.001)])
def test_weights(device, weights):
    assert_equals_peer(device, skimage.data.coins(), 36, "checkerboard", 1, weights)


@pytest.mark.parametrize("start", ["checkerboard", "disk"])
def test_starts_in_3d(device, start):
    image = np.stack([skimage.data.coins()[z : z + 61, 20:147] for z in range(33)])
    assert_equals_peer(device, image, 6, start, 1)


@pytest.mark.parametrize("smoothing", range(4))
@pytest.mark.parametrize("name", VOLUMES)
def test_real_volumes(device, data, name, smoothing):
    image = read_volume(data / "volumes" / name)
    assert image.dtype.kind in "iu"
    # scikit-image's time goes with the rounds of smoothing. It keeps the order of their operators
    # in a global, which an even count restores.
    iterations = 2 * max(VOLUME_ROUNDS // (2 * max(smoothing, 1)), 1)
    assert_equals_peer(device, image, iterations, image > threshold_otsu(image), smoothing)


@pytest.mark.parametrize("name", ["camera", "coins"])
def test_the_automatic_start_is_otsus(device, name):
    image = getattr(skimage.data, name)()
    with Context(device) as context:
        start = segment(context, image, iterations=0)
    assert np.array_equal(start, image > threshold_otsu(image))


@pytest.mark.parametrize("start", ["auto", "checkerboard"])
@pytest.mark.parametrize("name", ["coins", "grass"])
def test_a_mask_that_flips_for_ever_stops_in_a_cycle(device, name, start):
    image = getattr(skimage.data, name)()
    with Context(device) as context:
        mask = segment(context, image, start=start)
        stop, iterations = STOPS[context.result.stop], context.result.iterations
        assert stop == "cycle"
        assert np.array_equal(mask, segment(context, image, start=start, iterations=iterations))
        assert np.any(mask != segment(context, image, start=start, iterations=iterations + 1))
        much_later = segment(context, image, start=start, iterations=iterations + 1200)
    assert np.mean(mask != much_later) < 1e-4
