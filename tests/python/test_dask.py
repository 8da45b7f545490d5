"""A cluster of worker processes gives the masks of one machine."""

import os
import signal

import dask
import dask.array as da
import nibabel
import numpy as np
import pytest
import skimage.data
import tifffile
import zarr
from distributed import Client, LocalCluster

import libsegment
import libsegment.dask
from libsegment._cluster import Cluster
from phantoms import blob_shapes, make_gantry_steps, noisy

pytestmark = pytest.mark.xdist_group("cluster")

SHAPES = blob_shapes(np, (50, 90, 120), 4, np.random.default_rng(8))
VOLUME = (1000 + 400 * noisy(SHAPES + np.linspace(0, 1, 120), 0.3)).astype(np.uint16)
UNEVEN = ((31, 2, 17), (90,), (7, 113))


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 3, "threads_per_worker": 1, "dashboard_address": None}
    config = {
        "distributed.comm.timeouts.connect": "10s",  # to a killed worker
        # This long after a worker dies, LocalCluster closes its nanny permanently unless a worker
        # of that name is registered. The default, 15 s, can expire during this or a later restart.
        "distributed.deploy.lost-worker-timeout": "1d",
    }
    with (
        dask.config.set(config),
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def assert_as_one_machine(image, chunked, **options):
    ours, expected = (
        libsegment.dask.segment(chunked, **options),
        libsegment.segment(image, **options),
    )
    assert 0 < expected.fraction < 1
    assert (ours.mask_hash, ours.mask.dtype) == (expected.mask_hash, expected.mask.dtype)
    for field in ("iterations", "stop", "phases", "volume", "noise", "options", "objects"):
        assert getattr(ours, field) == getattr(expected, field)
    return ours


@pytest.mark.parametrize("options", [{}, {"model": "morph-chan-vese"}], ids=["default", "morph"])
def test_uneven_chunks_and_a_worker_that_is_killed(client, monkeypatch, options):
    send, killed = Cluster.send, []

    def send_and_kill(cluster, orders):
        send(cluster, orders)
        if cluster.rims and not killed:
            (holder, *_), *_ = client.who_has(cluster.parts[:1]).values()
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(Cluster, "send", send_and_kill)
    result = assert_as_one_machine(VOLUME, da.from_array(VOLUME, UNEVEN), **options)
    assert (len(killed), result.mask.chunks) == (1, UNEVEN)
    assert result.iterations > 1
    client.wait_for_workers(3, timeout=120)


def test_from_zarr_to_zarr(client, tmp_path):
    stored = zarr.create_array(tmp_path / "a", data=VOLUME.astype("f2"), chunks=(50, 45, 64))
    options = {"roi": VOLUME > 900, "spacing": (2, 1, 1), "phases": 3, "max_iterations": 3}
    result = assert_as_one_machine(VOLUME.astype("f2"), stored, **options)
    result.mask.to_zarr(tmp_path / "b")
    assert libsegment.hash_of(zarr.open_array(tmp_path / "b")[:]) == result.mask_hash


@pytest.mark.parametrize(
    "options",
    [
        {"max_iterations": 2},
        {"channel": 2, "model": "threshold", "seeds": [(9, 9), (70, 52)], "keep_apart": True}
        | {"range": (30, 250), "iterations": 6},
    ],
)
def test_a_picture_with_channels_first(client, options):
    image = np.moveaxis(skimage.data.immunohistochemistry()[:100, :110], 2, 0)
    chunked = da.from_array(image, (1, (72, 0, 28), 55))
    assert_as_one_machine(image, chunked, axes="cyx", **options)


def test_an_image_keeps_its_geometry(client, tmp_path):
    def create_image(name, samples, spacing):
        affine = np.eye(4)
        affine[:3, :3] = make_gantry_steps(20, spacing).T
        nibabel.save(nibabel.Nifti1Image(samples.T, affine), tmp_path / name)
        return libsegment.read(tmp_path / name)

    samples = VOLUME[:24, :30, :4]  # without its axes, this shape would be an RGBA image
    image = create_image("image.nii", samples, (1, 1, 4))
    roi = create_image("roi.nii", np.uint8(samples > 900), (1, 1, 4))
    result = assert_as_one_machine(image, image, roi=roi, max_iterations=2)
    assert (result.options["spacing"][0], result.direction) == (4, image.direction)
    with pytest.raises(ValueError, match="roi has another spacing"):
        libsegment.dask.segment(image, roi=create_image("other.nii", roi.array, (1, 1, 3)))


def test_frames_and_files_keep_their_spacing(client, tmp_path):
    path = tmp_path / "movie.tif"
    metadata = {"axes": "TZYX", "spacing": 5, "unit": "um"}
    stored = VOLUME[:20, :40, :40].reshape(2, 10, 40, 40)
    tifffile.imwrite(path, stored, imagej=True, resolution=(1, 1), metadata=metadata)
    movie, roi = libsegment.read(path), stored[0] > 900
    expected = [libsegment.segment(frame, roi=roi) for frame in movie.frames]
    assert expected[0].mask_hash != libsegment.segment(stored[0], roi=roi).mask_hash
    masks = libsegment.dask.segment_frames(movie, roi=da.from_array(roi, 20)).compute()
    assert np.array_equal(masks, [each.mask for each in expected])
    (future,) = libsegment.dask.segment_files([path], [tmp_path / "mask.tif"], roi=roi)
    assert [line["volume"] for line in future.result()] == [each.volume for each in expected]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_masked_array_is_rejected(client, tmp_path, is_chunked):
    plain = VOLUME[:6, :20, :20]
    masked = np.ma.masked_equal(plain, plain.max())
    if is_chunked:
        masked = da.ma.masked_equal(da.from_array(plain, 10), plain.max())
    np.save(tmp_path / "image.npy", plain)
    paths = [tmp_path / "image.npy"], [tmp_path / "mask.npy"]
    for name, call in [
        ("image", lambda: libsegment.segment(masked)),
        ("image", lambda: libsegment.dask.segment(masked)),
        ("roi", lambda: libsegment.dask.segment(plain, roi=masked)),
        ("series", lambda: libsegment.dask.segment_frames(masked).compute()),
        ("roi", lambda: libsegment.dask.segment_frames(plain[None], roi=masked)),
        ("roi", lambda: libsegment.dask.segment_files(*paths, roi=masked)[0].result()),
    ]:
        with pytest.raises(ValueError, match=f"{name} is a masked array"):
            call()


def test_a_masked_array_without_masked_elements_is_accepted(client):
    plain = VOLUME[:10, :40, :40]
    assert_as_one_machine(plain, da.ma.masked_equal(da.from_array(plain, 30), 0), max_iterations=1)


def test_a_failure_on_a_worker_reaches_the_caller(client):
    def fail(block):
        raise OSError("unreadable chunk")

    with pytest.raises(OSError, match="unreadable chunk"):
        libsegment.dask.segment(da.from_array(VOLUME, 60).map_blocks(fail, meta=VOLUME[:0]))


def test_frames_and_files(client, tmp_path):
    expected = [libsegment.segment(frame, smoothing=1) for frame in VOLUME[:3]]
    masks = [result.mask for result in expected]
    for series in (VOLUME[:3], VOLUME[:3, ..., None]):
        lazy = libsegment.dask.segment_frames(da.from_array(series, 50), smoothing=1)
        assert np.array_equal(lazy.compute(), masks)
    sources, targets = ([tmp_path / f"{i}{end}" for i in "ab"] for end in (".tif", ".mask.tif"))
    tifffile.imwrite(sources[0], VOLUME[:3], imagej=True, metadata={"axes": "TYX"})
    movie, absent = libsegment.dask.segment_files(sources, targets, smoothing=1)
    assert [line["mask_hash"] for line in movie.result()] == [each.mask_hash for each in expected]
    assert np.array_equal(tifffile.imread(targets[0]) > 0, masks)
    assert isinstance(absent.exception(), FileNotFoundError)
    with pytest.raises(ValueError, match="no source can be a target"):
        libsegment.dask.segment_files(sources, sources[::-1])


@pytest.mark.parametrize("blank_count", [0, 4])
def test_first_decision_holds_for_later_frames(client, tmp_path, blank_count):
    inside = np.hypot(*np.indices((64, 64)) - 32) < 15
    bright = noisy(inside, 0.05).astype(np.float32)
    series = np.stack([*[np.zeros_like(bright)] * blank_count, 1 - bright, bright])
    expected = [libsegment.segment(frame, foreground="dark").mask for frame in series]
    assert libsegment.segment(bright).options["foreground"] == "bright"
    masks = libsegment.dask.segment_frames(series, max_iterations=99).compute()
    assert np.array_equal(masks, expected)
    source, target = tmp_path / "series.npy", tmp_path / "mask.npy"
    np.save(source, series)
    (future,) = libsegment.dask.segment_files([source], [target], axes="tyx", foreground="auto")
    decisions = [line["options"]["foreground"] for line in future.result()]
    assert decisions == ["auto"] * blank_count + ["dark"] * 2
    assert np.array_equal(np.load(target).squeeze(), expected)


def test_selected_phases_and_phase_0_objects(client):
    image = VOLUME[:8, :40, :60].astype(np.float32)
    image[:, 10:14] = np.nan
    roi = np.indices(image.shape)[2] < 50
    chunked = da.from_array(image, 30)
    result = libsegment.dask.segment(chunked, phases=3, roi=da.from_array(roi, 25))
    assert np.array_equal(libsegment.Objects(result).labels() > 0, roi & np.isfinite(image))
    options = {"phases": 3, "select_phase": (1, 2), "roi": roi}
    for mask in (
        libsegment.dask.segment(chunked, **options).mask,
        libsegment.dask.segment_frames(chunked[None], **options)[0],
    ):
        assert mask.dtype == mask.compute().dtype == bool
        assert np.array_equal(mask.compute(), result.mask.compute() > 0)
