"""Seeds and their models on the command line."""

from pathlib import Path

import mrcfile
import numpy as np
import pytest
import tifffile
import xxhash
from PIL import Image

SEEDS = [f"--seed={x},{y},1" for y in range(2, 60, 4) for x in range(2, 80, 4)]


@pytest.fixture
def cells(cli):
    """300 columns of 3x3, and their labels."""
    labels = np.kron(np.arange(1, 301).reshape(15, 20), np.pad(np.ones((3, 3), int), (1, 0)))
    labels = np.stack([labels] * 3)
    np.save("cells.npy", np.where(labels > 0, 40, -1000).astype("i2"))
    return labels


def read_with_another_program(name):
    if name.endswith(".tif"):
        return tifffile.imread(name)
    if name.endswith(".mrc"):
        assert mrcfile.validate(name)
        return mrcfile.read(name)
    if name.endswith(".npy"):
        return np.load(name)
    if name.endswith(".png"):
        return np.array(Image.open(name)).reshape(3, 60, 80)
    itk = pytest.importorskip("SimpleITK")
    return itk.GetArrayFromImage(itk.ReadImage(name))


@pytest.mark.parametrize("kind", ["png", "tif", "ome.tif", "nii.gz", "nrrd", "mha", "mrc", "npy"])
def test_labels_are_written_in_16_bits(cli, cells, kind):
    arguments = ["cells.npy", "--model=threshold", "--range=0:", "--keep-apart", *SEEDS]
    report = cli.report(*arguments, "-o", "{name}.labels." + kind)
    assert np.array_equal(read_with_another_program(report["output"]), cells)
    assert report["mask_hash"] == xxhash.xxh3_128_hexdigest(cells.astype("<u2").tobytes())
    assert report["objects"] == 300
    assert report["options"]["range"] == [0, None]
    assert report["options"]["seeds"][1] == [6, 2, 1, 0]
    cli(*arguments, "-o", "{name}.labels." + kind)
    run = cli(*arguments[:-1], "-o", "{name}.labels." + kind, status=1)
    assert "other content" in run.stderr
    again = cli.report(*arguments[:4], "--init", report["output"], "-o", "again.npy")
    assert again["mask_hash"] == report["mask_hash"]


@pytest.mark.parametrize("model", ["threshold", "geodesic"])
def test_the_reported_choices_give_the_same_mask(cli, device, model):
    arguments = [cli.sample, "--model", model, "--seed", "48, 48, 24:2", "-o", "mask.png"]
    report = cli.report(*arguments, "--device", device)
    assert report["foreground_voxels"] > 1000
    options = report["options"]
    names = ["smoothing"] + (["edge_sigma", "edge_threshold"] if model == "geodesic" else [])
    arguments += [f"--{name.replace('_', '-')}={options[name]}" for name in names]
    arguments += ["--range={}:{}".format(*options["range"])] if model == "threshold" else []
    assert cli.report(*arguments, "--device", "cpu")["mask_hash"] == report["mask_hash"]


def test_an_edge_map_is_read_hashed_and_never_overwritten(cli):
    edges = np.ones((30, 40), "f4")
    edges[:, 19:22] = 0.2, 0.1, 0.3
    tifffile.imwrite("a.edges.tif", edges)
    tifffile.imwrite("a.tif", np.zeros((30, 40), "u1"))
    arguments = ["a.tif", "--model=geodesic", "--seed=5,5", "--edge-map={name}.edges.tif"]
    report = cli.report(*arguments)
    assert report["file_hashes"]["edge_map"] == xxhash.xxh3_128_hexdigest(edges.tobytes())
    mask = tifffile.imread("a.segmented.tif")
    assert mask[:, :20].all()
    assert not mask[:, 21:].any()
    assert "is read by this run" in cli(*arguments, "-o", "a.edges.tif", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--seed=2,2", 1, "--seed 2,2 has no Z, but the image is 80x60x3"),
        ("--seed=-1,2,0", 1, "the seed at -1,2,0 lies outside the image"),
        ("--seed=0,0,0 --model=threshold --range=-500:", 1, "has the value -1000, outside"),
        *[
            (f"--seed={text}", 2, "--seed takes")
            for text in ["2", "2,2.5", "2,2,", "2,2,2,2", "2,2:", "2,2:-1", "2;2", "1e99,1"]
        ],
        ("--model=threshold", 2, "give a seed"),
        ("--model=geodesic", 2, "give a seed"),
        ("--keep-apart", 2, "needs seeds"),
        ("--seed=2,2,1 --range=0:1", 2, "--range is for --model threshold"),
        ("--seed=2,2,1 --balloon=1", 2, "--balloon is for --model geodesic"),
        ("--seed=2,2,1 --model=threshold --foreground=bright", 2, "--foreground has no use"),
        ("--seed=2,2,1 --model=threshold --lambda-in=2", 2, "lambdas"),
        ("--seed=2,2,1 --phases=3", 2, "no seeds"),
        ("--seed=2,2,1 --per-slice", 2, "one slice"),
        ("--seed=2,2,1 --model=geodesic --edge-map=e.tif --edge-sigma=1", 2, "has no use"),
    ],
)
def test_refusals(cli, cells, arguments, status, message):
    assert message in cli("cells.npy", *arguments.split(), status=status).stderr
    assert not Path("cells.segmented.npy").exists()
