"""The world, the real tracker node and the real follower node, in lockstep under simulated time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros.harness import NodeProcess, Probe, image_message
from rm_tracker_ros.stream import SECOND, nanoseconds

from .client import NAMESPACE, connect, start_track
from .render import Renderer, View
from .world import DISTANCE, MAX_SPEED, MAX_TURN_RATE, RATE, Robot, World

POSE_PATIENCE = 1.0  # real seconds; a tracked frame has no pose if its depth is all holes


@dataclass(frozen=True)
class Moment:
    """One frame: what was true, what the tracker said, and how the robot was moving."""

    time: float
    scene: str
    view: View
    status: TrackerStatus
    robot: Robot
    distance: float  # from the robot to the walker


@contextmanager
def simulation(**tracker_parameters: Any) -> Iterator[Simulation]:
    control: dict[str, Any] = {"distance": DISTANCE, "max_speed": MAX_SPEED, "max_turn_rate": MAX_TURN_RATE}
    shared: dict[str, Any] = {"namespace": NAMESPACE, "remap": {"/clock": "clock"}, "use_sim_time": True}
    with (
        NodeProcess(**shared, **tracker_parameters) as tracker,
        NodeProcess("follower", **shared, stamped=True, **control) as follower,
        Probe(NAMESPACE) as probe,
    ):
        yield Simulation(probe, tracker, follower)


class Simulation:
    """The clock moves on only when both nodes have answered, so the machine's speed does not matter."""

    def __init__(self, probe: Probe, tracker: NodeProcess, follower: NodeProcess) -> None:
        self.probe, self.tracker, self.follower = probe, tracker, follower
        self._now = 0
        self.commands = probe.listen(TwistStamped, "cmd_vel")
        self._poses = probe.listen(PoseStamped, "rm_tracker/target_pose")
        connect(probe, tracker)
        self._info, self._depth = probe.talk(CameraInfo, "camera_info"), probe.talk(Image, "depth")
        self._clock = probe.talk(Clock, "clock")
        probe.wait_until(lambda: self._clock.get_subscription_count() == 2)
        while not self.commands:
            self._now += SECOND // RATE
            self._send_clock()
            probe.spin_for(0.05)

    def run(self, seed: int, width: int = 640) -> Iterator[Moment]:
        """Play the story once. The walker is chosen through the service, on the first frame."""
        world, renderer = World(seed), Renderer(seed, width)
        self.probe.clear_target()
        start, command = None, self.tick()
        while start is None or world.step(command.linear.x, command.angular.z):
            view = renderer.view(world)
            status = self._show(renderer, view)
            if start is None:
                start, status = self._now, start_track(self.probe, view.walker.box, self._now)
            if status.state == TrackerStatus.TRACKING:
                with suppress(TimeoutError):
                    self.probe.wait_until(lambda: self._is_current(self._poses), POSE_PATIENCE)
            distance = abs(world.walker.place - world.robot.place)
            yield Moment(
                (self._now - start) / SECOND, world.scene, view, status, replace(world.robot), distance
            )
            command = self.tick()

    def tick(self) -> Any:
        """Move the clock on by a frame, and return the follower's Twist for that moment."""
        self._now += SECOND // RATE

        def answered() -> bool:
            self._send_clock()  # every time, because nodes subscribe to the clock as best effort
            return self._is_current(self.commands)

        self.probe.wait_until(answered)
        return self.commands[-1].twist

    def _show(self, renderer: Renderer, view: View) -> TrackerStatus:
        width, height, focal = renderer.width, renderer.height, renderer.focal
        matrix = [focal, 0.0, (width - 1) / 2, 0.0, focal, (height - 1) / 2, 0.0, 0.0, 1.0]
        self._info.publish(CameraInfo(width=width, height=height, distortion_model="plumb_bob", k=matrix))
        self._depth.publish(image_message(view.depth, self._now, "16UC1"))
        return self.probe.show(view.image, self._now)

    def _send_clock(self) -> None:
        self._clock.publish(Clock(clock=Time(nanoseconds=self._now).to_msg()))

    def _is_current(self, messages: list[Any]) -> bool:
        return bool(messages) and nanoseconds(messages[-1].header.stamp) == self._now
