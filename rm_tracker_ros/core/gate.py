"""The adaptive evaluation strategy of Ge et al. (2021), section 3.1: which samples deserve to be stored."""

from __future__ import annotations

from .presets import GateConfig
from .result import Reliability

EPSILON = 1e-6
WARM_UP_PACE = 0.5
MAX_PACE = 2.0  # Beyond it, each step would leave r further from d than it was.


class Gate:
    """Judges a sample by its distance d to the active memory and by its response peak t."""

    def __init__(self, config: GateConfig) -> None:
        self._config = config
        self.threshold = 0.0  # r
        self._count = 0
        self._mean_peak = self._max_peak = 0.0

    def judge(self, peak: float, distance: float) -> Reliability:
        """Give the verdict, and learn nothing from it."""
        near = distance <= self._config.distance_margin * self.threshold  # equation 1
        confident = peak >= self._config.peak_margin * self._mean_peak  # equation 2
        reliable = near and confident  # equations 3 and 4
        return Reliability(
            weight=float(reliable),
            distance_weight=float(near),
            confidence_weight=float(confident),
            distance=distance,
            distance_threshold=self.threshold,
            peak=peak,
            mean_peak=self._mean_peak,
            stored=reliable or self._warming_up or not self._config.enforced,
        )

    def adapt(self, verdict: Reliability) -> None:
        """Equation 5: r rises for a confident new look, and falls for a doubtful familiar one."""
        if verdict.distance_weight != verdict.confidence_weight:
            step = self._pace(verdict.distance) * (verdict.distance - self.threshold)
            self.threshold = max(self.threshold + step, EPSILON)
        self._count += 1
        self._mean_peak += (verdict.peak - self._mean_peak) / self._count
        self._max_peak = max(self._max_peak, verdict.peak)

    @property
    def _warming_up(self) -> bool:
        return self._count < self._config.warm_up

    def _pace(self, distance: float) -> float:
        """Equation 7."""
        if self._warming_up:
            return WARM_UP_PACE
        smaller, larger = sorted((max(distance, EPSILON), max(self.threshold, EPSILON)))
        return min(0.4 * self._max_peak + 0.6 * larger / smaller, MAX_PACE)
