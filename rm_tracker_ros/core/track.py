"""One target, from its first box until it is cleared or given up."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

from .box import MIN_SIDE, Box
from .detector import Observation
from .filter import CorrelationFilter
from .gate import Gate
from .image import Image, bounds
from .lookout import Lookout
from .memory import Memory
from .presence import TRUST, Presence, Timeouts
from .presets import Preset
from .result import Reason, Reliability, Result, State
from .schedule import Schedule
from .segmenter import Segmenter
from .shape import Shape

MIN_SIZE = 4.0  # pixels
EDGE = 0.25  # of the box's sides: a target last seen this near the border has left the view


class Track:
    def __init__(
        self,
        preset: Preset,
        filter: CorrelationFilter,
        segmenter: Segmenter | None,
        image: Image,
        box: Box,
        stamp: float | None,
    ) -> None:
        self._guarded, self._filter = preset.guarded, filter
        self.memory = Memory(preset.memory, filter, filter.start(image, box, preset.solver.newton_steps))
        self._gate, self._schedule = Gate(preset.gate), Schedule(preset.solver)
        self._presence = Presence(stamp)
        self._lookout = Lookout(preset, filter, self.memory, self._presence, image, box)
        self._shape = Shape(segmenter) if segmenter else None
        self._box, self.frame = box, bounds(image)

    def update(
        self, image: Image, stamp: float | None, candidates: Iterable[Box], timeouts: Timeouts
    ) -> Result:
        self._presence.advance(stamp, timeouts)
        sighting = self._lookout.find(image, self._box, candidates)
        state = self._presence.settle(sighting.chance, timeouts)
        tracking = state is State.TRACKING and self._presence.unbroken
        trusted = tracking and sighting.chance >= TRUST and not sighting.searched
        self._box = shown = self._within_limits(sighting.box)

        verdict = self._remember(sighting.observation, allowed=trusted or not self._guarded)
        if trusted:
            self._lookout.learn(image, sighting)
        if (tracking or not self._guarded) and (lesson := self._schedule.next_frame(verdict.stored)):
            self._filter.train(self.memory.training_weights(), lesson)
        if tracking and self._shape:
            self._box, shown = map(self._within_limits, self._shape.refine(image, shown, verdict.stored))
        if tracking or (sighting.followed and self._presence.steady):
            self._lookout.course.extend_to(self._box)
        return self._result(shown.intersection(self.frame), state, sighting.chance, verdict)

    def first_result(self) -> Result:
        return self._result(self._box, State.TRACKING, 1.0, Reliability(1.0, 1.0, 1.0, stored=True))

    def rescale(self, frame: Box) -> None:
        factors = frame.w / self.frame.w, frame.h / self.frame.h
        self._box = self._box.scaled(*factors)
        course = self._lookout.course
        course.last_seen = course.last_seen.scaled(*factors)
        self.frame = frame

    def _remember(self, seen: Observation, allowed: bool) -> Reliability:
        verdict = self._gate.judge(seen.peak, self.memory.distance_to(seen.products))
        if allowed:
            self._gate.adapt(verdict)
        else:
            verdict = replace(verdict, stored=False)
        if verdict.stored:
            self.memory.store(seen.products)
            self._filter.learn_size()
        else:
            self.memory.reject()
        return verdict

    def _within_limits(self, box: Box) -> Box:
        """Its centre stays in the image, and its size between a few pixels and the image's."""
        (x, y), (_, _, width, height) = box.centre, self.frame
        factor = max(1.0, MIN_SIDE / min(box.w, box.h), MIN_SIZE / math.sqrt(box.area))
        factor = min(factor, width / box.w, height / box.h)
        return Box.from_centre(
            min(max(x, 0.0), width), min(max(y, 0.0), height), box.w * factor, box.h * factor
        )

    def _result(self, box: Box, state: State, chance: float, verdict: Reliability) -> Result:
        return Result(
            box, state, self._reason(state), chance, verdict, self.memory.state(self._schedule.iterations)
        )

    def _reason(self, state: State) -> Reason:
        if state is State.TRACKING:
            return Reason.NONE
        if state is State.IDLE:
            return Reason.GAVE_UP
        around = self._lookout.course.last_seen.resized(1 + 2 * EDGE)
        return Reason.OUT_OF_VIEW if around.share_in(self.frame) < 0.999 else Reason.LOW_CONFIDENCE
