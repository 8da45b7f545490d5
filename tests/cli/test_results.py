"""The files that are made of a mask, as other programs read them."""

import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import mrcfile
import nibabel
import numpy as np
import pytest
import shapely
import SimpleITK as itk
import tifffile
import trimesh
import xxhash
from PIL import Image
from scipy import ndimage

ALL = "--labels l.tif --distance d.nrrd --contours c.geojson --mesh m.ply --preview p.png"
ALL += " --measure t.csv"


def blocks():
    """A hollow block on the border, a solid one, and a speck."""
    volume = np.zeros((12, 30, 40), np.uint8)
    volume[:8, 3:13, 4:16] = volume[3:9, 18:26, 25:35] = volume[9:11, 2:4, 30:32] = 200
    volume[3:5, 6:9, 8:11] = 0
    return volume


def save(path, volume=None, spacing=(0.5, 0.5, 2), direction=(1, 0, 0, 0, 1, 0, 0, 0, 1)):
    image = itk.GetImageFromArray(blocks() if volume is None else volume)
    image.SetSpacing(spacing)
    image.SetOrigin((10, -20, 30))
    image.SetDirection(direction)
    itk.WriteImage(image, path)
    return image


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_the_clean_up_reaches_the_mask_the_summary_and_the_report(cli):
    save("a.nrrd")
    flags = ["a.nrrd", "-o", "mask.npy", "--smoothing", 0, "--fill-holes", "--min-size", 9]
    assert "10%, 2 objects" in cli(*flags).stdout
    report = cli.report(*flags)
    expected = ndimage.binary_fill_holes(blocks())
    expected[9:] = False
    assert np.array_equal(np.load("mask.npy"), expected)
    assert report["mask_hash"] == xxhash.xxh3_128_hexdigest(expected.tobytes())
    assert (report["objects"], report["foreground_voxels"], report["volume"]) == (2, 1440, 720)
    assert cli.report(*flags, "--largest", 1)["foreground_voxels"] == 960
    assert "left no object" in cli(*flags, "--min-size", 1000).stdout


@pytest.mark.parametrize("extension", ["tif", "ome.tif", "nii.gz", "nrrd", "mha", "mrc", "npy"])
def test_labels_and_distances_in_each_format(cli, samples_of, extension):
    readers = {"tif": tifffile.imread, "npy": np.load, "mrc": mrcfile.read}
    readers["gz"] = lambda path: np.asarray(nibabel.load(path).dataobj).T
    read = readers.get(extension.split(".")[-1], lambda p: itk.GetArrayFromImage(itk.ReadImage(p)))
    dots = np.indices((52, 52, 52)).sum(0) % 2 == 0
    labels, distance = f"l.{extension}", f"d.{extension}"
    for mask in [dots[:5, :9, :11], dots]:
        save("a.nrrd", mask.astype(np.uint8))
        flags = ["a.nrrd", "--force", "--model", "morph-chan-vese", "--iterations", 0]
        flags += ["--labels", labels, "--distance", distance]
        if mask is dots and extension == "mrc":
            assert "MRC cannot hold labels above 65535" in cli(*flags, status=1).stderr
            return
        cli(*flags)
        for path, expected in [(labels, ndimage.label(mask)[0]), (distance, 0.5 - mask)]:
            assert np.array_equal(read(path), expected)
            assert np.array_equal(samples_of(path).squeeze(), expected)
    assert cli.info(distance)["spacing"] == (None if extension == "npy" else [0.5, 0.5, 2])


