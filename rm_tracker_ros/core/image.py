"""The images that the tracker takes."""

import numpy as np
from numpy.typing import NDArray

from .box import Box

Image = NDArray[np.uint8]
"""Rows x columns x 3 in BGR order, or rows x columns of grey, as OpenCV gives."""

MAX_IMAGE_SIDE = 8192


def bounds(image: Image) -> Box:
    return Box(0.0, 0.0, float(image.shape[1]), float(image.shape[0]))


def accept_image(image: Image) -> Image:
    """Return the image in one of those two layouts, or raise a ValueError that says what is wrong with it."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        kind = getattr(image, "dtype", type(image).__name__)
        raise ValueError(f"an image is a NumPy array of uint8, not {kind}")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
        raise ValueError(f"an image is rows x columns of grey, or x 3 of BGR, not of shape {image.shape}")
    height, width = image.shape[:2]
    if not 0 < min(width, height) <= max(width, height) <= MAX_IMAGE_SIDE:
        raise ValueError(f"an image has 1 to {MAX_IMAGE_SIDE} pixels a side, not {width}x{height}")
    return image[..., 0] if image.shape[2:] == (1,) else image
