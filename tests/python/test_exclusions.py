"""The summary line and the report say which voxels were kept out of the statistics."""

import numpy as np

import libsegment
from pictures import disk

IMAGE = np.pad(disk().astype(np.int16), ((0, 0), (20, 0)), constant_values=-2000)
IMAGE[2:8, 70:76] = 255


def test_counts_and_limits_are_reported(cli):
    np.save("a.npy", IMAGE)
    line = cli.report("a.npy")
    low, high = line["options"]["clamp"]
    assert line["excluded_voxels"] == [20 * 64, 36]
    assert libsegment.segment(IMAGE).excluded_voxels == (20 * 64, 36)
    expected = f"excluded 1280 voxels at or below {low:g} and 36 voxels at or above {high:g},"
    assert expected in cli("a.npy").stdout


def test_frames_are_summed_and_differing_limits_left_out(cli):
    np.save("a.npy", np.stack([IMAGE, IMAGE + 500]))
    for arguments in ("--axes tyx", "--per-slice"):
        summary = cli("a.npy", *arguments.split(), "--force").stdout
        assert "excluded 2560 voxels at the low end and 72 voxels at the high end," in summary


def test_nothing_is_said_without_exclusions(cli):
    np.save("a.npy", disk())
    assert cli.report("a.npy")["excluded_voxels"] == [0, 0]
    assert "excluded" not in cli("a.npy").stdout
