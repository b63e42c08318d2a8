"""One tracker in a process of its own, so that its start-up, memory and thread settings are its alone."""

from __future__ import annotations

import resource
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import cv2

from ...core import Box, Image, State
from ..options import TrackerSettings
from ..workers import worker_pool
from .scenes import Scene

OPENCV_TRACKERS = ("CSRT", "KCF", "MIL", "Nano")
NANO_MODELS = ("nanotrack_backbone_sim.onnx", "nanotrack_head_sim.onnx")
MEGABYTE = 1e6


class Timed(Protocol):
    backend: str

    def init(self, image: Image, box: Box) -> None: ...

    def update(self, image: Image) -> bool:
        """Return whether it claims to be on the target."""


class Ours:
    def __init__(self, settings: TrackerSettings) -> None:
        self._tracker = settings.build()
        self.backend = f"{self._tracker.device}, {self._tracker.backend}"

    def init(self, image: Image, box: Box) -> None:
        self._tracker.init(image, box)

    def update(self, image: Image) -> bool:
        return self._tracker.update(image).state is State.TRACKING


class OpenCv:
    def __init__(self, name: str, threads: int, nano: Path | None) -> None:
        if threads:
            cv2.setNumThreads(threads)
        self.backend = f"cpu, OpenCV {cv2.__version__}"
        self._create = getattr(cv2, f"Tracker{name}_create")
        self._parameters = []
        if name == "Nano" and nano:
            parameters = cv2.TrackerNano.Params()
            parameters.backbone, parameters.neckhead = (str(nano / model) for model in NANO_MODELS)
            self._parameters = [parameters]

    def init(self, image: Image, box: Box) -> None:
        self._tracker = self._create(*self._parameters)
        self._tracker.init(image, tuple(map(round, box)))

    def update(self, image: Image) -> bool:
        return bool(self._tracker.update(image)[0])


@dataclass(frozen=True)
class Tick:
    seconds: float
    tracking: bool


@dataclass(frozen=True)
class Footprint:
    """The peaks so far, in megabytes."""

    resident: float
    gpu: float | None


class _Seat:
    """What lives in the contestant's process."""

    def load(self, build: Callable[[], Timed]) -> str:
        self._tracker = build()
        return self._tracker.backend

    def begin(self, scene: Scene) -> float:
        self._images: Iterator[Image] = scene.images()
        image = next(self._images)
        start = time.perf_counter()
        self._tracker.init(image, scene.box)
        return time.perf_counter() - start

    def advance(self, frames: int) -> list[Tick]:
        ticks = []
        for image in islice(self._images, frames):
            start = time.perf_counter()
            tracking = self._tracker.update(image)
            ticks.append(Tick(time.perf_counter() - start, tracking))
        return ticks

    def footprint(self) -> Footprint:
        unit = 1 if sys.platform == "darwin" else 1024
        resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MEGABYTE
        if not self._tracker.backend.startswith("cuda"):
            return Footprint(resident, None)
        import torch

        return Footprint(
            resident, torch.cuda.max_memory_reserved(self._tracker.backend.split(",")[0]) / MEGABYTE
        )


_seat = _Seat()


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_seat, method)(*arguments)


class Contestant:
    """Each call returns when the other process has finished, so only one tracker runs at a time."""

    def __init__(self, name: str, build: Callable[[], Timed]) -> None:
        self.name = name
        start = time.perf_counter()
        self._pool = worker_pool(1)
        self.backend: str = self._ask("load", build)
        self.start_up = time.perf_counter() - start

    def begin(self, scene: Scene) -> float:
        """Start on the scene's first frame, and return the seconds that took."""
        return self._ask("begin", scene)

    def advance(self, frames: int) -> list[Tick]:
        return self._ask("advance", frames)

    def footprint(self) -> Footprint:
        return self._ask("footprint")

    def close(self) -> None:
        self._pool.shutdown()

    def _ask(self, method: str, *arguments: Any) -> Any:
        return self._pool.submit(_call, method, *arguments).result()
