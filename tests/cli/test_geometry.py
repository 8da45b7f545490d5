"""Masks lie where their sources do, in the eyes of other programs."""

import itertools
from pathlib import Path

import mrcfile
import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK
import tifffile
from scipy.spatial.transform import Rotation

from phantoms import ball
from pictures import hash_of, save, stack

VOLUME = stack()[:, 2:, :]
SPACING = (0.2, 0.3, 0.7)
ORIGIN = (-12.5, 40, 7.25)
DIRECTIONS = {
    "plain": np.eye(3),
    "flipped": np.diag([1.0, -1, 1]),
    "permuted": np.eye(3)[[1, 2, 0]],
    "oblique": Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix() * [1, 1, -1],
}
ORIENTED = [".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd"]
WRITTEN = [*ORIENTED, ".img.gz", ".tif", ".ome.tif", ".btf", ".mrc", ".map.gz", ".npy"]


def save_with_itk(path, direction="plain", array=VOLUME, spacing=SPACING, origin=ORIGIN):
    image = SimpleITK.GetImageFromArray(array)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    image.SetDirection(DIRECTIONS[direction].ravel())
    SimpleITK.WriteImage(image, path)
    return path


def place_by_itk(path):
    image = SimpleITK.ReadImage(path)
    return [*image.GetSize(), *image.GetSpacing(), *image.GetOrigin(), *image.GetDirection()]


def save_with_imagej(path, array=VOLUME, **metadata):
    metadata = {"axes": "ZYX", "spacing": SPACING[2], "unit": "um", **metadata}
    resolution = (1 / SPACING[0], 1 / SPACING[1])
    tifffile.imwrite(path, array, imagej=True, resolution=resolution, metadata=metadata)
    return path


def save_with_ome(path, array=VOLUME, **metadata):
    sizes = {f"PhysicalSize{k}": side for k, side in zip("XYZ", SPACING, strict=True)}
    tifffile.imwrite(path, array, metadata={"axes": "ZYX", **sizes, **metadata})
    return path


def save_with_mrcfile(path, array=VOLUME):
    with mrcfile.new(path, array) as file:
        file.voxel_size = SPACING
        file.header.origin = ORIGIN
    return path


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("source", ORIENTED)
def test_itk_finds_the_sources_place(cli, source, direction):
    expected = place_by_itk(save_with_itk("a" + source, direction))
    for extension in ORIENTED:
        report = cli.report("a" + source, "-o", "mask" + extension)
        assert place_by_itk(report["output"]) == pytest.approx(expected, abs=1e-5), extension
        mask = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(report["output"]))
        assert hash_of(mask) == report["mask_hash"]


@pytest.mark.parametrize("extension", [".nii", ".nrrd", ".mha"])
@pytest.mark.parametrize("shape", [(62, 64), (1, 62, 64), (2, 6, 62, 64)])
def test_a_mask_has_its_sources_axes(cli, shape, extension):
    image = SimpleITK.GetImageFromArray(np.resize(VOLUME, shape), False)
    image.SetSpacing([*SPACING, 1][: len(shape)])
    image.SetOrigin([*ORIGIN, 0][: len(shape)])
    SimpleITK.WriteImage(image, "a" + extension)
    mask = cli.reports("a" + extension)[0]["output"]
    assert place_by_itk(mask) == pytest.approx(place_by_itk("a" + extension))


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_both_nifti_transforms_are_kept(cli, kind):
    sheared = np.array([[0, -2, 0.3, 5], [1, 0, 0, 6], [0.1, 0, 3, 7], [0, 0, 0, 1]])
    source = kind(VOLUME.T, None)
    source.set_qform(np.diag([-1, 2, 3, 1]), "scanner")
    source.set_sform(sheared, "mni")
    source.header.set_xyzt_units("micron")
    source.to_filename("a.nii.gz")
    report = cli.report("a.nii.gz")
    mask = nibabel.load("a.segmented.nii.gz")
    for read in (kind.get_qform, kind.get_sform):
        assert read(mask, coded=True)[1] == read(source, coded=True)[1]
        assert read(mask) == pytest.approx(read(source))
    assert mask.header.get_xyzt_units()[0] == "micron"
    assert hash_of(np.asarray(mask.dataobj).T) == report["mask_hash"]


def test_a_long_side_takes_nifti_2(cli):
    np.save("a.npy", np.tile(VOLUME[0, 30:32], 600))
    cli("a.npy", "-o", "mask.nii")
    mask = nibabel.load("mask.nii")
    assert (type(mask), mask.shape) == (nibabel.Nifti2Image, (38400, 2))


