"""The part of the image that becomes the patch."""

from __future__ import annotations

import math

import cv2
import numpy as np

from .box import Box
from .image import Image

MAX_ASPECT = 5.0  # in the patch: a thinner target is stretched, or its ends would lie outside


def size_in_patch(box: Box, search_factor: float) -> tuple[float, float]:
    """The width and height, in patch sides, that a target keeps for the whole of its track."""
    stretch = math.sqrt(min(max(box.w / box.h, 1 / MAX_ASPECT), MAX_ASPECT))
    return stretch / search_factor, 1 / stretch / search_factor


def surroundings(box: Box, size: tuple[float, float]) -> Box:
    """The window in which the box has this size."""
    return Box.from_centre(*box.centre, box.w / size[0], box.h / size[1])


def crop(image: Image, window: Box, patch: Image, degrees: float = 0.0) -> Image:
    """Resample the window into `patch`, repeating the image's borders. The cost ignores the image's size."""
    height, width = patch.shape[:2]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    a, b = cos * window.w / width, -sin * window.h / height
    c, d = sin * window.w / width, cos * window.h / height
    x, y = window.centre
    u, v = (width - 1) / 2, (height - 1) / 2  # OpenCV counts from the first pixel's centre.
    matrix = np.array([[a, b, x - 0.5 - a * u - b * v], [c, d, y - 0.5 - c * u - d * v]])
    grey = image.ndim == 2
    warped = cv2.warpAffine(
        image,
        matrix,
        (width, height),
        None if grey else patch,
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        cv2.BORDER_REPLICATE,
    )
    if grey:
        cv2.cvtColor(warped, cv2.COLOR_GRAY2BGR, patch)
    return patch
