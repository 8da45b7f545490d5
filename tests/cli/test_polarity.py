"""--foreground auto decides once a file, and the decision is reported, resumed and inherited."""

import json
from pathlib import Path

import numpy as np
import pytest

from pictures import disk, hash_of, load, save

BRIGHT_DISK = disk()
DARK_DISK = disk(dark=200, bright=40)
BLANK = np.full((64, 64), 100, np.uint8)
INSIDE = BRIGHT_DISK > 128


def compute_dice(mask, expected):
    return 2 * np.sum((mask > 0) & expected) / (np.sum(mask > 0) + np.sum(expected))


def save_series(path, *frames):
    np.save(path, np.stack(frames))
    return path, "--axes", "tyx"


@pytest.mark.parametrize("arguments", [[], ["--foreground", "auto"]])
@pytest.mark.parametrize(("image", "expected"), [(BRIGHT_DISK, "bright"), (DARK_DISK, "dark")])
def test_decision_is_reported(cli, arguments, image, expected):
    assert f"{expected} foreground" in cli(save("a.png", image), *arguments).stdout
    assert compute_dice(load("a.segmented.png"), INSIDE) > 0.98
    line = cli.report("a.png", *arguments)
    assert line["options"]["foreground"] == expected
    cli("--verify", "report.jsonl")
    assert cli.report("a.png", "--foreground", expected)["mask_hash"] == line["mask_hash"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--model morph-chan-vese", "bright"),
        ("--level 128", "bright"),
        ("--phases 3", "bright"),
        ("--seed 32,32", "start"),
        ("--model threshold --seed 32,32", "start"),
        ("--model geodesic --seed 32,32", "start"),
    ],
)
def test_auto_is_accepted_wherever_the_default_is(cli, arguments, expected):
    series = save_series("a.npy", DARK_DISK, DARK_DISK)
    default = cli.reports(*series, *arguments.split())
    explicit = cli.reports(*series, *arguments.split(), "--foreground", "auto")
    assert [line["options"]["foreground"] for line in explicit] == [expected] * 2
    assert [line["mask_hash"] for line in explicit] == [line["mask_hash"] for line in default]


def test_first_decision_holds_for_later_frames(cli):
    series = save_series("a.npy", BLANK, DARK_DISK, BRIGHT_DISK)
    assert "dark foreground" in cli(*series, "--report", "run.jsonl").stdout
    lines = map(json.loads, Path("run.jsonl").read_text().splitlines())
    assert [line["options"]["foreground"] for line in lines] == ["auto", "dark", "dark"]
    blank, deciding, later = np.load("a.segmented.npy")
    assert not blank.any()
    assert min(compute_dice(deciding, INSIDE), compute_dice(later, ~INSIDE)) > 0.98
    cli("--verify", "run.jsonl")
    assert "done before" in cli(*series, "--report", "run.jsonl", "--resume").stdout


def test_batch_with_both_polarities_ends_with_their_counts(cli):
    images = {"a.png": BRIGHT_DISK, "b.png": DARK_DISK, "c.png": DARK_DISK, "d.png": BLANK}
    paths = [save(path, image) for path, image in images.items()]
    resume = "--report", "run.jsonl", "--resume"
    assert cli(*paths[1:], *resume).stderr == ""
    for resumed_count in (3, 4):
        run = cli(*paths, *resume)
        assert run.stdout.count("done before") == resumed_count
        (message,) = run.stderr.splitlines()
        assert "bright for 1 input and dark for 2" in message
        assert "--foreground bright or --foreground dark" in message
    assert cli(*paths, "--foreground", "dark", "--force").stderr == ""


@pytest.mark.parametrize(
    ("recorded", "added", "expected"),
    [
        ("", "", "dark"),
        ("--foreground auto", "", "dark"),
        ("--per-slice", "", "dark"),
        ("", "--level 128", "dark"),
        ("", "--model morph-chan-vese", "dark"),
        ("", "--foreground auto", "bright"),
        ("", "--phases 3", "bright"),
        ("", "--model threshold --seed 32,32", "start"),
    ],
)
def test_polarity_is_inherited(cli, recorded, added, expected):
    cli(save("control.png", DARK_DISK), *recorded.split(), "--report", "control.jsonl")
    line = cli.report(save("a.png", BRIGHT_DISK), "--options-from", "control.jsonl", *added.split())
    assert line["options"]["foreground"] == expected
    cli("--verify", "report.jsonl")


def test_polarity_is_inherited_from_a_later_frame(cli):
    cli(*save_series("control.npy", BLANK, DARK_DISK), "--report", "control.jsonl")
    np.save("a.npy", np.stack([BRIGHT_DISK] * 2))
    lines = cli.reports("a.npy", "--options-from", "control.jsonl")
    assert [line["options"]["foreground"] for line in lines] == ["dark"] * 2


def test_control_without_two_phases_fixes_no_automatic_value(cli):
    noise = np.random.default_rng(0).integers(90, 110, (64, 64), np.uint8)
    cli(save("control.png", noise), "--report", "control.jsonl")
    inherited = cli.report(save("a.png", DARK_DISK), "--options-from", "control.jsonl")
    assert inherited["options"] == cli.report("a.png")["options"]


def test_explicit_auto_keeps_inherited_phases(cli):
    cli(save("a.png", DARK_DISK), "--phases", 3, "--report", "control.jsonl")
    line = cli.report("a.png", "--options-from", "control.jsonl", "--foreground", "auto")
    assert line["options"]["phases"] == 3


def test_report_of_revision_1_differs_and_is_not_resumed(cli):
    arguments = save("a.png", DARK_DISK), "-o", "mask.png"
    line = cli.report(*arguments, "--foreground", "bright") | {"revision": 1, "arguments": []}
    del line["excluded_voxels"], line["options"]["select_phase"]
    Path("old.jsonl").write_text(json.dumps(line) + "\n")
    assert "revision was 1" in cli("--verify", "old.jsonl", status=1).stdout
    assert "dark foreground" in cli(*arguments, "--report", "old.jsonl", "--resume").stdout
    assert json.loads(Path("old.jsonl").read_text())["mask_hash"] == hash_of(load("mask.png") > 0)
