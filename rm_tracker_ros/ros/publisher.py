"""Publishers that cost nothing while nobody listens."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

# The module that defines this differs between distributions; this one has it in all.
from rclpy.publisher import PublisherEventCallbacks


class Publisher:
    """Reliable, as Nav2 and most consumers subscribe."""

    def __init__(self, node: Node, kind: Any, topic: str, depth: int = 10) -> None:
        # Each event costs time in every turn of the executor.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        self._node = node
        self._publisher = node.create_publisher(kind, topic, depth, event_callbacks=events)

    @property
    def wanted(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def offer(self, build: Callable[[], Any]) -> None:
        """Build and publish the message, if anyone subscribes."""
        if self.wanted:
            self._publisher.publish(build())

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
