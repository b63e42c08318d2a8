"""The scale filter of Danelljan et al. (2017): a one-dimensional correlation filter over the target's size."""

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
ANSWERS = 129  # sizes tried between the extreme levels


class ScaleModel(NamedTuple):
    template: Tensor  # (K, 2, D): the spectrum along the levels
    power: Tensor  # (K,)


class ScaleFilter:
    """Reads its levels from the search patch, so it needs no second crop and no word from the host."""

    def __init__(self, hog: Hog, runtime: Runtime, side: int, direction: tuple[float, float]) -> None:
        device, self._hog, self._side = runtime.device, hog, side
        levels = torch.arange(LEVELS) - LEVELS // 2
        axis = (torch.arange(side) + 0.5) / side - 0.5
        template = torch.cartesian_prod(axis, axis).flip(1)
        factors = (LOG_STEP * levels.view(-1, 1, 1) * torch.tensor(direction)).exp()
        self._points = (template * factors).view(1, -1, side, 2).to(device)

        k = TAU * torch.arange(LEVELS // 2 + 1) / LEVELS
        angles, window = torch.outer(k, levels), torch.hann_window(LEVELS, periodic=False)
        self._dft = (torch.stack([angles.cos(), -angles.sin()], 1) * window).flatten(0, 1).to(device)
        answers = torch.linspace(-(LEVELS // 2), LEVELS // 2, ANSWERS)
        answers = answers[answers.abs().argsort(stable=True)]  # So that a tie keeps the size.
        label = torch.exp(-0.5 * (k * LABEL_WIDTH) ** 2) * torch.where(k > 0, 2, 1)
        angles = torch.outer(answers, k)
        self._inverse = (torch.cat([angles.cos(), -angles.sin()], 1) * label.repeat(2)).to(device)
        self._k, self._answers = k.view(-1, 1, 1).to(device), answers.to(device)

        features = Hog.channels * (side // CELL) ** 2
        self.model, self.latest = (
            ScaleModel(runtime.zeros(len(k), 2, features), runtime.zeros(len(k))) for _ in range(2)
        )

    def describe(self, grey: Tensor, position: Tensor, size: Tensor) -> ScaleModel:
        """The model of one patch (1, 1, S, S). `position` and `size` are (2,), in patch sides."""
        levels = functional.grid_sample(
            grey, self._points * (2 * size) + 2 * position, padding_mode="border", align_corners=False
        )
        cells = self._hog(levels.view(LEVELS, 1, self._side, self._side)).flatten(1)
        spectrum = (self._dft @ cells).view(LEVELS // 2 + 1, 2, -1)
        return ScaleModel(spectrum, (spectrum * spectrum).flatten(1).sum(1))

    def estimate(self, model: ScaleModel, seen: ScaleModel) -> tuple[Tensor, ScaleModel]:
        """The log of the change in size, (1,), and `seen` centred on the new size."""
        products = seen.template @ model.template.transpose(1, 2)
        real, imaginary = products[:, 0, 0] + products[:, 1, 1], products[:, 1, 0] - products[:, 0, 1]
        response = self._inverse @ (torch.stack([real, imaginary]) / (model.power + PENALTY)).view(-1)
        level = self._answers.index_select(0, response.argmax(0, keepdim=True))
        return level * LOG_STEP, ScaleModel(turn(seen.template, self._k * level), seen.power)

    def learn(self, rate: float) -> None:
        for mean, new in zip(self.model, self.latest, strict=True):
            mean.lerp_(new, rate)
