"""Where the target was last seen, and how it was moving."""

from __future__ import annotations

import math

from .box import Box

PACE = 0.5  # at which the velocity follows the target's
HORIZON = 0.3  # seconds for which it is taken to go on as it was


class Course:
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
