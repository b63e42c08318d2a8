"""Portraits: what is in a box, as a grid of cells that are each matched wherever they fit best.

Memory's samples are nineteen parts in twenty background, and rigid. A portrait is a close-up, and its cells
still find their matches after a turn or a change of pose, so it can say who is in the box.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from .box import Box
from .features import Features
from .handcrafted import CELL
from .image import Image
from .steps import Runtime, Step
from .window import crop

SLOTS = 48
CELLS = 8  # a side. The outer ring is the rim, which lies around the box
CONTEXT = 1.25
FOCUS = 0.27  # in box sides: the width of the Gaussian that weighs the cells
PLAIN = 0.12  # A box whose cells are closer than this to its rim shows little, and so says little.
HUE_SHARE, MAP_SHARES = 0.2, (0.48, 0.32)  # of a match
# From BGR: red against green, yellow against blue, and brightness.
OPPONENTS = ((0.0, -1.0, 1.0), (-1.0, 0.5, 0.5), (1 / 3, 1 / 3, 1 / 3))
HUE_GAIN = 7.0  # radians, for an opponent as strong as the brightness
DARK = 30.0  # grey levels, under which hue is mostly noise


def layout(cells: int) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """For a close-up with this many cells a side: which are inside the box, and how central those are."""
    axis = ((np.arange(cells) + 0.5) / cells - 0.5) * CONTEXT
    inside = (np.maximum.outer(abs(axis), abs(axis)) < 0.5).ravel()
    return inside, np.exp(-0.5 * np.add.outer(axis**2, axis**2) / FOCUS**2).ravel()[inside]


_INSIDE, _FOCUS = layout(CELLS)


@dataclass(frozen=True)
class Portrait:
    """The cells inside a box. Those that are central, and differ from its rim, weigh most."""

    close_up: Image
    weights: NDArray[np.float64]  # (cells,), adding up to one, or to less in a plain box
    inside: NDArray[np.float32]  # (SLOTS, cells): each one's best cosine inside each kept portrait's box
    anywhere: NDArray[np.float32]  # the same, rim included


class Portraits:
    """Takes portraits, and holds those that are kept."""

    def __init__(self, features: Features, runtime: Runtime) -> None:
        self._features, device = features, runtime.device
        side = CELLS * (16 if features.trunk else 2 * CELL)
        self._host_pixels = torch.zeros((side, side, 3), dtype=torch.uint8, pin_memory=device.type == "cuda")
        self._pixels = self._host_pixels.to(device)
        self._opponents = torch.tensor(OPPONENTS).to(device)
        self._inside_first = torch.from_numpy(np.argsort(~_INSIDE, kind="stable")).to(device)
        self._latest = torch.zeros_like(self._describe(self._pixels))
        self._kept = runtime.zeros(SLOTS, *self._latest.shape)
        self._readout = runtime.zeros(1 + 2 * SLOTS, len(_FOCUS))
        self._take = Step(runtime, self._compare, (self._pixels, self._kept), (self._readout, self._latest))

    def close_up(self, image: Image, box: Box) -> Image:
        return crop(image, box.resized(CONTEXT), np.empty(self._pixels.shape, np.uint8))

    def take(self, close_up: Image) -> Portrait:
        np.copyto(self._host_pixels.numpy(), close_up)
        self._pixels.copy_(self._host_pixels, non_blocking=True)
        self._take()
        readout = self._readout.cpu().numpy().copy()
        weights = _FOCUS * (1 - readout[0]) ** 2
        weights /= max(weights.sum(), PLAIN**2 * _FOCUS.sum())
        return Portrait(close_up, weights, *np.split(readout[1:], 2))

    def keep_latest(self, slot: int) -> None:
        self._kept[slot] = self._latest

    def _compare(self, pixels: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
        """Each inside cell's best cosine with its own rim, and then as in `Portrait`. Also all the cells."""
        cells, inside = self._describe(pixels), len(_FOCUS)
        own_rim = (cells[inside:] @ cells[:inside].T).amax(0, keepdim=True)
        cosines = (kept.flatten(0, 1) @ cells[:inside].T).view(SLOTS, CELLS**2, inside)
        return torch.cat([own_rim, cosines[:, :inside].amax(1), cosines.amax(1)]), cells

    def _describe(self, pixels: Tensor) -> Tensor:
        """(S, S, 3) bytes to a unit vector for each cell, (CELLS * CELLS, D), those inside the box first."""
        patch = pixels.float().permute(2, 0, 1).contiguous().unsqueeze(0)
        colours = self._opponents @ functional.avg_pool2d(patch, int(pixels.shape[0]) // CELLS).view(3, -1)
        hue = HUE_GAIN * colours[:2] / (colours[2:] + DARK)  # As angles, two hues' product tells their gap.
        parts = [torch.cat([hue.cos(), hue.sin()]) * (HUE_SHARE / 2) ** 0.5]
        for maps, share in zip(self._features.of_close_up(patch), MAP_SHARES, strict=True):
            cells = maps.reshape(-1, CELLS**2)
            parts.append(cells * (share / ((cells * cells).sum(0) + 1e-6)).sqrt())
        return torch.cat(parts).T.index_select(0, self._inside_first)
