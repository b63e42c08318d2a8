"""Ways to hide the target in a clip of real video. Each changes frames on the fly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ...core import Image
from ...stream import Frame
from ..clutter import clutter
from ..recordings import Recording

Points = tuple[tuple[int, ...], ...]  # one entry for each frame of the clip


class Edit(Protocol):
    def apply(self, index: int, image: Image) -> Image:
        """Return this frame of the clip, changed. `image` may be written to."""


@dataclass(frozen=True)
class Clip:
    """A stretch of a recording with an edit applied: itself a recording."""

    source: Recording
    start: int
    count: int
    edit: Edit

    @property
    def files(self) -> tuple[Path, ...]:
        return self.source.files

    @property
    def fps(self) -> float:
        return self.source.fps

    def frames(self, start: int = 0) -> Iterator[Frame]:
        frames = islice(self.source.frames(self.start + start), self.count - start)
        for index, frame in enumerate(frames, start):
            image = frame.decode()
            colour = np.dstack([image] * 3) if image.ndim == 2 else np.require(image, requirements="W")
            yield Frame.from_image(self.edit.apply(index, colour), frame.stamp)


@dataclass(frozen=True)
class Pan:
    """A smaller view that moves over the picture, which is mirrored where the view runs off it."""

    corners: Points
    size: tuple[int, int]

    def apply(self, index: int, image: Image) -> Image:
        x, y = self.corners[index]
        shift = np.array([[1.0, 0.0, -x], [0.0, 1.0, -y]])
        view = cv2.warpAffine(image, shift, self.size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        return np.asarray(view, np.uint8)


@dataclass(frozen=True)
class Cover:
    """A board, patterned in colours of the scene, that slides in front of the target."""

    corners: Points
    size: tuple[int, int]
    palette: Points
    seed: int

    @cached_property
    def _board(self) -> Image:
        rng = np.random.default_rng(self.seed)
        return clutter(rng, *self.size, np.array(self.palette, np.uint8), grain=8)

    def apply(self, index: int, image: Image) -> Image:
        x, y = self.corners[index]
        shift = np.array([[1.0, 0.0, x], [0.0, 1.0, y]])
        size = image.shape[1], image.shape[0]
        cv2.warpAffine(self._board, shift, size, image, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
        return image


@dataclass(frozen=True)
class Blackout:
    frames: range

    def apply(self, index: int, image: Image) -> Image:
        return np.zeros_like(image) if index in self.frames else image


@dataclass(frozen=True)
class Erase:
    """The target is painted over from its surroundings, which leaves its neighbours in view."""

    first: int
    extents: Points  # left, top, right, bottom, from the first erased frame on

    def apply(self, index: int, image: Image) -> Image:
        if index >= self.first:
            left, top, right, bottom = self.extents[index - self.first]
            rim = 4
            x, y = max(left - rim, 0), max(top - rim, 0)
            around = image[y : bottom + rim, x : right + rim]
            hole = np.zeros(around.shape[:2], np.uint8)
            hole[max(top - y, 0) : bottom - y, max(left - x, 0) : right - x] = 1
            around[:] = cv2.inpaint(around, hole, 2, cv2.INPAINT_TELEA)
        return image
