"""What each model is asked to do with a case, and the peers' ways of doing it."""

from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from workloads import on_host

ITERATIONS = 50  # even, so that the peers' global order of smoothing operators is kept
STARTS = ("threshold", "checkerboard", "seed")
ONE_STEP_PEERS = SPLIT, LABEL = ("Gaussian, Otsu", "Threshold, label")


@dataclass
class Job:
    options: dict  # as the Python package takes them, without the start
    start_name: str = ""
    start: object = None
    peers: dict = field(default_factory=dict)  # functions of the iterations, which return a mask
    reference: str = ""  # the peer whose mask has to be ours


def modules_of(device):
    names = ("numpy", "skimage") if device == "cpu" else ("cupy", "cucim.skimage")
    return import_module(names[0]), import_module(f"{names[1]}.segmentation")


@dataclass
class Peers:
    """scikit-image and SciPy, or cuCIM and CuPy."""

    name: str
    segmentation: object
    filters: object
    ndimage: object
    image: object

    @classmethod
    def of(cls, case):
        if case.xp is np:
            name, prefix, ndimage, image = "scikit-image", "skimage", "scipy.ndimage", case.grey
        else:  # cuCIM fails on integers
            name, prefix, ndimage = "cuCIM", "cucim.skimage", "cupyx.scipy.ndimage"
            image = case.grey.astype("float32", order="C")
        modules = [f"{prefix}.segmentation", f"{prefix}.filters", ndimage]
        return cls(name, *map(import_module, modules), image)


def chan_vese(case):
    peers = Peers.of(case)

    def split(_):
        smooth = peers.ndimage.gaussian_filter(peers.image, 1)
        return smooth > peers.filters.threshold_otsu(smooth)

    def level_set(iterations):
        return peers.segmentation.chan_vese(peers.image, tol=0, max_num_iter=iterations)

    level_sets = {peers.name: level_set} if peers.image.ndim == 2 else {}
    yield Job({"model": "chan-vese"}, peers={SPLIT: split} | level_sets)


def clesperanto_snake(image, start):
    pushed = []

    def snake(iterations):
        """It waits for each iteration's means, which leaves only the last one uncounted."""
        import pyclesperanto as cle

        if not pushed:
            cle.select_backend("cuda")
            pushed.extend([cle.push(on_host(image)), cle.push(on_host(start).astype(np.uint8))])
        return cle.morphological_chan_vese(pushed[0], cle.copy(pushed[1]), iterations)

    return snake


def morph_chan_vese(case):
    peers = Peers.of(case)
    options = {"model": "morph-chan-vese", "iterations": ITERATIONS, "border": "zero"}
    for name in STARTS if case.every_start else STARTS[:1]:
        job = Job(options, name, start := case.start(name))
        job.peers[peers.name] = lambda iterations, start=start: (
            peers.segmentation.morphological_chan_vese(peers.image, iterations, start)
        )
        if case.xp is not np:
            job.peers["pyclesperanto"] = clesperanto_snake(peers.image, start)
        elif peers.image.dtype.kind != "f":
            job.reference = peers.name
        yield job


def geodesic(case):
    """Each side makes its own edge map."""
    peers = Peers.of(case)
    options = {"model": "geodesic", "iterations": ITERATIONS, "smoothing": 1, "border": "zero"}
    has_both = case.every_start and case.grey.size <= 512**3
    for name, balloon in [("seed", 1), ("threshold", 0)][: 1 + has_both]:
        start = case.start(name)

        def snake(iterations, start=start, balloon=balloon):
            scaled = peers.image / np.float32(case.divide)
            edges = peers.segmentation.inverse_gaussian_gradient(scaled, 100, 1.5)
            contour = peers.segmentation.morphological_geodesic_active_contour
            return contour(edges, iterations, start, 1, 0.3, balloon)

        yield Job(options | {"balloon": balloon}, name, start, {peers.name: snake})


def threshold(case):
    """The peer finds the same connected region, but has no curvature against leaks."""
    peers = Peers.of(case)
    start = case.start("seed")
    seed = int((start * case.grey).argmax())

    def grow(_):
        labels, _ = peers.ndimage.label(peers.image >= case.divide)
        return labels == labels.flat[seed]

    options = {"model": "threshold", "range": (case.divide, np.inf)}
    yield Job(options, "seed", start, {LABEL: grow})


MODELS = {
    "chan-vese": chan_vese,
    "morph-chan-vese": morph_chan_vese,
    "geodesic": geodesic,
    "threshold": threshold,
}


def c_keywords(case, job, start):
    keywords = {"threshold_range" if k == "range" else k: v for k, v in job.options.items()}
    return keywords | {"colour": case.colour} | ({} if start is None else {"start_mask": start})
