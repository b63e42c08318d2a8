"""The spatial penalty that keeps the filter on the target."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

from .fourier import TAU
from .presets import BandConfig


class Regulariser(NamedTuple):
    """WᵀW for a window w(x) + w(y), as (K, K) matrices on one axis of the spectrum each."""

    x: Tensor
    y: Tensor
    xx: Tensor
    yy: Tensor

    @classmethod
    def for_target(cls, band: BandConfig, width: float, height: float) -> Regulariser:
        """The target's size is in patch sides."""
        side = 2 * band.radius + 1
        matrices = []
        for kernel in axis_kernels(band, width, height):
            reach = len(kernel) // 2
            full = torch.zeros(side + 2 * reach, side)
            for column in range(side):
                full[column : column + len(kernel), column] = kernel
            matrices.append((full[reach : reach + side], full.T @ full))
        (x, xx), (y, yy) = matrices
        return cls(2 * x, y, xx, yy)

    def apply(self, spectrum: Tensor) -> Tensor:
        """(F, 2, C) to the same. An even kernel acts on Hartley coefficients as a plain real convolution."""
        side, half = int(self.x.shape[0]), int(spectrum.shape[0])
        real, imaginary = spectrum[1:, 0], spectrum[1:, 1]
        square = torch.cat([(real + imaginary).flip(0), spectrum[:1, 0] * math.sqrt(2), real - imaginary])
        rows, grid = square.view(side, -1), square.view(side, side, -1)
        penalty = self.yy @ rows + self.y @ (self.x @ grid).view(side, -1) + (self.xx @ grid).view(side, -1)
        penalty = penalty.view(side * side, 1, -1) * 0.5
        ahead, behind = penalty[half:], penalty[: half - 1].flip(0)
        constant = penalty[half - 1 : half] * math.sqrt(2)
        return torch.cat(
            [torch.cat([constant, constant * 0], 1), torch.cat([behind + ahead, behind - ahead], 1)]
        )

    def diagonal(self) -> Tensor:
        """Σŵ², the operator's diagonal."""
        return self.xx[0, 0] + self.yy[0, 0] + self.x[0, 0] * self.y[0, 0]


def axis_kernels(band: BandConfig, width: float, height: float) -> list[Tensor]:
    """The Fourier series of the quadratic bowl along x and along y, without their small terms."""
    depths = [(band.edge_penalty - band.centre_penalty) / side**2 for side in (width, height)]
    smallest = band.sparsity * (band.centre_penalty + sum(depths) / 3)
    k = torch.arange(1.0, band.radius + 1, dtype=torch.float64)
    kernels = []
    for depth in depths:
        terms = depth * 2 * (-1) ** k / (math.pi * k) ** 2
        terms = terms[terms.abs() >= smallest]
        lowest = (
            2 * torch.cos(TAU * torch.linspace(0, 0.5, 129).view(-1, 1) * k[: len(terms)]) @ terms
        ).min()
        kernels.append(torch.cat([terms.flip(0), (band.centre_penalty / 2 - lowest).view(1), terms]).float())
    return kernels
