"""Periodic functions on the patch, as half spectra in real tensors.

A spectrum is (F, 2, ...): one frequency of each conjugate pair, then the real and imaginary parts. Positions
are in patch sides from the patch's centre. Filters, labels and responses carry a factor of √2 on every term
but the first, which makes their inner product a plain dot product.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

TAU = 2 * math.pi


def half_frequencies(radius: int) -> Tensor:
    """(F, 2) of kx, ky: the second half of the square |k| <= radius in reading order, starting at zero."""
    axis = torch.arange(-radius, radius + 1.0)
    square = torch.cartesian_prod(axis, axis).flip(1)
    return square[len(square) // 2 :]


def pair_weights(radius: int) -> Tensor:
    """(F,): the factor that stands in for each frequency's missing twin."""
    return torch.where(half_frequencies(radius).any(1), math.sqrt(2), 1.0)


def gaussian_label(radius: int, width: float) -> Tensor:
    """(F, 2): a Gaussian of height one at the origin."""
    real = TAU * width**2 * torch.exp(-0.5 * (TAU * width) ** 2 * half_frequencies(radius).square().sum(1))
    return torch.stack([real * pair_weights(radius), torch.zeros_like(real)], 1)


def cubic_spectrum(frequency: Tensor) -> Tensor:
    """The transform of the cubic convolution kernel. It cancels badly in float32, so give it float64."""
    a, t = -0.75, TAU * frequency
    terms = (
        6 * (1 - t.cos()) + 3 * a * (1 - (2 * t).cos()) - (3 + 4 * a) * t * t.sin() - a * t * (2 * t).sin()
    )
    return torch.where(t == 0, 1.0, 4 * terms / t**4)


def turn(spectrum: Tensor, angle: Tensor) -> Tensor:
    """Multiply (F, 2, C) by exp(i angle), where angle is (F, 1, 1) or (F, 1, C)."""
    return spectrum * angle.cos() + times_i(spectrum) * angle.sin()


def times_i(spectrum: Tensor) -> Tensor:
    real, imaginary = spectrum.split(1, 1)
    return torch.cat([-imaginary, real], 1)


@dataclass(frozen=True)
class Grid:
    """Where a feature map's cells lie along either axis of the patch, in pixels."""

    patch: int
    stride: int
    first_centre: float

    @property
    def cells(self) -> int:
        return self.patch // self.stride

    @property
    def positions(self) -> Tensor:
        return (self.first_centre + self.stride * torch.arange(self.cells).double()) / self.patch - 0.5


class Transform:
    """Window, DFT, interpolation and centring, folded into one matrix for each axis.

    Each of `scales` reads the same map as though the patch had been cut that much larger.
    """

    def __init__(self, grid: Grid, radius: int, scales: Sequence[float], device: torch.device) -> None:
        factors = torch.tensor(scales, dtype=torch.float64).view(-1, 1, 1)
        positions, cell = grid.positions / factors, grid.stride / grid.patch / factors
        window = torch.cos(math.pi * (positions / (1 + cell)).clamp(-0.5, 0.5)) ** 2
        k = torch.arange(-radius, radius + 1, dtype=torch.float64).view(-1, 1)
        axis = window * cell * cubic_spectrum(k * cell) * torch.exp(-1j * TAU * k * positions)
        re, im = axis.real, axis.imag  # (scales, K, N)
        down = torch.stack([re[:, radius:], im[:, radius:]], 2).flatten(1, 2)
        across = torch.stack([torch.cat([re, -im], 2), torch.cat([im, re], 2)], 2).flatten(1, 2)
        self._down = down.float().to(device)  # (scales, 2H, N)
        self._across = across.float().unsqueeze(1).to(device)  # (scales, 1, 2K, 2N)
        self._radius, self._scales, self._cells = radius, len(scales), grid.cells

    def __call__(self, cells: Tensor) -> Tensor:
        """(N * N, C) to (scales, F, 2, C)."""
        channels = int(cells.shape[-1])
        rows = self._down @ cells.reshape(self._cells, -1)
        spectra = self._across @ rows.reshape(self._scales, self._radius + 1, 2 * self._cells, channels)
        return spectra.reshape(self._scales, -1, 2, channels)[:, self._radius :]


class Embedding:
    """Places a coarse band's frequencies among a finer band's, and picks them out again."""

    def __init__(self, coarse: int, fine: int, device: torch.device) -> None:
        self._same = coarse == fine
        shared = half_frequencies(fine).abs().amax(1) <= coarse
        self._picks = shared.nonzero()[:, 0].to(device)
        self._places = torch.where(shared, shared.cumsum(0) - 1, len(self._picks)).to(device)

    def widen(self, spectrum: Tensor) -> Tensor:
        if self._same:
            return spectrum
        return torch.cat([spectrum, spectrum[:1] * 0]).index_select(0, self._places)

    def narrow(self, spectrum: Tensor) -> Tensor:
        return spectrum if self._same else spectrum.index_select(0, self._picks)
