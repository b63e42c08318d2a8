"""A camera's frame, held as it arrived."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..core import Image
from .images import decode_compressed, decode_image

SECOND = 1_000_000_000


def nanoseconds(stamp: Any) -> int:
    """A builtin_interfaces/Time as one integer. A float would lose its last digits."""
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def format_stamp(stamp: int) -> str:
    return f"{'-' * (stamp < 0)}{abs(stamp) // SECOND}.{abs(stamp) % SECOND:09d}"


@dataclass(frozen=True)
class Frame:
    """Decoding waits until the frame is tracked, so one that is skipped costs nothing."""

    stamp: int  # nanoseconds on the camera's clock; zero if it gives none
    arrival: float  # seconds on the stream's clock
    decode: Callable[[], Image] = field(repr=False)
    nbytes: int
    message: Any = field(default=None, repr=False)

    @classmethod
    def from_message(cls, message: Any, arrival: float) -> Frame:
        """From a sensor_msgs/Image or CompressedImage."""
        if hasattr(message, "encoding"):
            decode = partial(decode_image, message)
        else:
            decode = partial(decode_compressed, message.data)
        return cls(nanoseconds(message.header.stamp), arrival, decode, len(message.data), message)

    @classmethod
    def from_image(cls, image: Image, stamp: int) -> Frame:
        """From a decoded image, which must not be written to afterwards."""
        return cls(stamp, stamp / SECOND, lambda: image, image.nbytes)
