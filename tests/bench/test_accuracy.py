"""The default model keeps its lead on real images."""

import numpy as np

from accuracy import PEERS, WITH_POLARITY, load_sets, score
from binding import Context
from phantoms import dice


def test_no_set_falls_behind_a_threshold(data):
    thresholds = {name: peer for name, peer in PEERS.items() if "Otsu" in name}
    with Context("cpu") as context:
        scores = score(context, data / "truth", thresholds)
    ours = scores[WITH_POLARITY]
    assert np.mean([*ours.values()]) >= 0.865
    for peer in thresholds:
        assert all(ours[name] >= theirs - 0.01 for name, theirs in scores[peer].items())


def test_flipped_and_transposed_images_give_the_same_mask(data):
    with Context("cpu") as context:
        for _, image, colour, _, _ in load_sets(data / "truth"):
            expected = context.segment(image, colour=colour) > 0
            for transform in (np.fliplr, np.flipud, lambda array: array.swapaxes(0, 1)):
                mask = context.segment(transform(image), colour=colour)
                assert dice(mask, transform(expected)) > 0.98
