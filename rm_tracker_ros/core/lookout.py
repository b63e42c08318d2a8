"""Finds the best box in a frame: by following the last one and, when that is in doubt, by trying others."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from .album import Match
from .box import Box
from .course import Chase, Course
from .detector import Observation
from .filter import CorrelationFilter
from .image import Image, bounds
from .memory import Memory
from .presence import Presence
from .presets import Preset
from .recogniser import Recogniser
from .search import Search
from .witness import Witness

PROMISING = 0.1  # the chance from which a box is worth a closer look
OFF_CENTRE = 0.03  # the lead that a candidate may lack because the filter has not centred it yet
PATIENCE = 0.5  # seconds for which a doubtful box is followed before a merely better one replaces it
CONVINCING = 0.8  # the chance from which a candidate replaces it at once
BLINK_LEAP = 0.5  # A box that comes out of a blink further away than this may have changed targets.
SOON, FAR = 1.0, 2.5  # seconds, and target sizes
RESIZE = 1.3
GROWTH, GROWTH_A_SECOND = 1.4, 0.5  # the most by which a box's size may differ from the last seen
LEAST_IN_VIEW = 0.3  # Beyond the border the patch repeats the edge, which can look like anything.


@dataclass(frozen=True)
class Sighting:
    box: Box
    observation: Observation
    distance: float  # to active and frozen memory
    match: Match
    chance: float
    followed: bool  # it continues the last box, and was judged as such
    hasty: bool  # see `Evidence.haste`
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
        self._filter, self._memory, self._presence, self._searches = filter, memory, presence, preset.guarded
        self._witness = Witness(preset.calibration, filter.locate(image, box))
        self._search = Search(image, box, filter.size)
        self._recogniser = Recogniser(filter, self._search, image, box)
        self._screened, self._resize, self._hasty = preset.screened, RESIZE, False
        self.course, self._chase = Course(box), Chase()

    def find(self, image: Image, around: Box, detected: Iterable[Box]) -> Sighting:
        self._recogniser.advance(self._presence.elapsed)
        self.course.advance(self._presence.elapsed)
        best = self._best(image, self._chase.ahead_of(around), detected)
        chased = self._searches and not self._presence.unbroken and best.chance >= CONVINCING
        self._chase.follow(best.box if chased else None)
        return best

    def learn(self, image: Image, sighting: Sighting) -> None:
        """Take in a trusted frame."""
        self._witness.learn(sighting.observation, sighting.distance)
        self._recogniser.learn(image, sighting.box)
        self._hasty = False

    def _best(self, image: Image, around: Box, detected: Iterable[Box]) -> Sighting:
        vet = self._searches and self._presence.gaining
        local = self._sight(image, around, self._presence.unbroken, self._hasty, vet=vet)
        satisfied = self._presence.satisfied_by(local.chance)
        if not self._searches or (satisfied and not self._presence.on_probation):
            return replace(local, searched=vet)
        box = self._other_size(local) if satisfied else self._worth_trying(image, local, detected)
        hasty = self._hasty if box.intersection(local.box).area else self._too_far(box)
        chosen = self._choose(local, self._sight(image, box, followed=False, hasty=hasty))
        self._hasty = chosen.hasty
        return replace(chosen, searched=True)

    def _sight(self, image: Image, around: Box, followed: bool, hasty: bool, vet: bool = False) -> Sighting:
        """With `vet`, what is found is first looked for in the past, in case it is a look-alike."""
        seen = self._filter.locate(image, around)
        if vet:
            self._recogniser.seek_doubles(image, seen.box)
        distance, match = self._memory.distance_to(seen.products, frozen_too=True), self._recogniser.match
        leap, mimic_peak = self.course.leap_to(seen.box), self._recogniser.mimic_peak
        evidence_with = partial(self._witness.evidence, seen, distance, leap, hasty, mimic_peak)
        calm = followed and self._presence.tracking and self._witness.calm(evidence_with(match))
        if not calm or self._recogniser.due:
            match = self._recogniser.look_at(image, seen.box)
        evidence = evidence_with(match)
        followed = followed and (self._presence.tracking or evidence.leap < BLINK_LEAP)
        in_view = min(seen.box.share_in(bounds(image)) / LEAST_IN_VIEW, 1.0)
        chance = self._witness.chance(evidence, followed) * in_view
        return Sighting(seen.box, seen, distance, match, chance, followed, hasty)

    def _worth_trying(self, image: Image, local: Sighting, detected: Iterable[Box]) -> Box:
        """The candidate that looks most like the target, unless the followed box looks more so."""
        boxes = islice(self._candidates(image, local.box, detected), self._screened)
        leads = [(self._recogniser.glance_at(image, box), box) for box in boxes]
        if leads and (local.chance <= PROMISING or max(leads)[0] + OFF_CENTRE >= local.match.recent_lead):
            return max(leads)[1]
        return self._other_size(local)

    def _other_size(self, local: Sighting) -> Box:
        """Larger and smaller in turns. A box of the wrong size, or on a part, does not mend itself."""
        self._resize = 1 / self._resize
        return self._plausible(local.box.resized(self._resize))

    def _candidates(self, image: Image, local: Box, detected: Iterable[Box]) -> Iterator[Box]:
        """A detector's boxes, then the search's."""
        home, search = self.course.last_seen, self._search
        if self._presence.tracking and self._presence.unbroken:
            search.restart()
        search.note(local)
        for box in sorted(detected, key=lambda box: math.dist(box.centre, home.centre)):
            if search.is_new(box):
                search.note(box)
                yield home.moved_to(box).resized(math.sqrt(box.area / home.area))
        yield from map(self._plausible, search.proposals(image, home, self._presence.broken_for))

    def _choose(self, local: Sighting, other: Sighting) -> Sighting:
        """Hard frames need following, and sweeps find look-alikes, so the box stays unless clearly beaten."""
        if other.chance > local.chance:
            if other.box.iou(local.box) > 0.3:
                return other
            better = other.chance > max(2 * local.chance, PROMISING)
            if other.chance >= CONVINCING or (better and self._presence.unseen_for > PATIENCE):
                self._presence.start_over()
                return other
        if local.chance > PROMISING:
            return replace(local, box=self._plausible(local.box))
        return replace(local, box=self.course.last_seen.moved_to(local.box))

    def _too_far(self, box: Box) -> bool:
        """What is far off just after the target has gone was most likely there all along."""
        return self._presence.broken_for < SOON and self.course.distance_to(box) > FAR

    def _plausible(self, box: Box) -> Box:
        """At some size or other, many things resemble the target. Allow what it can have grown or shrunk."""
        limit = GROWTH + GROWTH_A_SECOND * self._presence.broken_for
        scale = math.sqrt(box.area / self.course.last_seen.area)
        return box.resized(min(max(scale, 1 / limit), limit) / scale)
