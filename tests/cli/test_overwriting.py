"""Without --force, an existing file is replaced only if it is that kind of output."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as itk
import tifffile

from pictures import disk, files, save, stack

RNG = np.random.default_rng(0)
SOURCE_IMAGES = {
    "8-bit": disk(),
    "8-bit phantom": np.where(disk() > 128, 200, 0).astype(np.uint8),
    "8-bit counts": RNG.poisson(0.5, (64, 64)).astype(np.uint8),
    "16-bit": disk().astype(np.uint16) * 200,
    "16-bit clipped": np.where(disk() > 128, disk(), 0).astype(np.uint16),
    "16-bit phantom": np.where(disk() > 128, 3000, 0).astype(np.uint16),
    "16-bit ramp": np.arange(4096, dtype=np.uint16).reshape(64, 64),
    "16-bit counts": RNG.poisson(0.2, (64, 64)).astype(np.uint16),
    "float": disk().astype(np.float32) / 255,
    "float about zero": RNG.integers(0, 256, (64, 64)).astype(np.float32) - 127.5,
    "rgb": np.dstack([disk(), disk(radius=5), disk(centre=9)]),
}


@pytest.fixture
def image(cli):
    return save("a.png", disk())


def assert_rejected(cli, *arguments):
    expected = files()
    assert "--force" in cli(*arguments, status=2).stderr
    assert files() == expected


@pytest.mark.parametrize("name", SOURCE_IMAGES)
def test_source_image_is_not_overwritten(cli, image, name):
    source = SOURCE_IMAGES[name]
    tifffile.imwrite("source.tif", source)
    np.save("source.npy", source)
    for flag, path in itertools.product(["-o", "--labels", "--distance"], ["tif", "npy"]):
        assert_rejected(cli, image, flag, f"source.{path}")
    if source.dtype != np.float32:
        for flag in ("-o", "--labels", "--preview"):
            assert_rejected(cli, flag, save("source.png", source), image)
    cli(image, "-o", "source.npy", "--force")
    assert np.load("source.npy").max() == 1


@pytest.mark.parametrize("extension", ["nii.gz", "hdr", "img", "nrrd", "nhdr", "mha", "mhd", "mrc"])
def test_source_volume_is_not_overwritten(cli, image, extension):
    itk.WriteImage(itk.GetImageFromArray(stack()), f"scan.{extension}")
    for flag in ("-o", "--labels", "--distance"):
        assert_rejected(cli, image, flag, f"scan.{extension}")


@pytest.mark.parametrize(
    ("flag", "name", "content"),
    [
        ("-o", "notes.png", "no image"),
        ("--contours", "config.json", '{"threshold": 3}'),
        ("--contours", "drawn.geojson", '{"type":"FeatureCollection","features":[{"id":1}]}'),
        ("--contours", "figure.svg", '<svg xmlns="http://www.w3.org/2000/svg">\n<g/></svg>'),
        ("--mesh", "scan.ply", "ply\nformat binary_little_endian 1.0\ncomment VTK\n"),
        ("--mesh", "part.stl", "solid part\nendsolid\n"),
        ("--measure", "layout.csv", "well,dose\nA1,3\n"),
        ("--measure", "run.jsonl", '{"format": 1, "version": "0.1.0", "input": "a.png"}\n'),
        ("--report", "events.jsonl", '{"input": "a.png", "format": "png"}\n'),
        ("--report", "notes.txt", "day 1\n"),
    ],
)
def test_unrelated_file_is_not_overwritten(cli, image, flag, name, content):
    Path(name).write_text(content)
    assert_rejected(cli, image, flag, name)
    cli(image, flag, name, "--force")
    assert content.encode() not in Path(name).read_bytes()
    Path(name).write_text("")  # as mktemp leaves it
    cli(image, flag, name)
    assert Path(name).stat().st_size > 0


def test_output_of_another_kind_is_not_overwritten(cli, image):
    cli(image, "-o", "m.tif", "--labels", "l.png", "--distance", "d.tif", "--preview", "p.png")
    for arguments in [
        "--labels m.tif",
        "--distance m.tif",
        "--preview l.png",
        "-o d.tif",
        "-o p.png",
    ]:
        assert_rejected(cli, image, *arguments.split())


@pytest.mark.parametrize("flag", ["-o", "--labels", "--preview"])
def test_derived_name_does_not_overwrite_a_source_image(cli, image, flag):
    expected = Path(save("raw/a.png", disk(radius=9))).read_bytes()
    assert "--force" in cli(image, flag, "raw/{name}.png", status=1).stderr
    assert Path("raw/a.png").read_bytes() == expected


def test_data_file_of_another_header_is_not_overwritten(cli, image):
    itk.WriteImage(itk.GetImageFromArray(np.zeros((64, 64), np.uint8)), "mask.mhd")
    Path("mask.zraw").write_text("unrelated")
    assert "mask.zraw exists" in cli(image, "-o", "mask.mhd", status=1).stderr
    assert Path("mask.zraw").read_text() == "unrelated"


@pytest.mark.parametrize(
    "extension", ["png", "tif", "npy", "nii.gz", "hdr", "img", "nrrd", "nhdr", "mha", "mhd", "mrc"]
)
def test_rerun_replaces_its_own_outputs(cli, image, extension):
    noise = RNG.normal(100, 20, (64, 64))
    np.save("noise.npy", noise)
    np.save("volume.npy", stack(5))
    np.save("movie.npy", np.stack([stack(3), stack(3)[::-1]]))
    save("start.png", np.where(disk(radius=3) > 128, 200, 0).astype(np.uint16))
    outputs = ["-o", f"m.{extension}", "--labels", f"l.{extension}", "--report", "r.jsonl"]
    runs = [
        "a.png",
        "noise.npy",
        "noise.npy --phases 8 --smoothing 0 --min-contrast 0",
        "a.png --level 0",
        "a.png --keep-apart --seed 30,30 --seed 36,36",
        "a.png --keep-apart --init start.png",
        "volume.npy --spacing 0.3,0.7,2 --split",
        "volume.npy --per-slice",
    ]
    if extension != "png":
        outputs += ["--distance", f"d.{extension}"]
        runs.append("movie.npy --axes tzyx")
    for arguments in [*runs, "a.png --foreground dark"]:
        cli(*arguments.split(), *outputs)
    assert cli("--verify", "r.jsonl").stdout.endswith("0 of 1 inputs differ\n")


@pytest.mark.parametrize(("contours", "mesh"), [("c.geojson", "m.ply"), ("c.svg", "m.stl")])
def test_rerun_replaces_its_own_drawings(cli, image, contours, mesh):
    save("empty.png", np.zeros((9, 9), np.uint8))
    save("rgb.png", SOURCE_IMAGES["rgb"])
    itk.WriteImage(itk.GetImageFromArray(stack()), "scan.nii.gz")
    outputs = ["--contours", contours, "--mesh", mesh, "--preview", "p.png"]
    previews = set()
    for name in [image, "empty.png", "rgb.png", "scan.nii.gz", image]:
        cli(name, *outputs)
        previews.add(Path("p.png").read_bytes())
    assert len(previews) == 4
