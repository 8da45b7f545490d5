"""Runs the libFuzzer targets, from seeds that other programs' writers make."""

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tifffile

from specimens import SKYSCAN_LOG, make_exif, write_specimens

# The program, the name that an input is saved under, and the specimens that it starts from.
TARGETS = {
    "bmp": ("file", "input.bmp", "*.bmp"),
    "imagej": ("description", "input.tif", "imagej*.tif shaped*.tif"),
    "metadata": ("metadata", "", ""),
    "metaimage": ("file", "input.mha", "*.mha *.mhd"),
    "mrc": ("file", "input.mrc", "*.mrc *.mrc.gz"),
    "names": ("names", "", ""),
    "nifti": ("file", "pair.hdr", "*.nii *.nii.gz *.hdr"),
    "npy": ("file", "input.npy", "*.npy"),
    "nrrd": ("file", "input.nrrd", "*.nrrd *.nhdr"),
    "ome": ("description", "input.tif", "*.ome.tif"),
    "ome-companion": ("file", "input.ome", "*.companion.ome"),
    "pnm": ("file", "input.pnm", "*.p?m"),
    "tiff": ("file", "input.tif", "*.tif"),
}
NAMES = [
    [f"z{z}.png" for z in range(8, 12)],
    [f"a_t{t:03}_z{z}_ch{c}.TIF" for t in (1, 2) for z in (0, 5) for c in (0, 1)],
    ["slice_a.bmp", "slice_B.bmp"],
]
# A claim of more than this fails as it would on a machine short of memory.
SANITIZER = "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=32"


def seeds_of(name, specimens):
    program, _, patterns = TARGETS[name]
    paths = sorted(path for pattern in patterns.split() for path in specimens.glob(pattern))
    if program == "names":
        return ["\n".join(names).encode() for names in NAMES]
    if program == "metadata":
        return [SKYSCAN_LOG.encode(), *(make_exif(6, order).tobytes()[6:] for order in "<>")]
    if program == "description":
        return [tifffile.tiffcomment(path).encode() for path in paths]
    return [path.read_bytes() for path in paths]


def fuzz(name, given):
    program, file, _ = TARGETS[name]
    findings = given.build / "findings"
    findings.mkdir(exist_ok=True)
    # In memory, since each input is a file. The specimens are there for headers to refer to.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        folder = Path(scratch)
        write_specimens(folder)
        (folder / "corpus").mkdir()
        for index, seed in enumerate(seeds_of(name, folder)):
            (folder / "corpus" / str(index)).write_bytes(seed)
        length = f"-max_total_time={given.seconds}" if given.seconds else "-runs=10000"
        options = [length, f"-seed={given.seed}", "-timeout=10", "-max_len=8192"]
        run = subprocess.run(
            [
                given.build / f"fuzz_{program}",
                *options,
                f"-artifact_prefix={findings}/{name}-",
                "corpus",
            ],
            cwd=folder,
            env={**os.environ, "SEG_FUZZ_FILE": file, "ASAN_OPTIONS": SANITIZER},
            capture_output=True,
            text=True,
            errors="replace",
        )
    lines = [line for line in run.stderr.splitlines() if "failed to allocate" not in line]
    shown = lines[-60:] if run.returncode else [line for line in lines if "\tDONE" in line]
    print(f"{name}:", "\n".join(shown), flush=True)
    return run.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, help="for each target; default: 10,000 inputs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    given = parser.parse_intermixed_args()
    with ThreadPoolExecutor(given.jobs) as pool:
        if not all(list(pool.map(lambda name: fuzz(name, given), given.targets))):
            raise SystemExit(f"The inputs that failed are in {given.build}/findings.")


if __name__ == "__main__":
    main()
