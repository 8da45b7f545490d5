"""Every format's samples and axes."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from pictures import disk, hash_of, save, stack
from specimens import write_specimens


def test_each_specimen_is_read_as_it_was_written(tmp_path, samples_of, subtests):
    for path, expected in write_specimens(tmp_path).items():
        with subtests.test(path.name):
            np.testing.assert_array_equal(samples_of(path), expected, strict=True)


def noise(*shape):
    return np.random.default_rng(7).integers(0, 4000, shape, np.uint16)


@pytest.mark.parametrize(
    "keywords",
    [
        {"byteorder": ">"},
        {"compression": "lzw", "rowsperstrip": 37, "predictor": True},
        {"compression": "zlib", "tile": (48, 112)},
        {"tile": (256, 256), "bigtiff": True},
    ],
)
@pytest.mark.parametrize("shape", [(2, 700, 901), (300, 61, 67)])
def test_threads_share_out_pages_and_their_parts(cli, shape, keywords):
    tifffile.imwrite("a.tif", noise(*shape), metadata=None, **keywords)
    for threads in (1, 7):
        report = cli.report("a.tif", "--threads", threads, "--iterations", 0)
        assert report["input_hash"] == hash_of(noise(*shape))


@pytest.mark.parametrize("shape", [(2100, 1001), (900, 801, 3)])
def test_threads_share_out_a_bmps_rows(cli, shape):
    picture = noise(*shape).astype("u1")
    assert cli.report(save("a.bmp", picture), "--iterations", 0)["input_hash"] == hash_of(picture)


@pytest.mark.parametrize("kind", ["u1", ">u2", "i4", ">f2", "<f4", ">f8"])
@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("predictor", [False, True])
def test_deflate_in_each_form(cli, samples_of, kind, planes, predictor):
    colour = (noise(20, 30, 3) / 16).astype(kind)
    stored = np.moveaxis(colour, -1, 0) if planes == "separate" else colour
    keywords = {"photometric": "rgb", "planarconfig": planes, "predictor": predictor}
    tifffile.imwrite("a.tif", stored, compression="zlib", rowsperstrip=7, **keywords)
    assert np.array_equal(samples_of("a.tif").squeeze(), colour)


@pytest.mark.parametrize("codec", [None, "zlib", "lzw", "zstd"])
def test_a_last_strip_may_be_padded(cli, samples_of, codec):
    tifffile.imwrite("a.tif", noise(50, 30), compression=codec, rowsperstrip=25, metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["ImageLength"].overwrite(41)
    assert np.array_equal(samples_of("a.tif").squeeze(), noise(50, 30)[:41])


@pytest.mark.parametrize("axes", ["tzyxc", "czyxt", "ztcyx", "tzycx", "zyctx"])
@pytest.mark.parametrize("order", "CF")
def test_axes_may_be_named(cli, samples_of, axes, order):
    series = noise(2, 3, 70, 130, 2)
    np.save("a.npy", series.transpose(["tzyxc".index(letter) for letter in axes]).copy(order))
    assert np.array_equal(samples_of("a.npy", axes), series)
    assert "--axes" in cli("a.npy", status=1).stderr
    assert "does not fit axes zyx" in cli("a.npy", "--axes", "zyx", status=1).stderr


@pytest.mark.parametrize(
    ("shape", "size", "channels"),
    [
        ((20, 30, 3), [30, 20, 1], 3),
        ((5, 20, 30, 2), [30, 20, 5], 2),
        ((20, 30, 5), [5, 30, 20], 1),
    ],
)
def test_a_short_last_axis_is_colour(cli, shape, size, channels):
    np.save("a.npy", noise(*shape))
    info = cli.info("a.npy")
    assert (info["size"], info["channels"]) == (size, channels)


def test_the_content_decides_the_format(cli):
    write_specimens(".")
    for name in ["none.tif", "frames.nii.gz", "raw.nrrd", "plain.mha", "volume.mrc", "u1.npy"]:
        Path("é 1.png").write_bytes(Path(name).read_bytes())
        assert cli.info("é 1.png") == {**cli.info(name), "input": "é 1.png"}


def test_a_mask_that_imagej_shows_as_black_is_inside(cli):
    roi = (disk() > 100) * np.uint8(255)
    tifffile.imwrite(
        "roi.tif", roi, photometric="miniswhite", description="ImageJ=1.54f\n", metadata=None
    )
    assert cli.report(save("a.png", disk()), "--roi", "roi.tif")["roi_voxels"] == 709


@pytest.mark.parametrize("name", ["Série t{t:03}_z{z}_ch{c}.TIF", "C{c}-a_Z{z:02}_T{t}.png"])
def test_a_folders_names_may_count_frames_and_channels(cli, samples_of, name):
    series = noise(2, 11, 8, 9, 3)
    for t, z, c in np.ndindex(2, 11, 3):
        last = save("scan/" + name.format(t=t, z=z, c=c), series[t, z, ..., c])
    Path("scan/notes.txt").write_text("P1 is the first plate")
    assert np.array_equal(samples_of("scan"), series)
    assert cli.reports("scan")[1]["output"] == "scan.segmented.tif"
    Path(last).unlink()
    assert "gap" in cli("scan", status=1).stderr


def test_numbered_stacks_need_a_name_for_their_axis(cli, samples_of):
    series = noise(3, 5, 8, 9, 1)
    Path("scan").mkdir()
    for t, volume in enumerate(series):
        tifffile.imwrite(f"scan/{t}.tif", volume.squeeze())
    assert "0.tif is itself a stack" in cli("scan", status=1).stderr
    assert np.array_equal(samples_of("scan", "tzyx"), series)


def test_time_points_may_be_read_as_slices(cli):
    for t, picture in enumerate(stack()):
        save(f"scan/t{t}.png", picture)
    assert cli.info("scan")["frames"] == 12
    report = cli.report("scan", "--axes", "zyx")
    assert (report["input_hash"], report["output"]) == (hash_of(stack()), "scan.segmented.png")
