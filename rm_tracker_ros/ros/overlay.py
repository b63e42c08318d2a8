"""The picture for people, drawn on a thread of its own."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ..stream import Update, draw_overlay
from .publisher import Publisher

log = logging.getLogger(__name__)


class Overlay:
    def __init__(self, node: Node) -> None:
        self.rate = 1.0  # images a second, at most
        self._raw = Publisher(node, Image, "~/overlay", depth=1)
        compressed = node.resolve_topic_name("~/overlay") + "/compressed"
        self._compressed = Publisher(node, CompressedImage, compressed, depth=1)
        self._painter = ThreadPoolExecutor(1, "overlay")
        self._painting: Future[None] | None = None
        self._due = 0.0
        self._broken = False

    def offer(self, header: Header, update: Update) -> None:
        """Return at once. A stall or a clear is always drawn, since no later frame may come."""
        now = time.monotonic()
        busy = self._painting is not None and not self._painting.done()
        if update.new_frame and (busy or now < self._due):
            return
        if not self._broken and (self._raw.wanted or self._compressed.wanted):
            period = 1 / self.rate
            # Counting from when it was due keeps the rate, although frames come a little early or late.
            self._due = max(self._due + period, now + period / 2) if update.new_frame else self._due
            self._painting = self._painter.submit(self._paint, header, update)

    def finish(self) -> None:
        """Wait for the picture in hand."""
        if self._painting:
            self._painting.result()

    def close(self) -> None:
        self._painter.shutdown()
        self._raw.close()
        self._compressed.close()

    def _paint(self, header: Header, update: Update) -> None:
        if update.image is None:
            return

        def stamped(message: Any) -> Any:
            message.header = header
            return message

        try:
            # Imported here: a pip upgrade of NumPy breaks cv_bridge, and tracking should outlive that.
            from cv_bridge import CvBridge

            bridge, picture = CvBridge(), draw_overlay(update.image, update.result, update.id)
            self._raw.offer(lambda: stamped(bridge.cv2_to_imgmsg(picture, "bgr8")))
            self._compressed.offer(lambda: stamped(bridge.cv2_to_compressed_imgmsg(picture, "jpeg")))
        except Exception as error:
            self._broken = isinstance(error, ImportError)
            log.error(
                "Could not draw the overlay: %r. It needs cv_bridge, and the NumPy that goes with it", error
            )
