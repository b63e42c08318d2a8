"""The scale filter of Danelljan et al. (2017): a correlation filter over the target's size."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .fourier import TAU, turn
from .handcrafted import CELL, Hog
from .steps import Runtime

LEVELS = 17
LOG_STEP = math.log(1.02) * 33 / LEVELS
LABEL_WIDTH = LEVELS / 16  # in levels
PENALTY = 0.01
SIDE = 24  # pixels, of each level
CONTEXT = 1.15  # so that the target's outline is inside the level, which keeps the box from shrinking
FOCUS = 2.0  # how steeply a cell's weight falls towards the level's edge, where the background is
LEARNING_RATE = 0.025
ANCHOR = 0.25  # the share of the model that stays the first frame's, against drift
ANSWERS = 129  # sizes tried between the extreme levels


class ScaleModel(NamedTuple):
    template: Tensor  # (K, 2, D): the spectrum along the levels
    power: Tensor  # (K,)


class ScaleFilter:
    """Reads its levels from the search patch, so it needs no second crop and no word from the host."""

    def __init__(self, hog: Hog, runtime: Runtime) -> None:
        device, self._hog = runtime.device, hog
        levels = torch.arange(LEVELS) - LEVELS // 2
        factors = CONTEXT * (LOG_STEP * levels).exp().view(-1, 1, 1)
        self._points = (_centres(SIDE) * factors).view(-1, 2 * SIDE).to(device)
        self._focus = (
            torch.exp(-FOCUS * _centres(SIDE // CELL).square().sum(1)).repeat(Hog.channels).to(device)
        )

        k = TAU * torch.arange(LEVELS // 2 + 1) / LEVELS
        angles, window = torch.outer(k, levels), torch.hann_window(LEVELS, periodic=False)
        self._dft = (torch.stack([angles.cos(), -angles.sin()], 1) * window).flatten(0, 1).to(device)
        answers = torch.linspace(-(LEVELS // 2), LEVELS // 2, ANSWERS)
        answers = answers[answers.abs().argsort(stable=True)]  # So that a tie keeps the size.
        label = torch.exp(-0.5 * (k * LABEL_WIDTH) ** 2) * torch.where(k > 0, 2, 1)
        angles = torch.outer(answers, k)
        self._inverse = (torch.cat([angles.cos(), -angles.sin()], 1) * label.repeat(2)).to(device)
        self._k, self._answers = k.view(-1, 1, 1).to(device), answers.to(device)

        self.model, self.latest, self._first = (
            ScaleModel(runtime.zeros(len(k), 2, len(self._focus)), runtime.zeros(len(k))) for _ in range(3)
        )

    def describe(self, grey: Tensor, position: Tensor, size: Tensor) -> ScaleModel:
        """The model of one patch (1, 1, S, S). `position` and `size` are (2,), in patch sides."""
        points = self._points * (2 * size).repeat(SIDE) + (2 * position).repeat(SIDE)
        levels = functional.grid_sample(grey, points.view(1, -1, SIDE, 2), "bilinear", "border", False)
        cells = self._hog(levels.view(LEVELS, 1, SIDE, SIDE)).flatten(1) * self._focus
        spectrum = (self._dft @ cells).view(LEVELS // 2 + 1, 2, -1)
        return ScaleModel(spectrum, (spectrum * spectrum).flatten(1).sum(1))

    def estimate(self, model: ScaleModel, seen: ScaleModel) -> tuple[Tensor, ScaleModel]:
        """The log of the change in size, (1,), and `seen` centred on the new size."""
        products = seen.template @ model.template.transpose(1, 2)
        real, imaginary = products[:, 0, 0] + products[:, 1, 1], products[:, 1, 0] - products[:, 0, 1]
        response = self._inverse @ (torch.stack([real, imaginary]) / (model.power + PENALTY)).view(-1)
        level = self._answers.index_select(0, response.argmax(0, keepdim=True))
        return level * LOG_STEP, ScaleModel(turn(seen.template, self._k * level), seen.power)

    def start(self) -> None:
        for mean, new, first in zip(self.model, self.latest, self._first, strict=True):
            mean.copy_(new)
            first.copy_(new)

    def learn(self) -> None:
        for mean, new, first in zip(self.model, self.latest, self._first, strict=True):
            mean.lerp_(new.lerp(first, ANCHOR), LEARNING_RATE)


def _centres(cells: int) -> Tensor:
    """(cells * cells, 2) of x, y in a unit square around the origin, in reading order."""
    axis = (torch.arange(cells) + 0.5) / cells - 0.5
    return torch.cartesian_prod(axis, axis).flip(1)
