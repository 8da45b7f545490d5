"""CuPy arrays and PyTorch tensors. Each is skipped where its library is not installed."""

import numpy as np
import pytest

import libsegment
from libsegment import skimage as snakes
from phantoms import ball, noisy

VOLUME = noisy(ball((40, 90, 120), (20, 40, 70), 17), 0.3).astype(np.float32)


class Cupy:
    def __init__(self):
        self.xp = pytest.importorskip("cupy")
        self.array = self.xp.asarray
        self.host = self.xp.asnumpy

    def side_stream(self):
        return self.xp.cuda.Stream(non_blocking=True)

    def allocated(self):
        return self.xp.get_default_memory_pool().used_bytes()


class Torch:
    def __init__(self, device):
        self.xp = pytest.importorskip("torch")
        self.device = device

    def array(self, array):
        return self.xp.tensor(array, device=self.device)

    def host(self, tensor):
        return tensor.cpu().numpy()

    def side_stream(self):
        return self.xp.cuda.stream(self.xp.cuda.Stream())

    def allocated(self):
        return self.xp.cuda.memory_allocated()


@pytest.fixture(params=["cupy", "cuda", "cpu"])
def kind(request):
    if request.param != "cpu":
        request.getfixturevalue("gpu")
    return Cupy() if request.param == "cupy" else Torch(request.param)


on_gpu = pytest.mark.parametrize("kind", ["cupy", "cuda"], indirect=True)


def assert_alike(kind, ours, image, expected):
    assert (type(ours), ours.device) == (type(image), image.device)
    np.testing.assert_array_equal(kind.host(ours), expected, strict=True)


@pytest.mark.parametrize(
    "options", [{}, {"phases": 3}, {"seeds": [(20, 40, 60)], "keep_apart": True}]
)
def test_a_mask_comes_back_as_the_same_kind(kind, options):
    image = kind.array(VOLUME)
    expected = libsegment.segment(VOLUME[:, :, 5:], device="cpu", **options)
    result = libsegment.segment(image[:, :, 5:], **options)
    assert_alike(kind, result.mask, image, expected.mask)
    assert result.mask_hash == expected.mask_hash


def test_transposed_halves_and_a_region_on_the_host(kind):
    halves = VOLUME.astype(np.float16)
    image = kind.array(halves).swapaxes(0, 2)
    roi = halves.T < 1.5
    expected = libsegment.segment(halves.T, roi=roi).mask
    assert_alike(kind, libsegment.segment(image, roi=roi).mask, image, expected)
    assert np.array_equal(libsegment.segment(halves.T, roi=kind.array(roi)).mask, expected)


@on_gpu
def test_the_image_is_not_copied(kind):
    image = kind.array(VOLUME)[::2]
    before = kind.allocated()
    with libsegment.Evolution(image):
        assert kind.allocated() == before


@on_gpu
def test_work_waits_for_the_callers_stream(kind):
    expected = libsegment.segment(VOLUME).mask
    source, ballast = kind.array(VOLUME), kind.array(np.zeros(1 << 27, np.float32))
    for _ in range(3):  # only the later ones find their memory allocated, and wait for nothing
        image = kind.array(np.zeros_like(VOLUME))
        kind.host(image)
        with kind.side_stream():
            for _ in range(200):
                ballast += 1
            image += source
            assert_alike(kind, libsegment.segment(image).mask, image, expected)
    assert np.array_equal(libsegment.segment(VOLUME, device="cuda:0").mask, expected)


def test_objects(kind):
    image = kind.array(VOLUME)
    ours, theirs = (libsegment.Objects(libsegment.segment(each)) for each in (image, VOLUME))
    for method in ("labels", "mask", "distance"):
        assert_alike(kind, getattr(ours, method)(), image, getattr(theirs, method)())
    assert np.array_equal(ours.measure(image)["mean_0"], theirs.measure(VOLUME)["mean_0"])


def test_the_snakes(kind):
    image = kind.array(VOLUME)
    start = snakes.disk_level_set(VOLUME.shape, center=(20, 40, 70), radius=20) - 0.5
    expected = snakes.morphological_chan_vese(VOLUME, 9, start)
    assert_alike(kind, snakes.morphological_chan_vese(image, 9, kind.array(start)), image, expected)
    edges = snakes.inverse_gaussian_gradient(VOLUME, sigma=2)
    ours = snakes.inverse_gaussian_gradient(image, sigma=2)
    assert_alike(kind, ours, image, edges)
    expected = snakes.morphological_geodesic_active_contour(edges, 9, start, balloon=-1)
    assert expected.any()
    level_set = snakes.morphological_geodesic_active_contour(ours, 9, start, balloon=-1)
    assert_alike(kind, level_set, image, expected)
    for array in [VOLUME.astype(np.float64), (VOLUME[20, :, :50] * 50).astype(np.int16)]:
        ours = snakes.inverse_gaussian_gradient(kind.array(array))
        assert_alike(kind, ours, image, snakes.inverse_gaussian_gradient(array))
