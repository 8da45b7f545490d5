"""A photo's EXIF orientation reaches its outputs, so that a viewer shows them alike."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from pictures import disk, hash_of, png_chunk, save
from specimens import make_exif

PHOTO = disk(centre=20)[8:, :]


def load_displayed(path):
    with Image.open(io.BytesIO(Path(path).read_bytes())) as image:
        return np.array(ImageOps.exif_transpose(image))


def assert_overlays(output, source):
    assert np.array_equal(load_displayed(output) > 0, load_displayed(source) > 120)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_outputs_are_displayed_like_their_source(cli, extension, orientation):
    exif = make_exif(orientation, "<>"[orientation % 2])
    source = save(
        f"a.{extension}", PHOTO, exif=exif, **{"quality": 100} if extension == "jpg" else {}
    )
    for mask, labels in [("mask.png", "labels.tif"), ("mask.ome.tif", "labels.png")]:
        cli(source, "--smoothing", 0, "-o", mask, "--labels", labels)
        assert_overlays(mask, source)
        assert_overlays(labels, source)
        cli(source, "--roi", mask, "-o", "within.npy", "--force")


def test_preview_keeps_the_orientation(cli):
    cli(save("a.png", PHOTO, exif=make_exif(6)), "--preview", "preview.png")
    with Image.open("preview.png") as preview:
        assert preview.getexif()[274] == 6


def test_orientation_survives_a_typed_spacing(cli):
    source = save("a.png", PHOTO, exif=make_exif(6))
    assert_overlays(cli.report(source, "--spacing", "2,2", "--smoothing", 0)["output"], source)


def test_exif_chunk_may_follow_the_pixels(cli):
    content = Path(save("a.png", PHOTO)).read_bytes()
    chunk = png_chunk(b"eXIf", make_exif(8).tobytes()[6:])
    Path("a.png").write_bytes(content[:-12] + chunk + content[-12:])
    assert_overlays(cli.report("a.png", "--smoothing", 0)["output"], "a.png")


@pytest.mark.parametrize(
    "exif",
    [
        b"II",
        b"II*\0\xff\xff\xff\xff",
        b"MM\0*\0\0\0\x08\xff\xff\x01\x12",
        make_exif(9).tobytes()[6:],
    ],
)
def test_invalid_exif_data_is_ignored(cli, exif):
    report = cli.report(save("a.jpg", PHOTO, exif=b"Exif\0\0" + exif))
    assert b"eXIf" not in Path(report["output"]).read_bytes()


def test_directory_takes_its_first_slices_orientation(cli):
    for z, orientation in enumerate([3, 1]):
        save(f"scan/{z}.png", PHOTO, exif=make_exif(orientation))
    report = cli.report("scan")
    assert report["input_hash"] == hash_of(np.stack([PHOTO] * 2))
    with Image.open(report["output"]) as mask:
        assert mask.getexif()[274] == 3


@pytest.mark.parametrize(
    ("photo", "orientation", "region_orientation", "is_ambiguous"),
    [(PHOTO, 3, None, True), (disk(), 6, None, True), (PHOTO, 6, 8, True), (PHOTO, 6, None, False)],
)
def test_region_in_another_orientation(cli, photo, orientation, region_orientation, is_ambiguous):
    source = save("a.jpg", photo, exif=make_exif(orientation))
    tags = {"exif": make_exif(region_orientation)} if region_orientation else {}
    run = cli(source, "--roi", save("region.png", photo > 120, **tags), status=int(is_ambiguous))
    assert ("another EXIF orientation" in run.stderr) == is_ambiguous
    np.save("region.npy", photo > 120)
    assert cli.report(source, "--roi", "region.npy")["roi_voxels"] == np.sum(photo > 120)
