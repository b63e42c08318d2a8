"""Boxes in an image, and which of them can be a target."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

MIN_SIDE = 2.0
MIN_AREA = 16.0
MIN_SHARE_INSIDE = 0.1


class Box(NamedTuple):
    """Pixels from the top-left corner of the image, so the first pixel's centre is (0.5, 0.5)."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def from_centre(cls, x: float, y: float, w: float, h: float) -> Box:
        return cls(x - w / 2, y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    def intersection(self, other: Box) -> Box:
        """The part that both cover, which has no area if they do not meet."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0.0), max(bottom - y, 0.0))

    def iou(self, other: Box) -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def share_in(self, other: Box) -> float:
        return self.intersection(other).area / self.area

    def resized(self, factor: float) -> Box:
        """About its centre."""
        return Box.from_centre(*self.centre, self.w * factor, self.h * factor)

    def moved_to(self, other: Box) -> Box:
        """Centred on the other."""
        return Box.from_centre(*other.centre, self.w, self.h)

    def scaled(self, x_factor: float, y_factor: float) -> Box:
        """The same box in an image resized by these factors."""
        return Box(self.x * x_factor, self.y * y_factor, self.w * x_factor, self.h * y_factor)


def accept_box(values: Iterable[float], width: int, height: int) -> Box:
    """Return x, y, w, h clipped to the image, or raise a ValueError that says why it cannot be a target."""
    try:
        # The sum refuses text, which float() would read.
        box = Box(*(float(value + 0.0) for value in values))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a box is four numbers, x, y, w and h, not {values!r}") from None
    name = "the box " + ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise ValueError(f"{name} is not finite")
    if box.w <= 0 or box.h <= 0:
        raise ValueError(f"{name} needs a positive width and height")
    if min(box.w, box.h) < MIN_SIDE or box.area < MIN_AREA:
        raise ValueError(
            f"{name} is too small: a target is at least {MIN_SIDE:g} pixels a side and {MIN_AREA:g} in area"
        )
    if box.x >= 0 and box.y >= 0 and box.x + box.w <= width and box.y + box.h <= height:
        return box
    inside = box.intersection(Box(0.0, 0.0, float(width), float(height)))
    if inside.area == 0:
        raise ValueError(f"{name} lies outside the {width}x{height} image")
    if min(inside.w, inside.h) < MIN_SIDE or inside.area < max(MIN_AREA, MIN_SHARE_INSIDE * box.area):
        raise ValueError(f"only a sliver of {name} lies inside the {width}x{height} image")
    return inside
