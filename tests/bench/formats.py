"""Times reading beside each format's usual Python reader, long stacks, and refusals."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import mrcfile
import nibabel
import nrrd
import numpy as np
import SimpleITK
import tifffile
from PIL import Image

from lies import LIES
from specimens import write_specimens
from tables import milliseconds, print_header, print_row, seconds
from workloads import blobs

BUILD = Path(os.environ.get("SEG_BUILD", Path(__file__).parents[2] / "build")).resolve()


def tiff(**keywords):
    return partial(tifffile.imwrite, photometric="minisblack", **keywords)


def save_nifti(path, volume):
    nibabel.Nifti1Image(volume.T, np.eye(4)).to_filename(path)


def save_nrrd(encoding):
    return lambda path, volume: nrrd.write(
        path, volume.T, {"encoding": encoding}, compression_level=6
    )


def save_itk(compresses):
    return lambda path, volume: SimpleITK.WriteImage(
        SimpleITK.GetImageFromArray(volume), path, compresses
    )


def save_picture(shift=0):
    def save(path, volume):
        rows = volume.reshape(-1, volume.shape[-1] * 8)
        Image.fromarray((rows >> shift).astype("u1") if shift else rows).save(path)

    return save


def save_folder(extension, save):
    def save_slices(path, volume):
        Path(path).mkdir()
        for z, picture in enumerate(volume):
            save(f"{path}/{z:05}{extension}", picture)

    return save_slices


def load_picture(path):
    with Image.open(path) as image:
        return np.asarray(image)


# Each takes the samples into memory, where some would by default only map them.
TIFFFILE = "tifffile", partial(tifffile.imread, maxworkers=len(os.sched_getaffinity(0)))
NIBABEL = "nibabel", lambda path: np.asarray(nibabel.load(path, mmap=False).dataobj)
PYNRRD = "pynrrd", nrrd.read
ITK = "SimpleITK", SimpleITK.ReadImage
PILLOW = "Pillow", load_picture
TIFF_FOLDER = "tifffile", lambda path: tifffile.imread(f"{path}/*", ioworkers=None)
PNG_FOLDER = "Pillow", lambda path: np.stack([*map(load_picture, sorted(Path(path).iterdir()))])

FORMATS = {
    "TIFF": (".tif", tiff(metadata=None), TIFFFILE),
    "ImageJ TIFF": (".tif", tiff(imagej=True, metadata={"axes": "ZYX"}), TIFFFILE),
    "OME-TIFF": (".ome.tif", tiff(metadata={"axes": "ZYX"}), TIFFFILE),
    "TIFF, Deflate": (".tif", tiff(compression="zlib", predictor=True), TIFFFILE),
    "TIFF, LZW": (".tif", tiff(compression="lzw"), TIFFFILE),
    "TIFF, Zstandard tiles": (".tif", tiff(compression="zstd", tile=(64, 64)), TIFFFILE),
    "Folder of TIFF": ("", save_folder(".tif", tiff()), TIFF_FOLDER),
    "NIfTI": (".nii", save_nifti, NIBABEL),
    "NIfTI, gzip": (".nii.gz", save_nifti, NIBABEL),
    "NRRD": (".nrrd", save_nrrd("raw"), PYNRRD),
    "NRRD, gzip": (".nrrd", save_nrrd("gzip"), PYNRRD),
    "MetaImage": (".mha", save_itk(False), ITK),
    "MetaImage, zlib": (".mha", save_itk(True), ITK),
    "MRC": (".mrc", mrcfile.write, ("mrcfile", mrcfile.read)),
    ".npy": (".npy", np.save, ("NumPy", np.load)),
    "PGM": (".pgm", save_picture(), PILLOW),
    "PNG": (".png", save_picture(), PILLOW),
    "Folder of PNG": ("", save_folder(".png", lambda p, a: Image.fromarray(a).save(p)), PNG_FOLDER),
    "BMP": (".bmp", save_picture(4), PILLOW),
    "JPEG": (".jpg", save_picture(4), PILLOW),
}
LONG = ["TIFF", "OME-TIFF", "TIFF, Deflate", "Folder of TIFF", "Folder of PNG", "NIfTI, gzip"]


def saved(folder, name, volume):
    extension, save, _ = FORMATS[name]
    save(f"{folder}/a{extension}", volume)
    return f"{folder}/a{extension}"


def our_seconds(path):
    def times(repeats):
        environment = {**os.environ, "SEG_REPEAT": str(repeats)}
        lines = subprocess.check_output([BUILD / "read_file", path], env=environment)
        return [float(line.split()[-1]) for line in lines.splitlines()]

    return statistics.median(times(min(1000, 3 + int(0.5 / times(1)[0]))))


def compare_with_peers(names, seed):
    volumes = [blobs(np, shape, 4, seed) for shape in [(8, 64, 64), (120, 504, 500)]]
    print_header("Format", "Peer", *(f"{v.nbytes / 1e6:.2g} MB" for v in volumes))
    for name in names:
        peer, load = FORMATS[name][2]
        cells = []
        for volume in volumes:
            with tempfile.TemporaryDirectory() as folder:
                path = saved(folder, name, volume)
                load(path)
                ours, theirs = our_seconds(path), seconds(partial(load, path))
            cells.append(f"{milliseconds(ours)} ({theirs / ours:.1f}x)")
        print_row(name, peer, *cells)


def run_cli(*arguments):
    command = [BUILD / "segment-cli", "--device", "cpu", "--force", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def time_long_stacks(names, seed):
    volume = blobs(np, (20000, 64, 64), 4, seed)
    print_header("Format", "Reading 2,000 slices", "20,000", "File to file, 2,000", "20,000")
    for name in names:
        times = []
        for slices in (2000, 20000):
            with tempfile.TemporaryDirectory() as folder:
                path = saved(folder, name, volume[:slices])
                times.append([our_seconds(path), seconds(partial(run_cli, path))])
        cells = [
            (milliseconds(few), f"{milliseconds(many)} ({many / few:.1f}x)")
            for few, many in zip(*times, strict=True)
        ]
        print_row(name, *cells[0], *cells[1])


def time_refusals():
    """GNU time measures the memory, because a child of this process inherits its peak."""
    longest = most = 0
    for name, change, _ in LIES:
        with tempfile.TemporaryDirectory() as folder:
            write_specimens(folder)
            change(Path(folder, name))
            begin = time.perf_counter()
            command = ["time", "-f", "%x %M", BUILD / "segment-cli", name]
            lines = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE).stderr.splitlines()
            longest = max(longest, time.perf_counter() - begin)
        status, kilobytes = map(int, lines[-1].split())
        if status != 1:
            raise SystemExit(f"{name} was not refused")
        most = max(most, kilobytes)
    print(f"\n{len(LIES)} lying files: at most {milliseconds(longest)} and {most / 1e3:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FORMATS, help="rows of the first table")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    compare_with_peers(given.names, given.seed)
    time_long_stacks([name for name in given.names if name in LONG], given.seed)
    time_refusals()


if __name__ == "__main__":
    main()
