"""Turns each frame's chance that the box is on the target into a state."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .result import State

FRAME_PERIOD = 1 / 30  # seconds, where frames have no stamps
BLINK = 0.25  # seconds from a fall under an even chance until the track is broken
DOUBT = 1.0  # seconds out of TRACKING that break it anyway
PROBATION = 1.0  # seconds

# Chances.
EVEN = 0.5
KEEP = 0.7  # keeps an unbroken track TRACKING
TRUST = 0.85  # brings it back from doubt, and lets a frame teach
SURE = 0.95  # ends a blink, and calls off the search after a break

# Support is a running mean of log odds. Their bounds make confirmation take three frames or more.
PACE, LEAST_ODDS, MOST_ODDS = 0.35, -1.0, 3.2
CONFIRMED, PROVEN = 1.9, 3.0


@dataclass(frozen=True)
class Timeouts:
    """In seconds of stamps."""

    lost: float  # unseen for this long, COASTING becomes LOST
    give_up: float  # LOST for this long becomes IDLE. Zero: never

    def __post_init__(self) -> None:
        for name, value in (("lost_timeout", self.lost), ("give_up_timeout", self.give_up)):
            if not value >= 0:
                raise ValueError(f"{name} is zero or more seconds, not {value}")


class Presence:
    """An unbroken track is judged frame by frame. After a break, a box must earn support to be TRACKING
    again, and is then on probation: it teaches nothing, and a better box can still replace it.
    """

    def __init__(self, stamp: float | None) -> None:
        self.unbroken = self.tracking = True
        self.unseen_for = 0.0  # seconds since the last TRACKING frame
        self.broken_for = 0.0  # seconds since the last such frame of the unbroken track
        self._stamp = stamp
        self.elapsed = self._blink = self._support = self._probation = self._chance = 0.0

    @property
    def steady(self) -> bool:
        """Unbroken, and not in a blink: the box has had at least an even chance all along."""
        return self.unbroken and not self._blink

    @property
    def on_probation(self) -> bool:
        return self.tracking and not self.unbroken

    @property
    def gaining(self) -> bool:
        """Broken, with a box that had at least an even chance a frame ago."""
        return not self.unbroken and self._chance >= EVEN

    def advance(self, stamp: float | None, timeouts: Timeouts) -> None:
        """Move to a new frame. After a gap or a rewind, what lies under the old box must prove itself."""
        elapsed = FRAME_PERIOD if stamp is None or self._stamp is None else float(stamp - self._stamp)
        self._stamp = stamp
        self.elapsed = max(elapsed, 0.0)
        self.unseen_for += self.elapsed
        self.broken_for += self.elapsed
        doubted_too_long = not self.tracking and (self._blink >= BLINK or self.unseen_for > DOUBT)
        gap = abs(elapsed) > max(timeouts.lost, BLINK)
        if (self.unbroken and doubted_too_long) or (self.tracking and gap):
            self.start_over()

    def satisfied_by(self, chance: float) -> bool:
        """Whether there is no need to look elsewhere."""
        if not self.steady:
            return chance >= SURE
        return chance >= (KEEP if self.tracking else TRUST)

    def start_over(self) -> None:
        """The box may now be on another thing."""
        self.unbroken = self.tracking = False
        self._support = 0.0

    def settle(self, chance: float, timeouts: Timeouts) -> State:
        self._chance = chance
        if 0 < timeouts.give_up < self.unseen_for - timeouts.lost:
            return State.IDLE
        if self.unbroken:
            self.tracking = self.satisfied_by(chance)
            if self._blink or chance < EVEN:
                self._blink += max(self.elapsed, 1e-3)
        else:
            self._confirm(chance)
        if self.tracking:
            self.unseen_for = self._blink = 0.0
            if self.unbroken:
                self.broken_for = 0.0
            return State.TRACKING
        return State.LOST if self.unseen_for > timeouts.lost else State.COASTING

    def _confirm(self, chance: float) -> None:
        odds = math.log((chance + 1e-9) / (1 - chance + 1e-9))
        self._support += PACE * (min(max(odds, LEAST_ODDS), MOST_ODDS) - self._support)
        self._probation = self._probation + self.elapsed if self.tracking else 0.0
        self.tracking = chance >= EVEN and (self.tracking or self._support >= CONFIRMED)
        self.unbroken = self.tracking and (self._support >= PROVEN or self._probation >= PROBATION)
