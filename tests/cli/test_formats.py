"""Reading files and folders as people have them."""

import json
import random
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from pictures import disk, hash_of, png_chunk, save, stack


def test_the_same_picture_in_any_form_gives_one_mask(cli):
    grey = disk()
    alpha = np.random.default_rng(3).integers(0, 256, grey.shape, np.uint8)
    forms = {
        "grey.png": grey,
        "deep.png": grey * np.uint16(257),
        "alpha.png": np.dstack([grey, alpha]),
        "rgb.png": np.dstack([grey] * 3),
        "rgba.PNG": np.dstack([grey] * 3 + [alpha]),
        "grey8.bmp": grey,
        "rgb24.bmp": np.dstack([grey] * 3),
    }
    names = [save(name, array) for name, array in forms.items()]
    Image.fromarray(grey).convert("P").save("palette.png")
    save("misnamed.jpg", grey, format="PNG")
    reports = cli.reports(*names, "palette.png", "misnamed.jpg")
    assert len({report["mask_hash"] for report in reports}) == 1
    assert reports[0]["foreground_voxels"] > 700


def test_sixteen_bits_are_kept(cli):
    image = (disk() > 100) + np.uint16(40000)
    info = cli.info(save("a.png", image))
    assert info == {
        "input": "a.png",
        "size": [64, 64, 1],
        "channels": 1,
        "frames": 1,
        "type": "uint16",
        "spacing": None,
        "unit": None,
        "min": 40000,
        "max": 40001,
        "sum": image.sum(),
    }
    assert cli.report("a.png", "--smoothing", 0)["foreground_voxels"] == 709


@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg(cli, progressive):
    report = cli.report(save("a.jpg", disk(), progressive=progressive))
    assert abs(report["foreground_voxels"] - 709) < 10


def save_stack(path, slices):
    text = PngImagePlugin.PngInfo()
    text.add_text("libsegment:slices", slices)
    return save(path, stack().reshape(-1, 64), pnginfo=text)


def test_stacks(cli):
    plain = save("plain.png", stack().reshape(-1, 64))
    assert cli.info(plain)["size"] == [64, 768, 1]
    assert cli.info(plain, "--slices", 12)["size"] == [64, 64, 12]
    assert "768 rows do not divide into 7 slices" in cli(plain, "--slices", 7, status=1).stderr
    assert cli.info(save_stack("declared.png", "12"))["size"] == [64, 64, 12]
    assert cli.info("declared.png", "--slices", 1)["size"] == [64, 768, 1]
    assert "libsegment:slices" in cli(save_stack("bad.png", "0"), status=1).stderr
    cli("declared.png")
    assert cli.info("declared.segmented.png")["size"] == [64, 64, 12]

    whole = Path(plain).read_bytes()
    late = whole[:-12] + png_chunk(b"tEXt", b"libsegment:slices\x0012") + whole[-12:]
    Path("late.png").write_bytes(late)
    assert cli.info("late.png")["size"] == [64, 64, 12]


def test_a_stack_may_be_taller_than_libpngs_default_limit(cli):
    cli(save("tall.png", np.zeros((1_100_000, 2), np.uint8)), "--slices", 1100)
    assert cli.info("tall.segmented.png")["size"] == [2, 1000, 1100]


def save_folder(pattern="scan/z{}.png"):
    for z, picture in enumerate(stack()):
        save(pattern.format(z, 1000 - 7 * z, 5 * z), picture, format="PNG")


@pytest.mark.parametrize(
    "name", ["z{}.png", "Coupe é {:03}.PNG", "v2_{}_t{}.png", "{2}um.png", "slice.{}"]
)
def test_a_folder_is_one_stack_in_natural_order(cli, name):
    save_folder("scan.1/" + name)
    for clutter in ["Thumbs.db", ".DS_Store", "._z1.png", "notes.txt"]:
        Path("scan.1", clutter).write_text("BMP files are elsewhere")
    save("scan.1/z1.segmented.png", disk())
    save("scan.1/thumbnails/z1.png", disk())
    report = cli.report("scan.1/")
    assert (report["input_hash"], report["size"]) == (hash_of(stack()), [64, 64, 12])
    assert report["output"] == "scan.1.segmented.png"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: Path("scan/z4.png").unlink(), "gap between z3.png and z5.png"),
        (lambda: Path("scan/z1.png").unlink(), "gap between z0.png and z2.png"),
        (lambda: Path("scan/z11.png").write_bytes(b""), "z11.png: the file is empty"),
        (lambda: save("scan/z4.png", disk()[:9]), "z4.png is 64x9"),
        (lambda: save("scan/z4.png", disk().astype("u2")), "z4.png is 64x64 uint16"),
        (lambda: save("scan/z04.bmp", disk()), "the same slice twice"),
        (lambda: save("scan/z4 copy.png", disk()), "z4 copy.png"),
        (lambda: save("scan/overview.png", disk()), "overview.png"),
        (lambda: save_stack("scan/z4.png", "12"), "z4.png is itself a stack"),
    ],
)
def test_a_doubtful_folder_is_refused(cli, damage, cause):
    save_folder()
    damage()
    assert cause in cli("scan", status=1).stderr
    assert not Path("scan.segmented.png").exists()


