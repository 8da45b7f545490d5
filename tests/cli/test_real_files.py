"""Real files, against the values that other programs' readers gave for them."""

import csv
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from pictures import hash_of, load

UNITS = {"-": None, "unknown": None}
TYPES = {"bool": "uint8", "float16": "float32"}
# Its table row has the cell's axes, and the file stores them in the order z, x, y.
PERMUTED = {"EMD-3001.map": [0.45875, 0.44825, 0.3925]}


def rows_of(data, *folders):
    for table in ("formats", "volumes"):
        with open(data / table / "expected.tsv") as lines:
            for row in csv.DictReader(lines, delimiter="\t"):
                if (row["path"].split("/")[0] if table == "formats" else table) in folders:
                    yield data / table / row["path"], row


def shown_by_tifffile(path):
    """What the samples mean where that is not what is stored, or else None."""
    with tifffile.TiffFile(path) as tiff:
        page, stored = tiff.pages[0], tiff.asarray()
        if page.photometric == 0:
            return (2**page.bitspersample - 1 - stored.astype(int)).astype(
                TYPES.get(stored.dtype.name, stored.dtype)
            )[..., None]
        if page.photometric == 3 and not tiff.is_imagej:
            colours = (page.colormap >> 8 * int(page.colormap.max() > 255)).astype(np.uint8).T
            return colours[stored.astype(int), : 1 if (colours.T[0] == colours.T).all() else 3]
        if page.extrasamples and page.extrasamples[-1] != 0:
            return np.moveaxis(stored, page.axes.index("S"), -1)[..., :-1]
    return None


def check_geometry(info, path, row):
    assert (info["size"], info["frames"]) == ([int(row[k]) for k in "xyz"], int(row["time"]))
    assert info["unit"] == UNITS.get(row["unit"], row["unit"])
    if row["spacing_zyx"] == "-":
        assert info["spacing"] is None
        return
    sides = PERMUTED.get(path.name, row["spacing_zyx"].split(",")[::-1])
    for ours, theirs in zip(info["spacing"], sides, strict=True):
        assert theirs == "-" or ours == pytest.approx(float(theirs), rel=1e-6)


def check_values(info, row):
    assert info["type"] == TYPES.get(row["dtype"], row["dtype"])
    assert info["channels"] == int(row["channels"])
    for key in ("min", "max", "sum"):
        assert info[key] == pytest.approx(float(row[key]), rel=1e-12, abs=0)


FOLDERS = "generated metaimage mrc nifti nrrd pnm tiff tiff_imagej tiff_ome tiff_stack volumes"


@pytest.mark.parametrize("folder", FOLDERS.split())
def test_stacks_agree_with_their_table(cli, data, samples_of, subtests, folder):
    rows = [(path, row) for path, row in rows_of(data, folder) if path.suffix != ".jpg"]
    assert rows
    master_rows = {path.parent: row for path, row in rows if path.name == "multifile-Z1.ome.tiff"}
    for path, own_row in rows:
        # The table lists a BinaryOnly member's own plane, but it stands for the whole image.
        row = master_rows.get(path.parent, own_row)
        with subtests.test(own_row["path"]):
            info, samples = cli.info(path), samples_of(path)
            check_geometry(info, path, row)
            shown = shown_by_tifffile(path) if path.suffix in (".tif", ".tiff") else None
            if shown is not None:
                assert (info["channels"], hash_of(samples)) == (shown.shape[-1], hash_of(shown))
            elif "lossy" in row["notes"]:
                assert info["sum"] == pytest.approx(int(row["sum"]), rel=0.005)
            else:
                check_values(info, row)
                assert row["crc32_f64"] in ("-", f"{zlib.crc32(samples.astype('<f8')):08x}")


def test_pictures_agree_with_their_table(cli, data):
    rows = rows_of(data, "png", "jpeg", "bmp", "generated")
    rows = [(path, row) for path, row in rows if path.suffix in (".png", ".jpg", ".bmp")]
    assert len(rows) > 100
    for path, row in rows:
        info, channels = cli.info(path), int(row["channels"])
        check_geometry(info, path, row)
        assert (info["type"], info["channels"]) == (row["dtype"], 1 if channels < 3 else 3), path
        if channels in (2, 4):  # the table counts alpha, or the inks of CMYK
            with Image.open(path) as image:
                colours = np.array(image.convert("RGBA"))[..., : info["channels"]]
            if image.mode.startswith("I"):
                colours = load(path) >> 8
            scale, slack = (256, 1) if info["type"] == "uint16" else (1, path.suffix == ".jpg")
            assert abs(info["sum"] / scale - colours.sum()) <= slack * colours.size, path
        elif path.suffix == ".jpg" or "565" in path.name:  # decoders round differently
            assert info["sum"] == pytest.approx(int(row["sum"]), rel=0.005), path
        else:
            check_values(info, row)


def test_dicom_is_named(cli, data):
    for path in ("dicom/single/CT_small.dcm", "dicom/single"):
        message = cli("--info", data / "formats" / path, status=1).stderr
        assert "DICOM is not supported" in message
        assert "dcm2niix" in message


def test_a_folder_of_ome_files_is_their_image(cli, data, samples_of):
    folder = data / "formats/tiff_ome/multifile"
    assert np.array_equal(samples_of(folder), samples_of(folder / "multifile-Z1.ome.tiff"))
