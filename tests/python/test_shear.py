"""Measurements on grids whose axes are not orthogonal, against brute force and analytic shapes."""

import nibabel
import numpy as np
import pytest
import trimesh
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import libsegment
from libsegment import Objects
from phantoms import compute_positions, make_gantry_steps, make_sphere

# The rows are the steps between voxels along x, y and z.
GRIDS = {
    "gantry_tilt": make_gantry_steps(20, (1, 1, 2)),
    "thick_slices": make_gantry_steps(-30, (0.4, 0.4, 3)),
    "deskew": np.array([[1, 0, 0], [0, 1, 0], [1.3, 0, 0.8]]),
    "triclinic": np.array([[1, 0, 0], [0.7, 0.8, 0], [-0.6, 0.5, 0.9]]),
    "mirrored": np.array([[0, -1, 0.3], [-0.9, 0.4, 0], [0.5, 0.2, 1.2]]),
}
each_grid = pytest.mark.parametrize("steps", GRIDS.values(), ids=GRIDS)


def get_keywords(steps, rank=3):
    spacing = np.linalg.norm(steps, axis=1)
    direction = dict(zip("xyz", steps / spacing[:, None], strict=True))
    return {"spacing": spacing[:rank][::-1], "direction": direction}


def compute_signed_distance(mask, steps):
    positions = compute_positions(mask.shape, steps)
    distance = np.where(mask, -np.inf, np.inf)
    if mask.any() and not mask.all():
        distance[mask] = -KDTree(positions[~mask]).query(positions[mask])[0]
        distance[~mask] = KDTree(positions[mask]).query(positions[~mask])[0]
    return distance


def make_random_mask(random, shape):
    field = ndimage.gaussian_filter(random.random(shape), random.choice([0, 1, 3]))
    return field >= np.quantile(field, random.choice([0.002, 0.2, 0.5, 0.8, 0.998]))


@pytest.mark.parametrize("seed", range(60))
def test_distance_on_random_grids(seed):
    random = np.random.default_rng(seed)
    rank = 2 + (seed % 3 > 0)
    steps = random.normal(size=(3, 3)) * random.choice([0.2, 1, 1, 7], (3, 1))
    mask = make_random_mask(random, random.choice([1, 2, 5, 17, 30], rank))
    values = mask * random.integers(1, 3, mask.shape)
    objects = Objects(values, **get_keywords(steps, rank))
    expected = compute_signed_distance(mask, steps)
    np.testing.assert_allclose(objects.distance("float64"), expected, 1e-9)
    np.testing.assert_allclose(objects.distance(), expected, 1e-6)


@each_grid
def test_distance_across_tiles_and_threads(steps):
    mask = make_random_mask(np.random.default_rng(5), (30, 50, 61))
    mask[:, :30, 20:] = False
    first, second = (
        Objects(mask, threads=threads, **get_keywords(steps)).distance("float64")
        for threads in (1, 3)
    )
    np.testing.assert_allclose(first, compute_signed_distance(mask, steps), 1e-11)
    assert np.array_equal(first, second)


@pytest.mark.parametrize("value", [False, True])
def test_distance_of_a_uniform_mask_is_infinite(value):
    objects = Objects(np.full((4, 5, 6), value), **get_keywords(GRIDS["triclinic"]))
    assert np.all(objects.distance() == (-np.inf if value else np.inf))


def test_distance_with_slices_offset_by_a_million_voxels():
    steps = np.array([[1, 0, 0], [0, 1e-6, 0], [0, 1, 1]])
    mask = make_random_mask(np.random.default_rng(1), (4, 6, 5))
    actual = Objects(mask, **get_keywords(steps)).distance("float64")
    np.testing.assert_allclose(actual, compute_signed_distance(mask, steps), 1e-8)


@each_grid
def test_a_sphere_has_its_volume_and_surface(steps):
    radius = 20
    mask = make_sphere(steps, radius)
    result = libsegment.segment(mask, smoothing=0, **get_keywords(steps))
    assert result.volume == pytest.approx(result.foreground_voxels * abs(np.linalg.det(steps)))
    objects = Objects(result)
    table, mesh = objects.measure(), objects.mesh(20)
    assert table["volume"] == pytest.approx([result.volume])
    assert result.volume == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.005)
    assert table["surface_area"] == pytest.approx([4 * np.pi * radius**2], rel=0.005)
    surface = trimesh.Trimesh(mesh.vertices, mesh.triangles)
    assert surface.volume == pytest.approx(result.volume, rel=0.01)
    centroid = [table[f"centroid_{axis}"][0] for axis in "zyx"]
    radii = np.linalg.norm(mesh.vertices - centroid, axis=1)
    assert np.abs(radii - radius).max() < 0.6 * np.linalg.norm(steps, axis=1).max()


