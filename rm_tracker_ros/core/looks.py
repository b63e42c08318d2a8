"""A look: the features inside a box alone, pooled so coarsely that pose and background matter little.

Memory's samples are nineteen parts in twenty background, so they cannot say who is in the box. Looks can.
"""

from __future__ import annotations

import torch
from torch import Tensor

from .features import Features

PARTS = 4  # across the box, and down it
ACROSS, DOWN = (0.4, 1.0, 1.0, 0.4), (0.7, 1.0, 1.0, 0.7)  # The outer parts hold the most background.


class LookPooler:
    """Makes a look of one unit vector for each kind of feature, laid end to end. `lengths` are theirs."""

    def __init__(self, features: Features, device: torch.device) -> None:
        self._channels = {name: count for name, count in features.channels.items() if name != "shallow"}
        self.lengths = [PARTS**2 * count for count in self._channels.values()]
        self._grids = features.grids
        self._cells = {grid: grid.positions.float().to(device) for grid in self._grids.values()}
        self._parts = ((torch.arange(PARTS) + 0.5) / PARTS - 0.5).view(-1, 1).to(device)
        self._emphasis = torch.outer(torch.tensor(DOWN), torch.tensor(ACROSS)).view(-1, 1).to(device)

    def resemblance(self, maps: dict[str, Tensor], position: Tensor, axis: Tensor) -> Tensor:
        """How much each point of the grid `axis` x `axis` resembles the one at (1, 2), in the deep map.

        The filter learns to ignore look-alikes, so its own response is a poor place to look for them.
        """
        grid, deep = self._grids["deep"], maps["deep"]
        width = 0.6 * grid.stride / grid.patch
        across, down = _kernels(self._cells[grid], position.view(2, 1, 1), width).unbind(0)
        centred = deep - deep.mean(1, keepdim=True)
        cosines = ((down.T * across).view(1, -1) @ centred.T @ centred) * (
            (centred * centred).sum(0) + 1e-6
        ).rsqrt()
        spread = _kernels(self._cells[grid], axis.view(-1, 1), width)
        return spread @ cosines.view(grid.cells, grid.cells) @ spread.T

    def __call__(self, maps: dict[str, Tensor], positions: Tensor, size: Tensor) -> Tensor:
        """Boxes at (n, 2) of size (2,), in patch sides, to looks (n, sum(lengths))."""
        size, count = size.view(2, 1, 1), int(positions.shape[0])
        centres = positions.view(count, 2, 1, 1) + self._parts * size
        kernels = {}
        for grid in {self._grids[name]: None for name in self._channels}:
            width = (size / (2 * PARTS)).clamp(min=0.4 * grid.stride / grid.patch)
            kernels[grid] = _kernels(self._cells[grid], centres, width).unbind(1)  # two of (n, PARTS, N)
        vectors = []
        for name, channels in self._channels.items():
            across, down = kernels[self._grids[name]]
            side = int(across.shape[2])
            columns = across.reshape(-1, side) @ maps[name].reshape(-1, side).T
            columns = columns.view(count, PARTS * channels, side)
            parts = (down @ columns.transpose(1, 2)).view(count, PARTS**2, channels)
            if name == "hog":  # All patches have much the same mean HOG: only its layout tells them apart.
                parts = parts - parts.mean(1, keepdim=True)
            vector = (parts * self._emphasis).flatten(1)
            vectors.append(vector * ((vector * vector).sum(1, keepdim=True) + 1e-6).rsqrt())
        return torch.cat(vectors, 1)


def _kernels(cells: Tensor, centres: Tensor, width: Tensor | float) -> Tensor:
    """Gaussian weights, (..., N), of the cells at (N,) around each of (..., 1)."""
    offsets = (cells - centres) / width
    return (-0.5 * offsets * offsets).softmax(-1)
