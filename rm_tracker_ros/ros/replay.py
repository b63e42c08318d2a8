"""A recording played into a running node, one frame at a time, so that none is skipped."""

from __future__ import annotations

import time
from array import array
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.exceptions import NameValidationException
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rm_tracker_ros.msg import TrackerStatus

from ..core import Box, State
from ..stream import Frame, FrameError, Update
from ..stream.history import MAX_LATE_RUN
from ..stream.messages import result_from_status
from .harness import Probe, image_message

ANSWER_TIMEOUT = 30.0
LATE_TIMEOUT = 2.0  # the node never answers a late frame


class LiveNode:
    """Plays no faster than recorded, and slower where the node needs longer."""

    def __init__(self, namespace: str, topic: str) -> None:
        self._stack = ExitStack()
        try:
            self._probe = self._stack.enter_context(Probe(namespace))
            self._topic = self._probe.node.resolve_topic_name(topic)
        except NameValidationException as error:
            raise ValueError(str(error)) from None
        self._last: tuple[float, float] | None = None  # the last frame's arrival, and when it was sent
        self._newest = 0

    def calibrate(self, topic: str, camera_info: bytes) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publisher = self._probe.node.create_publisher(CameraInfo, topic, latched)
        # Repeated for subscribers that are not latched.
        self._probe.node.create_timer(0.5, lambda: publisher.publish(camera_info))
        publisher.publish(camera_info)

    def process(self, frame: Frame, box: Box | None) -> Update | None:
        try:
            image = frame.decode()
        except FrameError:
            return None
        message = _message(frame)
        if self._last is None:
            status = self._connect(message)
        else:
            self._probe.spin_for(frame.arrival - self._last[0] - (time.monotonic() - self._last[1]))
            status = None
        self._last = frame.arrival, time.monotonic()
        late = 0 < frame.stamp < self._newest
        status = status or self._show(message, LATE_TIMEOUT if late else ANSWER_TIMEOUT)
        if status is None:
            if late:
                return None
            raise TimeoutError(f"the node has not answered a frame for {ANSWER_TIMEOUT:g} s")
        self._newest = frame.stamp
        if box:
            status = self._start(box, frame.stamp)
        result = result_from_status(status)
        return Update(result, status.id, "target", frame, image, True, result.state is State.TRACKING)

    def close(self) -> None:
        self._stack.close()

    def _connect(self, message: Any) -> TrackerStatus:
        probe = self._probe
        probe.camera = probe.node.create_publisher(type(message), self._topic, 10)
        node = probe.node.resolve_topic_name("rm_tracker")
        if not self._wait(lambda: probe.node.count_publishers(f"{node}/status"), ANSWER_TIMEOUT):
            raise TimeoutError(f"no node {node} is running in this ROS_DOMAIN_ID")
        if self._wait(probe.camera.get_subscription_count, ANSWER_TIMEOUT):
            probe.sync()
            probe.clear_target()
            # After an earlier replay the first frame is late, until it has come often enough to be a rewind.
            for timeout in [LATE_TIMEOUT] * MAX_LATE_RUN + [ANSWER_TIMEOUT]:
                if status := self._show(message, timeout):
                    return status
        raise TimeoutError(
            f"{node} takes no {type(message).__name__} on {self._topic}: "
            "check that it is active, and its image and image_transport arguments, or use --publish-as"
        )

    def _show(self, message: Any, timeout: float) -> TrackerStatus | None:
        self._probe.statuses.clear()
        self._probe.detections.clear()
        self._probe.reports.clear()
        self._probe.camera.publish(message)
        return self._status(lambda status: status.header == message.header, timeout)

    def _start(self, box: Box, stamp: int) -> TrackerStatus:
        self._probe.statuses.clear()
        reply = self._probe.set_target(box, stamp)
        status = reply.success and self._status(lambda status: status.id == reply.id, ANSWER_TIMEOUT)
        if not status:
            raise ValueError(f"the node did not start on the box: {reply.message}")
        return status

    def _status(self, wanted: Callable[[TrackerStatus], bool], timeout: float) -> TrackerStatus | None:
        return self._wait(lambda: next(filter(wanted, self._probe.statuses), None), timeout)

    def _wait(self, condition: Callable[[], Any], timeout: float) -> Any:
        try:
            return self._probe.wait_until(condition, timeout)
        except TimeoutError:
            return None


def _message(frame: Frame) -> Image | CompressedImage:
    """A bag's message with its bytes as recorded, or else the picture."""
    recorded = frame.message
    if recorded is None:
        pixels = frame.decode()
        return image_message(pixels, frame.stamp, "mono8" if pixels.ndim == 2 else "bgr8")
    if hasattr(recorded, "encoding"):
        layout = ("height", "width", "encoding", "is_bigendian", "step")
        message = Image(**{name: getattr(recorded, name) for name in layout})
    else:
        message = CompressedImage(format=recorded.format)
    message.header.stamp = Time(nanoseconds=frame.stamp).to_msg()
    message.header.frame_id = recorded.header.frame_id
    message.data = array("B", recorded.data.tobytes())
    return message
