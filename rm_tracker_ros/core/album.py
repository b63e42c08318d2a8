"""Which portraits are kept, of the target and of other things, and how a new one compares with them."""

from __future__ import annotations

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .image import Image
from .portraits import SLOTS, Portrait, Portraits
from .shades import Shades

OWN = 14  # the first slots are the target's, and the rest are for other things
FIRST = 2  # of those, kept for good: the first frame's, and its mirror image
# Seconds of trusted tracking that must follow a portrait before it counts. Whatever slides over the target
# is in its latest portraits, and would vouch for itself.
RECENT, PROVEN = 0.15, 0.75
NOISE = 0.025  # the distance between two views of one cell
STRANGE = 0.4  # Something not seen yet may be this close, so being unlike all known things is no lead.
TWIN = 0.05  # the distance under which two things cannot be told apart


class Match(NamedTuple):
    """A lead, from -1 to 1, is how much closer a portrait's cells are to the target's than to all others."""

    lead: float  # by the target's proven portraits
    recent_lead: float  # by its recent ones too, and over unknown things too
    twinship: float  # from 0 to 1 as it becomes a copy of another thing, whatever its lead
    shade_gap: float  # to the target's recent or proven portraits


class Album:
    def __init__(self, portraits: Portraits, first: Image) -> None:
        self._portraits = portraits
        self._ages = np.full(SLOTS, -np.inf)  # so a slot is empty while its age is negative
        self._similarity = np.zeros((SLOTS, SLOTS))
        self._shades = [Shades.of(first)] * OWN
        for slot, close_up in enumerate((first, first[:, ::-1])):
            self._keep(portraits.take(close_up), slot, age=PROVEN)

    def age(self, seconds: float) -> None:
        self._ages += seconds

    def match(self, portrait: Portrait) -> Match:
        to_others = self._to_others(portrait)
        twinship = max(1 - float((to_others - NOISE) @ portrait.weights) / TWIN, 0.0)
        gap = Shades.of(portrait.close_up).gap_to(list(compress(self._shades, self._ages >= RECENT)))
        return Match(self._lead(portrait, PROVEN, to_others), self.recent_lead(portrait), twinship, gap)

    def recent_lead(self, portrait: Portrait) -> float:
        return self._lead(portrait, RECENT, np.minimum(self._to_others(portrait), STRANGE))

    def keep_target(self, latest: Portrait) -> None:
        slot = self._room(np.arange(OWN), FIRST)
        self._keep(latest, slot)
        self._shades[slot] = Shades.of(latest.close_up)

    def keep_other(self, latest: Portrait) -> None:
        self._keep(latest, self._room(np.arange(OWN, SLOTS), 0), age=PROVEN)

    def _to_others(self, portrait: Portrait) -> NDArray[np.float32]:
        return NOISE + 1 - portrait.anywhere[OWN:][self._ages[OWN:] >= 0].max(axis=0, initial=0.0)

    def _lead(self, portrait: Portrait, least_age: float, to_rest: NDArray[np.float32]) -> float:
        to_target = NOISE + 1 - portrait.inside[:OWN][self._ages[:OWN] >= least_age].max(axis=0)
        return float((to_rest - to_target) / (to_rest + to_target) @ portrait.weights)

    def _room(self, slots: NDArray[np.int64], fixed: int) -> int:
        """An empty slot, or else that of the proven portrait which has the closest double."""
        ages = self._ages[slots]
        doubles = self._similarity[np.ix_(slots, slots[ages >= PROVEN])].max(axis=1, initial=0.0)
        redundancy = np.select([ages < 0, ages < PROVEN], [np.inf, -np.inf], doubles)
        return int(slots[fixed + redundancy[fixed:].argmax()])

    def _keep(self, latest: Portrait, slot: int, age: float = 0.0) -> None:
        self._portraits.keep_latest(slot)
        self._ages[slot] = age
        self._similarity[slot] = self._similarity[:, slot] = latest.inside @ latest.weights
        self._similarity[slot, slot] = 0.0
