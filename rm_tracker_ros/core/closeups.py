"""Close-ups of things that are not the target: real ones beside it, and ones made up from it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import cv2
import numpy as np

from .box import Box
from .image import Image
from .portraits import CONTEXT, Portraits

MAX_SHARED = 0.3  # of another thing's box, with the target's


def apart(box: Box, target: Box) -> bool:
    return box.intersection(target).area < MAX_SHARED * min(box.area, target.area)


def beside(portraits: Portraits, image: Image, target: Box, boxes: Iterable[Box], count: int) -> list[Image]:
    """Of the first boxes that are not on the target, which is painted out wherever it shows."""
    others = (box for box in islice(boxes, 3 * count) if apart(box, target))
    return [_without(portraits.close_up(image, box), box, target) for box in islice(others, count)]


def recoloured(close_up: Image) -> Image:
    """The target's shape in the opposite colours, or any person would be closer to it than to the scene."""
    profile = np.exp(-(np.linspace(-1.8, 1.8, len(close_up), dtype=np.float32) ** 4))
    inner = np.outer(profile, profile)
    return np.asarray(cv2.blendLinear(255 - close_up, close_up, inner, 1 - inner), np.uint8)


def blurred(close_up: Image) -> Image:
    """The target's colours with none of its shape."""
    coarse = cv2.resize(close_up, (4, 4), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(coarse, close_up.shape[:2]), np.uint8)


def _without(close_up: Image, box: Box, target: Box) -> Image:
    window, side = box.resized(CONTEXT), len(close_up)
    x, y, w, h = window.intersection(target)
    hole = Box(x - window.x, y - window.y, w, h).scaled(side / window.w, side / window.h)
    left, top, width, height = map(round, hole)
    close_up[top : top + height, left : left + width] = cv2.mean(close_up)[:3]
    return close_up
