"""Preconditioned conjugate gradients, one iteration at a time, on lists of tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

Vector = list[Tensor]
Operator = Callable[[Vector], Vector]

TINY = 1e-30


class SolverState(NamedTuple):
    solution: Vector
    residual: Vector
    direction: Vector
    previous: Vector  # the residual of the iteration before
    rho: Tensor  # (1,): that residual's preconditioned norm

    @classmethod
    def around(cls, solution: Vector) -> SolverState:
        residual, direction, previous = ([torch.zeros_like(part) for part in solution] for _ in range(3))
        return cls(solution, residual, direction, previous, solution[0].new_ones(1))

    def forget_direction(self) -> None:
        for part in (*self.direction, *self.previous):
            part.zero_()
        self.rho.fill_(1.0)


def dot(first: Vector, second: Vector) -> Tensor:
    products = [(a * b).sum() for a, b in zip(first, second, strict=True)]
    return sum(products[1:], products[0]).view(1)


def iterate(operator: Operator, inverse_diagonal: Vector, state: SolverState) -> SolverState:
    """One Polak-Ribière iteration. Where textbook CG would stop, the step has length zero."""
    scaled = [r * m for r, m in zip(state.residual, inverse_diagonal, strict=True)]
    rho = dot(state.residual, scaled)
    beta = ((rho - dot(state.previous, scaled)) / state.rho.clamp(min=TINY)).clamp(0.0, 1e3)
    direction = [z + beta * p for z, p in zip(scaled, state.direction, strict=True)]
    image = operator(direction)
    curvature = dot(direction, image)
    # The exact line search. It equals rho / curvature until the system changes under a kept direction.
    length = dot(direction, state.residual) * (curvature > TINY).float() / curvature.clamp(min=TINY)
    return SolverState(
        solution=[x + length * p for x, p in zip(state.solution, direction, strict=True)],
        residual=[r - length * q for r, q in zip(state.residual, image, strict=True)],
        direction=direction,
        previous=[r.clone() for r in state.residual],
        rho=rho,
    )
