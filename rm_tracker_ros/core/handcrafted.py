"""HOG and colour names, on cells of 4 x 4 pixels."""

from __future__ import annotations

import math

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

CELL = 4

# The eleven basic colour terms of Berlin and Kay, in BGR.
BASIC_COLOURS = {
    "black": (0, 0, 0),
    "blue": (200, 70, 30),
    "brown": (40, 75, 125),
    "grey": (128, 128, 128),
    "green": (60, 150, 50),
    "orange": (20, 140, 245),
    "pink": (190, 160, 245),
    "purple": (150, 50, 125),
    "red": (35, 30, 200),
    "white": (255, 255, 255),
    "yellow": (50, 225, 240),
}


class Hog:
    """Felzenszwalb's 31 channels: 18 signed orientations, 9 unsigned ones and 4 of texture."""

    channels = 31
    _BINS = 18
    _PADDED_BINS = 24  # Vectorised convolutions want a multiple of eight.
    _CLIP = 0.2

    def __init__(self, device: torch.device) -> None:
        difference = torch.zeros(2, 1, 3, 3)
        difference[0, 0, 1] = difference[1, 0, :, 1] = torch.tensor([-1.0, 0.0, 1.0])
        self._difference = difference.to(device)

        # A bin's vote is |g| (cos(angle to the bin) - cos(reach)), where positive. That is linear in gx, gy
        # and |g|, so it needs no arctangent and no scatter. At this reach the votes add up to about |g|.
        angles = torch.arange(self._BINS) * (2 * math.pi / self._BINS)
        reach = math.cos(math.sqrt(2) * math.pi / self._BINS)
        votes = torch.zeros(self._PADDED_BINS, 3)
        votes[: self._BINS] = torch.stack([angles.cos(), angles.sin(), torch.full_like(angles, -reach)], 1)
        self._votes = (votes / (1 - reach)).view(-1, 3, 1, 1).to(device)

        tent = 1 - (torch.arange(2 * CELL) - CELL + 0.5).abs() / CELL
        self._tent = torch.outer(tent, tent).repeat(self._PADDED_BINS, 1, 1, 1).to(device)
        self._block = torch.ones(1, 1, 2, 2, device=device)

    def __call__(self, grey: Tensor) -> Tensor:
        """(B, 1, H, W) to (B, 31, H / 4, W / 4)."""
        gradient = functional.conv2d(grey, self._difference)
        gx, gy = gradient.split(1, 1)
        votes = functional.conv2d(torch.cat([gradient, (gx * gx + gy * gy).sqrt()], 1), self._votes).relu()
        cells = functional.conv2d(votes, self._tent, None, CELL, CELL // 2 + 1, groups=self._PADDED_BINS)
        signed = cells[:, : self._BINS]
        unsigned = signed[:, : self._BINS // 2] + signed[:, self._BINS // 2 :]

        energy = functional.pad((unsigned * unsigned).sum(1, keepdim=True), (1, 1, 1, 1), mode="replicate")
        gain = (functional.conv2d(energy, self._block) + 1.0).rsqrt()
        gains = [gain[..., :-1, :-1], gain[..., :-1, 1:], gain[..., 1:, :-1], gain[..., 1:, 1:]]
        both = torch.cat([signed, unsigned], 1)
        a, b, c, d = clipped = [(both * block).clamp(max=self._CLIP) for block in gains]
        texture = torch.cat([block[:, : self._BINS].sum(1, keepdim=True) for block in clipped], 1)
        return torch.cat([(a + b + c + d) * 0.5, texture * self._BINS**-0.5], 1)


class ColourNames:
    """How well each basic colour names a pixel, less the mean. Black, grey and white cover grey video."""

    channels = len(BASIC_COLOURS)
    _LEVELS = 32
    _SIGMA = 25.0

    def __init__(self, device: torch.device) -> None:
        levels = (np.arange(self._LEVELS) + 0.5) * 256 / self._LEVELS
        colours = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1)
        distances = torch.cdist(_lab(colours), _lab(np.array(list(BASIC_COLOURS.values()))))
        self._table = ((-0.5 * (distances / self._SIGMA) ** 2).softmax(1) - 1 / self.channels).to(device)

    def __call__(self, patch: Tensor) -> Tensor:
        """(1, 3, S, S) BGR in 0..255 to (1, 11, S / 4, S / 4). Colours are named at half resolution."""
        cells = int(patch.shape[-1]) // CELL
        levels = (functional.avg_pool2d(patch, 2) * (self._LEVELS / 256)).floor().view(3, -1)
        rows = (levels[0] * self._LEVELS + levels[1]) * self._LEVELS + levels[2]
        quarters = rows.view(cells, 2, cells, 2).permute(1, 3, 0, 2).reshape(-1).long()
        names = self._table.index_select(0, quarters).view(4, cells, cells, self.channels)
        return ((names[0] + names[1] + names[2] + names[3]) / 4).permute(2, 0, 1).unsqueeze(0)


def _lab(colours: np.ndarray) -> Tensor:
    unit = (colours.reshape(-1, 1, 3) / 255).astype(np.float32)
    return torch.from_numpy(cv2.cvtColor(unit, cv2.COLOR_BGR2Lab)[:, 0])
