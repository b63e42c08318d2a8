"""One target's life on a tracker: its id, its state, and why it ended."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..core import Box, Image, Reason, Result, State
from .health import log
from .requests import DEFAULT_CLASS, Code, Refusal, Reply, Request

if TYPE_CHECKING:
    from ..core import Tracker


class Track:
    """Whatever the tracker throws ends the track here, and goes no further."""

    def __init__(self, tracker: Tracker) -> None:
        self.result = Result()
        self.id = ""
        self.class_id = DEFAULT_CLASS
        self.error = ""
        self._tracker = tracker
        self._ids = itertools.count(1)

    @property
    def active(self) -> bool:
        return self.result.state is not State.IDLE

    def start(self, request: Request, image: Image, time: float) -> Reply:
        """After a Refusal the running track goes on. After a FAILED reply it is over."""
        height, width = image.shape[:2]
        box, clipped = request.in_pixels(width, height)
        try:
            self.result = _finite(self._tracker.init(image, box, time))
        except ValueError as error:
            raise Refusal(Code.INVALID_BOX, str(error)) from None
        except Exception as error:
            self._fail(error)
            return Reply(Code.FAILED, f"the tracker failed: {self.error}")
        self.id, self.class_id, self.error = request.id or str(next(self._ids)), request.class_id, ""
        message = "tracking the box " + ",".join(f"{value:g}" for value in box)
        if clipped:
            message += f", clipped to the {width}x{height} image"
        log.info("Target %r: %s", self.id, message)
        return Reply(Code.OK, message, box, self.id)

    def update(self, image: Image, time: float, candidates: Sequence[Box]) -> None:
        if not self.active:
            self.id = ""
            return
        try:
            self.result = _finite(self._tracker.update(image, time, candidates))
        except Exception as error:
            self._fail(error)

    def go_unseen(self, seconds: float) -> bool:
        """Apply the tracker's time-outs to a silent camera. Return whether the state changed."""
        if not self.active:
            return False
        if 0 < self._tracker.give_up_timeout <= seconds - self._tracker.lost_timeout:
            self.end(Reason.GAVE_UP)
            return True
        before = self.result
        lost = before.state is State.LOST or seconds >= self._tracker.lost_timeout
        state = State.LOST if lost else State.COASTING
        self.result = replace(before, state=state, reason=Reason.NO_IMAGES, confidence=0.0)
        return self.result != before

    def end(self, reason: Reason) -> None:
        self.result = Result(reason=reason)
        self._tracker.clear()

    def _fail(self, error: Exception) -> None:
        self.error = f"{type(error).__name__}: {error}"
        log.error("The tracker failed, so the track has ended: %s", self.error)
        self.end(Reason.ERROR)


def _finite(result: Result) -> Result:
    if not all(map(math.isfinite, (*result.box, result.confidence))):
        raise FloatingPointError("its box or confidence is not finite")
    return result
