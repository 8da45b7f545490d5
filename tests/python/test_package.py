"""The Python package beside segment-cli, which has to agree with it."""

import gc
import pickle
import re
import subprocess
import tracemalloc
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import pytest
import skimage.data
import tifffile

import libsegment
from binding import PROJECT
from libsegment import Seed, _c, _c_io, _parts
from phantoms import ball, noisy

BALL = ball((20, 40, 50), (10, 18, 30), 8)
VOLUME = (1000 + 500 * noisy(BALL, 0.2)).astype(np.uint16)
COLOUR = skimage.data.immunohistochemistry()[:150, :200]
ARRAYS = {"ball": BALL, "half": np.indices(BALL.shape)[2] > 28, "edges": 1.0 - 0.9 * ~BALL}


@pytest.mark.parametrize(
    ("image", "flags", "keywords"),
    [
        (VOLUME, "", {}),
        (COLOUR, "--foreground dark", {"foreground": "dark"}),
        (COLOUR, "--channel 2 --level 100", {"channel": 2, "level": 100}),
        (COLOUR, "--axes zyx --per-slice", {"axes": "zyx", "per_slice": True}),
        (COLOUR, "--phases 3 --local-radius 0", {"phases": 3, "local_radius": 0}),
        (COLOUR, "--channel-weights 1,-1,0", {"channel_weights": [1, -1, 0]}),
        (np.moveaxis(COLOUR, 2, 0), "--axes cyx", {"axes": "cyx"}),
        (VOLUME, "--spacing 1,2,3 --smoothing 2", {"spacing": (3, 2, 1), "smoothing": 2}),
        (VOLUME, "--roi half.npy --clamp :1400", {"roi": ARRAYS["half"], "clamp": (None, 1400)}),
        (VOLUME, "--init disk --energy", {"init": "disk", "energy": True}),
        (VOLUME, "--min-contrast 900", {"min_contrast": 900}),
        (VOLUME, "--init ball.npy --lambda-in 3", {"init": BALL, "lambda_in": 3}),
        (
            VOLUME,
            "--model morph-chan-vese --border zero --max-iterations 2 --clamp 900:1300",
            {"model": "morph-chan-vese", "border": "zero", "max_iterations": 2}
            | {"clamp": (900, 1300)},
        ),
        (
            VOLUME,
            "--model threshold --range 1250: --seed 27,18,10 --seed 34,18,10:2 --keep-apart",
            {"model": "threshold", "range": (1250, np.inf), "keep_apart": True}
            | {"seeds": [(10, 18.2, 26.7), Seed((10, 18, 34), 2)]},
        ),
        (
            VOLUME,
            "--model geodesic --seed 30,18,10 --edge-sigma 1.5 --balloon 2 --iterations 9",
            {"model": "geodesic", "seeds": np.array([[10, 18, 30]]), "edge_sigma": 1.5}
            | {"balloon": 2, "iterations": 9},
        ),
        (
            VOLUME,
            "--model geodesic --seed 30,18,10 --edge-map edges.npy --edge-threshold 0.5",
            {"model": "geodesic", "seeds": (10, 18, 30), "edge_map": ARRAYS["edges"]}
            | {"edge_threshold": 0.5},
        ),
    ],
)
def test_keywords_give_the_report_of_the_command_line(cli, device, image, flags, keywords):
    for name, array in (ARRAYS | {"image": image}).items():
        np.save(name, array)
    report = cli.report("image.npy", *flags.split())
    result = libsegment.segment(image, device=device, **keywords)
    assert np.array_equal(result.mask, np.load("image.segmented.npy").reshape(result.mask.shape))
    assert libsegment.hash_of(image, axes=keywords.get("axes")) == report["input_hash"]
    shared = "mask_hash model revision iterations stop foreground_voxels roi_voxels fraction volume"
    for field in f"{shared} unit objects noise contrast energy warnings".split():
        assert getattr(result, field) == report.get(field), field
    assert result.phases == [(phase["count"], phase["mean"]) for phase in report["phases"]]
    assert result.device == device
    for name in result.options.keys() - {"axes", "spacing", "init", "seeds"}:
        np.testing.assert_equal(result.options[name], report["options"][name], name)
    assert pickle.loads(pickle.dumps(result)).mask_hash == result.mask_hash


