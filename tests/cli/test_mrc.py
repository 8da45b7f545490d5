"""MRC image stacks, and the header fields from which IMOD orients a file."""

import struct
from pathlib import Path

import mrcfile
import numpy as np
import pytest

from pictures import stack

VOLUME = stack(5).astype("f4")
IMOD_STAMP = 1146047817
# The offset and the struct format of each field, from IMOD's description of the header.
IMOD_FIELDS = {
    "mapr": (68, "i"),
    "exttyp": (104, "4s"),
    "nversion": (108, "i"),
    "stamp": (152, "i"),
    "flags": (156, "i"),
    "current_x_tilt": (184, "f"),
    "x_origin": (196, "f"),
}


def save_mrc(path, array=VOLUME, **fields):
    with mrcfile.new(path, array, "gzip" if path.endswith(".gz") else None) as file:
        file.voxel_size = 1.5
        for name, value in fields.items():
            file.header[name] = value
    return path


def read_imod_fields(path, byte_order="<"):
    content = Path(path).read_bytes()
    return {
        name: struct.unpack_from(byte_order + code, content, offset)[0]
        for name, (offset, code) in IMOD_FIELDS.items()
    }


def write_imod_fields(path, fields, byte_order="<"):
    content = bytearray(Path(path).read_bytes())
    for name, value in fields.items():
        offset, code = IMOD_FIELDS[name]
        struct.pack_into(byte_order + code, content, offset, value)
    Path(path).write_bytes(content)


@pytest.mark.parametrize(
    ("name", "space_group", "frame_count"),
    [("a.mrcs", 0, 5), ("a.MRCS", 1, 5), ("a.mrcs.gz", 0, 5), ("a.mrc", 0, 1), ("a.rec", 0, 1)],
)
def test_mrcs_sections_are_frames(cli, name, space_group, frame_count):
    source = save_mrc(name, ispg=space_group)
    for path in (source, cli.reports(source)[0]["output"]):
        info = cli.info(path)
        assert (info["frames"], info["size"][2]) == (frame_count, 5 // frame_count)
    assert len(cli.reports(source, "--roi", path, "-o", "mask.mrc")) == frame_count
    assert cli.info("mask.mrc")["frames"] == frame_count
    assert cli.info(source, "--axes", "zyx")["size"] == [64, 64, 5]


def test_volumes_mask_named_mrcs_is_its_region(cli):
    first = cli.report(save_mrc("a.mrc"), "-o", "mask.mrcs")
    assert cli.report("a.mrc", "--roi", "mask.mrcs")["roi_voxels"] == first["foreground_voxels"]


@pytest.mark.parametrize(
    "fields",
    [
        {"exttyp": b"FEI1", "nversion": 20140},
        {"exttyp": b"FEI2", "nversion": 20140, "stamp": IMOD_STAMP, "flags": 13},
        {"nversion": 0, "stamp": IMOD_STAMP, "flags": 0, "current_x_tilt": -90},
        {"nversion": 0, "stamp": IMOD_STAMP, "flags": 4},
        {"nversion": 0},
        {"mapr": -2},
    ],
    ids=str,
)
@pytest.mark.parametrize("byte_order", "<>")
def test_mask_keeps_imods_orientation_fields(cli, fields, byte_order):
    source = save_mrc("a.mrc", VOLUME.astype(byte_order + "f4"))
    write_imod_fields(source, {"x_origin": 30, **fields}, byte_order)
    expected = read_imod_fields(source, byte_order)
    for options in ([], ["--spacing", "2,2,2"]):
        report = cli.report(source, "--distance", "distance.mrc", *options)
        assert read_imod_fields(report["output"]) == read_imod_fields("distance.mrc") == expected
        assert mrcfile.read(report["output"]).sum() == report["foreground_voxels"]


def test_packed_four_bit_bytes_are_rejected(cli):
    source = save_mrc("a.mrc", np.zeros((2, 9, 9), "i1"))
    write_imod_fields(source, {"stamp": IMOD_STAMP, "flags": 16})
    assert "4-bit" in cli(source, status=1).stderr
