"""Weighs the evidence that a box is on the target."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .box import Box
from .detector import Observation
from .gallery import Gallery, Look
from .presets import Calibration

LOOKS = 24  # kept of the target, and as many of other things
PACE = 0.05  # at which the usual values follow the trusted frames
FAINTEST_PEAK = 0.02
FIRST_DISTANCE = 0.35  # between one frame and the next, over a sample's norm, until it has been measured
NO_LEAD, CLEAR_LEAD = 0.02, 0.07
# A box that leaps onto a known look-alike, or whose peak collapses, is unlikely whatever else speaks for it.
LEAP, LAG, COLLAPSE, UNLIKELY = 0.4, 0.05, -1.5, 0.3


class Evidence(NamedTuple):
    """The inputs of the logistic models. Each is bounded, so that no one of them can outvote the rest."""

    peak: float  # its logarithm
    peak_drop: float  # against the usual peak, as a logarithm, and zero if higher
    rivalry: float  # the second peak over the first
    novelty: float  # the distance to active and frozen memory against the usual one, as a logarithm
    likeness: float  # the cosine with the target's closest look, in the deep features if there are any
    origin: float  # the cosine with the first frame's look, which no drift can touch
    lead: float  # by how much it is closer to the target's looks than to those of other things
    colour_lead: float  # the same, in colour alone
    colour_drop: float  # its match in colour against the usual match, and zero if better
    leap: float  # from where the target was last seen, in target sizes, as log(1 + leap)


class Witness:
    """Knows the target's looks, and those of things seen beside it. It learns only from trusted frames."""

    def __init__(self, calibration: Calibration, lengths: list[int], first: Observation) -> None:
        self._calibration = calibration
        self._target, self._others = Gallery(lengths, LOOKS), Gallery(lengths, LOOKS)
        self._target.add(first.look)
        for look in first.neighbours:
            self.learn_other(look)
        # The filter fits its own first sample better than it will fit any other.
        self._usual_peak, self._usual_distance, self._usual_colour = (
            0.7 * first.peak,
            FIRST_DISTANCE * math.sqrt(first.products[-1]),
            3.5,
        )
        self._trusted = 0

    def evidence(self, seen: Observation, distance: float, last_seen: Box) -> Evidence:
        own, others = self._target.compare(seen.look), self._others.compare(seen.look)
        overall, colour, peak = own.mean(axis=0), _colour_match(own), max(seen.peak, FAINTEST_PEAK)
        floor = 0.1 * math.sqrt(seen.products[-1]) + 1e-6  # In a still scene the usual distance is zero.
        novelty = math.log((distance + floor) / (self._usual_distance + floor))
        leap = math.dist(seen.box.centre, last_seen.centre) / math.sqrt(last_seen.area)
        return Evidence(
            peak=math.log(min(peak, 0.8)),
            peak_drop=math.log(peak / max(self._usual_peak, peak)),
            rivalry=min(seen.rival_peak / peak, 1.0),
            novelty=_clamp(novelty, 0.0, 0.7),
            likeness=float(own[-1].max()),
            origin=float(overall[0]),
            lead=_clamp(float(overall.max() - others.mean(axis=0).max()), -0.25, 0.25),
            colour_lead=_clamp(colour - _colour_match(others), -1.5, 1.5),
            colour_drop=_clamp(colour - self._usual_colour, -3.0, 0.0),
            leap=math.log1p(min(leap, 8.0)),
        )

    def chance(self, evidence: Evidence, followed: bool) -> float:
        """That the box is on the target. `followed`: it continues a box that was on it a frame ago."""
        bias, *weights = self._calibration.followed if followed else self._calibration.found
        chance = 1 / (1 + math.exp(-bias - sum(w * x for w, x in zip(weights, evidence, strict=True))))
        if followed:
            defected = evidence.leap > LEAP and evidence.lead < -LAG
            return min(chance, UNLIKELY) if defected or evidence.peak_drop < COLLAPSE else chance
        # However well it matches, what cannot be told from a known look-alike is at best an even bet.
        return min(chance, 0.5 + 0.5 * max(evidence.lead - NO_LEAD, 0.0) / (CLEAR_LEAD - NO_LEAD))

    def learn(self, seen: Observation, distance: float, keep_look: bool) -> None:
        self._trusted += 1
        pace = max(PACE, 1 / self._trusted)
        self._usual_peak += pace * (seen.peak - self._usual_peak)
        self._usual_distance += pace * (distance - self._usual_distance)
        if keep_look:
            colour = _colour_match(self._target.compare(seen.look))
            self._usual_colour += 3 * min(pace, 0.1) * (colour - self._usual_colour)
            self._target.add(seen.look)
            for look in seen.neighbours:
                self.learn_other(look)

    def learn_other(self, look: Look) -> None:
        """Remember something that was in view together with the target, and so is not it."""
        self._others.add(look)


def _colour_match(cosines: NDArray[np.float32]) -> float:
    """Colour cosines crowd towards one, so this counts the best one's nines."""
    return -math.log(max(1 - float(cosines[1].max()), 0.003))


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