def test_a_mask_selects_voxels():
    assert VOLUME[libsegment.segment(VOLUME).mask].mean() == pytest.approx(1500, abs=10)


@pytest.mark.parametrize("model", ["chan-vese", "morph-chan-vese"])
def test_any_layout_goes_in_without_a_copy(device, model):
    large = np.tile(VOLUME, (2, 4, 4)).astype(np.float64)
    odd = np.frombuffer(b"\0" + large.tobytes(), offset=1).reshape(large.shape)
    wide = np.broadcast_to(large[10], large.shape)
    for view in [large[::-1, ::2, ::-1], large.T, large.transpose(1, 0, 2), odd, wide]:
        expected = libsegment.segment(view.copy(), model=model).mask
        tracemalloc.start()
        mask = libsegment.segment(view, model=model, device=device).mask
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2 * mask.size
        assert np.array_equal(mask, expected)


@pytest.mark.parametrize("kind", [">u2", ">f4", "f2", "g", "q", "?", list])
def test_other_types(kind):
    image = BALL.tolist() if kind is list else (BALL * 77).astype(kind)
    assert np.array_equal(libsegment.segment(image).mask, BALL)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"image": np.zeros(5)}, "2D or 3D"),
        ({"image": np.zeros((2, 5, 20, 20))}, "axes"),
        ({"image": np.zeros((0, 5))}, "image is empty"),
        ({"image": np.zeros((5, 5), complex)}, "real numbers"),
        ({"image": "cells.png"}, "libsegment.read"),
        ({"image": np.ma.masked_less(VOLUME, 1000)}, "roi"),
        ({"image": list(np.ma.masked_less(VOLUME, 1000))}, "masked array"),
        ({"image": VOLUME[:2], "channel": 0}, 'pass axes="cyx"'),
        ({"image": VOLUME[:2], "channel_weights": [1]}, 'pass axes="cyx"'),
        ({"smooth": 1}, "'smooth'"),
        ({"model": "snake"}, "chan-vese, geodesic"),
        ({"axes": "xyz"}, "axes must be y and then x"),
        ({"axes": "tyx"}, "time points"),
        ({"channel": 1}, "no channel 1"),
        ({"spacing": (1, 1)}, "spacing has 2 numbers"),
        ({"spacing": (0, 1, 1)}, "spacing must be positive"),
        ({"roi": BALL[0]}, "roi has the shape (40, 50)"),
        ({"init": "ball.npy"}, "init must be one of"),
        ({"iterations": 2**32 + 1}, "iterations must lie in"),
        ({"iterations": -1}, "iterations is negative"),
        ({"iterations": 1.5}, "iterations must be a whole number"),
        ({"iterations": 1, "max_iterations": 2}, "exclude each other"),
        ({"smoothing": -1}, "smoothing is negative"),
        ({"level": np.nan}, "level is NaN"),
        ({"level": "3"}, "level must be a number"),
        ({"clamp": 3}, "clamp must be (low, high)"),
        ({"range": (1, 2)}, "only the model threshold"),
        ({"seeds": []}, "seeds is empty"),
        ({"seeds": [(1, 2)]}, "no position in an image of 3 axes"),
        ({"seeds": [(30, 2, 1)]}, "x comes first"),
        ({"seeds": [(2**64, 2, 1)]}, "outside the image"),
        ({"threads": 0}, "threads must lie in"),
        ({"device": "gpu"}, "device must be"),
    ],
)
def test_a_bad_argument_is_named(keywords, cause):
    with pytest.raises((ValueError, TypeError), match=re.escape(cause)):
        libsegment.segment(**{"image": VOLUME} | keywords)


