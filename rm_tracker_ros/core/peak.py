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
        self._down = torch.cat([real, imaginary]).T.contiguous().to(device)  # (2K, 2G)
        self._across = real[:, 2 * radius :].contiguous().to(device)  # (G, 2H)
        self._weights = pair_weights(radius).view(-1, 1, 1).to(device)
        k = TAU * half_frequencies(radius)
        self._k = k.to(device)
        self._slope = -k.T.contiguous().to(device)
        self._curvature = torch.stack([k[:, 0] ** 2, k[:, 1] ** 2, k[:, 0] * k[:, 1]]).to(device)
        self._radius, self._points = radius, points
        self.positions = torch.cartesian_prod(axis, axis).to(device)  # (G * G, 2) of x, y

    def evaluate(self, response: Tensor) -> Tensor:
        """(F, 2) to (G * G,), the response at `positions`."""
        half = torch.cat([response[: self._radius] * 0, response * self._weights[:, 0]])
        columns = half.view(self._radius + 1, -1) @ self._down
        return (self._across @ columns.view(-1, self._points)).view(-1)

    def refine(self, responses: Tensor, start: Tensor) -> tuple[Tensor, Tensor]:
        """Climb each of (F, 2, n) from `start`, (2, 1) or (2, n). Gives positions (2, n) and heights (n,)."""
        responses, position, reach = responses * self._weights, start, 1 / self._points
        for _ in range(NEWTON_STEPS):
            shifted = self._shift(responses, position)
            gx, gy = (self._slope @ shifted[:, 1]).split(1)
            xx, yy, xy = (self._curvature @ shifted[:, 0]).split(1)
            determinant = xx * yy - xy * xy
            concave = ((determinant > 1e-6) & (xx > 0)).float()  # A blank frame has no peak to climb.
            step = torch.cat([yy * gx - xy * gy, xx * gy - xy * gx]) * concave / determinant.clamp(min=1e-6)
            position = position + step.clamp(-reach, reach)
        return position, self._shift(responses, position)[:, 0].sum(0)

    def _shift(self, responses: Tensor, position: Tensor) -> Tensor:
        return turn(responses, (self._k @ position).unsqueeze(1))
