"""The tracker: a target in, and then a box and a state for every frame."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace

import cv2
import numpy as np

from .box import MIN_SIDE, Box, accept_box
from .filter import CorrelationFilter
from .gate import Gate
from .image import Image, accept_image
from .memory import Memory
from .presets import PRESETS, GateConfig, Preset
from .result import Reason, Reliability, Result, State
from .settings import choose_device, limit_threads, torch_threads
from .steps import Runtime
from .trunks import build_trunk
from .weights import load_weights

log = logging.getLogger(__name__)


class Tracker:
    def __init__(
        self,
        preset: str = "follow",
        device: str = "auto",
        *,
        threads: int = 0,
        weights: str | os.PathLike[str] | None = None,
        lost_timeout: float = 1.0,
        give_up_timeout: float = 30.0,
        gate: bool = True,
        frozen_memory: bool = True,
    ) -> None:
        if preset not in PRESETS:
            raise ValueError(f"preset is one of {', '.join(PRESETS)}, not {preset!r}")
        self.preset, self._config = preset, PRESETS[preset]
        self.lost_timeout, self.give_up_timeout = lost_timeout, give_up_timeout
        self._gated, self._freeze = gate, frozen_memory
        where, count = choose_device(device), limit_threads(threads)
        self.device = str(where)
        trunk, sha = None, ""
        if model := self._config.trunk:
            loaded = load_weights(model, weights)
            trunk, sha = build_trunk(model, loaded.tensors, where), loaded.sha256
        self._runtime = Runtime(where, count, f"{self._config} {sha}")
        with self._threads():
            self._filter = CorrelationFilter(self._config, trunk, self._runtime)
            scene = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8), (320, 240))
            self._start(scene, Box(130, 90, 50, 60), 0.0, 2)
            for shift in range(1, 8):
                self.update(np.roll(scene, 3 * shift, 1))
        self.clear()

    @property
    def backend(self) -> str:
        return self._runtime.backend

    def clear(self) -> None:
        self._box: Box | None = None

    def _threads(self) -> AbstractContextManager[None]:
        return torch_threads(self._runtime.threads if self.backend == "eager" else 1)

    def init(self, image: Image, box: Iterable[float], stamp: float | None = None) -> Result:
        image = accept_image(image)
        accepted = accept_box(box, image.shape[1], image.shape[0])
        with self._threads():
            self._start(image, accepted, stamp or 0.0, self._config.solver.newton_steps)
        return Result(
            accepted, State.TRACKING, Reason.NONE, 1.0, Reliability(stored=True), self._memory.state(0)
        )

    def _start(self, image: Image, box: Box, stamp: float, steps: int) -> None:
        self._memory = Memory(
            self._config.memory, self._filter, self._filter.start(image, box, steps), self._freeze
        )
        self._gate = Gate(self._config.gate or GateConfig())
        self._box, self._shape, self._frame, self._iterations = box, image.shape[:2], 0, 0
        self._stamp = self._seen = stamp

    def memory_error(self) -> float:
        used = self._memory.active + self._memory.frozen
        direct = self._filter.gram(max(used) + 1)[np.ix_(used, used)]
        error = np.abs(self._memory.gram[np.ix_(used, used)] - direct).max() / np.abs(direct).max()
        return float(max(error, abs(self._memory.training_weights().sum() - 1)))

    def update(self, image: Image, stamp: float | None = None, candidates: Iterable[Box] = ()) -> Result:
        image = accept_image(image)
        if self._box is None:
            return Result()
        height, width = image.shape[:2]
        if (height, width) != self._shape:
            x, y = width / self._shape[1], height / self._shape[0]
            if abs(x / y - 1) > 0.01:
                self.clear()
                return Result(reason=Reason.IMAGE_CHANGED)
            self._box, self._shape = self._box.scaled(x, y), (height, width)
        self._stamp = self._stamp + 1 / 30 if stamp is None else stamp
        with self._threads():
            seen = self._filter.locate(image, self._box)
            verdict = self._gate.judge(seen.peak, self._memory.distance_to(seen.products))
            self._gate.adapt(verdict)
            if not self._gated:
                verdict = replace(verdict, stored=True)
            if verdict.stored:
                self._memory.store(seen.products)
                self._filter.learn_size()
            else:
                self._memory.reject()
            self._frame += 1
            if self._frame % self._config.solver.period == 0:
                self._iterations = self._config.solver.iterations - (not self._memory.changed)
                self._filter.train(self._memory.training_weights(), self._iterations)
                self._memory.changed = False
        x, y = seen.box.centre
        w, h = seen.box[2:]
        factor = min(max(1.0, MIN_SIDE / min(w, h), 5 / math.sqrt(w * h)), width / w, height / h)
        self._box = box = Box.from_centre(
            min(max(x, 0), width), min(max(y, 0), height), w * factor, h * factor
        )
        state, reason = State.TRACKING, Reason.NONE
        if seen.peak > 0.2:
            self._seen = self._stamp
        else:
            reason, unseen = Reason.LOW_CONFIDENCE, self._stamp - self._seen
            state = State.LOST if unseen > self.lost_timeout else State.COASTING
            if 0 < self.give_up_timeout < unseen - self.lost_timeout:
                state, reason = State.IDLE, Reason.GAVE_UP
                self.clear()
        return Result(
            box, state, reason, min(max(seen.peak, 0.0), 1.0), verdict, self._memory.state(self._iterations)
        )
