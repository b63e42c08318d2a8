"""Generated pictures with edges at every scale, as real scenes have."""

import cv2
import numpy as np

from ..core import Image


def clutter(rng: np.random.Generator, width: int, height: int, palette: Image, grain: float) -> Image:
    """Overlapping discs and slabs in colours of the palette (n x 3), the smallest `grain` pixels across."""
    picture = np.full((height, width, 3), palette.mean(axis=0), np.uint8)
    count = int(width * height / grain**2 / 4) + 1
    radii = np.sort(grain / 2 / np.sqrt(rng.uniform(0.002, 1.0, count)))[::-1].round().astype(int)
    centres = rng.integers(0, (width, height), (count, 2))
    colours = palette[rng.integers(0, len(palette), count)]
    for index, (radius, (x, y), colour) in enumerate(
        zip(radii.tolist(), centres.tolist(), colours.tolist(), strict=True)
    ):
        if index % 2:
            cv2.circle(picture, (x, y), radius, colour, cv2.FILLED)
        else:
            cv2.rectangle(picture, (x - radius, y - radius), (x + radius, y + radius), colour, cv2.FILLED)
    cv2.GaussianBlur(picture, (3, 3), 0, dst=picture)
    return picture
