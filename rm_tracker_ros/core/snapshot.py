"""The target's surroundings in an earlier frame, kept so that a candidate can be looked for in them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .box import Box
from .image import Image, bounds
from .window import crop

REACH = 24.0  # target sizes a side
MAX_PIXELS = 400_000


@dataclass(frozen=True)
class Snapshot:
    """A copy, since a camera may use its buffer again. Its cost ignores the image's size."""

    image: Image
    target: Box  # in this picture
    zoom: float  # its pixels to one of the frame's

    @classmethod
    def take(cls, image: Image, target: Box) -> Snapshot:
        side = REACH * math.sqrt(target.area)
        window = Box.from_centre(*target.centre, side, side).intersection(bounds(image))
        zoom = min(math.sqrt(MAX_PIXELS / window.area), 1.0)
        picture = np.empty((math.ceil(window.h * zoom), math.ceil(window.w * zoom), 3), np.uint8)
        inside = Box(target.x - window.x, target.y - window.y, target.w, target.h).scaled(zoom, zoom)
        return cls(crop(image, window, picture), inside, zoom)
