#!/usr/bin/env python3
"""Drive a ground robot after the target. The camera must face forward. It avoids no obstacles."""

import math
import sys
import time
from dataclasses import dataclass, fields

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped, Vector3Stamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros.main import run

PERIOD = 0.05  # seconds between commands
PARTING_STOPS = 10


@dataclass(frozen=True)
class Control:
    """The node's parameters, in metres, seconds and radians."""

    distance: float = 2.0  # to hold
    min_range: float = 1.0  # with the target nearer than this, the robot does not even turn
    max_speed: float = 0.8
    max_turn_rate: float = 1.0
    max_acceleration: float = 2.0  # stopping is never held back
    range_gain: float = 2.0
    bearing_gain: float = 2.0
    timeout: float = 0.2  # a bearing or range older than this counts as none

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) not in (int, float) or not 0 < value < math.inf:
                raise ValueError(f"{name} must be a positive number, not {value!r}")
        if self.min_range > self.distance:
            raise ValueError(f"min_range ({self.min_range}) must not be more than distance ({self.distance})")

    def command(self, angle: float | None, metres: float | None, speed: float) -> tuple[float, float]:
        """The next speed and turn rate. With no range the robot only turns, and it never reverses blindly."""
        if angle is None or (metres is not None and metres < self.min_range):
            return 0.0, 0.0
        turn_rate = min(max(self.bearing_gain * angle, -self.max_turn_rate), self.max_turn_rate)
        if metres is None:
            return 0.0, turn_rate
        wanted = self.range_gain * max(metres - self.distance, 0) * max(math.cos(angle), 0)
        return min(wanted, self.max_speed, speed + self.max_acceleration * PERIOD), turn_rate


@dataclass(frozen=True)
class Reading:
    value: float = math.nan
    arrival: float = 0.0  # not the stamp, because the camera's clock may be another machine's

    def if_fresh(self, now: float, timeout: float) -> float | None:
        return self.value if math.isfinite(self.value) and 0 <= now - self.arrival <= timeout else None


class Follower(Node):
    """Commands come from a timer, so that they turn to zero also when the tracker says nothing at all."""

    def __init__(self) -> None:
        super().__init__("follower")
        fixed = ParameterDescriptor(read_only=True, dynamic_typing=True)
        self._control = Control(
            **{
                each.name: self.declare_parameter(each.name, each.default, fixed).value
                for each in fields(Control)
            }
        )
        self._stamped = self.declare_parameter("stamped", False, ParameterDescriptor(read_only=True)).value
        self._tracking = False
        self._angle = self._range = Reading()
        self._speed = 0.0
        self._cmd_vel = self.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", 1)
        self.create_subscription(TrackerStatus, "rm_tracker/status", self._on_status, 1)
        self.create_subscription(Vector3Stamped, "rm_tracker/bearing", self._on_bearing, 1)
        self.create_subscription(PoseStamped, "rm_tracker/target_pose", self._on_pose, 1)
        self.create_timer(PERIOD, self._steer)

    def destroy_node(self) -> None:
        # Some bases hold the last command for ever, and DDS drops an unread message when its sender leaves.
        for _ in range(PARTING_STOPS):
            self._publish(0.0, 0.0)
            time.sleep(PERIOD)
        super().destroy_node()

    def _on_status(self, status: TrackerStatus) -> None:
        self._tracking = status.state == TrackerStatus.TRACKING

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        # The optical frame has x to the right, and a positive turn is to the left.
        self._angle = Reading(math.atan2(-bearing.vector.x, bearing.vector.z), self._now())

    def _on_pose(self, pose: PoseStamped) -> None:
        self._range = Reading(math.hypot(pose.pose.position.x, pose.pose.position.z), self._now())

    def _steer(self) -> None:
        angle, metres = (
            each.if_fresh(self._now(), self._control.timeout) for each in (self._angle, self._range)
        )
        self._speed, turn_rate = self._control.command(angle if self._tracking else None, metres, self._speed)
        self._publish(self._speed, turn_rate)

    def _publish(self, speed: float, turn_rate: float) -> None:
        command = TwistStamped()
        command.header.stamp = self.get_clock().now().to_msg()
        command.twist.linear.x, command.twist.angular.z = float(speed), float(turn_rate)
        self._cmd_vel.publish(command if self._stamped else command.twist)

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9


if __name__ == "__main__":
    try:
        sys.exit(run(Follower))
    except ValueError as error:
        sys.exit(f"follower: {error}")
