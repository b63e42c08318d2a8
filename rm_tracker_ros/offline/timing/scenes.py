"""What the trackers are timed on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from ...core import Box, Image
from ..clutter import clutter
from ..sources import open_recording

SIZES = {"vga": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4k": (3840, 2160)}
TARGETS = ("small", "medium", "large", "absent")
LEAVES_AFTER = 10  # frames, for the absent target
PAN = 20  # pixels


@dataclass(frozen=True)
class Generated:
    """A patterned target that wanders, turns and swells before a cluttered background that pans."""

    size: str
    target: str

    @property
    def name(self) -> str:
        return f"{self.size} {self.target}"

    @property
    def box(self) -> Box:
        """A small target has the same pixels at every size. The others keep their share of the picture."""
        width, height = SIZES[self.size]
        tall = {"small": 36, "large": height // 2}.get(self.target, height // 5)
        return Box.from_centre(width / 2, height / 2, tall * 2 // 3, tall)

    def images(self) -> Iterator[Image]:
        (width, height), box = SIZES[self.size], self.box
        rng = np.random.default_rng(0)
        muted, vivid = (rng.integers(low, 255 - low, (32, 3), np.uint8) for low in (70, 0))
        background = clutter(rng, width + 2 * PAN, height, muted, grain=height / 40)
        pattern = clutter(rng, int(box.w), int(box.h), vivid, grain=box.h / 8)
        for index in count():
            left = PAN + round(PAN * math.sin(index / 20))
            image = background[:, left : left + width].copy()  # a fresh buffer, as a camera gives
            if self.target != "absent" or index < LEAVES_AFTER:
                sway = math.sin(index / 15)
                place = cv2.getRotationMatrix2D(
                    (box.w / 2, box.h / 2), 8 * sway, 1 + 0.1 * math.sin(index / 25)
                )
                place[0, 2] += box.x + box.w * sway
                place[1, 2] += box.y + 0.2 * box.h * math.sin(index / 22)
                cv2.warpAffine(
                    pattern, place, (width, height), image, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT
                )
            yield image


@dataclass(frozen=True)
class Recorded:
    path: Path
    topic: str | None
    box: Box

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def images(self) -> Iterator[Image]:
        return (frame.decode() for frame in open_recording(self.path, self.topic).frames())


Scene = Generated | Recorded
