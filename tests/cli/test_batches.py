"""Many inputs in one process: where they come from, their order, shards and borrowed options."""

import json
import os
import pty
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as itk

from pictures import disk, files, hash_of, save


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def plate(count, folder="plate"):
    return [save(f"{folder}/w{i}.png", disk(radius=5 + i % 20)) for i in range(count)]


def test_any_number_of_threads_gives_the_same_files_in_the_inputs_order(cli, device):
    names = plate(40)
    save(names[1], np.tile(disk(), (12, 12)))  # the others overtake it
    Path(names[7]).write_text("no image")
    outcomes = []
    for threads in (1, 5):
        flags = ["--threads", threads, "--device", device, "-o", "out", "--measure", "t.csv"]
        run = cli(*names, *flags, "--force", "--report", "r.jsonl", status=1)
        lines = [line | {"seconds": 0} for line in lines_of("r.jsonl")]
        outcomes.append((run.stdout, run.stderr, lines, files() | {"r.jsonl": None}))
    assert outcomes[0] == outcomes[1]
    assert [line["input"] for line in lines] == names
    assert {line.get("device") for line in lines} == {device, None}


@pytest.mark.parametrize(
    "text",
    [
        "a b.png\nplate/w0.png\n",
        "\ufeffa b.png\r\n\r\nplate/w0.png",
        '# a note\n "a b.png" \t\nplate/w0.png  \n\n',
        "a b.png\rplate/w0.png\r",
    ],
)
def test_a_list_as_people_save_it(cli, text):
    names = [save("a b.png", disk()), *plate(1)]
    Path("list.txt").write_bytes(text.encode())
    assert [line["input"] for line in cli.reports("--list", "list.txt")] == names
    assert cli("--info", "--list", "-", input=text).stdout.count("\n") == 2


def test_each_file_of_a_folder_and_none_of_the_earlier_masks(cli):
    names = plate(11)
    np.save("plate/x.npy", disk())
    Path("plate/notes.txt").write_text("no image")
    Path("plate/._w1.png").write_text("macOS")
    for _ in range(2):
        run = cli("--each", "plate", "--report", "r.jsonl", "--preview", "plate/{name}-p.png")
        assert [line["input"] for line in lines_of("r.jsonl")] == [*names, "plate/x.npy"]
    assert "passing over 24 outputs" in run.stderr
    assert cli("plate/w1.segmented.png", "plate/w2.segmented.png").stdout.count("->") == 2


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("inputs", ["--each plate", "--list names.txt"])
def test_a_batch_of_any_length_goes_into_a_new_folder(cli, inputs, count):
    Path("names.txt").write_text("\n".join(plate(count)))
    cli(*inputs.split(), "-o", "masks")
    assert len(list(Path("masks").iterdir())) == count


@pytest.mark.parametrize("numbers", [range(3), range(1, 4)])
def test_shards_cover_the_inputs_once(cli, numbers):
    names = plate(8)
    for number in numbers:  # later shards' globs find the masks of earlier ones
        found = sorted(Path("plate").iterdir())
        cli(*found, f"--shard={number}/3", "--report=r{shard}.jsonl", f"--measure=t-0{number}.csv")
    done = [line["input"] for number in numbers for line in lines_of(f"r{number}.jsonl")]
    assert sorted(done) == names
    assert cli(names[0], "--shard", "1/3").stdout == ""


def test_each_names_the_images_that_it_skips(cli):
    names = plate(2)
    for name in ("scan.mhd", "pair.hdr"):
        itk.WriteImage(itk.GetImageFromArray(disk()), f"plate/{name}")
    images = {
        f"b.{extension}": b"?"
        for extension in ["czi", "ND2", "lif", "dcm", "h5", "gif", "webp", "raw", "img"]
    }
    images |= {"IM0001": bytes(128) + b"DICM", "b.dat": Path(names[0]).read_bytes()}
    sidecars = {"notes.txt": b"BMI", "layout.xlsx": b"PK\x03\x04", "w0.json": b"{}", ".a.czi": b"?"}
    for name, content in (images | sidecars).items():
        Path("plate", name).write_bytes(content)
    Path("plate/logs").mkdir()
    Path("plate/b.zarr").mkdir()
    Path("plate/b.zarr/zarr.json").write_text("{}")
    run = cli("--each", "plate", "-o", "masks/")
    skipped = [line.split(": ")[1] for line in run.stderr.splitlines()]
    assert sorted(skipped) == sorted(f"plate/{name}" for name in [*images, "b.zarr"])
    assert "bfconvert" in run.stderr
    assert run.stdout.count("->") == 4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--list absent.txt", "No such file"),
        ("--list wide.txt", "save it as UTF-8"),
        ("--list list.txt --report list.txt", "is read by this run"),
        ("--each empty", "holds no image"),
        ("--each plate --shard 1/2 --report r.jsonl", "put {shard} in the name for --report"),
        ("--each plate --shard 1/2 --measure t2.csv", "put {shard} in the name for --measure"),
        ("--each plate --shard 1/2 -o one.png", "would both write"),
        ("--each plate --shard 3/2", "I/N"),
        ("--each plate --resume", "needs the --report"),
        ("--each plate --memory 2", "such as 2G"),
        ("--each plate --options-from list.txt", "reports no input"),
        ("--verify r.jsonl --smoothing 2", "no use"),
        ("--verify r.jsonl plate", "takes one report"),
    ],
)
def test_wrong_usage(cli, flags, cause):
    Path("list.txt").write_text("\n".join(plate(3)))
    Path("wide.txt").write_text("plate/w0.png", "utf-16")
    Path("empty").mkdir()
    before = files()
    assert cause in cli(*flags.split(), status=2).stderr
    assert files() == before


def test_a_terminal_shows_the_time_left(cli):
    names = plate(3)
    ours, theirs = pty.openpty()
    command = [cli.program, *names, "--threads", "1", "-o", "out", "--labels", "{name}.npy"]
    os.mkfifo("w1.npy")  # which holds the run up until it is read
    with subprocess.Popen([*command, "--force"], stdout=subprocess.DEVNULL, stderr=theirs) as run:
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(1)
        Path("w1.npy").read_bytes()
    assert b"] 2 of 3, 0:00:0" in os.read(ours, 4096)


@pytest.mark.skipif("SEG_TEST_PERCENT" in os.environ, reason="sanitizers take memory of their own")
@pytest.mark.parametrize("output", ["m.nii.gz", "m.mha"])
def test_a_volume_larger_than_the_memory(cli, output):
    volume = np.tile(disk().astype(np.uint16), (65, 16, 16))
    itk.WriteImage(itk.GetImageFromArray(volume), "a.mha")
    flags = ["a.mha", "--threads", 2, "--device", "cpu", "--iterations", 1]
    expected = cli.report(*flags, "-o", "m.npy")["mask_hash"]

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (volume.nbytes // 3,) * 2)

    cli(*flags, "-o", output, "--report", "r.jsonl", preexec_fn=limit_memory)
    assert hash_of(itk.GetArrayFromImage(itk.ReadImage(output))) == expected
    assert hash_of(np.load("m.npy")) == expected
    assert (
        cli.info("a.mha")["sum"]
        == json.loads(cli("--info", "a.mha", preexec_fn=limit_memory).stdout)["sum"]
    )


def test_a_memory_limit_changes_no_mask(cli, device):
    expected = cli.report(cli.sample, "-o", "a.png")["mask_hash"]
    for size in ("1k", "0.5 MiB", "2G"):
        report = cli.report(cli.sample, "-o", "a.png", "--device", device, "--memory", size)
        assert (report["mask_hash"], report["device"]) == (expected, device)
