"""Report lines and table rows outlive every run that does not replace their mask."""

import csv
import fcntl
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from pictures import disk, files, load, save

OUTPUTS = ["-o", "masks/", "--report", "r.jsonl", "--measure", "t.csv"]
TABLE_ONLY = ["-o", "masks/", "--measure", "t.csv"]
INVERTED = ["--foreground", "dark"]


@pytest.fixture
def inputs(cli):
    return [save(f"plate/w{i}.png", disk(radius=6 + 3 * i)) for i in range(4)]


def read_lines(path="r.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def read_masks():
    return [(line["input"], line["mask_hash"]) for line in read_lines() if "error" not in line]


def read_rows(path="t.csv"):
    with open(path, newline="") as stream:
        return list(csv.DictReader(stream))


def read_column(name, path="t.csv"):
    return [row[name] for row in read_rows(path)]


def count_foreground(*paths):
    return [str(np.count_nonzero(load(path))) for path in paths]


@pytest.mark.parametrize("resume", [[], ["--resume"]])
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("--each plate --foreground dark", 1),
        ("--each plate --channel 5 --force", 1),
        ("--each plate --foreground dark --roi absent.png --force", 1),
        ("mistyped.png", 1),
        ("plate/w1.png plate/w3.png", 0),
        ("plate/w2.png --force", 0),
        ("--each plate --shard 1/3 --report r{shard}.jsonl", 2),
    ],
)
def test_rerun_keeps_records_of_unchanged_masks(cli, inputs, arguments, status, resume):
    cli(*inputs, *OUTPUTS)
    expected = read_masks(), Path("t.csv").read_bytes()
    cli(*OUTPUTS, *arguments.split(), *resume, status=status)
    assert (read_masks(), Path("t.csv").read_bytes()) == expected
    assert not list(Path().glob(".*"))
    cli("--verify", "r.jsonl")


@pytest.mark.parametrize("outputs", [OUTPUTS, TABLE_ONLY])
@pytest.mark.parametrize("spelling", ["plate/w1.png", "./plate//w1.png", "link/w1.png", "absolute"])
def test_replaced_mask_replaces_its_records_in_place(cli, inputs, outputs, spelling):
    Path("link").symlink_to("plate")
    name = os.path.abspath(inputs[1]) if spelling == "absolute" else spelling
    cli(*inputs, *outputs)
    cli(name, *outputs, *INVERTED, "--force")
    assert read_column("input") == [inputs[0], name, *inputs[2:]]
    assert read_column("voxels") == count_foreground(*sorted(Path("masks").iterdir()))
    if outputs is OUTPUTS:
        assert [line["input"] for line in read_lines()] == read_column("input")
        cli("--verify", "r.jsonl")


@pytest.mark.parametrize("has_report", [False, True])
def test_rerun_from_another_directory(cli, inputs, has_report):
    outputs = OUTPUTS if has_report else TABLE_ONLY
    relative = [word if word[0] == "-" else f"../{word}" for word in outputs]
    cli(*inputs, *outputs)
    cli("w2.png", *relative, *INVERTED, "--force", cwd="plate")
    assert read_column("input") == [*inputs[:2], "w2.png", inputs[3]]
    cli(inputs[2], *outputs, "--force")
    assert read_column("input") == inputs
    if has_report:
        assert [line["input"] for line in read_lines()] == inputs


@pytest.mark.parametrize("report", [[], ["--report", "../r.jsonl"]])
def test_equal_names_in_different_directories_are_different_inputs(cli, report):
    for day in (1, 2):
        save(f"day{day}/a.png", disk(radius=5 * day))
    for day, options in [(1, []), (2, []), (1, []), (2, [*INVERTED, "--force"])]:
        cli("a.png", "--measure", "../t.csv", *report, *options, cwd=f"day{day}")
    assert read_column("voxels") == count_foreground("day1/a.segmented.png", "day2/a.segmented.png")
    if report:
        assert cli("--verify", "r.jsonl").stdout.endswith("0 of 2 inputs differ\n")


