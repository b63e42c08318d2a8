"""The topics that the node listens to while it is active. Callbacks hand over and return at once."""

from collections.abc import Callable

from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection2D, Detection2DArray

from ..stream import Candidate, Frame, Stream, nanoseconds
from ..stream.messages import box_from_message
from .outputs import Outputs
from .parameters import Parameters
from .subscription import CameraSubscription, Subscription

COMPRESSED = "/compressed"


class Inputs:
    def __init__(
        self, node: Node, parameters: Parameters, stream: Stream, outputs: Outputs, clock: Callable[[], float]
    ) -> None:
        self._node, self._stream, self._clock = node, stream, clock
        # A remapping of `image` does not reach `image/compressed`, so the suffix goes on afterwards.
        self._image_topic = topic = node.resolve_topic_name("image")
        kind = Image
        if parameters.image_transport == "compressed":
            self._image_topic = topic.removesuffix(COMPRESSED)
            kind, topic = CompressedImage, self._image_topic + COMPRESSED
        self.image = CameraSubscription(node, kind, topic, self._on_image, parameters.image_qos)
        self.camera_info = Subscription(
            node, CameraInfo, self._camera_info_topic(), outputs.locator.set_camera_info, latched=True
        )
        depth, candidates = map(node.resolve_topic_name, ("depth", "candidates"))
        self.depth = Subscription(node, Image, depth, outputs.take_depth, parameters.image_qos)
        detector = Subscription(node, Detection2DArray, candidates, self._on_candidates)
        self._permanent = [self.image, self.camera_info, self.depth, detector]
        self._clicks: list[Subscription] = []
        self.enable_clicks(parameters.enable_clicks)
        node.get_logger().info(f"Tracking in {topic}, with calibration from {self.camera_info.topic}")

    def enable_clicks(self, enabled: bool) -> None:
        if not enabled:
            while self._clicks:
                self._clicks.pop().close()
        elif not self._clicks:
            node = self._node
            self._clicks = [
                Subscription(node, PointStamped, node.resolve_topic_name("~/click"), self._on_click)
            ]
            # rqt_image_view names its clicks after the topic that it shows.
            for shown in (self._image_topic, node.resolve_topic_name("~/overlay")):
                for topic in (f"{shown}_mouse_left", f"{shown}{COMPRESSED}_mouse_left"):
                    self._clicks.append(Subscription(node, Point, topic, self._on_mouse))

    def follow_publishers(self) -> None:
        for subscription in self._permanent + self._clicks:
            subscription.follow_publishers()

    def close(self) -> None:
        for subscription in self._permanent + self._clicks:
            subscription.close()

    def _camera_info_topic(self) -> str:
        """Beside the image, as camera drivers put it, unless it has been remapped."""
        topic = self._node.resolve_topic_name("camera_info")
        if topic != self._node.resolve_topic_name("camera_info", only_expand=True):
            return topic
        return self._image_topic.rpartition("/")[0] + "/camera_info"

    def _on_image(self, message: Image | CompressedImage) -> None:
        self._stream.push(Frame.from_message(message, self._clock()))

    def _on_candidates(self, message: Detection2DArray) -> None:
        self._stream.offer(map(_candidate, message.detections), nanoseconds(message.header.stamp))

    def _on_click(self, message: PointStamped) -> None:
        self._stream.click(message.point.x, message.point.y, nanoseconds(message.header.stamp))

    def _on_mouse(self, message: Point) -> None:
        self._stream.click(message.x, message.y)


def _candidate(detection: Detection2D) -> Candidate:
    box = box_from_message(detection.bbox)
    if not detection.results:
        return Candidate(box)
    best = max((result.hypothesis for result in detection.results), key=lambda hypothesis: hypothesis.score)
    return Candidate(box, best.class_id, best.score)
