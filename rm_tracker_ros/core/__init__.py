"""The tracker, with no ROS in it."""

from typing import TYPE_CHECKING, Any

from .box import Box, accept_box
from .image import MAX_IMAGE_SIDE, Image
from .presets import PRESETS
from .result import MemoryState, Reason, Reliability, Result, State

if TYPE_CHECKING:
    from .tracker import Tracker

__all__ = [
    "MAX_IMAGE_SIDE",
    "PRESETS",
    "Box",
    "Image",
    "MemoryState",
    "Reason",
    "Reliability",
    "Result",
    "State",
    "Tracker",
    "accept_box",
]


def __getattr__(name: str) -> Any:
    # torch takes seconds to import, and code that only handles boxes and results should not wait for it.
    if name == "Tracker":
        from .tracker import Tracker

        return Tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