@pytest.mark.parametrize(("space", "signs"), [("RAS", [1, 1, 1]), ("LAS", [-1, 1, 1])])
def test_nrrd_spaces(cli, space, signs):
    steps = (DIRECTIONS["oblique"] * SPACING).T
    header = {"space": space, "space directions": steps, "space origin": ORIGIN}
    nrrd.write("a.nrrd", VOLUME.T, header)
    cli("a.nrrd")
    assert nrrd.read_header("a.segmented.nrrd")["space directions"] == pytest.approx(steps)
    cli("a.nrrd", "-o", "mask.nii")
    expected = np.diag(signs) @ np.c_[steps.T, ORIGIN]
    assert nibabel.load("mask.nii").affine[:3] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("write", "name", "unit", "angstroms"),
    [
        (save_with_imagej, "a.tif", "um", 1e4),
        (save_with_ome, "a.ome.tif", "um", 1e4),
        (save_with_mrcfile, "a.mrc", "angstrom", 1),
        (save_with_itk, "a.nii", "mm", 1e7),
    ],
)
def test_spacing_crosses_formats(cli, write, name, unit, angstroms):
    info = cli.info(write(name))
    assert (info["spacing"], info["unit"]) == (list(SPACING), unit)
    for extension in (".tif", ".ome.tif", ".mrc", ".nii"):
        report = cli.report(name, "-o", "mask" + extension)
    assert report["volume"] == pytest.approx(report["foreground_voxels"] * np.prod(SPACING))
    with tifffile.TiffFile("mask.tif") as tiff:
        sides = [1 / each for each in tiff.pages[0].resolution] + [tiff.imagej_metadata["spacing"]]
        assert sides == pytest.approx(SPACING)
        assert tiff.imagej_metadata["unit"] == unit.replace("um", "micron")
        assert (tiff.series[0].axes, tiff.pages[0].compression) == ("ZYX", 8)
        assert hash_of(tiff.asarray() // 255) == report["mask_hash"]
    pixels = tifffile.xml2dict(tifffile.tiffcomment("mask.ome.tif"))["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{k}"] for k in "XYZ"] == pytest.approx(SPACING)
    assert pixels["PhysicalSizeZUnit"] == {"um": "µm", "angstrom": "Å"}.get(unit, unit)
    assert hash_of(tifffile.imread("mask.ome.tif") // 255) == report["mask_hash"]
    with mrcfile.open("mask.mrc") as file:
        assert file.voxel_size.item() == pytest.approx(np.multiply(SPACING, angstroms))
        assert (file.validate(), hash_of(file.data)) == (True, report["mask_hash"])
    header = nibabel.load("mask.nii").header
    scale = {"micron": 1e4, "mm": 1e7}[header.get_xyzt_units()[0]] / angstroms
    assert np.multiply(header.get_zooms(), scale) == pytest.approx(SPACING)


@pytest.mark.parametrize("unit", [{}, {"resolution_unit": 2}, {"resolution_unit": 3}])
def test_a_print_resolution_is_no_spacing_but_is_kept(cli, unit):
    source = save("a.tif", VOLUME[0], x_resolution=72, y_resolution=300, **unit)
    assert cli.info(source)["spacing"] is None
    assert place_by_itk(cli.report(source)["output"]) == place_by_itk(source)


def test_an_mrc_mask_keeps_the_cell(cli):
    kept = {"mapc": 3, "mapr": 1, "maps": 2, "nxstart": -5, "nzstart": 9, "mx": 100, "ispg": 4}
    kept["cellb"] = (90, 94.5, 90)
    with mrcfile.open(save_with_mrcfile("a.map"), "r+") as file:
        for field, value in kept.items():
            file.header[field] = value
    cli("a.map")
    with mrcfile.open("a.map") as source, mrcfile.open("a.segmented.map") as mask:
        for field in [*kept, "cella", "origin", "my", "mz"]:
            assert mask.header[field] == source.header[field], field


@pytest.mark.parametrize("extension", [".tif", ".ome.tif", ".mrc"])
def test_an_origin_passes_through(cli, extension):
    cli(save_with_itk("a.nii"), "-o", "between" + extension)
    cli("between" + extension, "-o", "mask.nii")
    assert place_by_itk("mask.nii") == pytest.approx(place_by_itk("a.nii"))


def test_the_same_voxels_give_one_mask_in_any_format(cli):
    names = [save_with_itk(f"{i}{e}", "oblique") for i, e in enumerate(ORIENTED)]
    names += [save_with_imagej("a.tif"), save_with_ome("b.ome.tif"), save_with_mrcfile("c.mrc")]
    reports = cli.reports(*names)
    assert [each["output"] for each in reports] == [n.replace(".", ".segmented.", 1) for n in names]
    np.save("d.npy", np.asfortranarray(VOLUME))
    reports += cli.reports("d.npy", "--spacing", "2,3,7")
    assert len({each["mask_hash"] for each in reports}) == 1


def test_a_files_spacing_reaches_the_model(cli):
    noisy = np.random.default_rng(2).normal(ball((40, 40, 40), (20, 20, 20), 15)[::4], 0.5)
    save_with_itk("a.mha", array=noisy, spacing=(1, 1, 4))
    np.save("a.npy", noisy)
    typed = cli.report("a.npy", "--spacing", "1,1,4")["mask_hash"]
    assert cli.report("a.mha")["mask_hash"] == typed != cli.report("a.npy")["mask_hash"]
    cli("a.mha", "--spacing", "2,3", "--force")
    assert SimpleITK.ReadImage("a.segmented.mha").GetSpacing() == (2, 3, 4)


def test_an_unknown_slice_distance_is_said(cli):
    Path("scan").mkdir()
    for z, picture in enumerate(VOLUME):
        tifffile.imwrite(
            f"scan/{z}.tif", picture, imagej=True, resolution=(5, 5), metadata={"unit": "um"}
        )
    report = cli.report("scan")
    assert (report["output"], report["options"]["spacing"]) == ("scan.segmented.tif", [0.2] * 3)
    assert "distance is unknown" in report["warnings"][0]


@pytest.mark.parametrize("direction", ["plain", "oblique"])
@pytest.mark.parametrize("extension", WRITTEN)
def test_a_mask_serves_as_its_sources_region(cli, extension, direction):
    first = cli.report(save_with_itk("a.nii", direction), "-o", "roi" + extension)
    assert cli.report("a.nii", "--roi", first["output"])["roi_voxels"] == first["foreground_voxels"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"direction": "flipped"}, "another orientation"),
        ({"spacing": (0.2, 0.3, 0.8)}, "another spacing"),
        ({"origin": (-12.3, 40, 7.25)}, "another origin"),
    ],
)
def test_a_region_that_lies_elsewhere_is_refused(cli, change, cause):
    save_with_itk("roi.nrrd", **change)
    for option in ("--roi", "--init"):
        assert cause in cli(save_with_itk("a.nii"), option, "roi.nrrd", status=1).stderr