def test_one_table_for_images_of_any_kind_and_name(cli):
    save("volume.nii.gz")
    grey = blocks()[5]
    names = ['=1+1,"two"\n.png', "@home.png", "-5.png", "zürich.png"]
    for name in names:
        Image.fromarray(grey).save(name)
    Path("007").mkdir()
    Image.fromarray(np.dstack([grey, grey // 2, 0 * grey + 7])).save("007/0.png")
    Image.fromarray(0 * grey).save("empty.png")
    inputs = ["volume.nii.gz", *names, "absent.png", "007", "empty.png"]
    cli("--smoothing", 0, "--channel", 0, "--measure", "all.csv", "--", *inputs, status=1)
    rows = rows_of("all.csv")
    listed = ["volume.nii.gz", *(f"./{name}" for name in names[:3]), names[3], "./007"]
    assert list(dict.fromkeys(row["input"] for row in rows)) == listed
    assert all(None not in row and None not in row.values() for row in rows)
    expected = {"label": "1", "voxels": "942", "volume": "471", "area": "", "unit": "mm"}
    expected |= {"first_x": "4", "last_z": "7", "touches_border": "1", "max_0": "200", "min_2": ""}
    assert rows[0].items() >= expected.items()
    expected = {"label": "2", "area": "80", "volume": "", "centroid_x": "29.5", "unit": ""}
    expected |= {"centroid_y": "21.5", "touches_border": "0", "mean_1": "100", "min_2": "7"}
    assert rows[-1].items() >= expected.items()
    piped = cli(names[3], "--measure", "/dev/stderr", "--smoothing", 0, "--force").stderr
    assert [row["area"] for row in csv.DictReader(io.StringIO(piped))] == ["120", "80"]


def test_outlines(cli):
    volume = blocks()
    volume[6, 3:13, 9] = 0
    save("a.nrrd", volume)
    for name in ("c.geojson", "c.svg"):
        cli("a.nrrd", "--smoothing", 0, "--contours", name)
    features = json.loads(Path("c.geojson").read_text())["features"]
    shapes = {}
    for feature in features:
        shape = shapely.geometry.shape(feature["geometry"])
        assert shape.is_valid
        shapes[feature["properties"]["label"], feature["geometry"]["plane"]["z"]] = shape
    assert sum(shape.area for shape in shapes.values()) == np.count_nonzero(volume)
    assert shapes[1, 3].equals(shapely.box(4, 3, 16, 13) - shapely.box(8, 6, 11, 9))
    assert shapes[1, 3].exterior.is_ccw
    assert len(shapes[1, 6].geoms) == 2
    paths = {path.get("id"): path.get("d") for path in ElementTree.parse("c.svg").getroot()[0]}
    assert len(paths) == len(features)
    assert paths["label1-z3"] == "M4 93H16V103H4ZM11 96H8V99H11Z"


@pytest.mark.parametrize("name", ["m.ply", "m.STL"])
@pytest.mark.parametrize("direction", [(1, 0, 0, 0, 1, 0, 0, 0, 1), (0, 1, 0, 1, 0, 0, 0, 0, 1)])
def test_a_mesh_lies_where_its_voxels_do(cli, name, direction):
    image = save("a.nrrd", direction=direction)
    cli("a.nrrd", "--smoothing", 0, "--largest", 1, "--mesh", name)
    mesh = trimesh.load(name)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(471, rel=0.03)
    corners = [(3.5, 2.5, -0.5), (15.5, 12.5, 7.5)]
    assert np.allclose(mesh.bounds, [*map(image.TransformContinuousIndexToPhysicalPoint, corners)])
    assert b"SPACE=LPS" in Path(name).read_bytes()[:100]
    if name == "m.STL":
        facets = np.frombuffer(Path(name).read_bytes()[84:], "(4,3)f4,u2")["f0"]
        assert np.allclose(facets[:, 0], trimesh.triangles.normals(facets[:, 1:])[0], atol=1e-5)
    cli("a.nrrd", "--smoothing", 0, "--largest", 1, "--mesh", name, "--mesh-smoothing", 10)
    assert trimesh.load(name).area < mesh.area


@pytest.mark.parametrize("volume", [blocks(), 0 * blocks(), blocks()[:1, :1, :1]])
def test_all_files_are_equal_on_every_run_and_are_in_the_report(cli, device, volume):
    save("a.nrrd", volume)
    names = ALL.split()[1::2]
    outcomes = []
    for flags in (["--threads", 1, "--device", "cpu"], ["--threads", 3, "--device", device]):
        report = cli.report("a.nrrd", "--split", *ALL.split(), *flags)
        outcomes.append([Path(name).read_bytes() for name in names])
    assert outcomes[0] == outcomes[1]
    assert sorted(report["results"].values()) == sorted(names)
    contents = {"labels": tifffile.imread("l.tif"), "preview": np.array(Image.open("p.png"))}
    contents |= {"distance": itk.GetArrayFromImage(itk.ReadImage("d.nrrd"))}
    contents |= {"contours": outcomes[0][2], "mesh": outcomes[0][3]}
    contents["measure"] = outcomes[0][5].split(b"\n", 1)[1]
    assert report["file_hashes"] == {k: xxhash.xxh3_128_hexdigest(v) for k, v in contents.items()}


def test_frames(cli):
    movie = np.stack([blocks()[5], blocks()[9]])
    tifffile.imwrite("movie.tif", movie, imagej=True, metadata={"axes": "TYX"})
    assert "put {frame} in its name" in cli("movie.tif", "--mesh", "m.ply", status=1).stderr
    assert not Path("movie.segmented.tif").exists()
    flags = ["movie.tif", "--smoothing", 0, "--labels", "l.tif", "--measure", "t.csv"]
    cli(*flags, "--contours", "{name}/t{frame}.json")
    assert np.array_equal(tifffile.imread("l.tif"), [ndimage.label(frame)[0] for frame in movie])
    assert [row["frame"] + row["label"] for row in rows_of("t.csv")] == ["01", "02", "11"]
    (feature,) = json.loads(Path("movie/t1.json").read_text())["features"]
    assert feature["geometry"]["plane"]["t"] == 1
    Image.fromarray(movie[0]).save("p1.png")
    run = cli("movie.tif", "--roi", "p1.png", "--preview", "p{frame}.png", "--force", status=1)
    assert "p1.png is another file of this run" in run.stderr
    assert np.array_equal(Image.open("p1.png"), movie[0])


@pytest.mark.parametrize(("option", "name"), np.reshape(ALL.split()[:10], (5, 2)))
def test_a_derived_name_spares_another_file(cli, option, name):
    save("a.nrrd")
    flags = ["a.nrrd", option, "{name}" + name]
    cli(*flags)
    cli(*flags)
    Path(f"a{name}").write_text("mine")
    assert "pass --force" in cli(*flags, status=1).stderr
    assert Path(f"a{name}").read_text() == "mine"
    cli(*flags, "--force")
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--distance d.png", "must end in .tif"),
        ("--labels l.jpg", "must end in .png"),
        ("--contours c.txt", ".geojson"),
        ("--mesh m.obj", ".ply or .stl"),
        ("--preview p.tif", ".png"),
        ("--measure b.png", "an image's name"),
        ("--labels a.nrrd", "is read by this run"),
        ("--labels x.tif --distance x.tif", "both --labels and --distance"),
        ("--measure x --report x", "both --report and --measure"),
        ("b.nrrd --mesh m.ply", "give --mesh a pattern"),
        ("--connectivity 5", "connectivity must be"),
        ("--largest 0", "whole number from 1"),
        ("--mesh-smoothing 3", "needs --mesh"),
        ("--info --split", "no use"),
    ],
)
def test_wrong_usage(cli, flags, cause):
    save("a.nrrd")
    assert cause in cli("a.nrrd", *flags.split(), status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["a.nrrd"]


@pytest.mark.parametrize("flags", np.reshape(ALL.split(), (6, 2)).tolist(), ids=lambda f: f[0])
def test_a_full_disk_is_an_error(cli, flags):
    save("a.nrrd")
    Path(flags[1]).symlink_to("/dev/full")
    assert "cannot write" in cli("a.nrrd", *flags, status=1).stderr