@pytest.mark.parametrize("outputs", [OUTPUTS, TABLE_ONLY])
def test_rerun_after_deleting_the_masks_leaves_no_stale_record(cli, inputs, outputs):
    cli(*inputs[::2], *outputs)
    shutil.rmtree("masks")
    cli(*inputs, *outputs, *INVERTED)
    assert read_column("voxels") == count_foreground(*sorted(Path("masks").iterdir()))
    if outputs is OUTPUTS:
        assert [line["input"] for line in read_lines()] == inputs


def test_records_follow_masks_and_not_inputs(cli, inputs):
    outputs = OUTPUTS[2:]
    cli(inputs[0], "-o", "first.png", *outputs)
    cli(inputs[0], "-o", "copy.png", *outputs)
    assert (len(read_lines()), len(read_rows())) == (2, 1)
    cli(inputs[0], "-o", "second.png", *outputs, *INVERTED)
    cli(inputs[1], "-o", "first.png", *outputs)
    assert [line["output"] for line in read_lines()] == ["first.png", "copy.png", "second.png"]
    assert sorted(read_column("voxels")) == sorted(
        count_foreground("first.png", "copy.png", "second.png")
    )
    cli("--verify", "r.jsonl")


@pytest.mark.parametrize("is_changed", [False, True])
def test_input_that_fails_after_its_mask_is_written(cli, inputs, is_changed):
    cli(*inputs, *OUTPUTS)
    options = INVERTED if is_changed else []
    cli(inputs[0], *OUTPUTS, *options, "--force", "--labels", "t.csv/labels.tif", status=1)
    assert [name for name, _ in read_masks()] == read_column("input") == inputs[is_changed:]


def test_error_line_lasts_until_its_input_is_retried(cli, inputs):
    content = Path(inputs[1]).read_bytes()
    Path(inputs[1]).write_text("truncated")
    cli(*inputs, "mistyped.png", *OUTPUTS, status=1)
    cli(inputs[0], *OUTPUTS)
    assert [line["input"] for line in read_lines() if "error" in line] == [inputs[1]]
    Path(inputs[1]).write_bytes(content)
    cli(inputs[1], *OUTPUTS)
    assert [name for name, _ in read_masks()] == [line["input"] for line in read_lines()] == inputs


def test_rerun_without_measure_leaves_the_table(cli, inputs):
    cli(*inputs, *OUTPUTS)
    expected = read_rows()
    cli(*inputs, *OUTPUTS[:4])
    cli(inputs[1], *OUTPUTS)
    assert read_rows() == expected


@pytest.mark.parametrize("outputs", [OUTPUTS, TABLE_ONLY])
def test_frames_are_kept_and_replaced_together(cli, inputs, outputs):
    def write_movie(frame_count):
        frames = np.stack([disk(radius=5 + i) for i in range(frame_count)])
        tifffile.imwrite("movie.tif", frames, imagej=True, metadata={"axes": "TYX"})

    write_movie(3)
    cli("movie.tif", *outputs)
    cli(inputs[0], *outputs)
    assert read_column("frame") == ["0", "1", "2", "0"]
    write_movie(2)
    cli("movie.tif", *outputs, "--force")
    assert read_column("frame") == ["0", "1", "0"]
    if outputs is OUTPUTS:
        assert [line["frame"] for line in read_lines()] == [0, 1, 0]


def test_header_fits_the_channels_of_all_remaining_rows(cli, inputs):
    cli(inputs[0], *OUTPUTS)
    cli(save('a,"b"\n.png', np.dstack([disk()] * 3)), *OUTPUTS)
    cli(inputs[1], *OUTPUTS)
    assert [bool(value) for value in read_column("max_2")] == [False, True, False]
    assert None not in read_column("max_2")
    cli("--verify", "r.jsonl")


