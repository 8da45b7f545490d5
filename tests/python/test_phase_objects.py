"""The objects of a mask of phases, against a reference in NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import libsegment
from libsegment import Objects


def make_phases(seed):
    """Returns a mask of 4 phases, a region of interest and a spacing."""
    random = np.random.default_rng(seed)
    shape = (30, 33) if seed % 2 else (6, 12, 14)
    field = ndimage.gaussian_filter(random.random((4, *shape)), seed % 3 / 2, axes=(-2, -1))
    roi = random.random(shape) > random.choice([0, 0.1, 0.4])
    spacing = random.choice([1, 1, 0.5, 4], len(shape))
    return (field.argmax(axis=0) * roi).astype(np.uint8), roi, spacing


def label_phases(phases, valid, connectivity=1):
    return measure.label((phases + 1) * valid, connectivity=connectivity)


def reassign_reference(phases, valid, is_kept, labels, spacing):
    """Returns the phases and the voxels that have one, after rounds of simultaneous votes."""
    phases, is_decided = phases.copy(), is_kept[labels] & valid
    while True:
        areas = np.zeros((labels.max() + 1, 4))
        for axis, side in enumerate(spacing):
            for step in (1, -1):
                label, phase, decided = (
                    np.moveaxis(array, axis, 0)[::step] for array in (labels, phases, is_decided)
                )
                votes = ~decided[1:] & (label[1:] > 0) & decided[:-1]
                np.add.at(areas, (label[1:][votes], phase[:-1][votes]), 1 / side)
        is_reassigned = areas.any(axis=1)[labels]
        if not is_reassigned.any():
            return phases * is_decided, is_decided
        phases[is_reassigned] = areas.argmax(axis=1)[labels][is_reassigned]
        is_decided |= is_reassigned


@pytest.mark.parametrize("seed", range(36))
def test_objects_match_the_reference(seed):
    phases, roi, spacing = make_phases(seed)
    min_size, largest = [(0, None), (3, None), (12, None), (0, 5), (4, 2)][seed % 5]
    connectivity = 1 + seed // 18
    labels = label_phases(phases, roi, connectivity)
    sizes = np.bincount(labels.ravel())
    is_kept = sizes >= min_size
    grains = np.unique(labels[phases > 0])
    if largest:
        is_kept[grains[np.argsort(-sizes[grains], kind="stable")[largest:]]] = False
    expected, has_phase = reassign_reference(phases, roi, is_kept, labels, spacing)
    options = {"min_size": min_size, "largest": largest, "connectivity": connectivity}
    objects = Objects(phases, phases=4, roi=roi, spacing=spacing, **options)
    assert np.array_equal(objects.mask(), expected)
    assert np.array_equal(objects.labels(), label_phases(expected, has_phase, connectivity))
    table = objects.measure()
    assert np.array_equal(np.r_[0, table["value"]][objects.labels()], expected)
    assert np.array_equal(table["voxels"], np.bincount(objects.labels().ravel())[1:])
    assert np.all(table["voxels"] >= min_size)


@pytest.mark.parametrize("seed", range(6))
def test_phase_0_is_background_for_geometry_and_split(seed):
    phases, roi, spacing = make_phases(seed)
    actual = Objects(phases, phases=4, roi=roi, spacing=spacing, split=True)
    expected = Objects(phases, spacing=spacing, split=True)
    grain_labels = np.r_[0, 1 + np.flatnonzero(actual.measure()["value"])]
    assert np.array_equal(actual.labels() * (phases > 0), grain_labels[expected.labels()])
    assert np.array_equal(actual.distance(), expected.distance())
    assert np.array_equal(actual.mesh().vertices, expected.mesh().vertices)
    assert np.array_equal(actual.mesh().labels, grain_labels[expected.mesh().labels])
    outline_labels = [grain_labels[outline.label] for outline in expected.outlines()]
    assert [outline.label for outline in actual.outlines()] == outline_labels
    blank = np.zeros_like(phases)
    assert np.array_equal(*(each.preview(blank).any(axis=-1) for each in (actual, expected)))


def test_split_objects_stay_apart_when_one_absorbs_a_grain():
    y, x = np.indices((40, 64))
    phases = 2 * (np.minimum(np.hypot(y - 20, x - 20), np.hypot(y - 20, x - 44)) < 14)
    phases[30, 20] = 1
    objects = Objects(phases, phases=3, split=True, min_size=5)
    assert objects.measure()["value"].tolist() == [0, 2, 2]
    assert objects.labels()[30, 20] == objects.labels()[20, 20] != objects.labels()[20, 44]


def test_image_excludes_nan_from_phase_0():
    image = np.array([[0, np.nan, 0, 1, 2]])
    objects = Objects(np.array([[0, 0, 0, 1, 2]]), phases=3, image=image)
    assert objects.labels().tolist() == [[1, 0, 2, 3, 4]]


def test_value_beyond_phases_is_rejected():
    with pytest.raises(ValueError, match="value 3, but phases = 3"):
        Objects(np.array([[0, 3]]), phases=3)
    with pytest.raises(ValueError, match="phases is 9"):
        Objects(np.array([[0, 3]]), phases=9)


BANDS = np.repeat(np.arange(3), 20) * np.ones((40, 1), int)
BAND_IMAGE = 50.0 * BANDS + np.random.default_rng(0).random(BANDS.shape)


@pytest.mark.parametrize("selection", [0, np.int64(1), (2, 0), np.array([1, 2])])
def test_select_phase_gives_a_binary_mask(selection):
    result = libsegment.segment(BAND_IMAGE, select_phase=selection, phases=3)
    assert result.mask.dtype == bool
    assert np.array_equal(result.mask, np.isin(BANDS, selection))
    assert result.options["phases"] == 3
    assert result.options["select_phase"] == np.unique(selection).tolist()
    assert set(Objects(result).measure()["value"]) == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select_phase": 0}, "select_phase=0 needs phases of 3 or more"),
        ({"select_phase": [0, 40], "phases": 3}, r"\[0, 40\] is out of range for phases=3"),
        ({"select_phase": [], "phases": 3}, "is empty"),
        ({"select_phase": -1, "phases": 3}, "select_phase is negative"),
    ],
)
def test_invalid_select_phase_is_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        libsegment.segment(BAND_IMAGE, **options)
