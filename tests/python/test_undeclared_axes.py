"""A channel option is rejected where the first axis was read as z for lack of a declaration."""

import numpy as np
import pytest
import tifffile

import libsegment
from pictures import disk, save

CHANNELS = np.stack([disk(centre=20), disk(centre=40)])


@pytest.mark.parametrize("path", ["a.npy", "a.tif"])
@pytest.mark.parametrize("option", ["--channel=0", "--channel=1", "--channel-weights=0,1"])
def test_channel_option_needs_axes(cli, path, option):
    np.save("a.npy", CHANNELS)
    tifffile.imwrite("a.tif", CHANNELS, metadata=None)
    assert "--axes cyx" in cli(path, option, status=1).stderr
    assert cli.report(path, option, "--axes", "cyx")["size"] == [64, 64, 1]
    with pytest.raises(ValueError, match='axes="cyx"'):
        libsegment.segment(libsegment.read(path), channel=0)
    assert libsegment.segment(libsegment.read(path, axes="cyx"), channel=0).mask.shape == (64, 64)


def test_declared_stacks_accept_channel_0(cli):
    np.save("a.npy", CHANNELS)
    tifffile.imwrite("a.tif", CHANNELS, imagej=True, metadata={"axes": "ZYX"})
    for index, image in enumerate(CHANNELS):
        save(f"slices/{index}.png", image)
    for arguments in ("a.npy --axes zyx", "a.npy --slices 2", "a.tif", "slices"):
        assert cli.report(*arguments.split(), "--channel", 0)["size"] == [64, 64, 2]
    assert libsegment.segment(libsegment.read("a.tif"), channel=0).mask.shape == (2, 64, 64)