def test_sorted_table_and_foreign_report_lines_are_kept(cli, inputs):
    cli(*inputs, *OUTPUTS)
    header, *rows = Path("t.csv").read_text().replace('"', "").splitlines()
    Path("t.csv").write_text("\n".join([header, *rows[::-1]]))
    Path("r.jsonl").write_text("# plate 7\n" + Path("r.jsonl").read_text().strip())
    cli(inputs[1], *OUTPUTS, *INVERTED, "--force")
    assert sorted(read_column("input")) == inputs
    comment, *lines = Path("r.jsonl").read_text().splitlines()
    assert (comment, [json.loads(line)["input"] for line in lines]) == ("# plate 7", inputs)


def test_table_with_added_column_is_never_replaced(cli, inputs):
    cli(*inputs, *OUTPUTS)
    Path("t.csv").write_text(Path("t.csv").read_text().replace("\n", ",treated\n"))
    expected = files()
    assert "another header" in cli(inputs[0], *OUTPUTS, "--force", status=2).stderr
    assert files() == expected


@pytest.mark.parametrize("outputs", [OUTPUTS, TABLE_ONLY])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_interrupted_rerun_keeps_one_record_for_each_mask(cli, outputs, number):
    # The summaries overfill the pipe, so the run cannot end before the signal.
    names = [save(f"{i:0200}.png", disk()) for i in range(250)]
    cli(*names, *outputs)
    command = [cli.program, *names, *outputs, *INVERTED, "--force"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.readline()  # the first input is in the journal now
        run.send_signal(number)
        run.communicate()
    cli("mistyped.png", *outputs, status=1)
    voxels = {row["input"]: row["voxels"] for row in read_rows()}
    assert sorted(read_column("input")) == names
    assert [voxels[names[0]], voxels[names[-1]]] == ["3387", "709"]
    if outputs is OUTPUTS:
        assert sorted(name for name, _ in read_masks()) == names


@pytest.mark.parametrize("outputs", [OUTPUTS, TABLE_ONLY])
def test_table_with_crlf_line_ends_keeps_its_rows(cli, inputs, outputs):
    cli(*inputs, *outputs)
    expected = Path("t.csv").read_bytes()
    Path("t.csv").write_bytes(expected.replace(b"\n", b"\r\n"))
    cli(inputs[1], *outputs)
    assert Path("t.csv").read_bytes() == expected


def test_rows_without_their_report_line_are_not_duplicated(cli, inputs):
    cli(inputs[0], "-o", "other.png", "--measure", "other.csv", *INVERTED)
    cli(*inputs, *OUTPUTS)
    expected = read_rows()
    # As after SIGKILL between the writes to the two journals.
    Path(".t.csv.partial").write_text(Path("other.csv").read_text().split("\n", 1)[1])
    cli("mistyped.png", *OUTPUTS, status=1)
    assert read_rows() == expected


def test_shards_that_share_a_name_lose_no_record(cli, inputs):
    outputs = ["-o", "masks/", "--report", "plate1_day2.jsonl", "--measure", "plate1_day2.csv"]
    cli(*inputs, *outputs, "--shard", "1/2")
    with open(".plate1_day2.csv.partial", "a") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        expected = files()
        assert "{shard}" in cli(*inputs, *outputs, "--shard", "2/2", status=1).stderr
        assert files() == expected
    cli(*inputs, *outputs, "--shard", "2/2")
    assert sorted(read_column("input", "plate1_day2.csv")) == inputs
    assert sorted(line["input"] for line in read_lines("plate1_day2.jsonl")) == inputs


def test_writer_that_the_lock_does_not_exclude_is_not_overwritten(cli, inputs):
    os.mkfifo("labels.npy")
    command = [cli.program, inputs[0], *TABLE_ONLY, "--labels", "labels.npy", "--mesh", "m.ply"]
    os.mkfifo("m.ply")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        Path("labels.npy").read_bytes()  # the run holds the journal, and blocks on the mesh
        os.remove(".t.csv.partial")
        cli(inputs[1], *TABLE_ONLY)
        Path("m.ply").read_bytes()
        assert b"another run" in run.communicate()[1]
    assert (run.returncode, read_column("input")) == (1, [inputs[1]])
