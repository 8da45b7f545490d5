"""Draws the manual's pictures from made-up images: each model with no option, and a preview."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import libsegment
from binding import PROJECT, Context
from phantoms import ball, blob_shapes, noisy

SIDE, GAP, LEFT, TOP = 128, 6, 104, 20
SHAPE = (SIDE, SIDE)


def scenes():
    """Title, image, and the options for chan-vese."""
    y, x = np.indices(SHAPE)
    disks = [ball(SHAPE, (24 + 40 * (i // 3), 24 + 40 * (i % 3)), 13) for i in range(9)]
    spots = np.any(disks, 0)
    large = ball(SHAPE, (64, 64), 40)
    threads = (np.round(y + 9 * np.sin(x / 11)) % 24 == 0) | (x % 43 == 20)
    yield "Heavy noise", noisy(blob_shapes(np, SHAPE, 9, np.random.default_rng(4)), 0.9), {}
    yield "Uneven light", noisy(spots + 2 * x / SIDE, 0.1), {}
    yield (
        "Faint objects",
        noisy(np.tensordot([1, 1, 1, 1, 0.8, 0.6, 0.5, 0.4, 0.35], disks, 1), 0.03),
        {},
    )
    yield (
        "Equal brightness",
        noisy(np.where(spots[..., None], (0.8, 0, 0), (0, 0.8, 0)), 0.1),
        {"colour": True},
    )
    yield "Thin lines", noisy(threads | ball(SHAPE, (64, 64), 20), 0.05), {}
    yield "--phases 3", noisy(0.5 * large + 0.5 * ball(SHAPE, (64, 64), 20), 0.15), {"phases": 3}
    yield "Nothing", np.random.default_rng(1).poisson(200 - np.hypot(x - 64, y - 64) ** 2 / 80), {}


def picture(array):
    span = np.ptp(array) or 1
    return Image.fromarray(((array - array.min()) / span * 255).astype(np.uint8))


def draw_preview():
    random = np.random.default_rng(3)
    spacing = (2, 1, 1)
    places = np.moveaxis(np.indices((48, 96, 96)), 0, -1) * spacing
    centres = []
    for centre in random.uniform(6, 90, (400, 3)):
        if all(np.linalg.norm(centre - other) > 19 for other in centres):
            centres.append(centre)
    nuclei = [np.linalg.norm((places - at) / random.uniform(9, 12, 3), axis=-1) for at in centres]
    image = noisy(ndimage.gaussian_filter(1.0 * (np.min(nuclei, 0) < 1), 0.8), 0.15)
    objects = libsegment.Objects(
        libsegment.segment(image, spacing=spacing), split=True, image=image
    )
    Image.fromarray(objects.preview(image)).save(PROJECT / "docs" / "preview.png", optimize=True)


def draw_models():
    columns = list(scenes())
    sheet = Image.new("RGB", (LEFT + len(columns) * (SIDE + GAP), TOP + 3 * (SIDE + GAP)), "white")
    draw = ImageDraw.Draw(sheet)
    font = ImageFont.load_default(12)
    for row, name in enumerate(["Image", "chan-vese", "morph-chan-vese"]):
        draw.text((4, TOP + row * (SIDE + GAP) + SIDE // 2), name, "black", font)
    with Context("cpu") as context:
        for column, (title, image, options) in enumerate(columns):
            morphological = context.segment(image, colour=image.ndim == 3, model="morph-chan-vese")
            left = LEFT + column * (SIDE + GAP)
            draw.text((left, 4), title, "black", font)
            for row, array in enumerate([image, context.segment(image, **options), morphological]):
                sheet.paste(picture(array), (left, TOP + row * (SIDE + GAP)))
    sheet.save(PROJECT / "docs" / "models.png", optimize=True)


if __name__ == "__main__":
    draw_models()
    draw_preview()
