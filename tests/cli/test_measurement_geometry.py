"""The report and the result files follow an input's shear, and a spacing that overrides its own."""

import nibabel
import numpy as np
import pytest
import SimpleITK as itk
import trimesh
from scipy.spatial import KDTree

from phantoms import compute_positions, make_gantry_steps, make_sphere

RADIUS = 14
GANTRY_TILT = make_gantry_steps(25, (0.8, 0.8, 2))
TRICLINIC = np.array([[1, 0, 0], [0.6, 0.8, 0], [-0.5, 0.4, -1.1]])


def write_sphere(path, steps):
    """Adds a small second object in a corner. Returns the sphere alone."""
    sphere = make_sphere(steps, RADIUS)
    samples = np.uint8(200 * sphere)
    samples[:2, :2, :2] = 200
    if path.endswith(".nii"):
        affine = np.eye(4)
        affine[:3, :3] = steps.T
        nibabel.save(nibabel.Nifti1Image(samples.T, affine), path)
    else:
        image, spacing = itk.GetImageFromArray(samples), np.linalg.norm(steps, axis=1)
        image.SetSpacing(spacing)
        image.SetDirection((steps.T / spacing).ravel())
        itk.WriteImage(image, path)
    return sphere


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1)


@pytest.mark.parametrize("path", ["scan.nii", "scan.nrrd", "scan.mha"])
@pytest.mark.parametrize("steps", [GANTRY_TILT, TRICLINIC], ids=["gantry_tilt", "triclinic"])
def test_results_of_a_sheared_scan(cli, path, steps):
    sphere = write_sphere(path, steps)
    voxel_volume = abs(np.linalg.det(steps))
    report = cli.report(path, "--smoothing", 0)
    assert report["volume"] == pytest.approx((sphere.sum() + 8) * voxel_volume)
    outputs = ["--measure", "t.csv", "--distance", "d.npy", "--mesh", "m.ply"]
    report = cli.report(path, "--smoothing", 0, "--largest", 1, "--mesh-smoothing", 20, *outputs)
    (row,) = read_table("t.csv")
    assert [report["volume"], row["volume"]] == pytest.approx([sphere.sum() * voxel_volume] * 2)
    assert row["surface_area"] == pytest.approx(4 * np.pi * RADIUS**2, rel=0.01)
    positions = compute_positions(sphere.shape, steps)
    centroid = [row[f"centroid_{axis}"] for axis in "xyz"]
    assert np.linalg.norm(centroid) == pytest.approx(np.linalg.norm(positions[sphere].mean(0)))
    expected = KDTree(positions[sphere]).query(positions)[0]
    expected -= KDTree(positions[~sphere]).query(positions)[0]
    np.testing.assert_allclose(np.load("d.npy"), expected, 1e-5)
    surface = trimesh.load("m.ply")
    assert surface.volume == pytest.approx(report["volume"], rel=0.02)
    assert np.linalg.norm(surface.vertices - surface.center_mass, axis=1).std() < 0.3


def test_areas_of_sheared_slices(cli):
    write_sphere("scan.nii", TRICLINIC)
    report = cli.report("scan.nii", "--per-slice", "--measure", "t.csv")
    table = read_table("t.csv")
    assert table["area"] == pytest.approx(table["voxels"] * 0.8)
    assert report["volume"] == pytest.approx(table["area"].sum() * 1.1)


def test_measuring_with_an_overridden_spacing(cli):
    write_sphere("scan.nii", np.diag([0.8, 0.8, 2]))
    cli("scan.nii", "--spacing", "2,2,3", "--measure", "t.csv", "--preview", "p.png")
    table = read_table("t.csv")
    assert table["volume"] == pytest.approx(table["voxels"] * 12)
