"""NRRD and MetaImage files, and masks of NIfTI files in those formats, as ITK reads them."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK

from pictures import hash_of
from test_geometry import VOLUME, place_by_itk, save_with_itk

QFORM = np.array([[25, 0, 0, 50], [0, 30, 0, -60], [0, 0, 40, 70], [0, 0, 0, 1]])
SFORMS = {
    "equal": QFORM,
    "mirrored": QFORM @ np.diag([-1, 1, 1, 1]),
    "registered": np.array([[0, -33, 0, 500], [27, 0, 0, 600], [0, 0, 44, 700], [0, 0, 0, 1]]),
    "sheared": np.array([[25, 0, 0, 50], [0, 30, 9, -60], [0, 0, 40, 70], [0, 0, 0, 1]]),
}


def save_nifti(path, unit, sform, qform_code, sform_code):
    image = nibabel.Nifti1Image(VOLUME.T, None)
    image.header.set_qform(QFORM, qform_code)
    image.header.set_sform(SFORMS[sform], sform_code)
    image.header.set_xyzt_units(unit)
    image.to_filename(path)
    return path


@pytest.mark.parametrize(
    "header",
    [
        ("micron", "equal", 1, 1),
        ("meter", "equal", 1, 2),
        ("micron", "equal", 0, 0),
        ("micron", "registered", 1, 4),
        ("unknown", "registered", 1, 3),
        ("mm", "registered", 1, 2),
        ("mm", "registered", 1, 1),
        ("mm", "registered", 0, 2),
        ("mm", "mirrored", 1, 2),
        ("mm", "sheared", 1, 1),
    ],
    ids=str,
)
def test_masks_and_regions_overlay_a_nifti_in_itk(cli, header):
    source = save_nifti("a.nii", *header)
    region = SimpleITK.ReadImage(source) > 100
    for extension in (".nrrd", ".nhdr", ".mha", ".mhd", ".nii.gz"):
        report = cli.report(source, "-o", "mask" + extension)
        assert place_by_itk(report["output"]) == pytest.approx(place_by_itk(source), abs=1e-9)
        assert cli.report(source, "--roi", report["output"])["roi_voxels"] > 0
        SimpleITK.WriteImage(region, "region" + extension)
        assert cli.report(source, "--roi", "region" + extension)["roi_voxels"] == np.sum(
            VOLUME > 100
        )
    region.SetSpacing(np.multiply(region.GetSpacing(), 2))
    SimpleITK.WriteImage(region, "region.nrrd")
    assert "another spacing" in cli(source, "--roi", "region.nrrd", status=1).stderr


def save_nrrd(path, array, *fields):
    sizes = " ".join(map(str, array.shape[::-1]))
    lines = ["NRRD0004", "type: uint8", "encoding: raw", f"dimension: {array.ndim}"]
    header = "\n".join([*lines, f"sizes: {sizes}", *fields, "", ""])
    Path(path).write_bytes(header.encode() + array.tobytes())
    return path


def test_nifti_region_that_itk_saved_from_a_micron_nrrd_is_accepted(cli):
    source = save_nrrd("a.nrrd", VOLUME, "spacings: 2 2 5", 'units: "um" "um" "um"')
    SimpleITK.WriteImage(SimpleITK.ReadImage(source) > 100, "region.nii")
    assert cli.report(source, "--roi", "region.nii")["roi_voxels"] == np.sum(VOLUME > 100)


@pytest.mark.parametrize(
    "fields",
    [
        ["spacings: 0.5 0.5 nan"],
        ["spacings: 0.5 0.5 NaN", "kinds: domain domain ???"],
        ["spacings: 0.5 nan 2"],
        ["spacings: nan nan 2"],
        ["spacings: nan nan nan"],
    ],
    ids=str,
)
def test_nrrd_axis_of_unknown_spacing_is_spatial(cli, fields):
    report = cli.report(save_nrrd("a.nrrd", VOLUME, *fields))
    assert report["size"] == list(VOLUME.shape[::-1])
    assert place_by_itk(report["output"]) == place_by_itk("a.nrrd")


@pytest.mark.parametrize(
    ("shape", "fields", "expected"),
    [
        ((10, 11, 5), ["spacings: nan 1 1"], (1, 1, 10, 11, 5)),
        ((2, 3, 10, 11), ["spacings: 1 1 1 nan"], (2, 3, 10, 11, 1)),
        ((3, 10, 11, 2), ["spacings: nan 1 1 nan"], (1, 3, 10, 11, 2)),
        ((3, 10, 11), ["spacings: 1 1 nan", "kinds: domain domain list"], (3, 1, 10, 11, 1)),
    ],
)
def test_nrrd_channels_and_frames_have_no_spacing(cli, samples_of, shape, fields, expected):
    assert samples_of(save_nrrd("a.nrrd", np.zeros(shape, "u1"), *fields)).shape == expected


DATA_NAMES = ["LIST", "LIST 2", "LISTERIA", " a", "=a", "a:b", "~a", "50%_etoh", "a%03d", "5%d 1 2"]


@pytest.mark.parametrize("name", DATA_NAMES)
@pytest.mark.parametrize(("extension", "attached"), [(".nhdr", ".nrrd"), (".mhd", ".mha")])
def test_detached_mask_opens_in_itk_or_is_rejected(cli, name, extension, attached):
    np.save("a.npy", VOLUME)
    path = f"out/{name}{extension}"
    if "%" in name and (extension == ".mhd" or name != "50%_etoh"):
        assert f"write {attached}" in cli("a.npy", "-o", path, status=1).stderr
        assert not list(Path().glob("out/*"))
        return
    report = cli.report("a.npy", "-o", path)
    assert hash_of(SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))) == report["mask_hash"]
    assert cli.info(path)["sum"] == report["foreground_voxels"]


@pytest.mark.parametrize("name", ["LIST 2.raw", "50% dose 1 of 2.bz2", "a%03d.raw"])
@pytest.mark.parametrize("extension", [".nhdr", ".mhd"])
def test_existing_data_file_is_read_whatever_its_name(cli, name, extension):
    header = Path(save_with_itk("a" + extension))
    source = Path(name).with_suffix(extension)
    source.write_text(header.read_text().replace("a.raw", name))
    Path("a.raw").rename(name)
    report = cli.report(source)
    assert report["input_hash"] == hash_of(VOLUME)
    mask = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(report["output"]))
    assert hash_of(mask) == report["mask_hash"]
    Path(name).unlink()
    assert "several files" in cli(source, status=1).stderr
