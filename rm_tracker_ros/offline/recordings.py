"""Videos and image folders, read one frame at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from ..core import Image
from ..stream import SECOND, Frame, FrameError, decode_compressed

DEFAULT_FPS = 30.0
CAMERA_SUFFIXES = {".jpeg", ".jpg", ".png"}
IMAGE_SUFFIXES = CAMERA_SUFFIXES | {".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}
# These list their frames. For other containers OpenCV estimates a count from the longest stream's duration.
INDEXED_SUFFIXES = {".avi", ".m4v", ".mov", ".mp4"}
DURATION_SLACK = 0.25


class DamagedError(ValueError):
    """A recording ends before it should. Raised after its last readable frame."""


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

    def frames(self, start: int = 0) -> Iterator[Frame]:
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

    def frames(self, start: int = 0) -> Iterator[Frame]:
        capture = _capture(self.path)
        if start:
            capture.set(cv2.CAP_PROP_POS_FRAMES, start)
        count, stamp = start, None
        while capture.grab():
            shown = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            # Bare streams carry no times, and some decoders give none for the last frames.
            stamp = shown if stamp is None or shown > stamp else stamp + round(SECOND / self.fps)
            count += 1
            yield Frame.from_image(np.asarray(capture.retrieve()[1], np.uint8), stamp)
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

    def frames(self, start: int = 0) -> Iterator[Frame]:
        for index, path in enumerate(self.files[start:], start):
            stamp = round(index * SECOND / self.fps)
            yield Frame(stamp, stamp / SECOND, partial(_read_image, path), nbytes=0)


def _read_image(path: Path) -> Image:
    if path.suffix.lower() in CAMERA_SUFFIXES:  # as the node reads them, 16-bit PNGs included
        try:
            return decode_compressed(path.read_bytes())
        except FrameError as error:
            raise FrameError(f"{path}: {error}") from None
    image: Any = cv2.imread(str(path), cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise FrameError(f"{path} is not an image that OpenCV can read")
    return np.asarray(image, np.uint8)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def natural_order(path: Path) -> list[str | Decimal]:
    parts = re.split(r"(\d+(?:\.\d+)?)", path.stem)  # a name may be a stamp, with decimals
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]
