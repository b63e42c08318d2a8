"""An annotated recording."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core import Image
from ..boxes import Floats
from ..recordings import Recording


class Picture(NamedTuple):
    image: Image
    stamp: int  # nanoseconds


@dataclass(frozen=True)
class Absence:
    """When a made-up absence hides the target, in frame indices."""

    kind: str
    leaves: int  # the last frame before anything hides it
    returns: int | None  # the first frame in which it is wholly visible again


@dataclass(frozen=True, eq=False)
class Sequence:
    suite: str
    name: str
    recording: Recording
    truth: Floats  # frames x 4, in the tracker's coordinates; NaN where the target is absent
    attributes: tuple[str, ...] = ()
    split: str = ""
    regions: Floats | None = None  # VOT's own annotation: frames x 8 corners, or frames x 4
    absence: Absence | None = None

    def __post_init__(self) -> None:
        if not len(self.truth) or np.isnan(self.truth[0]).any():
            raise ValueError(f"{self.name} has no box on its first frame, so there is nothing to start from")

    def pictures(self) -> Iterator[Picture]:
        """One picture for each row of the truth, or a ValueError that gives both counts."""
        count = 0
        for count, frame in enumerate(self.recording.frames(), start=1):
            if count <= len(self.truth):
                yield Picture(frame.decode(), frame.stamp)
        self.check_count(count)

    def check_count(self, frames: int) -> None:
        if frames != len(self.truth):
            raise ValueError(
                f"{self.name} has {frames} frames but {len(self.truth)} boxes: "
                "each frame needs a line, with NaN for no box"
            )
