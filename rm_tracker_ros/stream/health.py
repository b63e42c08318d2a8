"""How the input is doing, for diagnostics and the log."""

import logging
import time
from dataclasses import dataclass

from ..core import Image
from .frames import Frame, format_stamp
from .images import thumbnail

FROZEN_AFTER = 2.0  # seconds
WARNING_INTERVAL = 5.0

log = logging.getLogger(__package__)


@dataclass
class Health:
    """Frames are counted over the stream's life."""

    received: int = 0
    processed: int = 0
    skipped: int = 0  # a newer frame won
    late: int = 0
    broken: int = 0
    problem: str = ""  # why the latest frame was broken
    stalled: bool = False
    frozen_picture: bool = False
    error: str = ""  # what the tracker threw, until it starts again
    last_arrival: float | None = None
    size: tuple[int, int] = (0, 0)

    @property
    def dropped(self) -> int:
        return self.skipped + self.late + self.broken


class Monitor:
    """Keeps the Health. `arrived` belongs to the producer and the rest to the worker: they share no field."""

    def __init__(self) -> None:
        self.health = Health()
        self._highest = 0  # number of a frame taken; a catch-up takes earlier ones again
        self._pixels = b""
        self._pixels_since = 0.0
        self._warned: dict[str, float] = {}

    def arrived(self, frame: Frame, admitted: int) -> None:
        """A rewind admits, with this frame, those before it that had been counted as late."""
        self.health.received += 1
        self.health.late += 1 - admitted
        self.health.last_arrival = frame.arrival
        if not admitted:
            self.warn("Dropped a late frame, stamped %s", format_stamp(frame.stamp))

    def broken(self, number: int, problem: str) -> None:
        if self._is_new(number):
            self.health.broken += 1
            self.health.problem = problem
            self.warn("Dropped a frame: %s", problem)

    def decoded(self, number: int, image: Image, now: float) -> None:
        if not self._is_new(number):
            return
        self.health.processed += 1
        self.health.problem, self.health.size = "", (image.shape[1], image.shape[0])
        # A real sensor's noise changes some of these pixels in every frame.
        pixels = thumbnail(image if image.ndim == 2 else image[:, :, 1]).tobytes()
        if pixels != self._pixels or now < self._pixels_since:
            self._pixels, self._pixels_since = pixels, now
        self.health.frozen_picture = now - self._pixels_since >= FROZEN_AFTER

    def warn(self, template: str, *values: object) -> None:
        """A fault that comes with every frame is logged once in a while."""
        now = time.monotonic()
        if template not in self._warned or now - self._warned[template] >= WARNING_INTERVAL:
            self._warned[template] = now
            log.warning(template, *values)

    def _is_new(self, number: int) -> bool:
        if number <= self._highest:
            return False
        self.health.skipped += number - self._highest - 1
        self._highest = number
        return True
