"""Motion in the picture: the target's until it was last seen, and a candidate's since."""

from __future__ import annotations

import math

from .box import Box

PACE = 0.5  # at which the velocity follows the target's
HORIZON = 0.3  # seconds for which it is taken to go on as it was
STRIDE = 0.5  # of a candidate's last move, so that it stays in sight whether it goes on or stops


class Course:
    """Where the target was last seen, and how it was moving."""

    def __init__(self, box: Box) -> None:
        self.last_seen = box
        self._velocity, self._since = 0j, 0.0  # target sizes a second, and seconds

    def advance(self, seconds: float) -> None:
        self._since += seconds

    def extend_to(self, box: Box) -> None:
        velocity = self._offset(box) / self._since if 0 < self._since <= HORIZON else 0j
        self._velocity += PACE * (velocity - self._velocity)
        self.last_seen, self._since = box, 0.0

    def distance_to(self, box: Box) -> float:
        """In target sizes."""
        return abs(self._offset(box))

    def leap_to(self, box: Box) -> float:
        """Likewise, whether the target has stopped or gone on."""
        offset = self._offset(box)
        return min(abs(offset), abs(offset - self._velocity * min(self._since, HORIZON)))

    def _offset(self, box: Box) -> complex:
        return (complex(*box.centre) - complex(*self.last_seen.centre)) / math.sqrt(self.last_seen.area)


class Chase:
    """A camera that swings back to the target can move it further in a frame than the filter sees."""

    def __init__(self) -> None:
        self._last: Box | None = None
        self._move = 0j

    def follow(self, candidate: Box | None) -> None:
        """Once a frame. None ends the chase."""
        self._move = (
            complex(*candidate.centre) - complex(*self._last.centre) if candidate and self._last else 0j
        )
        self._last = candidate

    def ahead_of(self, box: Box) -> Box:
        return box._replace(x=box.x + STRIDE * self._move.real, y=box.y + STRIDE * self._move.imag)
