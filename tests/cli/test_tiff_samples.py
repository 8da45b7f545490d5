"""TIFF tags that tifffile sets by default, and that the array's owner did not choose."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from pictures import disk, save, stack

REGION = stack(5) > 100
CHANNELS = np.random.default_rng(3).integers(1, 255, (20, 30, 4), np.uint8)


@pytest.mark.parametrize(
    "keywords", [{}, {"metadata": None}, {"ome": True}, {"software": "a", "compression": "zlib"}]
)
@pytest.mark.parametrize("region", [REGION, REGION[0]], ids=["volume", "slice"])
def test_boolean_tiff_equals_boolean_npy(cli, samples_of, region, keywords):
    np.save("image.npy", np.resize(stack(5), region.shape))
    np.save("region.npy", region)
    axes = {"metadata": {"axes": "ZYX"[-region.ndim :]}} if "ome" in keywords else {}
    tifffile.imwrite("region.tif", region, **keywords, **axes)
    assert np.array_equal(samples_of("region.tif").squeeze(), region)
    for option in ("--roi", "--init"):
        actual, expected = (
            cli.report("image.npy", option, f"region.{extension}", "--iterations", 1)
            for extension in ("tif", "npy")
        )
        assert actual["mask_hash"] == expected["mask_hash"]


def test_other_bilevel_min_is_white_tiff_is_read_as_displayed(cli):
    tifffile.imwrite("region.tif", ~REGION[0], software="scanner", metadata=None)
    with Image.open("region.tif") as displayed:
        expected = np.count_nonzero(displayed)
    assert cli.report(save("a.png", disk()), "--roi", "region.tif")["roi_voxels"] == expected


@pytest.mark.parametrize(
    ("keywords", "axes", "channel_count"),
    [
        ({"metadata": {"axes": "YXC"}}, [], 4),
        ({"metadata": {"axes": "YXS"}}, [], 3),
        ({"metadata": {"axes": "YXC"}, "ome": True}, [], 4),
        ({"metadata": None, "description": "ImageJ=1.54f\nimages=1\nchannels=4\n"}, [], 4),
        ({"imagej": True}, [], 3),
        ({}, [], 3),
        ({}, ["yxc"], 4),
    ],
)
def test_declared_fourth_channel_is_kept(cli, samples_of, keywords, axes, channel_count):
    tifffile.imwrite("a.tif", CHANNELS, **keywords)
    assert np.array_equal(samples_of("a.tif", *axes).squeeze(), CHANNELS[..., :channel_count])


def test_width_of_four_costs_no_channel(cli, samples_of):
    tifffile.imwrite("a.tif", CHANNELS, metadata={"axes": "CYX"})
    assert np.array_equal(samples_of("a.tif").squeeze(), np.moveaxis(CHANNELS, 0, -1))


@pytest.mark.parametrize("ome", [False, True])
def test_opaque_alpha_does_not_fill_a_region(cli, ome):
    region = np.dstack([REGION[0] * np.uint8(255)] * 3 + [np.full((64, 64), 255, np.uint8)])
    tifffile.imwrite("region.tif", region, ome=ome, metadata={"axes": "YXC"})
    report = cli.report(save("a.png", disk()), "--roi", "region.tif")
    assert report["roi_voxels"] == REGION[0].sum()
    assert cli.info("region.tif")["channels"] == (3 if ome else 4)
