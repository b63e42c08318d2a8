"""Videos and image folders, read one frame at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2

from ..core import Image
from ..stream import FrameError, decode_compressed

SECOND = 1_000_000_000  # stamps are whole nanoseconds, as in ROS
DEFAULT_FPS = 30.0
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# These list their frames. For other containers OpenCV estimates a count from the longest stream's duration.
INDEXED_SUFFIXES = {".avi", ".m4v", ".mov", ".mp4"}
DURATION_SLACK = 0.25


class DamagedError(ValueError):
    """A recording ends before it should. Raised after its last readable frame."""


class Picture(NamedTuple):
    image: Image
    stamp: int


class Recording(Protocol):
    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that is read."""

    @property
    def count(self) -> int | None:
        """How many frames it claims to hold."""

    @property
    def fps(self) -> float:
        """The mean frame rate."""

    def pictures(self, start: int = 0) -> Iterator[Picture]:
        """The frames from this index on."""


@dataclass(frozen=True)
class Video:
    path: Path
    count: int | None
    fps: float

    @classmethod
    def open(cls, path: Path) -> Video:
        capture = _capture(path)
        count, fps = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS)
        return cls(path, count if count > 0 else None, fps if fps > 0 else DEFAULT_FPS)

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def pictures(self, start: int = 0) -> Iterator[Picture]:
        capture = _capture(self.path)
        if start:
            capture.set(cv2.CAP_PROP_POS_FRAMES, start)
        count, stamp = start, None
        while (image := capture.read()[1]) is not None:
            shown = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            # Bare streams carry no times, and some decoders give none for the last frames.
            stamp = shown if stamp is None or shown > stamp else stamp + round(SECOND / self.fps)
            count += 1
            yield Picture(image, stamp)  # type: ignore[arg-type]
        if self.count and count < self.count:
            missing = (self.count - 1) / self.fps - (stamp or 0) / SECOND
            if missing > (0.5 / self.fps if self.path.suffix.lower() in INDEXED_SUFFIXES else DURATION_SLACK):
                raise DamagedError(f"{self.path} is truncated: it has {count} of its {self.count} frames")


def _capture(path: Path) -> cv2.VideoCapture:
    # An absolute path, so that FFmpeg takes no part of the name for a protocol.
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise ValueError(f"{path} is not a video that OpenCV can read, or was cut off before its index")
    return capture


@dataclass(frozen=True)
class ImageFiles:
    files: tuple[Path, ...]
    fps: float = DEFAULT_FPS

    @classmethod
    def open(cls, folder: Path, fps: float = DEFAULT_FPS) -> ImageFiles:
        """The folder's images in the order of the numbers in their names, so that 9 comes before 10."""
        files = [path for path in folder.iterdir() if is_image(path)]
        if not files:
            raise ValueError(f"{folder} holds no images")
        return cls(tuple(sorted(files, key=natural_order)), fps)

    @property
    def count(self) -> int:
        return len(self.files)

    def stamp(self, index: int) -> int:
        return round(index * SECOND / self.fps)

    def pictures(self, start: int = 0) -> Iterator[Picture]:
        for index, path in enumerate(self.files[start:], start):
            try:
                image = decode_compressed(path.read_bytes())
            except FrameError as error:
                raise DamagedError(f"{path}: {error}") from None
            yield Picture(image, self.stamp(index))


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def natural_order(path: Path) -> list[str | Decimal]:
    parts = re.split(r"(\d+(?:\.\d+)?)", path.stem)  # a name may be a stamp, with decimals
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]
