"""Masks that users have stored. A hash here never changes: a new revision gets new ones."""

import re

import numpy as np
import pytest

import libsegment
from binding import PROJECT

GOLDEN = {
    ("chan-vese", 2): {
        "2D": "faf6ee9df875abd924b60a6741b8dc14",
        "3D": "a53388021883aaf59822df1eaf2dc474",
        "float in a region": "d205922b40a1f2e99d9bc74b8fc29c2c",
        "seeds apart": "ee49efbe9b15d15d950a08bde907fd08",
        "colour": "53deaa021fe08e74a5a9d25c7274396f",
        "phases": "01b28a9cfd34330694da256ca44f8d59",
    },
    ("morph-chan-vese", 1): {
        "2D": "3ec1a308635374a705b0a253c8e1a672",
        "3D": "d824b0b979779a5cb1d93c9f9990b164",
        "float in a region": "8754e4574003333ef792460bfda846ea",
        "seeds apart": "3b64a77e79d972915d9229e4bc912086",
        "checkerboard": "5b55d92a5b0a63bdb0ac070e7495c229",
    },
    ("threshold", 1): {
        "2D": "a88be37f3bd71bbf1eb457b7b57e21da",
        "3D": "9905276998abfbc0df3c4252aeda4932",
        "float in a region": "ed4e753bb1b487c3bbdee692a9c06ee0",
        "seeds apart": "edc8d79f868dfeef2247d2e41bb24288",
        "range": "bf61e0062ed578e7323eab0115c14036",
    },
    ("geodesic", 1): {
        "2D": "3786e02c0697ce8211790daeba0373ef",
        "3D": "11b6a4e0fc3f6aca7ce4dd35d146d313",
        "float in a region": "56edbb28779c78248e25610b4e3c0140",
        "seeds apart": "451d9957d0a84f4ce6aa7487527eba06",
        "balloon": "d45089b7196f6749a2b16683e9714e59",
    },
}


def scene(*shape, salt=0):
    """Balls on a slope, in noise. Integers alone, so that no library's release changes it."""
    places = np.indices(shape)
    noise = np.arange(salt, salt + places[0].size, dtype=np.uint64).reshape(shape)
    for _ in range(2):
        noise = noise * 0x9E3779B97F4A7C15
        noise ^= noise >> 32
    distances = sum((places + 3 * salt) % 31 * ((places + 3 * salt) % 31 - 30) + 225)
    return (40 + 90 * (distances < 130) + places[-1] // 3 + (noise % 70).astype(int)).astype("u1")


FLAT, DEEP = scene(90, 131), scene(37, 50, 70)
SEEDS = [(15, 15, 15), (15, 15, 46)]
SEEDED = ("threshold", "geodesic")
SHARED = {
    "2D": (FLAT, {}),
    "3D": (DEEP.astype(np.uint16) * 201, {"spacing": (2, 1, 1)}),
    "float in a region": (FLAT.astype(np.float32) / 7 - 9, {"roi": np.tri(90, 131, 4, bool)}),
    "seeds apart": (DEEP, {"seeds": SEEDS, "keep_apart": True}),
}
COLOUR = np.stack([scene(90, 131, salt=salt) for salt in (0, 1, 4)], axis=-1)
OWN = {
    "chan-vese": {"colour": (COLOUR, {"axes": "yxc"}), "phases": (FLAT, {"phases": 3})},
    "morph-chan-vese": {"checkerboard": (DEEP, {"init": "checkerboard", "border": "zero"})},
    "threshold": {"range": (DEEP, {"seeds": SEEDS, "range": (120, 255), "smoothing": 0})},
    "geodesic": {"balloon": (FLAT, {"balloon": 1.5, "smoothing": 2, "edge_sigma": 1.5})},
}


def results_of(model, device):
    found = {}
    for name, (image, options) in (SHARED | OWN[model]).items():
        needed = {"seeds": [SEEDS[0][: image.ndim]]} if model in SEEDED else {}
        found[name] = libsegment.segment(image, model=model, device=device, **needed | options)
    return found


@pytest.mark.parametrize("model", OWN)
def test_a_revision_keeps_its_masks(model, device):
    results = results_of(model, device)
    assert all(0.001 < result.fraction < 0.99 for result in results.values())
    hashes = {name: result.mask_hash for name, result in results.items()}
    assert hashes == GOLDEN[model, results["2D"].revision]


@pytest.mark.parametrize(("model", "revision"), GOLDEN)
def test_the_changelog_has_each_revision(model, revision):
    changelog = (PROJECT / "CHANGELOG.md").read_text()
    assert re.search(rf"`{model}`[^.]*, revision {revision}\b", changelog)


def test_every_model_has_hashes():
    assert set(OWN) == set(libsegment._c.MODELS)
