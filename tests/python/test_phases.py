"""--select-phase, and the objects of a mask with more than 2 phases."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import libsegment
from pictures import hash_of, load, save

PHASES = np.zeros((64, 96), np.uint8)
PHASES[:, 24:] = 1
PHASES[8:56, 60:90] = 2
PHASES[10:22, 32:44] = 0  # a pore of 144 voxels
PHASES[40:46, 36:42] = 2  # a grain of 36 voxels
IMAGE = (40 + 80 * PHASES + np.random.default_rng(0).integers(0, 6, PHASES.shape)).astype(np.uint8)
OPTIONS = "--phases", 3, "--smoothing", 0, "--local-radius", 0


def read_objects(path):
    with open(path, newline="") as file:
        return [(int(row["value"]), int(row["voxels"])) for row in csv.DictReader(file)]


@pytest.mark.parametrize("selection", [[0], [1], [0, 2]])
def test_selected_phases_are_a_binary_mask(cli, selection):
    text = ",".join(map(str, selection))
    arguments = save("a.png", IMAGE), *OPTIONS, "--select-phase", text, "--measure", "a.csv"
    summary = cli(*arguments, "--report", "run.jsonl").stdout
    expected = np.isin(PHASES, selection)
    assert f"phase {text} of 3 as foreground {100 * expected.mean():.3g}%" in summary
    assert np.array_equal(load("a.segmented.png"), 255 * expected)
    values, voxel_counts = zip(*read_objects("a.csv"), strict=True)
    assert (set(values), sum(voxel_counts)) == ({1}, expected.sum())
    line = json.loads(Path("run.jsonl").read_text())
    assert (line["options"]["phases"], line["options"]["select_phase"]) == (3, selection)
    assert (line["mask_hash"], len(line["phases"])) == (hash_of(expected), 2)
    cli("--verify", "run.jsonl")
    assert "done before" in cli(*arguments, "--report", "run.jsonl", "--resume").stdout


def test_selection_applies_to_each_slice(cli):
    np.save("a.npy", np.stack([IMAGE, IMAGE[::-1]]))
    cli("a.npy", *OPTIONS, "--select-phase", 1, "--per-slice")
    assert np.array_equal(np.load("a.segmented.npy"), np.stack([PHASES, PHASES[::-1]]) == 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--select-phase 1", "--select-phase 1 needs --phases of 3 or more"),
        ("--phases 3 --select-phase 0,3", "--select-phase 0,3 is out of range for --phases 3"),
        ("--phases 8 --select-phase 99", "select from 0 (darkest) to 7"),
        ("--phases 3 --select-phase -1", "not '-1'"),
        ("--phases 3 --select-phase 0.5", "not '0.5'"),
        ("--model morph-chan-vese --select-phase 0", "--select-phase is for --model chan-vese"),
    ],
)
def test_invalid_selection_is_rejected(cli, arguments, message):
    assert message in cli(save("a.png", IMAGE), *arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ("", (3, [1])),
        ("--select-phase 2", (3, [2])),
        ("--phases 4", (4, [1])),
        ("--phases 2", (2, None)),
        ("--level 100", (2, None)),
        ("--foreground dark", (2, None)),
        ("--model morph-chan-vese", (2, None)),
    ],
)
def test_selection_is_inherited(cli, added, expected):
    cli(save("a.png", IMAGE), *OPTIONS, "--select-phase", 1, "--report", "control.jsonl")
    options = cli.report("a.png", "--options-from", "control.jsonl", *added.split())["options"]
    assert (options["phases"], options["select_phase"]) == expected


def test_pores_have_rows_and_a_removed_grain_joins_its_matrix(cli):
    arguments = save("a.png", IMAGE), *OPTIONS, "--measure", "a.csv", "--labels", "labels.tif"
    line = cli.report(*arguments)
    assert read_objects("a.csv") == [(0, 1536), (1, 2988), (2, 1440), (0, 144), (2, 36)]
    assert (line["objects"], line["foreground_voxels"]) == (5, np.count_nonzero(PHASES))
    cli(*arguments, "--min-size", 50, "-o", "clean.png", "--report", "clean.jsonl")
    assert read_objects("a.csv")[-4:] == [(0, 1536), (1, 3024), (2, 1440), (0, 144)]
    assert np.all(load("clean.png")[40:46, 36:42] == 1)
    cli("--verify", "clean.jsonl")


def test_rows_with_pores_are_replaced_without_a_report(cli, monkeypatch):
    Path("run").mkdir()
    monkeypatch.chdir("run")
    for min_size, row_count in ((0, 5), (50, 4)):
        arguments = "--min-size", min_size, "--measure", "../a.csv", "--force"
        cli(save("a.png", IMAGE), *OPTIONS, *arguments)
        assert len(read_objects("../a.csv")) == row_count


def test_pores_exclude_nan_and_voxels_outside_the_roi_as_in_python(cli):
    image = np.stack([IMAGE, IMAGE], axis=-1).astype(np.float32)
    image[:4, :10, 1] = image[30:34, :24, 0] = np.nan
    roi = np.indices(PHASES.shape)[0] < 60
    np.save("a.npy", image)
    np.save("roi.npy", roi)
    cli("a.npy", *OPTIONS, "--channel", 1, "--roi", "roi.npy", "--labels", "labels.npy")
    labels = np.load("labels.npy")
    assert np.array_equal(labels > 0, roi & np.isfinite(image[..., 1]))
    result = libsegment.segment(image, phases=3, smoothing=0, local_radius=0, channel=1, roi=roi)
    assert np.array_equal(libsegment.Objects(result).labels(), labels)
