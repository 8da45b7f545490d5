"""--resume and --verify."""

import fcntl
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile

from pictures import disk, files, load, save

EVERYTHING = "--roi rois/{name}.png --labels out/{name}.mhd --preview out/{name}-p.png"
EVERYTHING += " --mesh out/{name}.ply --measure t.csv --report r.jsonl -o out/"


def plate(count):
    for i in range(count):
        save(f"rois/w{i}.png", disk(0, 200, radius=30) // 100)
        image = disk(radius=5 + i % 20)
        save(f"plate/w{i}.png", np.dstack([image] * 3) if i % 5 == 3 else image)
    return ["--each", "plate", *EVERYTHING.split()]


def records():
    lines = Path("r.jsonl").read_text().splitlines()
    return files() | {"r.jsonl": [json.loads(line) | {"seconds": 0} for line in lines]}


def redone(run):
    return [line.split()[0] for line in run.stdout.splitlines() if "done before" not in line]


def flip_a_pixel(path):
    image = load(path)
    image[32, 32] ^= 255 if image.max() == 255 else 1
    save(path, image)


def clear_outputs():
    shutil.rmtree("out")
    os.remove("r.jsonl")
    os.remove("t.csv")


def test_a_batch_that_is_killed_fifty_times(cli):
    kills = max(50 * int(os.environ.get("SEG_TEST_PERCENT", 100)) // 100, 1)
    flags = [*plate(20), "--threads", "3"]
    begun = time.monotonic()
    cli(*flags)
    seconds, expected = time.monotonic() - begun, records()
    moments = random.Random(5)
    while kills > 0:
        clear_outputs()
        status = None
        while status != 0:
            with subprocess.Popen(
                [cli.program, *flags, "--resume"], stdout=subprocess.DEVNULL
            ) as run:
                if kills > 0:
                    time.sleep(moments.uniform(0, 0.6 * seconds))
                    run.kill()
            status = run.returncode
            assert status in (0, -signal.SIGKILL)
            kills -= status != 0
            for name, content in files().items():
                assert Path(name).name[0] == "." or name == "r.jsonl" or content == expected[name]
        ours = records()
        assert {name: ours[name] for name in ours if ".segment-" not in name} == expected


def test_only_what_is_finished_and_unchanged_is_skipped(cli):
    flags = [*plate(8), "--resume"]
    assert len(redone(cli(*flags))) == 8
    expected = records()
    assert redone(cli(*flags)) == []
    assert records() == expected
    os.remove("out/w1.segmented.png")
    os.remove("out/w2.mhd")
    os.remove("out/w3.ply")
    table = Path("t.csv").read_text().splitlines(keepends=True)
    Path("t.csv").write_text("".join(row for row in table if "w4" not in row))
    assert redone(cli(*flags)) == [f"plate/w{i}.png" for i in (1, 2, 3, 4)]
    assert records() == expected
    for path in ("plate/w5.png", "rois/w6.png", "out/w7.segmented.png"):
        flip_a_pixel(path)
    assert redone(cli(*flags, "--force")) == [f"plate/w{i}.png" for i in (5, 6, 7)]
    assert len(redone(cli(*flags, "--force", "--smoothing", 1))) == 8
    assert len(redone(cli(*flags, "--force", "--smoothing", 1, "--distance", "{name}.npy"))) == 8
    assert redone(cli("--smoothing=1", "--distance", "{name}.npy", *flags, "--threads", 1)) == []


def test_the_journal_carries_on_after_a_torn_line(cli):
    flags = plate(4)
    cli(*flags)
    expected = records()
    for name in ("r.jsonl", "t.csv"):
        Path(f".{name}.partial").write_bytes(Path(name).read_bytes()[:-9])
        os.remove(name)
    with open(".r.jsonl.partial") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        assert "another run is writing" in cli(*flags, "--resume", status=1).stderr
    assert redone(cli(*flags, "--resume")) == ["plate/w3.png"]
    assert records() == expected


def test_ctrl_c_during_a_resumed_run_loses_no_record(cli):
    # The summaries overfill the pipe, so the run cannot end before the signal.
    names = [save(f"{i:0200}.png", disk()) for i in range(250)]
    flags = [*names, "-o", "out", "--report", "r.jsonl", "--measure", "t.csv", "--resume"]
    cli(*flags)
    expected = records()
    command = ["env", "--default-signal=INT", cli.program, *flags]  # a background job ignores it
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
        output, errors = run.communicate()
    assert (run.returncode, errors) == (-signal.SIGINT, b"segment-cli: interrupted\n")
    assert output.count(b"\n") < 249
    assert records() == expected


def test_a_full_disk_loses_nothing(cli):
    flags = plate(6)
    cli(*flags)
    expected = records()
    shutil.rmtree("out")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    run = cli(*flags, "--resume", status=1, preexec_fn=limit_file_size)
    assert "r.jsonl: cannot write: File too large" in run.stderr
    assert records()["r.jsonl"] == expected["r.jsonl"]
    cli(*flags, "--resume")
    assert records() == expected


def test_a_read_only_folder(cli):
    flags = plate(3)
    cli(*flags)
    before = files()
    Path("out").chmod(0o555)
    # Root may write anywhere, unless it gives that right up.
    modest = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*modest, cli.program, "--each", "plate", "-o", "out/{name}.tif"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("cannot write: Permission denied")) == (1, 3)
    assert files() == before


def differences(cli, report="r.jsonl", **keywords):
    lines = cli("--verify", report, status=1, **keywords).stdout.splitlines()
    return dict(line.split(": DIFFERS: ") for line in lines if "DIFFERS" in line)


def test_verifying_names_each_thing_that_differs(cli, device):
    cli(*plate(8), "--device", device, "--split", "--lambda-in", 2)
    before = files()
    assert cli("--verify", "r.jsonl", "--device", "cpu").stdout.endswith("0 of 8 inputs differ\n")
    assert files() == before
    for path in ("plate/w0.png", "out/w1.segmented.png", "rois/w2.png"):
        flip_a_pixel(path)
    os.remove("out/w3.ply")
    os.remove("plate/w4.png")
    Path("t.csv").write_text(Path("t.csv").read_text().replace('w5.png",0,1,1', 'w5.png",0,1,2'))
    lines = records()["r.jsonl"]
    lines[6] |= {"revision": 0, "arguments": ["--foreground=dark"]}
    Path("r.jsonl").write_text("".join(json.dumps(line) + "\r\n" for line in lines))
    found = differences(cli)
    assert found.pop("plate/w0.png").startswith("the input has changed")
    assert found.pop("plate/w2.png").startswith("the roi file has changed")
    assert "No such file" in found.pop("plate/w4.png")
    assert found == {
        "plate/w1.png": "the stored mask, out/w1.segmented.png, has changed",
        "plate/w3.png": "the stored mesh, out/w3.ply, is missing",
        "plate/w5.png": "its rows in t.csv are missing or have changed",
        "plate/w6.png": "the model's revision was 0, and is now 2; "
        "segmenting again gives another mask",
    }


@pytest.mark.parametrize("absolute", [False, True])
def test_a_report_moves_with_its_data(cli, absolute):
    save("old/data/a.png", disk())
    save("old/start.png", disk(0, 200, radius=4) // 100)
    root = f"{Path('old').resolve()}/" if absolute else ""
    cli(f"{root}data/a.png", "--init", f"{root}start.png", "--report=logs/r.jsonl", cwd="old")
    shutil.copytree("old", "new")
    flip_a_pixel("new/data/a.segmented.png")
    (difference,) = differences(cli, "new/logs/r.jsonl").values()
    assert "stored mask" in difference
    os.rename("old", "moved")
    cli("--verify", "moved/logs/r.jsonl")
    cli("--verify", "r.jsonl", cwd="moved/logs")


@pytest.mark.parametrize("output", ["m.npy", "m.tif", "m.nii.gz", "m.mrc"])
def test_frames_verify_in_each_format(cli, output):
    movie = np.stack([disk(radius=9), disk()])
    tifffile.imwrite("a.tif", movie, imagej=True, metadata={"axes": "TYX"})
    flags = ["a.tif", "-o", output, "--contours", "{frame}.svg", "--report", "r.jsonl"]
    cli(*flags, "--distance", f"d{output}")
    cli("--verify", "r.jsonl")
    assert redone(cli(*flags, "--distance", f"d{output}", "--resume")) == []
    Path("1.svg").write_text("changed")
    assert differences(cli) == {"a.tif": "the stored contours, 1.svg, has changed"}


@pytest.mark.parametrize(
    "flags", ["", "--model morph-chan-vese --init disk", "--model geodesic --seed 32,32:2"]
)
def test_a_line_without_arguments_verifies_by_its_options(cli, flags):
    line = cli.report(save("a.png", disk()), *flags.split())
    kept = {key: line[key] for key in line.keys() - {"arguments", "base", "results"}}
    Path("r.jsonl").write_text(json.dumps(kept))
    cli("--verify", "r.jsonl")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no input"), ("a,b\n", "line 1 is damaged"), ('{"format":2,"input":"a"}', "format 1")],
)
def test_what_is_no_report_does_not_verify(cli, text, cause):
    Path("r.jsonl").write_text(text)
    assert cause in cli("--verify", "r.jsonl", status=1).stderr