def test_time_points_are_segmented_alone(cli, samples_of):
    frames = np.stack([VOLUME, VOLUME[::-1] // 4, VOLUME * 0])
    alone = []
    for frame in frames:
        alone += cli.reports(save_with_imagej("alone.tif", np.stack([frame] * 2, 1), axes="ZCYX"))
    save_with_imagej("a.tif", np.stack([frames] * 2, 2), axes="TZCYX", finterval=2.5)
    for extension in WRITTEN:
        lines = cli.reports("a.tif", "-o", "mask" + extension)
        assert [(line["frame"], line["mask_hash"]) for line in lines] == [
            (t, line["mask_hash"]) for t, line in enumerate(alone)
        ]
        masks = samples_of("mask" + extension, *["tzyx"] * (extension == ".npy"))
        assert [hash_of(mask > 0) for mask in masks] == [line["mask_hash"] for line in lines]
    for name in ("mask.tif", "mask.ome.tif"):
        with tifffile.TiffFile(name) as tiff:
            assert (tiff.series[0].axes, tiff.series[0].shape) == ("TZYX", frames.shape)
    assert nibabel.load("mask.nii").header.get_zooms()[3] == 2.5
    assert "time points" in cli("a.tif", "-o", "mask.png", status=1).stderr
    assert not Path("mask.png").exists()


@pytest.mark.parametrize("shape", list(itertools.product([1, 2], [1, 3], [1, 10], [3, 11])))
def test_a_second_run_knows_its_own_mask(cli, shape):
    """Even where the format cannot say which axes are one voxel long."""
    array = np.random.default_rng(1).integers(0, 2, shape, np.uint8) * 200
    save_with_imagej("a.tif", array, axes="TZYX")
    for extension, _ in itertools.product(WRITTEN, range(2)):
        cli("a.tif", "--smoothing", 0, "-o", "{name}.mask" + extension)


def test_real_volumes_keep_their_place(cli, data):
    sources = [path for path in (data / "volumes").iterdir() if path.name.endswith((*ORIENTED,))]
    assert sources
    for source, extension in itertools.product(sources, [".nii.gz", ".nrrd", ".mha"]):
        cli(source, "--iterations", 1, "-o", "mask" + extension)
        assert place_by_itk("mask" + extension) == pytest.approx(place_by_itk(source), abs=1e-4)
