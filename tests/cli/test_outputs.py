"""Where masks and reports go, and that nothing is lost on the way."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from pictures import disk, files, load, save


def test_a_derived_name_keeps_someone_elses_mask(cli):
    cli(save("a.png", disk()))
    ours = load("a.segmented.png")
    save("a.segmented.png", ours)  # other bytes, the same mask
    cli("a.png")

    drawn = ours.copy()
    drawn[0, 0] = 255
    save("a.segmented.png", drawn)
    before = files()
    for arguments in [[], ["-o", "."], ["-o", "{name}.segmented.png"]]:
        assert "--force" in cli("a.png", *arguments, status=1).stderr
    assert files() == before
    cli("a.png", "--force")
    assert (load("a.segmented.png") == ours).all()


def test_a_named_output_is_replaced_through_its_link(cli):
    save("old.png", disk(0, 0) * 0)
    Path("old.png").chmod(0o640)
    Path("link.png").symlink_to("old.png")
    cli(save("a.png", disk()), "-o", "link.png")
    assert Path("link.png").is_symlink()
    assert load("old.png").any()
    assert Path("old.png").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "arguments",
    [
        "a.png -o a.png",
        "a.png -o ./new/../a.png",
        "a.png -o link.png",
        "a.png --roi b.png -o b.png",
        "a.png --init a.segmented.png",
        "a.png b.png --preview b.png",
        "scan -o scan/1.png",
        "plain --report plain",
        "--report a.png b.png",
        "a.png a.bmp",
        "a.png b.png -o one.png",
        "a.png scan/../a.png -o out",
    ],
)
def test_a_clash_is_caught_before_any_work(cli, arguments):
    for name in ["a.png", "a.bmp", "b.png", "a.segmented.png", "scan/1.png", "plain"]:
        save(name, disk(), format="PNG")
    Path("link.png").symlink_to("a.png")
    before = files()
    cli(*arguments.split(), "--force", status=2)
    assert files() == before


def test_a_batch_goes_on_after_a_bad_file(cli):
    Path("bad.png").write_text("no image")
    lines = cli.reports(
        save("a.png", disk()), "bad.png", save("b.png", disk()), "-o", "m", status=1
    )
    assert [line["input"] for line in lines] == ["a.png", "bad.png", "b.png"]
    assert "not a PNG" in lines[1]["error"]
    assert sorted(os.listdir("m")) == ["a.segmented.png", "b.segmented.png"]


def test_placeholders(cli):
    inputs = [save(f"{well}/{name}.png", disk()) for name in "ab" for well in ("A1", "B2")]
    save("rois/A1.png", disk(0, 100) // 100)
    save("rois/B2.png", disk(100, 100))
    cli(*inputs, "-o", "out/{dir}_{name}.png", "--roi", "rois/{dir}.png", "--report", "{dir}.jsonl")
    assert sorted(os.listdir("out")) == ["A1_a.png", "A1_b.png", "B2_a.png", "B2_b.png"]
    for well, voxels in [("A1", 709), ("B2", 4096)]:
        lines = map(json.loads, Path(f"{well}.jsonl").read_text().splitlines())
        found = [(line["input"], line["roi_voxels"]) for line in lines]
        assert found == [(f"{well}/a.png", voxels), (f"{well}/b.png", voxels)]


def test_the_current_folder_as_input(cli):
    save("scan/1.png", disk())
    cli(".", cwd="scan")
    assert sorted(files()) == ["scan.segmented.png", "scan/1.png"]


def test_a_failed_write_leaves_the_old_file(cli):
    Path("mask.png").write_text("old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    run = cli(cli.sample, "-o", "mask.png", "--force", status=1, preexec_fn=limit_file_size)
    assert "mask.png: cannot write: File too large" in run.stderr
    assert files() == {"mask.png": b"old"}


def test_a_report_to_standard_output_is_appended(cli):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        cli(save("a.png", disk()), "--report", "/dev/stdout", stdout=log)
    earlier, summary, line = Path("log").read_text().splitlines()
    assert (earlier, summary.split()[0], json.loads(line)["input"]) == ("earlier", "a.png", "a.png")


def test_a_name_that_is_not_utf8(cli):
    name = save(os.fsdecode(b"caf\xe9.png"), disk())
    assert "not UTF-8" in cli(name, "--report", "run.jsonl", status=2).stderr
    cli(name)
    assert len(files()) == 2


def test_an_interrupted_run_reports_what_it_finished(cli):
    # The summaries overfill the pipe, so the run cannot end before the signal.
    names = [save(f"{i:0200}.png", disk()) for i in range(400)]
    command = [cli.program, *names, "-o", "out", "--report", "run.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.terminate()
        assert b"interrupted" in run.communicate()[1]
    assert run.returncode == -signal.SIGTERM
    lines = map(json.loads, Path("run.jsonl").read_text().splitlines())
    written = {line["output"] for line in lines if "error" not in line}
    assert 0 < len(written) < len(names)
    assert set(files()) == {*names, *written, "run.jsonl"}
