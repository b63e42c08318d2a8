"""Finds the peaks of a response that is given as a spectrum."""

from __future__ import annotations

import torch
from torch import Tensor

from .fourier import TAU, half_frequencies, pair_weights, turn

NEWTON_STEPS = 2


class PeakFinder:
    """Evaluates responses on a grid, and refines points of the grid on the continuous function."""

    def __init__(self, radius: int, points: int, device: torch.device) -> None:
        axis = (torch.arange(points) - points // 2) / points
        angles = TAU * axis.view(-1, 1) * torch.arange(-radius, radius + 1)
        cos, sin = angles.cos(), angles.sin()
        real, imaginary = torch.stack([cos, -sin], 2).flatten(1), torch.stack([sin, cos], 2).flatten(1)
        self._across = torch.cat([real, imaginary]).T.contiguous().to(device)  # (2K, 2G)
        self._down = real[:, 2 * radius :].contiguous().to(device)  # (G, 2H)
        self._weights = pair_weights(radius).to(device)
        k = TAU * half_frequencies(radius)
        self._k = k.T.contiguous().to(device)
        self._slope = (-k).to(device)
        self._curvature = torch.stack([k[:, 0] ** 2, k[:, 1] ** 2, k[:, 0] * k[:, 1]], 1).to(device)
        self._radius, self._points = radius, points
        self._axis = axis.to(device)
        self._positions = torch.cartesian_prod(axis, axis).flip(1).to(device)

    def evaluate(self, response: Tensor) -> Tensor:
        """(2, F) to (G, G), the response on the grid."""
        half = torch.cat([response[:, : self._radius] * 0, response * self._weights], 1).T
        rows = half.reshape(self._radius + 1, -1) @ self._across
        return self._down @ rows.view(-1, self._points)

    def highest(self, surface: Tensor) -> Tensor:
        """The position (1, 2) of the highest point of (G, G)."""
        return self._positions.index_select(0, surface.view(-1).argmax(0, keepdim=True))

    def highest_beside(self, surface: Tensor, position: Tensor, size: Tensor) -> Tensor:
        """The most, (1,), among boxes of `size`, (2,), that barely overlap the one at `position`, (1, 2)."""
        near = ((self._axis - position.view(2, 1)).abs() < 0.8 * size.view(2, 1)).float()
        return (surface * (1 - near[1].view(-1, 1) * near[0])).view(-1).amax(0, keepdim=True)

    def refine(self, responses: Tensor, start: Tensor) -> tuple[Tensor, Tensor]:
        """Climb each of (n, 2, F) from `start`, (1, 2) or (n, 2). Gives positions (n, 2) and heights (n,)."""
        responses, position, reach = responses * self._weights, start, 1 / self._points
        for _ in range(NEWTON_STEPS):
            shifted = self._shift(responses, position)
            gx, gy = (shifted[:, 1] @ self._slope).split(1, 1)
            xx, yy, xy = (shifted[:, 0] @ self._curvature).split(1, 1)
            determinant = xx * yy - xy * xy
            concave = ((determinant > 1e-6) & (xx > 0)).float()  # A blank frame has no peak to climb.
            step = (
                torch.cat([yy * gx - xy * gy, xx * gy - xy * gx], 1) * concave / determinant.clamp(min=1e-6)
            )
            position = position + step.clamp(-reach, reach)
        return position, self._shift(responses, position)[:, 0].sum(1)

    def _shift(self, responses: Tensor, position: Tensor) -> Tensor:
        return turn(responses, (position @ self._k).unsqueeze(1))
