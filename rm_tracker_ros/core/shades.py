"""How light or dark the thing in a box is. By features and hue alone, a black car passes for a white one."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .image import Image
from .portraits import layout

CELLS = 16  # a side
INSIDE, FOCUS = layout(CELLS)
SHARES = (np.arange(12) + 0.5) / 12
DARK = 40.0  # of 255 in lightness, under which differences are mostly noise
CHROMA = 5.0  # the weight of colour against lightness, in telling a cell from the rim
RIM = np.flatnonzero(~INSIDE)[::3]  # enough to tell the background's colours
COMMON = 5  # cells of those that make a colour part of the background
NOISE, DISTINCT = 0.02, 0.5  # the distances between two cells of one colour, and of clearly different ones


class Shades(NamedTuple):
    """Logarithms of lightness, so that a change of light adds the same to all."""

    quantiles: NDArray[np.float64]  # of the cells in the box, by how far they stand out from the rim
    light: float  # the rim's
    grey: bool

    @classmethod
    def of(cls, close_up: Image) -> Shades:
        small = cv2.resize(close_up, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        cells = cv2.cvtColor(small, cv2.COLOR_BGR2Lab).reshape(-1, 3).astype(np.float32)
        lightness = cells[:, :1] + DARK
        cells = np.hstack([np.log(lightness), CHROMA * (cells[:, 1:] - 128) / lightness])
        box, rim = cells[INSIDE], cells[RIM]
        to_rim = cv2.batchDistance(box, rim, cv2.CV_32F, K=COMMON)[0][:, -1]
        order = box[:, 0].argsort()
        weights = (FOCUS * (to_rim.clip(max=DISTINCT) + NOISE) ** 2)[order]
        shares = (weights.cumsum() - weights / 2) / weights.sum()
        grey = bool((small == small[..., :1]).all())
        return cls(np.interp(SHARES, shares, box[order, 0]), float(rim[:, 0].mean()), grey)

    def gap_to(self, known: list[Shades]) -> float:
        """To the closest. A change is forgiven as far as the rim has changed with it."""
        if all(shades.grey != self.grey for shades in known):
            return 0.0  # The camera has lost or gained colour, so other cells stand out.
        changes = self.quantiles - np.array([shades.quantiles for shades in known])
        light = self.light - np.array([shades.light for shades in known])
        forgiven = changes.mean(axis=1).clip(np.minimum(light, 0), np.maximum(light, 0))
        return float(abs(changes - forgiven[:, None]).mean(axis=1).min())
