"""Options, summaries and the report."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.segmentation import morphological_chan_vese

from phantoms import ball, noisy
from pictures import disk, files, hash_of, load, save, stack


@pytest.mark.parametrize(
    ("model", "revision", "mask_hash"),
    [
        ("chan-vese", 2, "8c86e9979864bb01463df58084a03936"),
        ("morph-chan-vese", 1, "cacc7d2a9b3788c1b6c8f061f60d76c9"),
    ],
)
def test_the_sample(cli, device, model, revision, mask_hash):
    report = cli.report(cli.sample, "-o", "mask.png", "--device", device, "--model", model)
    assert (report["revision"], report["mask_hash"]) == (revision, mask_hash)
    assert report["device"] == device
    with Image.open("mask.png") as mask:
        assert mask.text == {"libsegment:slices": "48"}
    z, y, x = np.indices((48, 96, 96))
    truth = (np.hypot(x - 48, y - 54) - 22) ** 2 + (z - 24) ** 2 <= 36
    for cx, cy, cz, r in [(20, 22, 16, 13), (74, 18, 30, 10), (48, 54, 24, 8), (90, 86, 10, 14)]:
        truth |= (x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2 <= r * r
    found = load("mask.png").reshape(truth.shape) == 255
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.97


def test_the_sample_is_what_its_program_makes(cli):
    subprocess.run([cli.program.with_name("make_volume"), "made.png"], check=True)
    assert np.array_equal(load("made.png"), load(cli.sample))


def test_the_report_describes_the_files(cli):
    image, roi = stack().reshape(-1, 64), np.zeros((12 * 64, 64), np.uint8)
    roi[:, :50] = 7
    options = ["--slices", 12, "--roi", save("roi.png", roi), "--spacing", "0.5,0.5,3"]
    report = cli.report(save('="a", é.png', image), *options)
    mask = load(report["output"])
    assert set(np.unique(mask)) == {0, 255}
    inside, outside = mask > 0, (mask == 0) & (roi > 0)
    expected = {
        "format": 1,
        "input": '="a", é.png',
        "output": '="a", é.segmented.png',
        "input_hash": hash_of(image),
        "mask_hash": hash_of(mask // 255),
        "file_hashes": {"roi": hash_of(roi)},
        "size": [64, 64, 12],
        "model": "chan-vese",
        "foreground_voxels": inside.sum(),
        "roi_voxels": 12 * 64 * 50,
        "fraction": inside.sum() / (12 * 64 * 50),
        "volume": inside.sum() * 0.75,
        "phases": [{"count": at.sum(), "mean": image[at].mean()} for at in (outside, inside)],
        "warnings": [],
    }
    assert {key: report[key] for key in expected} == expected
    assert 59 < report["options"]["start_threshold"] <= 200


def test_options_reach_the_model(cli, device):
    image = np.random.default_rng(2).integers(0, 120, (64, 64), np.uint8) + disk(10, 100)
    options = "--init checkerboard --foreground start --border zero --smoothing 2 --iterations 5"
    options += " --model morph-chan-vese"
    options += f" --lambda-in 1.5 --lambda-out 2 --threads 3 --device {device}"
    report = cli.report(save("a.png", image), *options.split())
    expected = morphological_chan_vese(image, 5, "checkerboard", 2, 1.5, 2)
    assert report["mask_hash"] == hash_of(expected)
    assert (report["iterations"], report["stop"], report["warnings"]) == (5, "limit", [])


def test_the_default_models_options_reach_the_report(cli, device):
    save("a.png", noisy(60 + 120 * ball((64, 64), (32, 32), 15), 15).astype(np.uint8))
    given = {"smoothing": 0.7, "local_radius": 30, "min_contrast": 12.5, "lambda_in": 2}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    report = cli.report(
        "a.png", *flags, "--clamp=-5:", "--energy", "--init", "disk", "--device", device
    )
    assert {name: report["options"][name] for name in given} == given
    assert report["options"]["clamp"][0] == -5
    assert len(report["energy"]) == report["iterations"] > 1
    assert report["energy"] == sorted(report["energy"], reverse=True)
    assert report["noise"] == pytest.approx(15, rel=0.25)
    assert cli.report("a.png", "--level", -1)["warnings"] == ["the mask is full"]


def test_phases_are_written_as_labels(cli, device):
    truth = sum(ball((64, 64), (32, 32), radius).astype(np.uint8) for radius in (25, 12))
    save("a.png", truth * 90 + 20)
    for _ in range(2):  # the second run finds its own labels in place
        assert "phases from dark to bright 52.1% 37.1% 10.8%" in cli("a.png", "--phases", 3).stdout
    assert np.array_equal(load("a.segmented.png"), truth)
    report = cli.report("a.png", "--phases", 4, "--device", device)
    assert report["mask_hash"] == hash_of(truth)
    assert [phase["mean"] for phase in report["phases"]] == [20, 110, 200, None]
    assert report["warnings"] == ["a phase is empty"]


def test_per_slice(cli, device):
    save("a.png", np.vstack([disk(0, 60), disk(100, 230), disk(70, 70)]))
    report = cli.report("a.png", "--slices", 3, "--per-slice", "--device", device)
    assert np.array_equal(
        load(report["output"]), np.vstack([255 * (disk() > 100)] * 2 + [0 * disk()])
    )
    assert report["foreground_voxels"] == 2 * 709
    assert report["options"]["per_slice"] is True


def test_a_dark_foreground(cli):
    assert "dark foreground" in cli(save("a.png", disk(200, 40)), "--foreground", "dark").stdout
    assert 700 < (load("a.segmented.png") > 0).sum() <= 709


def test_channels(cli):
    save("a.png", np.dstack([disk(centre=17), disk(centre=47), disk(40, 40)]))
    assert ", all 3 channels" in cli("a.png", "-o", "all.png").stdout
    assert "mean of all 3 channels" in cli("a.png", "--model", "morph-chan-vese").stdout
    cli("a.png", "--channel-weights", "1,0,-2.5", "-o", "red.png")
    assert load("red.png")[32, [17, 47]].tolist() == [255, 0]
    assert "2 channel weights" in cli("a.png", "--channel-weights", "1,0", status=1).stderr
    assert "channel 1" in cli("a.png", "--channel", 1, "-o", "one.png").stdout
    assert load("all.png")[32, [17, 47]].tolist() == [255, 255]
    assert load("one.png")[32, [17, 47]].tolist() == [0, 255]
    assert cli.info("a.png", "--channel", 1)["sum"] == disk(centre=47).sum()
    assert "no channel 3" in cli("a.png", "--channel", 3, status=1).stderr


def test_a_start_mask_however_it_is_saved(cli):
    save("a.png", disk(200, 40))
    start = disk(0, 200, radius=5) > 100
    white = np.full((64, 64), 255, np.uint8)
    masks = [start, start * np.uint8(1), start * white, start * np.uint16(256)]
    masks += [np.dstack([0 * white, start * white, 0 * white]), np.dstack([white, start * white])]
    reports = [cli.report("a.png", "--init", save("start.png", mask)) for mask in masks]
    assert len({report["mask_hash"] for report in reports}) == 1
    assert 700 < reports[0]["foreground_voxels"] <= 709


@pytest.mark.parametrize("option", ["--init", "--roi"])
def test_unfit_masks_are_refused(cli, option):
    save("a.png", disk())
    stderr = cli("a.png", option, save("small.png", disk()[:60]), status=1).stderr
    assert f"{option} small.png is 64x60, but the image is 64x64" in stderr
    assert "JPEG" in cli("a.png", option, save("lossy.jpg", disk()), status=1).stderr
    assert not Path("a.segmented.png").exists()


def test_doubtful_results_are_said_plainly(cli):
    save("flat.png", np.full((9, 9), 7, np.uint8))
    save("zero.png", np.zeros((9, 9), np.uint8))
    assert "the mask is empty" in cli("flat.png").stdout
    assert cli.report("flat.png")["warnings"] == ["the mask is empty"]
    assert cli.report("flat.png", "--init", "flat.png")["warnings"] == ["the mask is full"]
    assert "region of interest is empty" in cli("flat.png", "--roi", "zero.png", "--force").stdout
    limited = cli(save("a.png", disk()), "--init", "disk", "--max-iterations", 1)
    assert "the iteration limit came before the mask had settled" in limited.stdout


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1)])
def test_the_smallest_images(cli, shape):
    cli(save("a.png", disk()[: shape[0], : shape[1]]))
    assert load("a.segmented.png").shape == shape


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no input"),
        ("a.png --bogus", "bogus"),
        ("a.png --model snake", "morph-chan-vese"),
        ("a.png --model morph-chan-vese --smoothing 1.5", "whole number"),
        ("a.png --model morph-chan-vese --phases 2", "--phases is for --model chan-vese"),
        ("a.png --border zero", "morph-chan-vese"),
        ("a.png --smoothing 9", "0..8"),
        ("a.png --phases 9", "from 2 to 8"),
        ("a.png --phases 3 --foreground dark", "dark to bright"),
        ("a.png --phases 3 --init a.png", "start mask"),
        ("a.png --phases 3 --level 9", "2 phases"),
        ("a.png --level 1,5", "1,5"),
        ("a.png --level nan", "nan"),
        ("a.png --level 9 --local-radius 20", "local radius"),
        ("a.png --clamp 5", "LOW:HIGH"),
        ("a.png --clamp :", "LOW:HIGH"),
        ("a.png --clamp 9:1", "low end first"),
        ("a.png --channel-weights 1,,2", "each channel"),
        ("a.png --channel-weights 1 --channel 0", "exclude"),
        ("a.png --energy", "--report"),
        ("a.png --smoothing -1", "from 0 up"),
        ("a.png --lambda-in 1,5", "1,5"),
        ("a.png --lambda-out nan", "nan"),
        ("a.png --lambda-out inf", "lambda_out"),
        ("a.png --threads 0", "--threads"),
        ("a.png --slices 99999999999999999999", "--slices"),
        ("a.png --spacing 1", "--spacing"),
        ("a.png --spacing 1,1,1,1", "--spacing"),
        ("a.png --device gpu", "auto, cpu, cuda"),
        ("a.png --iterations 3 --max-iterations 4", "exclude"),
        ("a.png --info --smoothing 2", "--smoothing"),
        ("a.png --output=", "empty"),
        ("a.png -o mask.jpg", ".png"),
    ],
)
def test_wrong_usage(cli, arguments, cause):
    save("a.png", disk())
    assert cause in cli(*arguments.split(), status=2).stderr
    assert list(files()) == ["a.png"]


def test_a_missing_gpu_is_an_error(cli):
    assert "GPU" in cli(save("a.png", disk()), "--device", "cuda:999", status=1).stderr
    assert list(files()) == ["a.png"]


def test_help_and_version(cli):
    assert "segment-cli volume.png" in cli("--help").stdout
    assert cli.report(save("a.png", disk()))["version"] in cli("--version").stdout


def test_real_images_have_one_hash_on_both_devices(cli, data, gpu):
    images = [path for path in sorted(data.glob("truth/*/*.*g")) if ".mask." not in path.name]
    on_cpu, on_gpu = (cli.reports(*images, "-o", "out", "--device", d) for d in ("cpu", "cuda"))
    assert len(on_cpu) == len(images) > 1
    for key in ("mask_hash", "iterations", "stop", "phases", "options"):
        assert [line[key] for line in on_cpu] == [line[key] for line in on_gpu]