@pytest.mark.parametrize("name", ["triclinic", "mirrored"])
def test_slices_are_measured_in_their_plane(name):
    steps, radius = GRIDS[name], 60
    disk = make_sphere(steps[:2], radius)
    stack = np.stack([disk, np.roll(disk, 1, 0)])
    pixel_area = np.linalg.norm(np.cross(*steps[:2]))
    result = libsegment.segment(disk, **get_keywords(steps, 2))
    assert result.volume == pytest.approx(result.foreground_voxels * pixel_area)
    result = libsegment.segment(stack, per_slice=True, **get_keywords(steps))
    assert result.volume == pytest.approx(result.foreground_voxels * abs(np.linalg.det(steps)))
    objects = Objects(stack, per_slice=True, **get_keywords(steps))
    table = objects.measure()
    assert table["area"] == pytest.approx([disk.sum() * pixel_area] * 2)
    assert table["perimeter"] == pytest.approx([2 * np.pi * radius] * 2, rel=0.005)
    expected = [compute_signed_distance(each, steps) for each in stack]
    np.testing.assert_allclose(objects.distance(), expected, 1e-6)


@each_grid
def test_centroids_are_cartesian(steps):
    objects = Objects(np.random.default_rng(3).random((6, 7, 8)) < 0.2, **get_keywords(steps))
    table, labels = objects.measure(), objects.labels()
    positions = compute_positions(labels.shape, steps)
    centroids = np.array([positions[labels == label].mean(0) for label in table["label"]])
    basis, triangle = np.linalg.qr(steps.T)
    actual = np.column_stack([table[f"centroid_{axis}"] for axis in "xyz"])
    np.testing.assert_allclose(actual, centroids @ basis * np.sign(np.diag(triangle)), 0, 1e-10)


def serialize_results(objects, columns=None):
    table = objects.measure()
    arrays = [objects.distance("float64"), *(table[name] for name in columns or table)]
    return [each.tobytes() for each in (*arrays, *(() if columns else objects.mesh()))]


@pytest.mark.parametrize("decimals", [5, 7])
def test_rotated_orthogonal_axes_change_no_bit(decimals):
    rotation = Rotation.from_euler("xyz", [17, -40, 65], degrees=True).as_matrix().round(decimals)
    mask = make_random_mask(np.random.default_rng(2), (9, 20, 21))
    plain, rotated = (
        libsegment.segment(mask, spacing=(2.5, 0.37, 0.4), direction=direction)
        for direction in (None, dict(zip("xyz", rotation, strict=True)))
    )
    assert plain.volume == rotated.volume > 0
    assert serialize_results(Objects(plain)) == serialize_results(Objects(rotated))


def test_gantry_tilt_changes_no_bit_within_slices():
    mask = make_random_mask(np.random.default_rng(2), (3, 20, 21))
    keywords = get_keywords(GRIDS["gantry_tilt"]) | {"per_slice": True}
    tilted, plain = Objects(mask, **keywords), Objects(mask, **keywords | {"direction": None})
    columns = ["area", "perimeter"]
    assert serialize_results(tilted, columns) == serialize_results(plain, columns)


@pytest.fixture
def scan(tmp_path):
    """A sphere of radius 12 in a file with gantry tilt."""
    affine = np.eye(4)
    affine[:3, :3] = GRIDS["gantry_tilt"].T
    samples = make_sphere(GRIDS["gantry_tilt"], 12).astype(np.uint8)
    nibabel.save(nibabel.Nifti1Image(samples.T, affine), tmp_path / "scan.nii")
    return libsegment.read(tmp_path / "scan.nii")


def test_an_image_supplies_its_shear(scan):
    voxel_volume = np.linalg.det(GRIDS["gantry_tilt"])
    result = libsegment.segment(scan)
    assert result.volume == pytest.approx(result.foreground_voxels * voxel_volume)
    for objects in (Objects(result), Objects(scan), Objects(scan.array, image=scan)):
        table = objects.measure(scan)
        assert table["volume"] == pytest.approx(table["voxels"] * voxel_volume)
    for direction in (None, get_keywords(np.eye(3))["direction"]):
        with pytest.raises(ValueError, match=r"pass direction=image\.direction"):
            Objects(scan.array, spacing=scan.spacing, direction=direction).measure(scan)


def test_a_mesh_file_is_sheared_once(scan, tmp_path):
    for like in (scan, None):
        Objects(scan).write_mesh(tmp_path / "mesh.ply", like=like, smoothing=20)
        surface = trimesh.load(tmp_path / "mesh.ply")
        assert surface.volume == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.02)
        assert np.linalg.norm(surface.vertices - surface.center_mass, axis=1).std() < 0.3


@pytest.mark.parametrize(
    ("direction", "cause"),
    [
        (np.eye(3), "direction must map"),
        ({"x": (1, 0), "y": (0, 1), "z": (0, 0)}, "3 components"),
        ({"x": (1, 0, 0), "y": (0, 1, 0), "z": (1, 1, 0)}, "linearly independent"),
        ({"x": (1, 0, 0), "y": (-2, 0, 0), "z": (0, 0, 1)}, "linearly independent"),
        ({"x": (np.inf, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}, "finite"),
    ],
)
def test_an_invalid_direction_is_rejected(direction, cause):
    for function in (libsegment.segment, Objects):
        with pytest.raises(ValueError, match=cause):
            function(np.ones((3, 3, 3), bool), direction=direction)