@pytest.mark.parametrize("names", ["red green blue", "cell1 cell1_mask", "img1 overview"])
def test_unnumbered_names_that_are_no_series_are_refused(cli, names):
    for name in names.split():
        save(f"scan/{name}.png", disk())
    assert "not of one numbered series" in cli("scan", status=1).stderr


def test_slices_may_be_lettered(cli):
    for letter, picture in zip("aBc", stack(3), strict=True):
        save(f"scan/2027_{letter}.png", picture)
    assert cli.report("scan")["input_hash"] == hash_of(stack(3))


def test_an_animated_png_is_refused(cli):
    frames = [Image.fromarray(picture) for picture in stack()]
    frames[0].save("movie.png", save_all=True, append_images=frames[1:])
    assert "movie.png: an animated PNG" in cli("movie.png", status=1).stderr


def test_what_is_no_image_is_named(cli):
    Path("text.png").write_text("hello")
    Path("hollow").mkdir()
    lines = cli("text.png", "absent.png", "hollow", "/dev/zero", "--info", status=1).stderr
    assert lines.splitlines() == [
        "segment-cli: text.png: not a PNG file, or its header is truncated or damaged",
        "segment-cli: absent.png: cannot read: No such file or directory",
        "segment-cli: hollow: the folder holds no slices",
        "segment-cli: /dev/zero: not a regular file",
    ]


@pytest.mark.parametrize("extension", ["png", "jpg", "bmp"])
def test_a_truncated_file_is_refused(cli, extension):
    whole = Path(save(f"whole.{extension}", disk())).read_bytes()
    lengths = [*range(0, len(whole) - 1, 37), len(whole) - 1]
    for length in lengths:
        Path(f"{length}.{extension}").write_bytes(whole[:length])
    run = cli(*(f"{length}.{extension}" for length in lengths), status=1)
    assert run.stdout == ""
    assert len(run.stderr.splitlines()) == len(lengths)


def test_a_header_that_claims_too_much_is_refused(cli):
    png, jpeg, bmp = (Path(save(f"a.{e}", disk())).read_bytes() for e in ("png", "jpg", "bmp"))
    frame = jpeg.index(b"\xff\xc0") + 5
    lies = [
        png[:8] + png_chunk(b"IHDR", struct.pack(">II", 10**6, 10**6) + png[24:29]) + png[33:],
        jpeg[:frame] + struct.pack(">HH", 30000, 30000) + jpeg[frame + 4 :],
        bmp[:18] + struct.pack("<ii", 20000, 20000) + bmp[26:],
        bmp[:18] + struct.pack("<ii", 20000, -20000) + bmp[26:],
    ]
    for lie in lies:
        Path("lie").write_bytes(lie)
        assert "claims more pixels" in cli("lie", status=1).stderr


@pytest.mark.parametrize("find", [bytes.index, bytes.rindex])
def test_an_oversized_huffman_table_is_refused(cli, find):
    jpeg = Path(save("a.jpg", disk(), progressive=True)).read_bytes()
    counts = find(jpeg, b"\xff\xc4") + 5
    Path("a.jpg").write_bytes(jpeg[:counts] + b"\xff" * 16 + jpeg[counts + 16 :])
    assert "Huffman" in cli("a.jpg", status=1).stderr


def test_a_damaged_png_is_never_misread(cli):
    whole = Path(save_stack("whole.png", "12")).read_bytes()
    places = [*range(80), *random.Random(4).sample(range(80, len(whole)), 40)]
    for at in places:
        Path(f"{at}.png").write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
    command = [cli.program, "--info", *(f"{at}.png" for at in places)]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert [json.loads(line) for line in run.stdout.splitlines()] == []
    assert len(run.stderr.splitlines()) == len(places)
