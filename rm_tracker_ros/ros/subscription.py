"""A subscription that suits whoever publishes, in any start order."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# The module that defines this differs between distributions; this one has it in all.
from rclpy.subscription import SubscriptionEventCallbacks

# The stream, not the middleware, picks the newest frame: a stamped request may name any of them.
QUEUE_DEPTH = 5
SMALL_FRAME = 200_000  # bytes; well within Fast DDS's stock buffers


class Subscription:
    """A reliable subscriber never hears a best-effort camera, and a best-effort one loses large frames.

    `qos` is "auto", "reliable" or "best_effort". With `latched`, a message published once, earlier, is taken.
    """

    def __init__(
        self,
        node: Node,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        qos: str = "auto",
        latched: bool = False,
    ) -> None:
        self.topic = topic
        self._node, self._kind, self._callback, self._qos, self._latched = node, kind, callback, qos, latched
        self._publishers: list[Any] = node.get_publishers_info_by_topic(topic)
        self._subscription = self._subscribe(self._suitable_qos())

    @property
    def published(self) -> bool:
        return bool(self._publishers)

    def follow_publishers(self) -> None:
        """Call this now and then: subscribe anew if the publishers need another QoS."""
        self._publishers = self._node.get_publishers_info_by_topic(self.topic)
        if self._publishers and (qos := self._suitable_qos()) != self._subscription.qos_profile:
            self._resubscribe(qos)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _offered(self, policy: Any) -> bool:
        profiles = (publisher.qos_profile for publisher in self._publishers)
        return all(profile.reliability is policy or profile.durability is policy for profile in profiles)

    def _reliable(self) -> bool:
        return self._offered(ReliabilityPolicy.RELIABLE) if self._qos == "auto" else self._qos == "reliable"

    def _suitable_qos(self) -> QoSProfile:
        qos = QoSProfile(depth=QUEUE_DEPTH)
        if not self._reliable():
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._latched and self._publishers and self._offered(DurabilityPolicy.TRANSIENT_LOCAL):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos

    def _events(self) -> SubscriptionEventCallbacks:
        # Each event costs time in every turn of the executor.
        return SubscriptionEventCallbacks(use_default_callbacks=False)

    def _subscribe(self, qos: QoSProfile) -> Any:
        return self._node.create_subscription(
            self._kind, self.topic, self._callback, qos, event_callbacks=self._events()
        )

    def _resubscribe(self, qos: QoSProfile) -> None:
        self.close()
        self._subscription = self._subscribe(qos)


class CameraSubscription(Subscription):
    """Also knows why frames do not come, and keeps them fresh on a link that loses packets."""

    def __init__(self, node: Node, kind: Any, topic: str, callback: Callable[[Any], None], qos: str) -> None:
        self.lost = 0  # frames that were sent and never came
        self._small = self._lossy_link = False

        def take(frame: Any) -> None:
            callback(frame)
            self._small = len(frame.data) < SMALL_FRAME

        super().__init__(node, kind, topic, take, qos)

    def obstacle(self) -> str:
        """What keeps frames from arriving, with its cure, or "" if nothing is known to."""
        if not self._publishers:
            return f"nobody publishes {self.topic}: start the camera, or check image and image_transport"
        kinds = {publisher.topic_type.rpartition("/")[2] for publisher in self._publishers}
        if self._kind.__name__ not in kinds:
            return f"{self.topic} carries {min(kinds)}, not {self._kind.__name__}: check image_transport"
        if self._qos == "reliable" and not self._offered(ReliabilityPolicy.RELIABLE):
            return f"{self.topic} is published best effort, but image_qos is reliable: set it to auto"
        return ""

    def discard_backlog(self) -> None:
        """A reliable reader holds frames back behind a missing one, and would deliver them late, as new."""
        if self._reliable():
            self._resubscribe(self._suitable_qos())

    def _reliable(self) -> bool:
        return super()._reliable() and not self._lossy_link

    def _events(self) -> SubscriptionEventCallbacks:
        return SubscriptionEventCallbacks(message_lost=self._on_lost, use_default_callbacks=False)

    def _on_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
        # Large frames are lost on any link, and more so best effort. Small ones are lost on a bad link,
        # where waiting for them to be sent again holds up the newer ones for seconds.
        if self._small and self._qos == "auto" and self._reliable():
            self._lossy_link = True
            self._node.get_logger().warning(f"The link loses frames of {self.topic}: subscribing best effort")
