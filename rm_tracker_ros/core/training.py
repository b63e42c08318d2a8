"""Fits a group of bands: filter and projection on the first frame, and the filter alone from then on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from torch import Tensor

from .band import Band
from .fourier import Embedding
from .objective import Data, FilterObjective, Linearisation, ProjectionObjective
from .presets import Preset
from .schedule import Lesson
from .solver import SolverState, Vector, iterate
from .steps import Runtime, Step


class Trainer:
    """Trains bands whose summed response is fitted to the first one's label."""

    def __init__(
        self, bands: Sequence[Band], preset: Preset, views: int, weights: Tensor, runtime: Runtime
    ) -> None:
        self.bands = bands
        self._config, self._learning_rate = preset.solver, preset.memory.learning_rate
        finest = bands[0]
        embeddings = [Embedding(band.config.radius, finest.config.radius, runtime.device) for band in bands]
        self._objective = FilterObjective(embeddings)
        self._first_objective = ProjectionObjective(
            self._objective, [band.mask for band in bands], self._config.projection_penalty
        )
        filters, regularisers = [band.filter for band in bands], [band.regulariser for band in bands]

        self._state = state = SolverState.around(filters)
        self._inverse = [runtime.zeros(*band.energy.shape) for band in bands]
        data = Data([band.samples for band in bands], weights, finest.label, regularisers)
        self._restart = Step(runtime, self._objective.residual, (data, filters), state.residual)
        self._iterate = Step(runtime, self._iteration, (data, self._inverse, state), state)
        energies, newest = [band.energy for band in bands], [band.sample for band in bands]
        self._precondition = Step(
            runtime, self._preconditioner, (data, energies, newest), (energies, self._inverse)
        )

        self.views = [runtime.zeros(len(band.filter), views, 2 * len(band.projection)) for band in bands]
        first = Data(self.views, runtime.zeros(views) + 1 / views, finest.label, regularisers)
        self._point = at = Linearisation(filters, [band.projection for band in bands])
        self._change = change = SolverState.around([runtime.zeros(*x.shape) for part in at for x in part])
        self._projection_inverse = runtime.zeros(1)
        inverses = (self._inverse, self._projection_inverse)
        self._first_restart = Step(runtime, self._first_objective.residual, (first, at), change.residual)
        self._first_iterate = Step(runtime, self._first_iteration, (first, at, *inverses, change), change)

    def fit_first_frame(self, newton_steps: int) -> None:
        """Learn from `views` by Gauss-Newton, and leave them, projected, in the first slots of memory."""
        config, finest = self._config, self.bands[0]
        self._project_views()
        for band in self.bands:
            band.filter.zero_()
            band.energy.copy_(band.sample.square().sum(1, keepdim=True))
        self._precondition()
        label_energy = finest.label.square().sum() / sum(len(band.projection) for band in self.bands)
        diagonal = config.projection_preconditioning * (config.projection_penalty + label_energy)
        self._projection_inverse.copy_(1 / diagonal)
        unknowns = [*self._point.filters, *self._point.projections]
        for _ in range(newton_steps):
            self._change.forget_direction()
            for change in self._change.solution:
                change.zero_()
            self._first_restart()
            for _ in range(config.first_iterations):
                self._first_iterate()
            for unknown, change in zip(unknowns, self._change.solution, strict=True):
                unknown += change
        self._project_views()
        self._state.forget_direction()

    def train(self, lesson: Lesson) -> None:
        """Go on from the current filter, and from the last update's search direction, damped."""
        if lesson.opens_update:
            self._precondition()
            self._state.rho.div_((1 - self._learning_rate) ** self._config.forgetting)
        self._restart()
        for _ in range(lesson.iterations):
            self._iterate()

    def _project_views(self) -> None:
        for band, views in zip(self.bands, self.views, strict=True):
            projected = views.unflatten(2, (2, -1)) @ band.projection
            band.samples[:, : views.shape[1]] = projected.flatten(2)
            band.sample.copy_(projected[:, 0])

    def _preconditioner(self, data: Data, energies: Vector, newest: Vector) -> tuple[Vector, Vector]:
        own, penalty = self._config.data_preconditioning, self._config.penalty_preconditioning
        updated, inverses = [], []
        for band, regulariser, old, sample in zip(
            self.bands, data.regularisers, energies, newest, strict=True
        ):
            energy = old + self._learning_rate * ((sample * sample).sum(1, keepdim=True) - old)
            blended = own * energy + (1 - own) * (energy @ band.channel_mean)
            updated.append(energy)
            inverses.append(1 / ((1 - penalty) * blended + penalty * regulariser.diagonal()))
        return updated, inverses

    def _iteration(self, data: Data, inverse: Vector, state: SolverState) -> SolverState:
        return iterate(partial(self._objective.normal, data), inverse, state)

    def _first_iteration(
        self, data: Data, at: Linearisation, inverse: Vector, projection_inverse: Tensor, state: SolverState
    ) -> SolverState:
        inverse = inverse + [projection_inverse] * len(inverse)
        return iterate(partial(self._first_objective.normal, data, at), inverse, state)
