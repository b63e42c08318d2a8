"""Finds the best box in a frame: by following the last one and, when that is in doubt, by trying others."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from .box import Box
from .detector import Observation
from .filter import CorrelationFilter
from .image import Image, bounds
from .memory import Memory
from .presence import Presence
from .presets import Preset
from .result import Reliability
from .search import Search
from .witness import Witness

CANDIDATES = 2  # tried in a frame, beside the box itself
SURVEYED = 4  # look-alikes sought in the first frame
LOOK_PERIOD = 3  # stored frames between the looks that are kept
PROMISING = 0.1  # the chance from which a box is worth a closer look
PATIENCE = 0.5  # seconds for which a doubtful box is followed before a merely better one replaces it
CONVINCING = 0.8  # the chance from which a candidate replaces it at once
BLINK_LEAP = 0.5  # A box that comes out of a blink further away than this may have changed targets.
RESIZE = 1.3
GROWTH, GROWTH_A_SECOND = 1.4, 0.5  # the most by which a candidate's size may differ from the last seen
LEAST_IN_VIEW = 0.3  # Beyond the border the patch repeats the edge, which can look like anything.


@dataclass(frozen=True)
class Sighting:
    box: Box
    observation: Observation
    chance: float
    followed: bool  # it continues the last box, and was judged as such
    searched: bool = False  # other boxes were tried since, so the filter's latest sample is not this one's


class Lookout:
    def __init__(
        self,
        preset: Preset,
        filter: CorrelationFilter,
        memory: Memory,
        presence: Presence,
        image: Image,
        box: Box,
    ) -> None:
        self._filter, self._memory, self._presence = filter, memory, presence
        self._witness = Witness(preset.calibration, filter.look_lengths, filter.locate(image, box))
        self._search = Search(image, box, filter.size) if preset.guarded else None
        self._stored = 0
        self._resize = RESIZE
        self.last_seen = box
        if self._search:
            self._survey(self._search, image)

    def find(self, image: Image, around: Box, detected: Iterable[Box]) -> Sighting:
        local = self._sight(image, around, self._presence.unbroken)
        if self._search is None or self._presence.satisfied_by(local.chance):
            return local
        candidates = islice(self._candidates(self._search, image, local, detected), CANDIDATES)
        sightings = [self._sight(image, self._plausible(box), followed=False) for box in candidates]
        return replace(self._choose(local, sightings), searched=True)

    def learn(self, image: Image, seen: Observation, verdict: Reliability) -> None:
        """Take in a trusted frame."""
        self._stored += verdict.stored
        keep = verdict.stored and self._stored % LOOK_PERIOD == 0
        self._witness.learn(seen, verdict.distance, keep)
        if keep and self._search:
            self._search.learn(image, seen.box)

    def _sight(self, image: Image, around: Box, followed: bool) -> Sighting:
        seen = self._filter.locate(image, around)
        distance = self._memory.distance_to(seen.products, frozen_too=True)
        evidence = self._witness.evidence(seen, distance, self.last_seen)
        followed = followed and (self._presence.tracking or evidence.leap < BLINK_LEAP)
        in_view = min(seen.box.share_in(bounds(image)) / LEAST_IN_VIEW, 1.0)
        return Sighting(seen.box, seen, self._witness.chance(evidence, followed) * in_view, followed)

    def _candidates(
        self, search: Search, image: Image, local: Sighting, detected: Iterable[Box]
    ) -> Iterator[Box]:
        """The same place at another size, then a detector's boxes, then the search's."""
        home = self.last_seen
        if self._presence.tracking and self._presence.unbroken:
            search.restart()
        if local.chance > PROMISING:
            self._resize = 1 / self._resize  # A box of the wrong size scores too low to mend itself.
            yield local.box.resized(self._resize)
        search.note(local.box)
        for box in sorted(detected, key=lambda box: math.dist(box.centre, home.centre)):
            if search.is_new(box):
                search.note(box)
                yield home.moved_to(box).resized(math.sqrt(box.area / home.area))
        yield from search.proposals(image, home, self._presence.broken_for)

    def _choose(self, local: Sighting, others: list[Sighting]) -> Sighting:
        """Hard frames need following, and sweeps find look-alikes, so the box stays unless clearly beaten."""
        best = max(others, key=lambda sighting: sighting.chance, default=local)
        if best.chance > local.chance:
            if best.box.iou(local.box) > 0.3:
                return best
            patient = self._presence.unseen_for <= PATIENCE
            if best.chance >= CONVINCING or (not patient and best.chance > max(2 * local.chance, PROMISING)):
                self._presence.start_over()
                return best
        box = self._plausible(local.box) if local.chance > PROMISING else self.last_seen.moved_to(local.box)
        return replace(local, box=box)

    def _plausible(self, box: Box) -> Box:
        """At some size or other, many things resemble the target. Allow what it can have grown or shrunk."""
        limit = GROWTH + GROWTH_A_SECOND * self._presence.broken_for
        scale = math.sqrt(box.area / self.last_seen.area)
        return box.resized(min(max(scale, 1 / limit), limit) / scale)

    def _survey(self, search: Search, image: Image) -> None:
        """Meet the target's closest look-alikes while it is certain that they are not the target."""
        search.note(self.last_seen)
        for box in islice(search.proposals(image, self.last_seen, math.inf), SURVEYED):
            other = self._filter.locate(image, box)
            if other.box.iou(self.last_seen) < 0.05:
                self._witness.learn_other(other.look)
