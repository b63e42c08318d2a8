"""Requests for a target, and their replies. The fields and codes are those of the SetTarget service."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from ..core import Box, accept_box

DEFAULT_CLASS = "target"


class Code(IntEnum):
    OK = 0
    INVALID_BOX = 1
    NO_IMAGE = 2
    STAMP_UNAVAILABLE = 3
    NOT_ACTIVE = 4
    BUSY = 5
    FAILED = 6


@dataclass(frozen=True)
class Reply:
    code: Code
    message: str
    box: Box = field(default=Box(0.0, 0.0, 0.0, 0.0))  # as accepted, in pixels
    id: str = ""

    @property
    def success(self) -> bool:
        return self.code is Code.OK


class Refusal(Exception):
    """A request that cannot be met."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.reply = Reply(code, message)


@dataclass(frozen=True)
class Request:
    box: Sequence[float]  # x, y, w, h
    stamp: int = 0  # of the frame that the box was drawn on, in nanoseconds; zero is the newest
    normalized: bool = False  # the box is in 0..1 of the image
    id: str = ""  # empty: the stream picks one
    class_id: str = DEFAULT_CLASS

    def in_pixels(self, width: int, height: int) -> tuple[Box, bool]:
        """The box within an image of this size, and whether it had to be clipped. Raises a Refusal."""
        box = self.box
        if self.normalized and len(box) == 4:
            box = Box(*box).scaled(width, height)
        try:
            accepted = accept_box(box, width, height)
        except ValueError as error:
            raise Refusal(Code.INVALID_BOX, f"{error}{self._hint()}") from None
        return accepted, accepted != tuple(box)

    def _hint(self) -> str:
        if self.normalized:
            return " (a normalized box is in 0..1 of the image)"
        if len(self.box) == 4 and all(0 < side <= 1 for side in self.box[2:]):
            return " (for a box in 0..1 of the image, set normalized)"
        return ""
