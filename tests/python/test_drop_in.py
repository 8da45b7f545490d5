"""libsegment.skimage in the place of skimage.segmentation."""

import inspect
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import skimage
from skimage import segmentation as theirs

from binding import BUILD
from libsegment import skimage as ours
from phantoms import blob_shapes, noisy


def floats(name, kind):
    if name == "blobs":
        return noisy(blob_shapes(np, (40, 50, 60), 4, np.random.default_rng(3)), 0.3).astype(kind)
    image = skimage.img_as_float(getattr(skimage.data, name.split()[-1])())[:300, :300]
    if name.startswith("hot"):
        image[np.random.default_rng(4).random(image.shape) < 1e-4] = 8
    return (noisy(image, 0.1) if name.startswith("noisy") else image).astype(kind)


def test_scikit_images_own_tests(tmp_path):
    archive = BUILD / f"scikit_image-{skimage.__version__}.tar.gz"
    fetch = ["unearth", "--no-binary", "--download", BUILD, f"scikit-image=={skimage.__version__}"]
    if not archive.exists():
        subprocess.run([sys.executable, "-m", *fetch], check=True, capture_output=True)
    with tarfile.open(archive) as sources:
        member = next(each for each in sources if each.name.endswith("/test_morphsnakes.py"))
        text = sources.extractfile(member).read().decode()
    assert text.count("skimage") == 1
    tests = tmp_path / "test_theirs.py"
    tests.write_text(text.replace("skimage.segmentation", "libsegment.skimage"))
    run = subprocess.run([sys.executable, "-m", "pytest", tests], capture_output=True, text=True)
    assert f"= {text.count('def test_')} passed in" in run.stdout, run.stdout


@pytest.mark.parametrize("name", ours.__all__)
def test_signatures(name):
    def parameters(module):
        listed = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, callable(p.default) or p.default) for p in listed]

    assert parameters(ours) == parameters(theirs)


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("name", ["camera", "noisy coins", "hot coins", "page", "blobs"])
def test_float_images(name, kind):
    image = floats(name, kind)
    for start in ("checkerboard", "disk"):
        masks = [module.morphological_chan_vese(image, 12, start) for module in (ours, theirs)]
        assert np.mean(masks[0] == masks[1]) >= 0.999
    maps = [module.inverse_gaussian_gradient(image, sigma=2) for module in (ours, theirs)]
    np.testing.assert_allclose(*maps, rtol=100 * np.finfo(kind).eps, strict=True)
    for balloon in (-1, 0, 1):
        masks = [
            module.morphological_geodesic_active_contour(edges, 8, balloon=balloon)
            for module, edges in zip((ours, theirs), maps, strict=True)
        ]
        assert masks[1].any()
        assert np.mean(masks[0] == masks[1]) >= 0.999


@pytest.mark.parametrize("seed", range(12))
def test_edge_maps_of_any_shape_and_layout(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 7, 57, 70], 2 + seed % 2)
    shape[seed % len(shape)] += 240 * (seed % 5 == 0)  # more than one item of the filter
    image = random.integers(0, 200, shape).astype(random.choice(["u1", "i2", "i8", "f8"]))
    image = image[..., ::-1].T if seed % 3 else image
    sigma = random.uniform(0.1, 9, image.ndim)
    expected = theirs.inverse_gaussian_gradient(image.astype(float), 0.3, sigma)
    np.testing.assert_allclose(ours.inverse_gaussian_gradient(image, 0.3, sigma), expected, 1e-12)


def test_the_callback_gets_each_level_set_and_a_negative_start_is_outside():
    image = skimage.data.coins()[:60, :80, None].repeat(3, 2).astype(np.int64) * 3
    start = theirs.disk_level_set(image.shape, radius=20) - 0.5
    seen, expected = [], []
    last = ours.morphological_chan_vese(image, 6, start, 1, 1, 2, seen.append)
    theirs.morphological_chan_vese(image, 6, start, 1, 1, 2, lambda u: expected.append(u.copy()))
    np.testing.assert_array_equal(seen, expected, strict=True)
    assert last is seen[-1]


@pytest.mark.parametrize("shape", [(9,), (31, 20), (7, 12, 9)])
def test_level_sets(shape):
    cases = [("checkerboard_level_set", {"square_size": size}) for size in (1, 5)]
    cases += [("disk_level_set", {}), ("disk_level_set", {"center": [2.5] * len(shape)})]
    for name, keywords in [*cases, ("disk_level_set", {"radius": 5})]:
        arrays = [getattr(module, name)(shape, **keywords) for module in (ours, theirs)]
        np.testing.assert_array_equal(*arrays, strict=True)
