"""Where the target is, seen from the camera."""

import threading
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from .camera import Camera, GeometryError, Vector
from .frames import SECOND, nanoseconds
from .ranging import range_from_depth, range_from_height
from .update import Update

DEPTH_TOLERANCE = SECOND // 50  # over half a frame at 30 Hz, for sensors that are not triggered together
DEPTH_FRAMES = 8
DEPTH_PATIENCE = 15  # images after the last depth image, before the known height takes over


@dataclass(frozen=True)
class Location:
    """In the optical frame: x right, y down, z forward."""

    update: Update
    bearing: Vector  # a unit ray through the centre of the box
    position: Vector | None = None  # metres


class Locator:
    """Pairs updates with the calibration and with depth images, early or late. Thread-safe."""

    def __init__(self, target_height: float = 0.0, rectified: bool = False) -> None:
        self.target_height = target_height  # metres; zero: unknown
        self.rectified = rectified
        self._problem = ""
        self._lock = threading.Lock()
        self._info: Any = None
        self._depths: deque[Any] = deque(maxlen=DEPTH_FRAMES)
        self._waiting: deque[Location] = deque(maxlen=DEPTH_FRAMES)
        self._images_since_depth = 0

    @property
    def problem(self) -> str:
        """Why there is no bearing, or no range although there is a source for one."""
        try:
            self._camera()
        except GeometryError as error:
            return str(error)
        return self._problem

    def set_camera_info(self, message: Any) -> None:
        self._info = message

    def locate(self, update: Update) -> Location | None:
        """Call it on every update, so that no position comes out late for a target that has been lost."""
        with self._lock:
            if not update.actionable:
                self._waiting.clear()
                self._problem = ""
                return None
            try:
                location = Location(update, self._camera().ray(*update.result.box.centre, update.size))
            except GeometryError as error:
                self._problem = str(error)
                return None
            self._images_since_depth += 1
            depth = min(reversed(self._depths), key=lambda depth: _gap(depth, update), default=None)
            if depth is not None and _gap(depth, update) > DEPTH_TOLERANCE:
                depth = None
                if self._images_since_depth <= DEPTH_PATIENCE:
                    if len(self._waiting) == DEPTH_FRAMES:
                        self._problem = "no depth image has a stamp within 20 ms of the image's"
                    self._waiting.append(location)
                    return location
            self._waiting.clear()
            return self._with_range(location, depth)

    def push_depth(self, message: Any, now: float) -> Location | None:
        """Return the location that was waiting for this depth image, if its frame is not too old by now."""
        with self._lock:
            self._depths.append(message)
            self._images_since_depth = 0
            location = min(reversed(self._waiting), key=lambda it: _gap(message, it.update), default=None)
            if location is None or _gap(message, location.update) > DEPTH_TOLERANCE:
                return None
            while self._waiting.popleft() is not location:
                pass
            if now > location.update.expires:
                self._problem = "depth images arrive later than max_frame_age after their images"
                return None
            location = self._with_range(location, message)
            return location if location.position else None

    def _camera(self) -> Camera:
        if self._info is None:
            raise GeometryError("no camera_info has arrived")
        return Camera.from_info(self._info, rectified=self.rectified)

    def _with_range(self, location: Location, depth: Any) -> Location:
        self._problem = ""
        x, y, z = location.bearing
        try:
            forward = self._range(location.update, depth)
        except GeometryError as error:
            self._problem = str(error)
            return location
        if forward is None or z <= 0:
            return location
        return replace(location, position=(x * forward / z, y * forward / z, forward))

    def _range(self, update: Update, depth: Any) -> float | None:
        box, height = update.result.box, self.target_height
        try:
            if depth is not None:
                return range_from_depth(depth, box, update.size)
            if self._depths:
                raise GeometryError("depth images have stopped")
        except GeometryError:
            if height <= 0:
                raise
        return range_from_height(self._camera(), box, update.size, height) if height > 0 else None


def _gap(depth: Any, update: Update) -> int:
    return abs(nanoseconds(depth.header.stamp) - (update.frame.stamp if update.frame else 0))
