"""Turns each frame's chance that the box is on the target into a state."""

from __future__ import annotations

from dataclasses import dataclass

from .result import State

KEEP = 0.8  # the chance that keeps a track TRACKING
REGAIN = 0.8  # the chance, in each confirming frame, that brings it back
CONFIRMING_FRAMES = 3
FRAME_PERIOD = 1 / 30  # seconds, where frames have no stamps
BLINK = 0.25  # seconds. After a doubt this short, one frame confirms a box that did not jump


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
    """Holds a track to a low bar while it is unbroken, and to a high one, for several frames, after a break."""

    def __init__(self, stamp: float | None) -> None:
        self.followed = True  # the box was on the target a frame ago
        self.unseen_for = 0.0  # seconds since the last TRACKING frame
        self._stamp = stamp
        self._credible_frames = 0
        self._jumped = False

    def advance(self, stamp: float | None, timeouts: Timeouts) -> None:
        """Move to a new frame. After a gap or a rewind, whatever lies under the old box must prove itself."""
        elapsed = FRAME_PERIOD if stamp is None or self._stamp is None else float(stamp - self._stamp)
        self._stamp = stamp
        self.unseen_for += max(elapsed, 0.0)
        if abs(elapsed) > max(timeouts.lost, BLINK) and self.followed:
            self.jump()

    def credible(self, chance: float) -> bool:
        return chance >= (KEEP if self.followed else REGAIN)

    def jump(self) -> None:
        """The box may now be on another thing, which starts its confirmation from nothing."""
        self.followed, self._jumped, self._credible_frames = False, True, 0

    def settle(self, chance: float, timeouts: Timeouts) -> State:
        if 0 < timeouts.give_up < self.unseen_for - timeouts.lost:
            return State.IDLE
        self._credible_frames = self._credible_frames + 1 if self.credible(chance) else 0
        at_once = self.followed or (self.unseen_for <= BLINK and not self._jumped)
        self.followed = self._credible_frames >= (1 if at_once else CONFIRMING_FRAMES)
        if self.followed:
            self.unseen_for, self._jumped, self._credible_frames = 0.0, False, 0
            return State.TRACKING
        return State.LOST if self.unseen_for > timeouts.lost else State.COASTING