def test_channel_0_is_accepted_where_the_axes_are_unambiguous():
    for image, axes in [(VOLUME[0], None), (VOLUME[:1], None), (VOLUME[:2], "zyx")]:
        assert libsegment.segment(image, axes=axes, channel=0).mask.shape == image.shape
    assert libsegment.segment(VOLUME[:2], axes="cyx", channel=0).mask.shape == VOLUME.shape[1:]


def test_a_missing_gpu_is_an_error():
    with pytest.raises(libsegment.DeviceError, match="GPU"):
        libsegment.segment(VOLUME, device="cuda:99")


def test_steps_and_drawing(device):
    image = np.zeros((30, 90), np.uint8)
    image[5:25, 5:50] = image[5:25, 60:80] = 9
    with libsegment.Evolution(image, seeds=(10, 10), device=device) as evolution:
        assert evolution.step(3)
        early = evolution.result()
        evolution.add_barriers([(y, 30) for y in range(30)])
        assert not evolution.step()
        evolution.add_seeds(Seed((10, 70), 2))
        evolution.step()
        image[:, 30:50] = 0
        assert np.array_equal(evolution.result().mask, image > 0)
    assert (early.stop, early.iterations) == ("running", 3)
    assert early.mask.sum() == early.foreground_voxels < 200
    with pytest.raises(ValueError, match="has ended"):
        evolution.step()


def test_a_mask_overlays_the_file_that_it_came_from(cli):
    affine = np.array([[0, -2, 0, 7], [0.5, 0, 0, 8], [0, 0, 3, 9], [0, 0, 0, 1]])
    nibabel.save(nibabel.Nifti1Image(VOLUME.T, affine), "scan.nii.gz")
    image = libsegment.read("scan.nii.gz")
    assert (image.axes, image.spacing, image.origin) == ("zyx", (3, 2, 0.5), (-7, -8, 9))
    assert image.direction["y"] == (1, 0, 0)
    result = libsegment.segment(image)
    assert result.volume == 3 * result.foreground_voxels
    libsegment.write(Path("mask.nii.gz"), result.mask, like=image)
    cli("scan.nii.gz")
    assert Path("mask.nii.gz").read_bytes() == Path("scan.segmented.nii.gz").read_bytes()
    assert libsegment.segment(image, roi=libsegment.read("mask.nii.gz")).roi_voxels > 0
    libsegment.write("other.nrrd", result.mask, spacing=(1, 2, 3), unit="um")
    other = libsegment.read("other.nrrd")
    assert (other.spacing, other.unit) == ((1, 2, 3), "um")
    with pytest.raises(ValueError, match="roi has another spacing"):
        libsegment.segment(image, roi=other)


def test_a_mapped_file_is_not_loaded(cli):
    np.save("a.npy", VOLUME)
    image = libsegment.read("a.npy", mapped=True)
    assert libsegment.segment(image).mask_hash == libsegment.segment(VOLUME).mask_hash
    np.load("a.npy", "r+")[3, 4, 5] = 7
    assert (image.array[3, 4, 5], image.array.flags.writeable) == (7, False)


def test_frames_and_channels(cli):
    stored = np.random.default_rng(1).integers(0, 9, (2, 5, 3, 20, 30), np.uint8)
    tifffile.imwrite("movie.tif", stored, imagej=True, metadata={"axes": "TZCYX"})
    movie = libsegment.read("movie.tif")
    assert movie.axes == "tzyxc"
    with pytest.raises(ValueError, match="frames"):
        libsegment.segment(movie)
    masks = np.stack([libsegment.segment(frame, level=4).mask for frame in movie.frames])
    libsegment.write("masks.tif", masks, like=movie)
    cli("movie.tif", "--level", 4)
    assert Path("masks.tif").read_bytes() == Path("movie.segmented.tif").read_bytes()
    last = movie.frames[1].array
    del movie
    gc.collect()
    assert np.array_equal(last, np.moveaxis(stored[1], 1, -1))


