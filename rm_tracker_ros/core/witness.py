"""Weighs the evidence that a box is on the target."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .album import Match
from .detector import Observation
from .presets import Calibration

PACE = 0.05  # at which the usual values follow the trusted frames
FAINTEST_PEAK = 0.02
CLEAR_LEAD = 0.3  # more counts no further
SAME_SHADE, OTHER_SHADE = 0.1, 0.4  # the gaps between two views of one thing, and between light and dark
MIMICS = (0.6, 0.75)  # of the usual peak: what other things commonly reach, and what a look-alike does
CALM_DROP, CALM_LEAP, CALM_CHANCE = -0.3, 0.3, 0.98
FIRST_PEAK = 0.7  # of the first: the filter fits its own first sample better than it will fit any other
FIRST_DISTANCE = 0.35  # between one frame and the next, over a sample's norm, until it has been measured


class Evidence(NamedTuple):
    """The inputs of the logistic models. Each is bounded, so that no one of them can outvote the rest."""

    peak: float  # its logarithm
    peak_drop: float  # against the usual peak, as a logarithm, and zero if higher
    rivalry: float  # the second peak over the first
    novelty: float  # the distance to active and frozen memory against the usual one, as a logarithm
    leap: float  # off the target's course, in target sizes, as log(1 + leap)
    haste: float  # 1 if the box was come upon sooner than the target could well have got there, and else 0
    mimicry: float  # from 0 to 1 as something that is not the target comes near the usual peak
    lead: float  # this and the rest are its portrait's `Match`
    recent_lead: float
    twinship: float
    shade_gap: float  # beyond what the target's own views differ by


class Witness:
    """Knows what is usual for the target. It learns only from trusted frames."""

    def __init__(self, calibration: Calibration, first: Observation) -> None:
        self._calibration = calibration
        self._usual_peak = FIRST_PEAK * first.peak
        self._usual_distance = FIRST_DISTANCE * math.sqrt(first.products[-1])
        self._trusted = 0

    def evidence(
        self, seen: Observation, distance: float, leap: float, hasty: bool, mimic_peak: float, match: Match
    ) -> Evidence:
        peak = max(seen.peak, FAINTEST_PEAK)
        floor = 0.1 * math.sqrt(seen.products[-1]) + 1e-6  # In a still scene the usual distance is zero.
        novelty = math.log((distance + floor) / (self._usual_distance + floor))
        return Evidence(
            math.log(min(peak, 0.8)),
            math.log(peak / max(self._usual_peak, peak)),
            min(seen.rival_peak / peak, 1.0),
            min(max(novelty, 0.0), 0.7),
            math.log1p(min(leap, 8.0)),
            float(hasty),
            float(np.interp(mimic_peak / self._usual_peak, MIMICS, (0, 1))),
            min(match.lead, CLEAR_LEAD),
            min(match.recent_lead, CLEAR_LEAD),
            match.twinship,
            min(max(match.shade_gap, SAME_SHADE), OTHER_SHADE) - SAME_SHADE,
        )

    def chance(self, evidence: Evidence, followed: bool) -> float:
        """That the box is on the target. `followed`: it continues a box that was on it a frame ago."""
        bias, *weights = self._calibration.followed if followed else self._calibration.found
        return 1 / (1 + math.exp(-bias - sum(w * x for w, x in zip(weights, evidence, strict=True))))

    def calm(self, evidence: Evidence) -> bool:
        """Whether a followed box goes on so smoothly that its last portrait can stand for this frame."""
        smooth = evidence.peak_drop > CALM_DROP and evidence.leap < CALM_LEAP
        return smooth and self.chance(evidence, followed=True) >= CALM_CHANCE

    def learn(self, seen: Observation, distance: float) -> None:
        self._trusted += 1
        pace = max(PACE, 1 / self._trusted)
        self._usual_peak += pace * (seen.peak - self._usual_peak)
        self._usual_distance += pace * (distance - self._usual_distance)
