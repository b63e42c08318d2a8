"""The output messages, built and read alike for a live node and for a bag."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from ..core import Box, MemoryState, Reason, Reliability, Result, State
from .camera import Vector
from .update import Update


class Messages:
    """Builds with rclpy's classes or with those of rosbags, which need every field to be given.

    `types` returns the class for a name such as "std_msgs/msg/Header".
    `float32_array` makes that library's kind of float32[].
    """

    def __init__(self, types: Callable[[str], Any], float32_array: Callable[[Sequence[float]], Any]) -> None:
        self._types = types
        self._float32_array = float32_array

    def box(self, box: Box) -> Any:
        x, y = box.centre
        position = self._types("vision_msgs/msg/Point2D")(x=float(x), y=float(y))
        centre = self._types("vision_msgs/msg/Pose2D")(position=position, theta=0.0)
        return self._types("vision_msgs/msg/BoundingBox2D")(
            center=centre, size_x=float(box.w), size_y=float(box.h)
        )

    def detection(self, header: Any, update: Update, position: Vector | None = None) -> Any:
        """Without a position, the pose is at the origin."""
        hypothesis = self._types("vision_msgs/msg/ObjectHypothesis")(
            class_id=update.class_id, score=float(update.result.confidence)
        )
        pose = self._types("geometry_msgs/msg/PoseWithCovariance")(
            pose=self.pose(position or (0.0, 0.0, 0.0)), covariance=np.zeros(36)
        )
        result = self._types("vision_msgs/msg/ObjectHypothesisWithPose")(hypothesis=hypothesis, pose=pose)
        return self._types("vision_msgs/msg/Detection2D")(
            header=header, results=[result], bbox=self.box(update.result.box), id=update.id
        )

    def detections(self, header: Any, detection: Any | None) -> Any:
        found = [] if detection is None else [detection]
        return self._types("vision_msgs/msg/Detection2DArray")(header=header, detections=found)

    def pose(self, position: Vector) -> Any:
        x, y, z = map(float, position)
        return self._types("geometry_msgs/msg/Pose")(
            position=self._types("geometry_msgs/msg/Point")(x=x, y=y, z=z),
            orientation=self._types("geometry_msgs/msg/Quaternion")(x=0.0, y=0.0, z=0.0, w=1.0),
        )

    def status(self, header: Any, update: Update, latency: float = 0.0, dropped: int = 0) -> Any:
        result = update.result
        memory = vars(result.memory) | {"active_weights": self._float32_array(result.memory.active_weights)}
        return self._types("rm_tracker_ros/msg/TrackerStatus")(
            header=header,
            id=update.id,
            state=int(result.state),
            reason=int(result.reason),
            box=self.box(result.box),
            confidence=float(result.confidence),
            image_width=update.size[0],
            image_height=update.size[1],
            latency=latency,
            dropped_frames_total=dropped,
            reliability=self._types("rm_tracker_ros/msg/Reliability")(**vars(result.reliability)),
            memory=self._types("rm_tracker_ros/msg/MemoryState")(**memory),
        )


def box_from_message(message: Any) -> Box:
    """The box of a vision_msgs/BoundingBox2D."""
    centre = message.center.position
    return Box.from_centre(centre.x, centre.y, message.size_x, message.size_y)


def result_from_status(status: Any) -> Result:
    """The result that a TrackerStatus holds."""

    def values(kind: type, message: Any) -> dict[str, Any]:
        return {field.name: getattr(message, field.name) for field in fields(kind)}

    memory = values(MemoryState, status.memory)
    memory["active_weights"] = tuple(memory["active_weights"])
    return Result(
        box_from_message(status.box),
        State(status.state),
        Reason(status.reason),
        status.confidence,
        Reliability(**values(Reliability, status.reliability)),
        MemoryState(**memory),
    )
