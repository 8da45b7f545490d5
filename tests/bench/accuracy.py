"""Scores libsegment and its peers against true masks, and prints Markdown tables.

DIRECTORY holds a directory for each set, with NAME.EXT beside NAME.mask.EXT.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.segmentation import chan_vese, morphological_chan_vese

from binding import Context
from libsegment._c import FOREGROUNDS
from phantoms import blob_shapes, dice, noisy
from tables import print_header, print_row

# Half of an alloy's area is dark and half is bright, so no rule can tell which is the foreground.
DARK_SETS = ("superalloy",)
WITH_POLARITY = "libsegment, with `--foreground dark` on superalloy"
WRONG_BELOW_DICE = 0.8
NOISES = (0.15, 0.33, 0.7, 1.2)


def otsu(grey):
    return grey > threshold_otsu(grey)


PEERS = {
    "Otsu": otsu,
    "Gaussian of 1 pixel, then Otsu": lambda grey: otsu(ndimage.gaussian_filter(grey, 1)),
    "scikit-image `morphological_chan_vese`": lambda grey: morphological_chan_vese(grey, 36) > 0,
    "scikit-image `chan_vese`": lambda grey: chan_vese(grey) if grey.ndim == 2 else None,
}


def read(path):
    """The samples, whether the last axis is colour, and the spacing."""
    if path.suffix.lower() in (".png", ".jpg", ".jpeg", ".bmp"):
        picture = Image.open(path)
        mode = {"LA": "L", "1": "L", "P": "RGB", "RGBA": "RGB"}.get(picture.mode, picture.mode)
        return np.array(picture.convert(mode)), mode == "RGB", (1, 1, 1)
    if path.suffix.lower() in (".tif", ".tiff"):
        with tifffile.TiffFile(path) as tiff:
            return tiff.asarray(), tiff.series[0].axes.endswith("S"), (1, 1, 1)
    import SimpleITK

    volume = SimpleITK.ReadImage(path)
    return SimpleITK.GetArrayFromImage(volume), False, (*volume.GetSpacing(), 1)[:3]


def pairs_in(folder):
    for mask in sorted(folder.glob("*/*.mask.*")):
        name = mask.name.split(".mask.")[0] + "."
        for image in mask.parent.iterdir():
            if image.name.startswith(name) and not image.name.startswith(name + "mask."):
                yield image, mask


def load_sets(directory, volumes=False):
    """Yields each image's set, samples, whether it has colour, its spacing and its true mask."""
    for path, mask_path in pairs_in(directory):
        image, colour, spacing = read(path)
        if (image.ndim - colour == 3) == volumes:
            truth, is_colour, _ = read(mask_path)
            yield (
                path.parent.name,
                image,
                colour,
                spacing,
                truth.any(-1) if is_colour else truth > 0,
            )


def score(context, directory, peers, volumes=False):
    """Dice by method and set. The peers have no polarity, so they get libsegment's."""
    scores = defaultdict(lambda: defaultdict(list))
    for name, image, colour, spacing, truth in load_sets(directory, volumes):
        polarity = {"foreground": "dark"} if name in DARK_SETS else {}
        for method, options in (("libsegment", {}), (WITH_POLARITY, polarity)):
            mask = context.segment(image, None, colour, spacing, **options)
            scores[method][name].append(dice(mask, truth))
        is_dark = FOREGROUNDS[context.result.foreground] == "dark"
        grey = image[..., :3] @ (0.2125, 0.7154, 0.0721) if colour else image.astype(float)
        for method, peer in peers.items():
            if (mask := peer(grey)) is not None:
                is_mask_dark = np.sum(grey[mask] - grey.mean()) < 0
                scores[method][name].append(dice(mask ^ (is_mask_dark != is_dark), truth))
    return {
        method: {name: np.mean(values) for name, values in sets.items()}
        for method, sets in scores.items()
    }


def print_warning_table(context, directories):
    is_wrong = defaultdict(list)
    for directory in directories:
        for _, image, colour, spacing, truth in load_sets(directory):
            mask = context.segment(image, None, colour, spacing)
            warning = (context.result.doubt or b"none").decode().split(":")[0]
            is_wrong[warning].append(dice(mask, truth) < WRONG_BELOW_DICE)
    print_header("Warning", "Images", f"Dice below {WRONG_BELOW_DICE}")
    for warning, values in sorted(is_wrong.items()):
        print_row(warning, str(len(values)), str(sum(values)))


def print_scores(scores):
    if scores:
        print_header("Method", *scores["libsegment"], "Mean of sets")
    for method, sets in scores.items():
        print_row(
            method, *(f"{value:.3f}" for value in [*sets.values(), np.mean([*sets.values()])])
        )


def print_noise_table(context, seeds):
    print_header("Blobs", "Method", *(f"Noise {noise}" for noise in NOISES))
    gaussian = "Gaussian of 1 pixel, then Otsu"
    for shape, sigma in [((96, 96, 96), 5), ((512, 512), 8)]:
        truths = [blob_shapes(np, shape, sigma, np.random.default_rng(seed)) for seed in seeds]
        for name, method in [("libsegment", context.segment), (gaussian, PEERS[gaussian])]:
            values = [
                [dice(method(noisy(truth, noise)), truth) for truth in truths] for noise in NOISES
            ]
            cells = [f"{np.mean(row):.4f} ({min(row):.4f})" for row in values]
            print_row("x".join(map(str, shape)), name, *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="*", metavar="DIRECTORY")
    parser.add_argument("--quick", action="store_true", help="leave out scikit-image's slow models")
    arguments = parser.parse_args()
    peers = {
        name: peer for name, peer in PEERS.items() if not (arguments.quick and "scikit" in name)
    }
    with Context("auto") as context:
        for directory in arguments.directories:
            for volumes in (False, True):
                print_scores(score(context, directory, peers, volumes))
        if arguments.directories:
            print_warning_table(context, arguments.directories)
        print_noise_table(context, range(100, 110))


if __name__ == "__main__":
    main()
