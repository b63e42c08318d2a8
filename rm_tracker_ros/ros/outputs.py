"""What the node publishes about each frame."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3, Vector3Stamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray

from rm_tracker_ros.msg import TrackerStatus

from ..core import Result
from ..stream import Location, Locator, Update
from ..stream.camera import Vector
from .messages import MESSAGES
from .overlay import Overlay
from .publisher import Publisher


class Outputs:
    """`publish` belongs to the worker, and `take_depth` to the executor."""

    def __init__(self, node: Node, tf_frame: str, clock: Callable[[], float]) -> None:
        self._tf_frame, self._clock = tf_frame, clock
        self._tf = None
        if tf_frame:
            from tf2_msgs.msg import TFMessage

            self._tf = Publisher(node, TFMessage, "/tf", depth=100)
            self._tf_message = TFMessage
        self._detection = Publisher(node, Detection2D, "~/detection")
        self._detections = Publisher(node, Detection2DArray, "~/detections")
        self._status = Publisher(node, TrackerStatus, "~/status")
        self._bearing = Publisher(node, Vector3Stamped, "~/bearing")
        self._pose = Publisher(node, PoseStamped, "~/target_pose")
        self._located = [
            self._detection,
            self._detections,
            self._bearing,
            self._pose,
            *filter(None, [self._tf]),
        ]
        self.locator = Locator()
        self.overlay = Overlay(node)
        # A pose that waited for its depth image must not come out after the news that the target is lost.
        self._order = threading.Lock()

    @property
    def pose_wanted(self) -> bool:
        return self._pose.wanted or self._tf is not None

    @property
    def geometry_wanted(self) -> bool:
        return self._bearing.wanted or self.pose_wanted

    def publish(self, update: Update, dropped: int) -> None:
        """What a controller steers by goes first."""
        header = update.frame.message.header if update.frame else Header()
        with self._order:
            unwanted = update.actionable and not any(publisher.wanted for publisher in self._located)
            location = None if unwanted else self.locator.locate(update)
            position = location.position if location else None
            detection = cache(lambda: MESSAGES.detection(header, update, position))
            if update.actionable:
                self._detection.offer(detection)
            if location:
                self._bearing.offer(lambda: Vector3Stamped(header=header, vector=_vector(location.bearing)))
                self._publish_position(location)
        self._detections.offer(
            lambda: MESSAGES.detections(header, detection() if update.actionable else None)
        )
        latency = max(self._clock() - update.frame.arrival, 0.0) if update.frame else 0.0
        self._status.offer(lambda: MESSAGES.status(header, update, latency, dropped))
        self.overlay.offer(header, update)

    def take_depth(self, message: Image) -> None:
        with self._order:
            if location := self.locator.push_depth(message, self._clock()):
                self._publish_position(location)

    def rest(self) -> None:
        """Finish the overlay, and forget the frames that wait for depth: their track is over."""
        self.overlay.finish()
        self.locator.locate(Update(Result(), "", "", None, None, new_frame=False))

    def close(self) -> None:
        self.overlay.close()
        for publisher in (self._status, *self._located):
            publisher.close()

    def _publish_position(self, location: Location) -> None:
        position, frame = location.position, location.update.frame
        if position is None or frame is None:
            return
        header = frame.message.header
        self._pose.offer(lambda: PoseStamped(header=header, pose=MESSAGES.pose(position)))
        if self._tf:
            self._tf.offer(lambda: self._transform(header, position))

    def _transform(self, header: Header, position: Vector) -> Any:
        transform = TransformStamped(header=header, child_frame_id=self._tf_frame)
        transform.transform.translation = _vector(position)
        return self._tf_message(transforms=[transform])


def _vector(values: Vector) -> Vector3:
    x, y, z = map(float, values)
    return Vector3(x=x, y=y, z=z)
