"""The tracker: a target in, and then a box and a state for every frame."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import cv2
import numpy as np

from . import defaults
from .box import Box, accept_box
from .filter import CorrelationFilter
from .image import Image, accept_image, bounds
from .presence import Timeouts
from .presets import PRESETS
from .result import Reason, Result, State
from .schedule import Lesson
from .segmenter import Segmenter
from .settings import choose_device, limit_threads, torch_threads
from .steps import Runtime
from .track import Track
from .trunks import build_trunk
from .weights import load_weights

log = logging.getLogger(__name__)

ASPECT_TOLERANCE = 0.01


class Tracker:
    """Follows one target through a stream of images. Use it from one thread at a time.

    Args:
        preset: `follow`, `paper`, `precise` or `handcrafted`.
        device: `auto`, `cpu` or `cuda[:N]`.
        threads: A limit for torch, OpenCV and onnxruntime in this process. Zero works with two and sets none.
        weights: The backbone's safetensors file, its folder, or a Hugging Face name, in place of the default.
        lost_timeout: Seconds unseen until COASTING becomes LOST.
        give_up_timeout: Seconds LOST until the target is dropped. Zero: never.
        gate: False stores samples whatever their reliability, as ECO does.
        frozen_memory: False drops faded components, as ECO does.
    """

    def __init__(
        self,
        preset: str = defaults.PRESET,
        device: str = defaults.DEVICE,
        *,
        threads: int = 0,
        weights: str | os.PathLike[str] | None = None,
        lost_timeout: float = defaults.LOST_TIMEOUT,
        give_up_timeout: float = defaults.GIVE_UP_TIMEOUT,
        gate: bool = True,
        frozen_memory: bool = True,
    ) -> None:
        if preset not in PRESETS:
            raise ValueError(f"preset is one of {', '.join(PRESETS)}, not {preset!r}")
        config = PRESETS[preset]
        if weights and not config.trunk:
            raise ValueError(f"the {preset} preset uses no weights: leave `weights` empty, or pick another")
        self._timeouts = Timeouts(lost_timeout, give_up_timeout)
        where, threads = choose_device(device), limit_threads(threads)
        self.preset, self.device = preset, str(where)
        self._config = replace(
            config,
            gate=replace(config.gate, enforced=gate),
            memory=replace(config.memory, freeze=frozen_memory),
        )
        self._track: Track | None = None
        with torch_threads(threads):
            trunk, checksum = None, ""
            if config.trunk:
                loaded = load_weights(config.trunk, weights)
                trunk, checksum = build_trunk(config.trunk, loaded.tensors, where), loaded.sha256
            self._runtime = Runtime(where, threads, f"{config} {checksum}")
            self._filter = CorrelationFilter(config, trunk, self._runtime)
            self._segmenter = Segmenter(config.segmenter, where, threads) if config.segmenter else None
        self._warm_up()
        log.info("The %s tracker runs on %s (%s)", preset, self.device, self.backend)

    @property
    def backend(self) -> str:
        """`cuda graphs`, `onnxruntime` or `eager`."""
        return self._runtime.backend

    @property
    def lost_timeout(self) -> float:
        return self._timeouts.lost

    @lost_timeout.setter
    def lost_timeout(self, seconds: float) -> None:
        self._timeouts = replace(self._timeouts, lost=seconds)

    @property
    def give_up_timeout(self) -> float:
        return self._timeouts.give_up

    @give_up_timeout.setter
    def give_up_timeout(self, seconds: float) -> None:
        self._timeouts = replace(self._timeouts, give_up=seconds)

    def init(self, image: Image, box: Iterable[float], stamp: float | None = None) -> Result:
        """Start on x, y, w, h, clipped to the image. On bad input: ValueError, and the old track goes on."""
        image = accept_image(image)
        accepted = accept_box(box, image.shape[1], image.shape[0])
        _check_stamp(stamp)
        self.clear()  # The old track's filter is overwritten from here on.
        with self._threads():
            self._track = Track(self._config, self._filter, self._segmenter, image, accepted, stamp)
        return self._track.first_result()

    def update(self, image: Image, stamp: float | None = None, candidates: Iterable[Box] = ()) -> Result:
        """Track one frame. `stamp` is in seconds. `candidates` are a detector's boxes, for the search."""
        image, track = accept_image(image), self._track
        if track is None:
            return Result()
        _check_stamp(stamp)
        if (frame := bounds(image)) != track.frame:
            if abs(frame.w * track.frame.h / (frame.h * track.frame.w) - 1) > ASPECT_TOLERANCE:
                self.clear()
                return Result(reason=Reason.IMAGE_CHANGED)
            track.rescale(frame)
        with self._threads():
            result = track.update(image, stamp, _usable(candidates, image), self._timeouts)
        if result.state is State.IDLE:
            self.clear()
        return result

    def clear(self) -> None:
        """Drop the target."""
        self._track = None

    def memory_error(self) -> float:
        """How far the memory's running Gram matrix and weights are from exact, relatively. For soak tests."""
        if self._track is None:
            return 0.0
        memory = self._track.memory
        used = memory.active + memory.frozen
        with self._threads():
            direct = self._filter.gram(max(used) + 1)[np.ix_(used, used)]
        error = np.abs(memory.gram[np.ix_(used, used)] - direct).max() / max(direct.max(), 1e-12)
        return float(max(error, abs(memory.training_weights().sum() - 1)))

    def _threads(self) -> AbstractContextManager[None]:
        """Beside a faster backend torch only copies, and its idle threads would spin on the same cores."""
        return torch_threads(self._runtime.threads if self.backend == "eager" else 1)

    def _warm_up(self) -> None:
        """Run every step once, which builds its fast form, so that no real frame waits for that."""
        blocks = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
        scene, box = np.asarray(cv2.resize(blocks, (320, 240)), np.uint8), Box(130.0, 90.0, 50.0, 60.0)
        brief = replace(self._config, solver=replace(self._config.solver, newton_steps=1))
        with self._threads():
            track = Track(brief, self._filter, self._segmenter, scene, box, None)
            self._filter.locate(np.roll(scene, 3, axis=1), box)
            self._filter.train(track.memory.training_weights(), Lesson(2, opens_update=True))
            if self._segmenter:
                self._segmenter.outline(scene, box)


def _check_stamp(stamp: float | None) -> None:
    if stamp is not None and not math.isfinite(stamp):
        raise ValueError(f"a stamp is a finite number of seconds, not {stamp}")


def _usable(candidates: Iterable[Box], image: Image) -> Iterator[Box]:
    """Another program's bad box is no reason to drop a frame."""
    for candidate in candidates:
        with suppress(ValueError):
            yield accept_box(candidate, image.shape[1], image.shape[0])
