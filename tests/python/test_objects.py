"""Objects, and what is made of them, beside SciPy, scikit-image, Shapely and trimesh."""

import numpy as np
import pytest
import shapely
import tifffile
import trimesh
from scipy import ndimage
from skimage import measure

import libsegment
from libsegment import Objects
from phantoms import ball, noisy

SEEDS = range(40)
VOLUMES = ["ct_lung.mha", "em_c_elegans", "fluo_chromosomes.tif", "lightsheet_nuclei.tif"]
VOLUMES += ["confocal_morphsnakes.npy", "microct_bone.tif", "microct_cement.tif"]


def random_mask(seed, values=1):
    """Specks or blobs, from empty to full, in 2D or 3D and in some layout."""
    random = np.random.default_rng(seed)
    shape = random.choice([2, 3, 9, 20, 33], 2 + seed % 2)
    field = ndimage.gaussian_filter(random.random(shape), random.choice([0, 0, 1]))
    mask = field > np.quantile(field, random.choice([0, 0.15, 0.3, 0.5, 0.5, 0.8, 1]))
    if values > 1:
        mask = (mask * random.integers(1, values + 1, shape)).astype(random.choice([*"BHiq"]))
    return [mask, mask[..., ::-1], mask.T][seed % 3]


def random_spacing(seed, mask):
    return np.random.default_rng(seed).choice([1, 0.37, 2.5], mask.ndim)


def signed_distance(mask, spacing):
    if mask.all() or not mask.any():
        return np.where(mask, -np.inf, np.inf)
    outside, inside = (ndimage.distance_transform_edt(side, spacing) for side in (~mask, mask))
    return outside - inside


