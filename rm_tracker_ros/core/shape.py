"""Reshapes the box from a segmentation of the target, every few frames."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .box import Box
from .image import Image
from .segmenter import Segmenter

PERIOD = 5  # frames between masks
MIN_QUALITY = 0.8
MIN_OVERLAP = 0.4  # with the box that prompted the mask
PACE = 0.5  # the share of the way that the box moves towards a mask's
FEEDBACK = 0.5  # the share of the correction in size that the filter's own box takes over


class Shape:
    """Keeps the correction from the filter's box to the target's outline, and applies it between masks."""

    def __init__(self, segmenter: Segmenter, image: Image, box: Box) -> None:
        self._segmenter = segmenter
        self._correction = np.zeros(4)  # centre in box sides, then the logarithm of each side
        self._frames = 0
        # A box around part of a thing, such as a head, would grow into the whole: leave such a box alone.
        first = segmenter.outline(image, box)
        self._applies = first is not None and first.box.iou(box) > 0.6

    def refine(self, image: Image, box: Box, reliable: bool) -> tuple[Box, Box]:
        """The box for the filter to go on from, and the one to report. `reliable` is the gate's verdict."""
        shown = _corrected(box, self._correction)
        self._frames += 1
        if not self._applies or self._frames % PERIOD:
            return box, shown
        outline = self._segmenter.outline(image, shown)
        if outline is None or outline.quality < MIN_QUALITY or outline.box.iou(shown) < MIN_OVERLAP:
            self._correction *= 1 - PACE / 2
            return box, _corrected(box, self._correction)
        self._correction += PACE * (_between(box, outline.box) - self._correction)
        shown = _corrected(box, self._correction)
        if reliable:
            box = _corrected(box, self._correction * (0, 0, FEEDBACK, FEEDBACK))
            self._correction = _between(box, shown)
        return box, shown


def _between(start: Box, end: Box) -> NDArray[np.float64]:
    shift = np.subtract(end.centre, start.centre) / (start.w, start.h)
    return np.array([*shift, math.log(end.w / start.w), math.log(end.h / start.h)])


def _corrected(box: Box, correction: NDArray[np.float64]) -> Box:
    (x, y), (dx, dy, dw, dh) = box.centre, correction.tolist()
    return Box.from_centre(x + dx * box.w, y + dy * box.h, box.w * math.exp(dw), box.h * math.exp(dh))
