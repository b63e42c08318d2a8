"""The sparse update of Ge et al. (2021), section 3.3."""

from __future__ import annotations

from dataclasses import dataclass

from .presets import SolverConfig


@dataclass(frozen=True)
class Lesson:
    iterations: int
    opens_update: bool


class Schedule:
    """An update every few frames, one iteration shorter if memory is unchanged, spread to even the load."""

    def __init__(self, config: SolverConfig) -> None:
        self._config = config
        self._frame = self._owed = self._stored = 0
        self.iterations = 0  # of the latest update

    def next_frame(self, stored: bool) -> Lesson | None:
        self._frame += 1
        self._stored += stored
        opens = self._frame % self._config.period == 0
        if opens:
            self.iterations = self._owed = self._config.iterations - (self._stored == 0)
            self._stored = 0
        now = min(self._owed, self._config.iterations_a_frame)
        self._owed -= now
        return Lesson(now, opens) if now else None