def assert_measures_as_regionprops(objects, image, spacing):
    table, labels = objects.measure(image), objects.labels()
    names = ["label", "num_pixels", "area", "centroid", "bbox"]
    names += ["intensity_mean", "intensity_min", "intensity_max"]
    theirs = measure.regionprops_table(labels, image.astype(float), names, spacing=spacing)
    pairs = [(table["label"], "label"), (table["voxels"], "num_pixels")]
    pairs.append((table["volume" if labels.ndim == 3 else "area"], "area"))
    touches = np.zeros(len(objects), bool)
    for axis, letter in enumerate("zyx"[-labels.ndim :]):
        first, end = table[f"first_{letter}"], table[f"last_{letter}"] + 1
        pairs += [(first, f"bbox-{axis}"), (end, f"bbox-{axis + labels.ndim}")]
        pairs.append((table[f"centroid_{letter}"], f"centroid-{axis}"))
        touches |= (first == 0) | (end == labels.shape[axis])
    for channel, name in np.ndindex(image.size // labels.size, 3):
        name = ["mean", "min", "max"][name]
        suffix = f"-{channel}" if image.ndim > labels.ndim else ""
        pairs.append((table[f"{name}_{channel}"], f"intensity_{name}{suffix}"))
    for ours, name in pairs:
        np.testing.assert_allclose(ours, theirs[name], 1e-10, 1e-10, err_msg=name)
    assert np.array_equal(table["touches_border"], touches)


@pytest.mark.parametrize("seed", SEEDS)
def test_labels(seed):
    mask, values = random_mask(seed), random_mask(seed, 3)
    for reach in range(1, mask.ndim + 1):
        structure = ndimage.generate_binary_structure(mask.ndim, reach)
        expected, count = ndimage.label(mask, structure)
        for connectivity in (reach, int(structure.sum()) - 1):
            objects = Objects(mask, connectivity=connectivity)
            assert (len(objects), objects.labels().tolist()) == (count, expected.tolist())
        objects = Objects(values, connectivity=reach)
        assert np.array_equal(objects.labels(), measure.label(values, connectivity=reach))
        assert np.array_equal(objects.mask(), values)


def test_labels_are_wide_enough():
    dots = np.indices((600, 500)).sum(0) % 2 == 0
    labels = Objects(dots).labels()
    assert labels.dtype == np.uint32
    assert np.array_equal(labels[dots], np.arange(1, 150001))


@pytest.mark.parametrize("seed", SEEDS)
def test_clean_up(seed):
    mask = random_mask(seed)
    filled = ndimage.binary_fill_holes(mask)
    assert np.array_equal(Objects(mask, fill_holes=True).mask(), filled)
    roi = noisy(mask, 1, seed) > 0
    assert np.array_equal(Objects(mask, fill_holes=True, roi=roi).mask(), mask | filled & roi)
    labels = ndimage.label(mask)[0]
    sizes = np.bincount(labels.ravel())[1:]
    for least, most in [(3, None), (0, 1), (2, 4)]:
        kept = [i + 1 for i in np.argsort(-sizes, kind="stable")[:most] if sizes[i] >= least]
        expected = ndimage.label(np.isin(labels, kept))[0]
        assert np.array_equal(Objects(mask, min_size=least, largest=most).labels(), expected)


def test_a_gap_between_two_values_is_no_hole():
    labels = np.pad(np.array([[7, 7, 7, 7, 7], [7, 0, 7, 0, 7], [7, 7, 7, 9, 7]]), 1)
    assert Objects(labels, fill_holes=True).mask()[2].tolist() == [0, 7, 7, 7, 0, 7, 0]


@pytest.mark.parametrize("seed", SEEDS[1::4])
def test_slices_as_images_of_their_own(seed):
    stack = random_mask(seed)
    options = {"fill_holes": True, "connectivity": 2, "split": True, "min_size": 2}
    whole = Objects(stack, per_slice=True, spacing=(9, 2, 1), **options)
    slices = [Objects(each, spacing=(2, 1), **options) for each in stack]
    assert np.array_equal(whole.distance(), [each.distance() for each in slices])
    for column in ("area", "perimeter", "centroid_x", "touches_border"):
        expected = np.concatenate([each.measure()[column] for each in slices])
        assert np.array_equal(whole.measure()[column], expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_measurements_and_distance(seed):
    values = random_mask(seed, 2)
    spacing = random_spacing(seed, values)
    objects = Objects(values, spacing=spacing)
    image = np.random.default_rng(seed).normal(0, 40, (*values.shape, 2))
    assert_measures_as_regionprops(objects, image.astype("bhqfd"[seed % 5]), spacing)
    expected = signed_distance(values > 0, spacing)
    np.testing.assert_allclose(objects.distance(), expected, 1e-6)
    np.testing.assert_allclose(objects.distance("float64"), expected, 1e-11)


@pytest.mark.parametrize("name", VOLUMES)
def test_real_volumes(data, name):
    image = libsegment.read(data / "volumes" / name)
    spacing = image.spacing or (2.5, 1, 1)
    result = libsegment.segment(image, spacing=spacing)
    objects = Objects(result)
    assert np.array_equal(objects.labels(), ndimage.label(result.mask)[0])
    np.testing.assert_allclose(objects.distance(), signed_distance(result.mask, spacing), 1e-6)
    assert_measures_as_regionprops(Objects(result, largest=200), image.array, spacing)


def test_the_spacings_of_mask_and_image_must_agree(tmp_path):
    mask = ball((9, 10, 11), (4, 4, 4), 3)

    def create_image(spacing, unit):
        libsegment.write(tmp_path / "image.nrrd", mask, spacing=spacing, unit=unit)
        return libsegment.read(tmp_path / "image.nrrd")

    image = create_image((3, 2, 2), "mm")
    for source in (mask, libsegment.segment(mask), create_image((4, 2, 2), "mm")):
        objects = Objects(source)
        for method in (objects.measure, objects.preview):
            with pytest.raises(ValueError, match=r"pass spacing=image\.spacing"):
                method(image)
        with pytest.raises(ValueError, match=r"pass spacing=like\.spacing"):
            objects.write_mesh(tmp_path / "mesh.ply", like=image)
    with pytest.raises(ValueError, match="image has the spacing"):
        Objects(libsegment.segment(mask), split=True, image=image)
    for objects, voxel_volume in [
        (Objects(mask, image=image), 12),
        (Objects(mask, spacing=5), 125),
        (Objects(libsegment.segment(image, spacing=5)), 125),
        (Objects(create_image((3000, 2000, 2000), "um")), 12e9),
    ]:
        table = objects.measure(image)
        assert table["volume"] == pytest.approx(table["voxels"] * voxel_volume)


def test_samples_that_are_not_finite_are_left_out():
    table = Objects([[1, 1, 1, 0, 1], [0] * 5]).measure([[2, np.nan, 4, 9, np.inf], [0] * 5])
    np.testing.assert_array_equal([table["mean_0"], table["max_0"]], [[3, np.nan], [4, np.nan]])


@pytest.mark.parametrize("spacing", [(1, 1), (3, 1), (1, 1, 1), (2.5, 1, 1), (2e-9, 3e-9, 1e-9)])
@pytest.mark.parametrize("radius", [15, 31.5])
def test_a_ball_and_a_disk_have_their_surface(spacing, radius):
    radius *= min(spacing)
    axes = [np.arange(-1.1 * radius, 1.1 * radius, side) for side in spacing]
    table = Objects(sum(axis**2 for axis in np.ix_(*axes)) < radius**2, spacing=spacing).measure()
    if len(spacing) == 2:
        assert table["perimeter"] / (2 * np.pi * radius) == pytest.approx([1], rel=0.02)
    else:
        assert table["surface_area"] / (4 * np.pi * radius**2) == pytest.approx([1], rel=0.02)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_perimeters_are_croftons(seed):
    objects = Objects(random_mask(seed, 2))
    expected = [each.perimeter_crofton for each in measure.regionprops(objects.labels())]
    np.testing.assert_allclose(objects.measure()["perimeter"], expected, 1e-3)


@pytest.mark.parametrize("values", [1, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_outlines_are_valid_and_hold_just_their_pixels(seed, values):
    objects = Objects(random_mask(seed, values), connectivity=1 + seed % 3)
    labels = objects.labels().reshape(-1, *objects.labels().shape[-2:])
    y, x = np.indices(labels.shape[1:]) + 0.5
    painted = np.zeros(labels.shape, int)
    for outline in objects.outlines():
        polygon = shapely.Polygon(outline.exterior, outline.holes)
        assert polygon.is_valid, shapely.is_valid_reason(polygon)
        inside = shapely.contains_xy(polygon, y, x)
        assert polygon.area == inside.sum()
        painted[outline.z] += outline.label * inside
    assert np.array_equal(painted, labels)


def assert_closed(mesh):
    """As a program sees it that merges equal points."""
    surface = trimesh.Trimesh(mesh.vertices, mesh.triangles)
    assert len(surface.vertices) == len(mesh.vertices)
    assert surface.is_watertight
    assert surface.is_winding_consistent
    assert surface.volume > 0
    return surface


@pytest.mark.parametrize("values", [1, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_meshes_are_closed_around_their_voxels(seed, values):
    mask = random_mask(seed, values)
    mask[(0,) * mask.ndim] = 1
    objects = Objects(mask)
    mesh = objects.mesh()
    assert_closed(mesh)
    assert_closed(objects.mesh(smoothing=20))
    assert np.all(mesh.labels[mesh.triangles] == mesh.labels[mesh.triangles[:, :1]])
    # A vertex for each face of an object, between the two voxels.
    labels = np.pad(objects.labels().reshape(-1, *mask.shape[-2:]), 1)
    faces = [labels[labels != np.roll(labels, way, axis)] for axis in range(3) for way in (-1, 1)]
    assert len(mesh.vertices) == np.count_nonzero(np.concatenate(faces))
    ends = [labels[tuple(to(mesh.vertices + 1).astype(int).T)] for to in (np.floor, np.ceil)]
    assert np.all((ends[0] == mesh.labels) != (ends[1] == mesh.labels))


def test_every_pair_of_cubes_closes():
    patterns = (np.arange(4096)[:, None] >> np.arange(12) & 1).reshape(-1, 3, 2, 2)
    for order in [(0, 1, 2, 3), (0, 2, 1, 3), (0, 2, 3, 1)]:
        apart = np.pad(patterns.transpose(order), [(0, 0), (0, 1), (0, 0), (0, 0)])
        assert_closed(Objects(np.concatenate(apart)).mesh())


def test_smoothing_brings_a_mesh_near_the_ball():
    objects = Objects(ball((50, 50, 50), (25, 25, 25), 20), spacing=0.5)
    stepped, smooth = (assert_closed(objects.mesh(rounds)) for rounds in (0, 20))
    assert smooth.volume == pytest.approx(4 / 3 * np.pi * 10**3, rel=0.01)
    assert smooth.area == pytest.approx(4 * np.pi * 10**2, rel=0.015)
    assert stepped.area > 1.05 * smooth.area


@pytest.mark.parametrize("seed", SEEDS)
def test_an_ellipsoid_stays_whole(seed):
    random = np.random.default_rng(seed)
    spacing = [random.choice([1, 2, 3]), 1, 1][: 2 + seed % 2]
    axes = [np.arange(-27, 27, side) + random.random() for side in spacing]
    turn = np.linalg.qr(random.normal(size=(len(axes), len(axes))))[0]
    places = np.stack(np.meshgrid(*axes, indexing="ij"), -1) @ turn
    mask = np.linalg.norm(places / random.uniform(5, 25, len(axes)), axis=-1) < 1
    for image in (None, noisy(mask, 0.2, seed)):
        assert len(Objects(mask, spacing=spacing, split=True, image=image)) == 1


@pytest.mark.parametrize("rank", [2, 3])
def test_touching_balls_part_at_their_neck(rank):
    centres = [(20, 20, 15)[-rank:], (20, 24, 35)[-rank:], (20, 20, 54)[-rank:]]
    balls = [ball((40, 40, 70)[-rank:], centre, 12) for centre in centres]
    labels = Objects(np.any(balls, 0), split=True).labels()
    assert np.array_equal(labels > 0, np.any(balls, 0))
    assert labels.max() == 3
    for each, label in zip(balls, [1, 3, 2], strict=True):
        assert np.mean(labels[each & (np.sum(balls, 0) == 1)] == label) > 0.99
    assert len(Objects(np.ones_like(labels), split=True, image=labels)) == 1


def test_touching_nuclei(data):
    image = libsegment.read(data / "formats/tiff_stack/img3d.tif")
    truth = tifffile.imread(data / "formats/tiff_stack/mask3d.tif")
    result = libsegment.segment(image)
    labels = Objects(result, split=True, image=image).labels()
    shared = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shared, (truth, labels), 1)
    union = shared.sum(0) + shared.sum(1, keepdims=True) - shared
    assert np.count_nonzero((2 * shared > union)[1:, 1:]) >= 40
    assert labels.max() <= 51
    inverted = Objects(result, split=True, image=-image.array.astype(int))
    assert np.array_equal(inverted.labels(), labels)


def test_results_do_not_depend_on_the_threads():
    image = ndimage.gaussian_filter(noisy(np.zeros((60, 70, 80)), 1), 2)
    outcomes = []
    for threads in (1, 5):
        objects = Objects(image > 0.02, split=True, image=image, fill_holes=True, threads=threads)
        arrays = [objects.labels(), objects.distance(), objects.preview(image), *objects.mesh(3)]
        outcomes.append([each.tobytes() for each in (*arrays, *objects.measure(image).values())])
    assert outcomes[0] == outcomes[1]


def test_a_preview_cuts_through_the_object_at_true_aspect():
    mask = np.zeros((16, 96, 128), bool)
    mask[1:5, 70:86, 10:26] = True
    image = 1000 + 50 * mask
    image[0, 0, 0] = 60000
    picture = Objects(mask, spacing=(4, 1, 1)).preview(image)
    assert picture.shape == (3 * 96, 3 * (128 + 128 + 96) + 16, 3)
    squares = ndimage.find_objects(ndimage.label(picture[..., 0] != picture[..., 2])[0])
    assert [picture[square].shape for square in squares] == [(48, 48, 3)] * 3
    assert all(np.all(picture[square][1:-1, 1:-1] == 255) for square in squares)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Objects([[0.5, 1]]), "whole numbers"),
        (lambda: Objects([[1]], connectivity=5), "connectivity"),
        (lambda: Objects([[1]], largest=0), "largest"),
        (lambda: Objects([[1]]).measure([[1, 2]]), "image has the shape"),
        (lambda: Objects([[1]]).distance("uint8"), "distance must be"),
        (lambda: Objects([[1]]).mesh(1001), "smoothing"),
        (lambda: Objects([[1]]).write_mesh("a.obj"), ".ply or .stl"),
    ],
)
def test_a_bad_argument_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
