"""Reshapes the box from a segmentation of the target, every few frames."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .box import Box
from .image import Image
from .segmenter import Segmenter

PERIOD = 5  # frames between masks
USABLE, TRUSTED = 0.5, 0.75  # the least quality of a mask that is shown, and of one that is fed back
MIN_OVERLAP = 0.3  # with the box that prompted the mask
PACE = 0.5  # the share of the way that the correction moves towards a mask's
SHOWN = np.array([0.5, 0.5, 0.75, 0.75])  # of the correction. The mask and the filter err independently
# A mask that finds no edge fills its prompt. Fed back, that would grow the box without end.
TOLERANCE = 0.4  # the logarithm of the change in a side that the filter's own box does not take over
FEEDBACK = 0.25  # the share of the rest that it does


class Shape:
    """Keeps the correction from the filter's box to the target's outline, and applies it between masks."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._correction = np.zeros(4)  # centre in box sides, then the logarithm of each side
        self._frames = 0

    def refine(self, image: Image, box: Box, reliable: bool) -> tuple[Box, Box]:
        """The box for the filter to go on from, and the one to report. `reliable` is the gate's verdict."""
        self._frames += 1
        outline = None if self._frames % PERIOD else self._segmenter.outline(image, box)
        if outline and outline.quality >= USABLE and outline.box.iou(box) >= MIN_OVERLAP:
            self._correction += PACE * (_between(box, outline.box) - self._correction)
            if reliable and outline.quality >= TRUSTED:
                excess = self._correction - self._correction.clip(-TOLERANCE, TOLERANCE)
                outlined = _corrected(box, self._correction)
                box = _corrected(box, excess * (0, 0, FEEDBACK, FEEDBACK))
                self._correction = _between(box, outlined)
        return box, _corrected(box, SHOWN * self._correction)


def _between(start: Box, end: Box) -> NDArray[np.float64]:
    shift = np.subtract(end.centre, start.centre) / (start.w, start.h)
    return np.array([*shift, math.log(end.w / start.w), math.log(end.h / start.h)])


def _corrected(box: Box, correction: NDArray[np.float64]) -> Box:
    (x, y), (dx, dy, dw, dh) = box.centre, correction.tolist()
    return Box.from_centre(x + dx * box.w, y + dy * box.h, box.w * math.exp(dw), box.h * math.exp(dh))
