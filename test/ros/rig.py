"""A scene whose truth is known, and a running node that can be set up afresh for each test."""

import cv2
import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rm_tracker_ros.core import Box
from rm_tracker_ros.offline.clutter import clutter
from rm_tracker_ros.ros.harness import image_message
from rm_tracker_ros.ros.parameters import RULES
from rm_tracker_ros.stream.messages import box_from_message

SECOND = 10**9
PERIOD = SECOND // 30
START = 1_700_000_000 * SECOND
SIZE = 320, 240
BOX = Box(100.0, 80.0, 40.0, 56.0)
# Time-outs on the wall clock are long, so that a busy machine changes no result.
QUICK = {"preset": "handcrafted", "threads": 1, "stall_timeout": 600.0, "max_frame_age": 600.0}

_random = np.random.default_rng(1)
_BACKGROUND = clutter(_random, *SIZE, _random.integers(90, 150, (16, 3), np.uint8), 8)
_TARGET = clutter(_random, int(BOX.w), int(BOX.h), _random.integers(0, 256, (16, 3), np.uint8), 4)


def scene(box=BOX):
    """The target with its corner at the box's, or no target for None."""
    picture = _BACKGROUND.copy()
    if box is not None:
        move = np.float32([[1, 0, box.x], [0, 1, box.y]])
        cv2.warpAffine(_TARGET, move, SIZE, picture, borderMode=cv2.BORDER_TRANSPARENT)
    return picture


def marked(mark):
    picture = scene()
    picture[0, 0] = mark
    return picture


def moved(x, y=0):
    return BOX._replace(x=BOX.x + x, y=BOX.y + y)


def overlap(message, box):
    return box_from_message(message).iou(box)


def compressed_message(pixels, stamp, extension=".jpg", label="jpeg"):
    data = cv2.imencode(extension, pixels)[1].tobytes()
    return CompressedImage(header=image_message(pixels, stamp).header, format=label, data=data)


def camera_info(focal=300.0, model="plumb_bob", distortion=()):
    matrix = [focal, 0.0, 161.0, 0.0, focal, 117.5, 0.0, 0.0, 1.0]
    return CameraInfo(width=SIZE[0], height=SIZE[1], k=matrix, distortion_model=model, d=list(distortion))


def values(report):
    return {pair.key: pair.value for pair in report.values}


class Rig:
    """Starting a process takes seconds, so tests share one and take it through its lifecycle."""

    def __init__(self, node, probe):
        self.node, self.probe = node, probe
        self.stamp = START
        self._subscriptions = set(probe.node.subscriptions)
        self._publishers = set(probe.node.publishers)
        self._log_start = 0

    @property
    def log(self):
        return self.node.log[self._log_start :]

    def unconfigure(self, **parameters):
        probe = self.probe
        for state, transition in (("active", "deactivate"), ("inactive", "cleanup")):
            if probe.state() == state:
                assert probe.transition(transition)
        for subscription in set(probe.node.subscriptions) - self._subscriptions:
            probe.node.destroy_subscription(subscription)
        for publisher in set(probe.node.publishers) - self._publishers:
            probe.node.destroy_publisher(publisher)
        self.wait_until_deaf()
        result = probe.set_parameters(
            **{name: rule.default for name, rule in RULES.items()} | QUICK | parameters
        )
        assert result.successful, result.reason
        self._log_start, self.stamp = len(self.node.log), START
        probe.statuses.clear()
        probe.detections.clear()

    def wait_until_deaf(self):
        node = self.probe.node
        self.probe.wait_until(lambda: not node.count_subscribers(node.resolve_topic_name("candidates")))

    def activate(self, **parameters):
        self.unconfigure(**parameters)
        assert self.probe.transition("configure"), self.log
        assert self.probe.transition("activate"), self.log

    def start(self, **parameters):
        self.activate(**parameters)
        self.probe.connect(Image, "camera/image")

    def track(self, **parameters):
        self.start(**parameters)
        self.show()
        assert self.set_target(BOX).success

    def set_target(self, box, **fields):
        """Also waits for the status that a new target brings."""
        seen = len(self.probe.statuses)
        reply = self.probe.set_target(box, **fields)
        if reply.success:
            self.probe.wait_until(lambda: any(each.id == reply.id for each in self.probe.statuses[seen:]))
        return reply

    def listen(self, kind, topic):
        messages = self.probe.listen(kind, topic)
        self.probe.sync()
        return messages

    def talk(self, *arguments):
        publisher = self.probe.talk(*arguments)
        self.probe.sync()
        return publisher

    def tick(self):
        self.stamp += PERIOD
        return self.stamp

    def show(self, box=BOX):
        return self.probe.show(scene(box), self.tick())

    def send(self, publisher, message):
        """Publish, and return once the node has taken the message."""
        publisher.publish(message)
        # The executor takes what is waiting before it turns to a later request.
        self.probe.state()
