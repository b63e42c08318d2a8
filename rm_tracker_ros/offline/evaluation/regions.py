"""VOT's regions: a box of four numbers, or a rotated box given by its four corners."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...core import Box
from ..boxes import Floats


def region_box(region: Sequence[float]) -> Box:
    """The upright box with the region's centre and area, and the shape of its extent."""
    if len(region) == 4:
        return Box(*region)
    corners = np.reshape(region, (4, 2))
    extent = np.ptp(corners, axis=0)
    shrink = np.sqrt(cv2.contourArea(corners.astype(np.float32)) / max(extent.prod(), 1.0))
    return Box.from_centre(*corners.mean(axis=0), *(extent * shrink + 1))


def region_overlap(first: Floats, second: Floats, width: int, height: int) -> float:
    """IoU inside the image, counted in whole pixels as the VOT toolkit counts it."""
    (left, right), (other_left, other_right) = (_spans(region, width, height) for region in (first, second))
    shared = _pixels(np.maximum(left, other_left), np.minimum(right, other_right))
    return shared / (_pixels(left, right) + _pixels(other_left, other_right) - shared) if shared else 0.0


def _pixels(left: Floats, right: Floats) -> float:
    return float(np.maximum(right - left + 1, 0).sum())


def _spans(region: Floats, width: int, height: int) -> tuple[Floats, Floats]:
    """The first and last pixel of a convex region in each image row. In an empty row the last comes first."""
    region = np.round(region)
    if len(region) == 4:
        x, y, w, h = region
        if not (w > 0 and h > 0):
            return np.full(height, np.inf), np.full(height, -np.inf)
        region = np.array([x, y, x + w - 1, y, x + w - 1, y + h - 1, x, y + h - 1])
    x, y = region[0::2], region[1::2]
    run, rise = np.roll(x, 1) - x, np.roll(y, 1) - y
    below = np.arange(height)[:, None] - y
    crossed = (below >= np.minimum(rise, 0)) & (below <= np.maximum(rise, 0))
    crossings = np.trunc(x + below * run / np.where(rise == 0, 1, rise))
    left = np.where(crossed, crossings, np.inf).min(axis=1)
    right = np.where(crossed, crossings, -np.inf).max(axis=1)
    return np.maximum(left, 0), np.minimum(right, width - 1)
