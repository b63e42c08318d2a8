"""Targets chosen by a detector or by clicks."""

import heapq
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from ..core import Box
from .frames import SECOND
from .requests import DEFAULT_CLASS, Request

MAX_CANDIDATES = 100  # of one image; the best scores are kept
MAX_OFFERS = 64
OFFER_LIFETIME = 0.5  # seconds
CORNER_LIFETIME = 5.0


@dataclass(frozen=True)
class Candidate:
    """A detector's box, in pixels of the tracker's image."""

    box: Box
    class_id: str = ""
    score: float = 1.0

    @property
    def usable(self) -> bool:
        return all(map(math.isfinite, (*self.box, self.score))) and self.box.w > 0 and self.box.h > 0

    def covers(self, x: float, y: float) -> bool:
        return 0 <= x - self.box.x <= self.box.w and 0 <= y - self.box.y <= self.box.h


@dataclass(frozen=True)
class _Offer:
    candidates: list[Candidate]  # best first
    stamp: int
    arrival: float

    def request(self, candidate: Candidate) -> Request:
        return Request(candidate.box, self.stamp, class_id=candidate.class_id or DEFAULT_CLASS)


_NO_OFFER = _Offer([], 0, 0.0)


class Selector:
    """Turns a detector's boxes and an operator's clicks into requests. Not thread-safe."""

    def __init__(self) -> None:
        self._offers: deque[_Offer] = deque(maxlen=MAX_OFFERS)
        self._corner: tuple[float, float] | None = None
        self._corner_time = 0.0

    def offer(self, candidates: Iterable[Candidate], stamp: int, now: float) -> None:
        usable = (candidate for candidate in candidates if candidate.usable)
        best = heapq.nlargest(MAX_CANDIDATES, usable, key=lambda candidate: candidate.score)
        self._offers.append(_Offer(best, stamp, now))

    def boxes(self, class_id: str, now: float) -> list[Box]:
        """Where a lost target of this class might be, best first."""
        offered = self._current(now).candidates
        return [candidate.box for candidate in offered if class_id in (DEFAULT_CLASS, candidate.class_id)]

    def best(self, class_id: str, min_score: float, now: float) -> Request | None:
        offer = self._current(now)
        for candidate in offer.candidates:
            if candidate.class_id == class_id and candidate.score >= min_score:
                return offer.request(candidate)
        return None

    def click(self, x: float, y: float, stamp: int, now: float) -> Request | None:
        """The request that this click completes, or None if it is a first corner."""
        corner, self._corner = self._corner, None
        if corner and 0 <= now - self._corner_time <= CORNER_LIFETIME:
            left, top = min(x, corner[0]), min(y, corner[1])
            return Request(Box(left, top, abs(x - corner[0]), abs(y - corner[1])), stamp)
        offer = self._nearest(stamp) if stamp else self._current(now)
        under = [candidate for candidate in offer.candidates if candidate.covers(x, y)]
        if under:
            # The smallest, or a person in front of a bus could never be chosen.
            return offer.request(min(under, key=lambda candidate: candidate.box.area))
        self._corner, self._corner_time = (x, y), now
        return None

    def _current(self, now: float) -> _Offer:
        fresh = self._offers and abs(now - self._offers[-1].arrival) <= OFFER_LIFETIME
        return self._offers[-1] if fresh else _NO_OFFER

    def _nearest(self, stamp: int) -> _Offer:
        offer = min(self._offers, key=lambda offer: abs(offer.stamp - stamp), default=_NO_OFFER)
        return offer if abs(offer.stamp - stamp) <= OFFER_LIFETIME * SECOND else _NO_OFFER