def test_labels_keep_their_values_and_bad_files_are_named(cli):
    labels = np.arange(600).reshape(20, 30)
    libsegment.write("labels.png", labels)
    assert np.array_equal(libsegment.read("labels.png"), labels)
    libsegment.write("labels.mrc", (labels % 256).astype(np.uint8))
    assert np.array_equal(mrcfile.read("labels.mrc").squeeze(), labels % 256)
    with pytest.raises(ValueError, match="labels must be"):
        libsegment.write("labels.png", -labels)
    with pytest.raises(FileNotFoundError):
        libsegment.read("absent.png")
    Path("text.png").write_text("no picture")
    with pytest.raises(OSError, match=r"text\.png: not a PNG"):
        libsegment.read("text.png")


def test_a_large_tiff_is_the_same_on_any_number_of_threads(tmp_path):
    mask = np.indices((23, 701, 600), np.uint16).sum(0, np.uint16) % 97 < 40
    for threads in (1, 3):
        libsegment.write(tmp_path / f"{threads}.tif", mask, threads=threads)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "1.tif") > 0, mask)
    assert (tmp_path / "1.tif").read_bytes() == (tmp_path / "3.tif").read_bytes()
    with pytest.raises(ValueError, match="threads"):
        libsegment.write(tmp_path / "0.tif", mask, threads=0)


def test_objects_write_the_files_of_the_command_line(cli):
    nibabel.save(nibabel.Nifti1Image(VOLUME.T, np.diag([1, 2, 3, 1])), "scan.nii")
    files = {"labels": "l.nii", "distance": "d.nii", "contours": "c.svg", "mesh": "m.stl"}
    files["preview"] = "p.png"
    cli("scan.nii", "--split", *(f"--{option}=cli/{name}" for option, name in files.items()))
    image = libsegment.read("scan.nii")
    objects = libsegment.Objects(libsegment.segment(image), split=True, image=image)
    libsegment.write("l.nii", objects.labels(), like=image)
    libsegment.write("d.nii", objects.distance(), like=image)
    objects.write_outlines("c.svg")
    objects.write_mesh("m.stl", like=image)
    objects.write_preview("p.png", image)
    for name in files.values():
        assert Path(name).read_bytes() == Path("cli", name).read_bytes()


def test_the_structures_are_those_of_the_headers(tmp_path):
    names = {_c.Image: "image", _c.ContextOptions: "context_options", _c.Seed: "seed"}
    names |= {_c.Options: "options", _c.Result: "result", _c_io.Geometry: "geometry"}
    names |= {_c_io.Series: "series", _c_io.ReadOptions: "read_options", _c_io.Error: "io_error"}
    names |= {_c.ObjectOptions: "object_options", _c.Objects: "objects", _c.Table: "table"}
    names |= {_c.Measurement: "measurement", _c.Intensity: "intensity", _c.Ring: "ring"}
    names |= {_c.Outlines: "outlines", _c.Mesh: "mesh", _parts.Extents: "extents"}
    names |= {_parts.Order: "order", _parts.Needs: "part_needs", _parts.Memory: "part_memory"}
    claims = [f"sizeof(seg_{name}) == {len(bytes(kind()))}" for kind, name in names.items()]
    for kind, name in names.items():
        for field, _ in kind._fields_:
            claims.append(f"offsetof(seg_{name}, {field}) == {getattr(kind, field).offset}")
    source = "#include <segment/io.h>\n#include <segment/parts.h>\n"
    source += "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    command = ["cc", "-fsyntax-only", "-xc", "-I", PROJECT / "include", "-"]
    check = subprocess.run(command, input=source, text=True, capture_output=True)
    assert check.returncode == 0, check.stderr
