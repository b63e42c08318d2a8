"""A subscription that suits whoever publishes, in any start order."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# The module that defines this differs between distributions; this one has it in all.
from rclpy.subscription import SubscriptionEventCallbacks

# The stream, not the middleware, picks the newest frame: a stamped request may name any of them.
QUEUE_DEPTH = 5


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
        *,
        latched: bool = False,
        count_lost: bool = False,
    ) -> None:
        self.topic = topic
        self.lost = 0  # messages that were sent and never came
        self._node, self._kind, self._qos, self._latched = node, kind, qos, latched
        self._callback = callback
        # Each event costs time in every turn of the executor.
        self._events = SubscriptionEventCallbacks(
            message_lost=self._count_lost if count_lost else None, use_default_callbacks=False
        )
        self._publishers: list[Any] = []
        self._subscription = self._subscribe(self._suitable_qos())
        self.follow_publishers()

    @property
    def published(self) -> bool:
        return bool(self._publishers)

    def follow_publishers(self) -> None:
        """Call this now and then: subscribe anew if the publishers need another QoS."""
        self._publishers = self._node.get_publishers_info_by_topic(self.topic)
        if self._publishers and (qos := self._suitable_qos()) != self._subscription.qos_profile:
            self.close()
            self._subscription = self._subscribe(qos)

    def obstacle(self) -> str:
        """What keeps messages from arriving, with its cure, or "" if nothing is known to."""
        if not self._publishers:
            return f"nobody publishes {self.topic}: start the camera, or remap the topic"
        kinds = {publisher.topic_type.rpartition("/")[2] for publisher in self._publishers}
        if self._kind.__name__ not in kinds:
            return f"{self.topic} carries {min(kinds)}, not {self._kind.__name__}: check image_transport"
        if self._qos == "reliable" and not self._offered(ReliabilityPolicy.RELIABLE):
            return f"{self.topic} is published best effort, but image_qos is reliable: set it to auto"
        return ""

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _offered(self, policy: Any) -> bool:
        profiles = (publisher.qos_profile for publisher in self._publishers)
        return all(profile.reliability is policy or profile.durability is policy for profile in profiles)

    def _suitable_qos(self) -> QoSProfile:
        qos = QoSProfile(depth=QUEUE_DEPTH)
        if self._qos == "best_effort" or (
            self._qos == "auto" and not self._offered(ReliabilityPolicy.RELIABLE)
        ):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._latched and self._publishers and self._offered(DurabilityPolicy.TRANSIENT_LOCAL):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos

    def _subscribe(self, qos: QoSProfile) -> Any:
        return self._node.create_subscription(
            self._kind, self.topic, self._callback, qos, event_callbacks=self._events
        )

    def _count_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
