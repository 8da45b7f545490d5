"""--options-from inherits what is meaningful for another image."""

import json
from pathlib import Path

import numpy as np
import pytest

from pictures import disk, save, stack


def record_run(cli, image, arguments=""):
    np.save("control.npy", image)
    cli("control.npy", *arguments.split(), "--report", "control.jsonl")
    return json.loads(Path("control.jsonl").read_text().splitlines()[0])


def inherit_run(cli, image, arguments=""):
    np.save("treated.npy", image)
    return cli.report("treated.npy", "--options-from", "control.jsonl", *arguments.split())


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (30, 5000), (1 / 64, 0)])
@pytest.mark.parametrize(
    ("arguments", "seed"),
    [
        ("", ""),
        ("--foreground dark --min-size 4", ""),
        ("--model morph-chan-vese", ""),
        ("--model threshold", "--seed 32,32"),
        ("--model geodesic", "--seed 32,32"),
    ],
)
def test_mask_is_independent_of_brightness(cli, arguments, seed, gain, offset):
    image = disk().astype(np.float32)
    expected = record_run(cli, image, f"{arguments} {seed}")
    assert inherit_run(cli, image * gain + offset, seed)["mask_hash"] == expected["mask_hash"]
    cli("--verify", "report.jsonl")


def test_explicit_and_scale_free_values_are_inherited(cli):
    noisy = disk() + np.random.default_rng(0).normal(0, 60, (64, 64))
    expected = record_run(cli, noisy, "--clamp 10:250 --min-contrast 7 --iterations 3")["options"]
    assert cli.report(save("a.png", disk()))["options"]["smoothing"] != expected["smoothing"]
    actual = inherit_run(cli, disk(), "--max-iterations 9")["options"]
    changed = {
        "iterations": None,
        "max_iterations": 9,
        "start_threshold": actual["start_threshold"],
    }
    assert actual == expected | changed


def test_seeds_are_not_inherited(cli):
    record_run(cli, disk(), "--seed 32,32")
    run = cli("control.npy", "--options-from", "control.jsonl", "--force")
    assert "add --seed" in run.stderr
    assert inherit_run(cli, disk(centre=12, radius=6))["options"]["seeds"] == []
    assert inherit_run(cli, disk(), "--seed 30,31")["options"]["seeds"] == [[30, 31, 0, 0]]


@pytest.mark.parametrize("arguments", ["--axes zyxc --per-slice", "--axes tyxc"])
def test_slices_and_frames_keep_their_own_automatic_values(cli, arguments):
    rng = np.random.default_rng(0)
    colours = np.eye(3)[:, None, None, :]
    noise = rng.normal(0, 1, (3, 64, 64, 3)) * np.array([2, 30, 70])[:, None, None, None]
    record_run(cli, stack(3)[..., None] * colours + noise, arguments)
    cli("control.npy", "--options-from", "control.jsonl", "-o", "again.npy")
    assert np.array_equal(np.load("again.npy"), np.load("control.segmented.npy"))


@pytest.mark.parametrize(
    ("recorded", "added", "equivalent"),
    [
        ("", "--phases 3", ""),
        ("--foreground dark --lambda-in 2 --init disk", "--phases 3", ""),
        ("--level 100 --fill-holes", "--phases 4", "--fill-holes"),
        ("--phases 3", "--level 100", ""),
        ("--phases 3", "--foreground dark", ""),
        ("--phases 3", "--seed 32,32", ""),
        ("--local-radius 9", "--level 100", ""),
        ("--level 100", "--lambda-out 2", ""),
        ("--per-slice", "--seed 32,32", ""),
        ("--seed 32,32 --keep-apart", "--init disk", ""),
        ("--smoothing 0.6 --level 90 --split", "--model morph-chan-vese", "--split"),
        ("--clamp 0:200 --foreground dark", "--model threshold --seed 32,32", ""),
        ("--lambda-in 2 --init disk", "--model geodesic", "--init disk"),
        ("--model geodesic --init disk --border zero", "--model chan-vese", "--init disk"),
        ("--level 100", "--model chan-vese", "--level 100"),
    ],
)
def test_added_option_overrides_conflicting_ones(cli, recorded, added, equivalent):
    record_run(cli, disk(), recorded)
    actual = inherit_run(cli, disk(), added)
    expected = cli.report("treated.npy", *added.split(), *equivalent.split())
    assert (actual["options"], actual["mask_hash"]) == (expected["options"], expected["mask_hash"])
