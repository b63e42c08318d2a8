"""ECO's least-squares problems, as residuals and normal operators for the solver."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .fourier import Embedding, times_i
from .regulariser import Regulariser
from .solver import Vector


def correlate(samples: Tensor, filter: Tensor) -> Tensor:
    """Samples (F, L, 2C) and a filter (F, 2, C) to responses (F, 2, L): Σ sample · conj(filter)."""
    count = int(filter.shape[0])
    pair = filter.view(count, 1, -1), times_i(filter).view(count, 1, -1)
    return torch.cat(pair, 1) @ samples.transpose(1, 2)


def correlate_adjoint(samples: Tensor, responses: Tensor) -> Tensor:
    """Samples (F, L, 2C) and responses (F, 2, L) to a filter (F, 2, C)."""
    both = (responses @ samples).view(int(samples.shape[0]), 2, 2, -1)
    return both[:, 0] - times_i(both[:, 1])


class Data(NamedTuple):
    """What a group of bands is fitted to. The lists have an entry for each band, finest first."""

    samples: list[Tensor]  # (F, L, 2C)
    weights: Tensor  # (L,)
    label: Tensor  # (F, 2, 1), on the finest band
    regularisers: list[Regulariser]


class FilterObjective:
    """Σ weight ‖response - label‖² + ‖w * filter‖², over the filters."""

    def __init__(self, embeddings: Sequence[Embedding]) -> None:
        self._embeddings = embeddings

    def residual(self, data: Data, filters: Vector) -> Vector:
        pulls = self.pull_back(data, data.label - self.responses(data, filters))
        return [pull - w.apply(f) for pull, w, f in zip(pulls, data.regularisers, filters, strict=True)]

    def normal(self, data: Data, filters: Vector) -> Vector:
        pulls = self.pull_back(data, self.responses(data, filters))
        return [pull + w.apply(f) for pull, w, f in zip(pulls, data.regularisers, filters, strict=True)]

    def responses(self, data: Data, filters: Vector) -> Tensor:
        bands = zip(self._embeddings, data.samples, filters, strict=True)
        parts = [embedding.widen(correlate(samples, f)) for embedding, samples, f in bands]
        return sum(parts[1:], parts[0])

    def pull_back(self, data: Data, errors: Tensor) -> Vector:
        weighted = errors * data.weights
        bands = zip(self._embeddings, data.samples, strict=True)
        return [correlate_adjoint(samples, embedding.narrow(weighted)) for embedding, samples in bands]


class Linearisation(NamedTuple):
    """The point that a Gauss-Newton step starts from."""

    filters: Vector  # (F, 2, C)
    projections: Vector  # (D, C)


class ProjectionObjective:
    """The same on unprojected samples, over filters and projections, plus penalty · ‖projection‖².

    Its unknowns are the changes to every band's filter, and then to every band's projection. `masks` keep a
    feature's channels from being projected into another's.
    """

    def __init__(self, objective: FilterObjective, masks: Vector, penalty: float) -> None:
        self._objective, self._masks, self._penalty = objective, masks, penalty

    def residual(self, data: Data, at: Linearisation) -> Vector:
        unprojected = [f @ p.T for f, p in zip(*at, strict=True)]
        excess = self._objective.responses(data, unprojected) - data.label
        return [-part for part in self._gradient(data, at, excess, at)]

    def normal(self, data: Data, at: Linearisation, changes: Vector) -> Vector:
        change = Linearisation(changes[: len(self._masks)], changes[len(self._masks) :])
        unprojected = [df @ p.T + f @ dp.T for f, p, df, dp in zip(*at, *change, strict=True)]
        return self._gradient(data, at, self._objective.responses(data, unprojected), change)

    def _gradient(self, data: Data, at: Linearisation, errors: Tensor, penalised: Linearisation) -> Vector:
        filters, projections = [], []
        for band, pull in enumerate(self._objective.pull_back(data, errors)):
            filters.append(
                pull @ at.projections[band] + data.regularisers[band].apply(penalised.filters[band])
            )
            outer = pull.flatten(0, 1).T @ at.filters[band].flatten(0, 1)
            projections.append(outer * self._masks[band] + self._penalty * penalised.projections[band])
        return filters + projections
