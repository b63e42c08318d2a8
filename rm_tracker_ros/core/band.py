"""A band: features that share a range of frequencies, with their projection, filter and stored samples."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .features import Features
from .fourier import TAU, Embedding, Transform, gaussian_label, half_frequencies, turn
from .presets import BandConfig, Preset
from .regulariser import Regulariser
from .steps import Runtime

SCALE_STEP = 1.02


class Band:
    """Holds the band's tensors at fixed addresses. D counts its raw channels and C the projected ones."""

    def __init__(self, config: BandConfig, preset: Preset, features: Features, runtime: Runtime) -> None:
        self.config = config
        self.names = [name for name, _ in config.features]
        device, radius = runtime.device, config.radius
        self.embedding = Embedding(radius, preset.bands[0].radius, device)
        self._k = (TAU * half_frequencies(radius)).T.contiguous().to(device)
        grids = [features.grids[name] for name in self.names]
        self._transforms = [Transform(grid, radius, search_scales(preset), device) for grid in grids]
        self._unscaled = [Transform(grid, radius, [1.0], device) for grid in grids]

        shapes = [(features.channels[name], kept) for name, kept in config.features]
        self._rows = _slices([raw for raw, _ in shapes])
        self._columns = _slices([kept for _, kept in shapes])
        self.mask = torch.block_diag(*map(torch.ones, shapes)).to(device)
        self.channel_mean = torch.block_diag(*(torch.full((c, c), 1 / c) for _, c in shapes)).to(device)

        count, (raw, kept) = self._k.shape[1], self.mask.shape
        self.projection = runtime.zeros(raw, kept)
        self.filter = runtime.zeros(count, 2, kept)
        self.sample = runtime.zeros(count, 2, kept)  # of the latest patch, centred on its peak
        self.samples = runtime.zeros(count, preset.memory.slots, 2 * kept)
        self.energy = runtime.zeros(count, 1, kept)
        self.label = runtime.zeros(count, 2, 1)
        self.regulariser = Regulariser(*(runtime.zeros(2 * radius + 1, 2 * radius + 1) for _ in range(4)))

    def start(self, maps: dict[str, Tensor], width: float, height: float) -> None:
        """Take each feature's principal components, and aim at a target of this size, in patch sides."""
        self.samples.zero_()
        label = gaussian_label(self.config.radius, self.config.label_width * math.sqrt(width * height))
        self.label.copy_(label.unsqueeze(2))
        for matrix, new in zip(
            self.regulariser, Regulariser.for_target(self.config, width, height), strict=True
        ):
            matrix.copy_(new)
        for name, rows, columns in zip(self.names, self._rows, self._columns, strict=True):
            _, vectors = torch.linalg.eigh(maps[name].cov().cpu().double())
            self.projection[rows, columns] = vectors.flip(1)[:, : columns.stop - columns.start]

    def raw_spectrum(self, maps: dict[str, Tensor]) -> Tensor:
        """(F, 2D)."""
        return self._spectra([maps[name].T for name in self.names], self._unscaled)[0].flatten(1)

    def spectra(self, maps: dict[str, Tensor], projection: Tensor) -> Tensor:
        """(scales, F, 2, C)."""
        blocks = zip(self.names, self._rows, self._columns, strict=True)
        projected = [maps[name].T @ projection[rows, columns] for name, rows, columns in blocks]
        return self._spectra(projected, self._transforms)

    def recentre(self, spectrum: Tensor, position: Tensor) -> Tensor:
        """Bring `position`, (1, 2), to the origin of (F, 2, C)."""
        return turn(spectrum, (position @ self._k).view(-1, 1, 1))

    def _spectra(self, maps: Sequence[Tensor], transforms: Sequence[Transform]) -> Tensor:
        return torch.cat([transform(cells) for cells, transform in zip(maps, transforms, strict=True)], 3)


def search_scales(preset: Preset) -> list[float]:
    return [SCALE_STEP ** (index - preset.scales // 2) for index in range(preset.scales)]


def _slices(sizes: Sequence[int]) -> list[slice]:
    return [slice(sum(sizes[:index]), sum(sizes[: index + 1])) for index in range(len(sizes))]
