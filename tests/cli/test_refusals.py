"""What cannot be read is refused in one line that names the file and the cause."""

import json
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from lies import LIES, at
from pictures import disk, files
from specimens import VOLUME, write_specimens


def refusal(cli, name, *options):
    before = files()
    run = cli(name, *options, status=1)
    (line,) = run.stderr.splitlines()
    assert line.startswith(f"segment-cli: {name}: ")
    assert (run.stdout, files()) == ("", before)
    return line


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specimens")
    write_specimens(folder)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def specimens(cli, originals):
    for name, content in originals.items():
        Path(name).write_bytes(content)
    return originals


def test_a_truncated_file_is_refused_unless_it_lost_nothing(cli, subtests):
    for path in write_specimens("."):
        whole, expected = path.read_bytes(), cli.info(path)
        if b"byte skip: -1" in whole:  # its samples are whatever comes last
            continue
        last = len(whole) - (7 if whole.isascii() else 1)  # a number's end may be cut unnoticed
        lengths = sorted({*range(0, last, len(whole) // 30 + 1), last})
        names = [f"{length}.{path}" for length in lengths]
        for name, length in zip(names, lengths, strict=True):
            Path(name).write_bytes(whole[:length])
        run = subprocess.run([cli.program, "--info", *names], capture_output=True, text=True)
        with subtests.test(path.name):
            read = [json.loads(line) for line in run.stdout.splitlines()]
            refused = [line.split(": ")[1] for line in run.stderr.splitlines()]
            assert sorted(refused + [line["input"] for line in read]) == sorted(names)
            assert len(refused) > len(read)
            for line in read:
                assert {**line, "input": path.name} == expected, line["input"]


@pytest.mark.parametrize(
    ("header", "samples"),
    [
        ("pair.hdr", "pair.img"),
        ("detached.nhdr", "detached.raw"),
        ("apart.mhd", "apart.zraw"),
        ("part0.ome.tif", "part1.ome.tif"),
    ],
)
def test_a_second_file_is_named_and_never_overwritten(cli, specimens, header, samples):
    Path("link.tif").symlink_to(samples)
    assert "is read by this run" in cli(header, "-o", "link.tif", status=2).stderr
    Path(samples).write_bytes(specimens[samples][:-30])
    assert samples in refusal(cli, header)
    Path(samples).unlink()
    assert f"{samples}: cannot read" in refusal(cli, header)


@pytest.mark.parametrize(("name", "change", "cause"), LIES)
def test_a_lying_header_is_refused(cli, specimens, name, change, cause):
    change(Path(name))
    assert cause in refusal(cli, name)


def test_a_damaged_deflate_strip_is_never_misread(cli):
    tifffile.imwrite("a.tif", disk(), compression="zlib")
    with tifffile.TiffFile("a.tif") as tiff:
        (begin,) = tiff.pages[0].dataoffsets
    whole = Path("a.tif").read_bytes()
    places = range(begin, len(whole), 11)
    for place in places:
        Path(f"{place}.tif").write_bytes(whole)
        at(place, "B", whole[place] ^ 1)(Path(f"{place}.tif"))
    assert cli("--info", *(f"{place}.tif" for place in places), status=1).stdout == ""


def test_pages_of_different_images_are_refused(cli):
    with tifffile.TiffWriter("a.tif") as writer:
        writer.write(VOLUME[0, 0, ..., 0], metadata=None)
        writer.write(VOLUME[0, 0, :2, :, 0], metadata=None)
    assert "page 2 is 5x2" in refusal(cli, "a.tif")
    with tifffile.TiffWriter("a.ome.tif") as writer:
        for picture in VOLUME.squeeze():
            writer.write(picture)
    assert "3 separate images" in refusal(cli, "a.ome.tif")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("IM0001", bytes(128) + b"DICM", "DICOM dcm2niix"),
        ("a.tif", b"II*\0" + bytes(124) + b"DICM", "DICOM dcm2niix"),
        ("a.dat", b"\x89HDF\r\n\x1a\n", "HDF5 h5py"),
        ("a.ims", b"\x89HDF\r\n\x1a\n", "Imaris bfconvert"),
        ("a.tif", b"ZISRAWFILE", "CZI bfconvert"),
        ("a.ND2", b"?", "Nikon bfconvert"),
        ("a.lif", b"p", "Leica bfconvert"),
        ("a.raw", b"1234", ".mhd"),
        ("a.zarr/zarr.json", b"{}", "Zarr numpy.save"),
        ("a.zarr/.zarray", b"{}", "Zarr numpy.save"),
        ("series/1.2.840.1", bytes(128) + b"DICM", "DICOM dcm2niix"),
    ],
)
def test_a_foreign_format_is_named_with_a_way_out(cli, name, content, words):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    line = refusal(cli, Path(name).parts[0])
    assert all(word in line for word in words.split()), line


def test_a_vendors_tiff_is_not_taken_for_slices(cli):
    lsm = [(34412, "B", 8, bytes(8), True)]
    tifffile.imwrite("a.lsm", VOLUME.squeeze(), photometric=1, metadata=None, extratags=lsm)
    assert "Zeiss LSM is not supported" in refusal(cli, "a.lsm")


@pytest.mark.parametrize("extension", ["tif", "nii.gz", "hdr", "nhdr", "mhd", "mrc", "npy"])
def test_a_failed_write_leaves_nothing(cli, extension):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    run = cli(cli.sample, "-o", f"mask.{extension}", status=1, preexec_fn=limit_file_size)
    assert "File too large" in run.stderr
    assert files() == {}


def test_a_header_does_not_take_another_files_samples(cli):
    np.save("a.npy", VOLUME.squeeze())
    Path("mask.img").write_text("someone's")
    assert "mask.img exists" in refusal(cli, "a.npy", "-o", "mask.hdr")
