"""Tells the target from other things by its portraits, and takes new ones of both as the track goes on."""

from __future__ import annotations

import math
from collections import deque
from itertools import chain

from .album import Album, Match
from .box import Box
from .closeups import apart, beside, blurred, recoloured
from .filter import CorrelationFilter
from .image import Image
from .search import Search
from .snapshot import Snapshot

PERIOD = 0.099  # seconds between the portraits that are kept: just under a frame at 10 Hz, or three at 30
TURNS = 3  # the target, a neighbour, and then something from the survey
FIRST_SURVEY, SURVEY = 8, 3  # things picked out of the whole frame
NEARBY = 0.3  # seconds: a survey prefers the places that the target could reach in this time
SNAPSHOTS, SNAPSHOT_TURNS = 3, 9
DOUBLES = 2  # of a candidate, taken from a snapshot at a time
KNOWN = -0.2  # the lead under which a portrait of another thing would add nothing


class Recogniser:
    """Whatever is seen together with the target is certainly not the target."""

    def __init__(self, filter: CorrelationFilter, search: Search, image: Image, box: Box) -> None:
        self._filter, self._portraits, self._search = filter, filter.portraits, search
        first = self._portraits.close_up(image, box)
        self._album = Album(self._portraits, first)
        neighbours = beside(self._portraits, image, box, filter.neighbours(box), 2)
        for close_up in (*neighbours, *self._survey(image, box, FIRST_SURVEY), blurred(first)):
            self._album.keep_other(self._portraits.take(close_up))
        self._surveyed: list[Image] = []
        self._snapshots = deque([Snapshot.take(image, box)], maxlen=SNAPSHOTS)
        self._turn = self._checks = 0
        self._wait = self._elapsed = 0.0
        self.mimic_peak = 0.0  # the filter's highest on a double, since the last trusted frame
        self.look_at(image, box)

    @property
    def due(self) -> bool:
        """Whether this frame, if it is trusted, is to give a portrait of the target."""
        return self._turn % TURNS == 0 and self._wait <= 0

    def advance(self, seconds: float) -> None:
        self._wait, self._elapsed = self._wait - seconds, seconds

    def look_at(self, image: Image, box: Box) -> Match:
        self._latest = self._portraits.take(self._portraits.close_up(image, box))
        self.match = self._album.match(self._latest)
        return self.match

    def glance_at(self, image: Image, box: Box) -> float:
        """Only its recent lead, which ranks candidates."""
        return self._album.recent_lead(self._portraits.take(self._portraits.close_up(image, box)))

    def seek_doubles(self, image: Image, candidate: Box) -> None:
        """Look for a candidate in an earlier frame, beside the target. If it was there, it is now known."""
        past = self._snapshots[self._checks % len(self._snapshots)]
        self._checks += 1
        search = Search(image, candidate, self._filter.size)
        search.note(past.target)
        places = search.proposals(past.image, candidate.resized(past.zoom).moved_to(past.target), math.inf)
        # The best is centred by the filter, as the candidate was, or a twin would not match itself.
        if first := next(places, None):
            best = self._filter.locate(past.image, first)
            places = chain([best.box], places)
            if apart(best.box, past.target):
                self.mimic_peak = max(self.mimic_peak, best.peak)
        for close_up in beside(self._portraits, past.image, past.target, places, DOUBLES):
            if self._album.recent_lead(double := self._portraits.take(close_up)) > KNOWN:
                self._album.keep_other(double)

    def learn(self, image: Image, box: Box) -> None:
        """Take in a trusted frame, whose box was looked at last if a portrait was due."""
        self._album.age(self._elapsed)
        self._checks, self.mimic_peak = 0, 0.0
        if self._wait > 0:
            return
        if self.due:
            self._album.keep_target(self._latest)
            self._search.learn(image, box)
        else:
            self._album.keep_other(self._portraits.take(self._next_other(image, box)))
        if self._turn % SNAPSHOT_TURNS == SNAPSHOT_TURNS - TURNS:
            self._snapshots.appendleft(Snapshot.take(image, box))
        self._turn, self._wait = self._turn + 1, PERIOD

    def _next_other(self, image: Image, target: Box) -> Image:
        cycle, turn = divmod(self._turn, TURNS)
        if turn == 1:
            rank = 1 + cycle % 2  # the closest neighbour and the second closest, in turns
            if near := beside(self._portraits, image, target, self._filter.neighbours(target), rank):
                return near[-1]
        self._surveyed = self._surveyed or self._survey(image, target, SURVEY)
        return self._surveyed.pop(0)

    def _survey(self, image: Image, target: Box, count: int) -> list[Image]:
        """The things that the search would find, and a stranger who is made up."""
        self._search.note(target)
        found = beside(self._portraits, image, target, self._search.proposals(image, target, NEARBY), count)
        return [*found, recoloured(self._portraits.close_up(image, target))]
