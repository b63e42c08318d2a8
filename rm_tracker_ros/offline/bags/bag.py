"""A camera's topic in a ROS 2 or ROS 1 bag."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from ...core import Image
from ...stream import SECOND, Frame, FrameError
from ..recordings import DEFAULT_FPS, DamagedError, natural_order
from .salvage import Record
from .storage import ROS1_ENDINGS, count_messages, listed_parts, read_messages, unpack

ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", *ROS1_ENDINGS)
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
METADATA = "metadata.yaml"


def is_bag(path: Path) -> bool:
    files = path.iterdir() if path.is_dir() else [path]
    return any(file.name == METADATA or file.name.endswith(ENDINGS) for file in files)


def camera_info_topic(image_topic: str) -> str:
    return str(PurePosixPath(image_topic.removesuffix("/compressed")).with_name("camera_info"))


@dataclass(frozen=True)
class Bag:
    folder: Path | None  # None for a single file
    parts: tuple[Path, ...]
    topic: str
    kind: str
    count: int

    @classmethod
    def open(cls, path: Path, topic: str | None = None) -> Bag:
        folder = path if path.is_dir() else path.parent if path.name == METADATA else None
        if folder is None:
            parts = [path]
        elif (folder / METADATA).is_file():
            parts = [folder / name for name in listed_parts(folder / METADATA)]
        else:  # ROS 1's split files, or a recorder that was killed before it wrote its metadata
            parts = sorted(
                (file for file in folder.iterdir() if file.name.endswith(ENDINGS)), key=natural_order
            )
        counts = sum((count_messages(part) for part in parts), Counter())
        if not counts:
            raise ValueError(f"{path} holds no messages that can be read")
        name, kind = _choose(path, counts, topic)
        return cls(folder, tuple(parts), name, kind, counts[name, kind])

    @property
    def files(self) -> tuple[Path, ...]:
        metadata = [self.folder / METADATA] if self.folder else []
        return tuple(path for path in (*self.parts, *metadata) if path.exists())

    @cached_property
    def fps(self) -> float:
        """From the first frames' arrivals, since a bag states no rate."""
        arrivals: list[float] = []
        with suppress(DamagedError):
            arrivals.extend(frame.arrival for frame in islice(self.frames(), 30))
        period = float(np.median(np.diff(arrivals))) if len(arrivals) > 1 else 0.0
        return round(1 / period, 2) if 0.001 <= period <= 60 else DEFAULT_FPS

    def frames(self, start: int = 0) -> Iterator[Frame]:
        for record in islice(self._records(self.topic, self.kind), start, None):
            try:
                yield Frame.from_message(self._deserialise(record), record.time / SECOND)
            except FrameError as error:
                yield Frame(record.time, record.time / SECOND, partial(_raise, error), nbytes=0)

    def camera_info(self) -> bytes | None:
        """The first message of the camera_info beside the images, as ROS 2 serialises it."""
        with suppress(DamagedError):
            for record in self._records(camera_info_topic(self.topic), CAMERA_INFO):
                if self._ros1:
                    return bytes(_typestore(ros1=False).ros1_to_cdr(record.data, CAMERA_INFO))
                return unpack(record.data)
        return None

    @property
    def _ros1(self) -> bool:
        return self.parts[0].name.endswith(ROS1_ENDINGS)

    def _records(self, topic: str, kind: str) -> Iterator[Record]:
        """A damaged part does not hide the parts after it."""
        damage = []
        for part in self.parts:
            try:
                yield from read_messages(part, topic, kind)
            except DamagedError as error:
                damage.append(str(error))
        if damage:
            raise DamagedError("; ".join(damage))

    def _deserialise(self, record: Record) -> Any:
        store = _typestore(self._ros1)
        try:
            if self._ros1:
                return store.deserialize_ros1(record.data, record.kind)
            return store.deserialize_cdr(unpack(record.data), record.kind)
        except Exception as error:  # rosbags passes on whatever bad bytes make struct or NumPy raise
            raise FrameError(f"the message is corrupt: {error}") from error


def _raise(error: FrameError) -> Image:
    raise error


@cache
def _typestore(ros1: bool) -> Typestore:
    """The image types are the same in every distribution, so a bag need not carry their definitions."""
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)


def _choose(path: Path, counts: Counter[tuple[str, str]], wanted: str | None) -> tuple[str, str]:
    cameras = sorted(key for key in counts if key[1] in IMAGE_TYPES)
    chosen = [key for key in cameras if wanted is None or key[0].strip("/") == wanted.strip("/")]
    if len(chosen) == 1:
        return chosen[0]
    listing = "".join(
        f"\n  {name}  {kind}, {counts[name, kind]} messages" for name, kind in cameras or counts
    )
    if not cameras:
        raise ValueError(f"{path} has no Image or CompressedImage topic, only:{listing}")
    problem = f"has no image topic {wanted}" if wanted else "has several image topics"
    raise ValueError(f"{path} {problem}. Choose one with --topic:{listing}")
