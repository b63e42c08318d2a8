"""A tracker on a stamped camera stream, with no ROS in it. The node and the replay both run this code."""

from .frames import SECOND, Frame, nanoseconds
from .health import Health
from .images import ENCODINGS, FrameError, decode_compressed, decode_image
from .locator import Location, Locator
from .overlay import draw_overlay
from .requests import Code, Reply, Request
from .selection import Candidate
from .settings import MAX_HISTORY_MEGABYTES, MAX_HISTORY_SECONDS, Settings
from .stream import Stream
from .update import Update

__all__ = [
    "ENCODINGS",
    "MAX_HISTORY_MEGABYTES",
    "MAX_HISTORY_SECONDS",
    "SECOND",
    "Candidate",
    "Code",
    "Frame",
    "FrameError",
    "Health",
    "Location",
    "Locator",
    "Reply",
    "Request",
    "Settings",
    "Stream",
    "Update",
    "decode_compressed",
    "decode_image",
    "draw_overlay",
    "nanoseconds",
]
