"""The services that set and clear the target. They wait for the worker without holding up the executor."""

from collections.abc import Callable
from concurrent.futures import Future

import rclpy.task
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from rm_tracker_ros.srv import SetTarget

from ..stream import Code, Reply, Request, Stream, nanoseconds
from ..stream.messages import box_from_message
from .messages import MESSAGES

NOT_ACTIVE = Reply(Code.NOT_ACTIVE, "the node is not active: see /diagnostics, or configure and activate it")
ROTATED = Reply(Code.INVALID_BOX, "the box is rotated: center.theta must be 0")


class TargetServices:
    """They answer in every lifecycle state. `active_stream` returns None unless the node is active."""

    def __init__(self, node: Node, active_stream: Callable[[], Stream | None]) -> None:
        self._node, self._active_stream = node, active_stream
        # A deep queue, so that each request of a burst gets its refusal.
        options = {"callback_group": ReentrantCallbackGroup(), "qos_profile": QoSProfile(depth=200)}
        node.create_service(SetTarget, "~/set_target", self._set_target, **options)
        node.create_service(Trigger, "~/clear_target", self._clear_target, **options)

    async def _set_target(self, request: SetTarget.Request, _: SetTarget.Response) -> SetTarget.Response:
        stream = self._active_stream()
        if stream is None:
            reply = NOT_ACTIVE
        elif request.box.center.theta != 0:
            reply = ROTATED
        else:
            box, stamp = box_from_message(request.box), nanoseconds(request.stamp)
            reply = await self._wait(stream.set_target(Request(box, stamp, request.normalized, request.id)))
        return SetTarget.Response(
            success=reply.success,
            code=int(reply.code),
            message=reply.message,
            box=MESSAGES.box(reply.box),
            id=reply.id,
        )

    async def _clear_target(self, _request: Trigger.Request, _: Trigger.Response) -> Trigger.Response:
        stream = self._active_stream()
        reply = NOT_ACTIVE if stream is None else await self._wait(stream.clear_target())
        return Trigger.Response(success=reply.success, message=reply.message)

    def _wait(self, promised: Future[Reply]) -> rclpy.task.Future:
        executor = self._node.executor
        awaitable = rclpy.task.Future(executor=executor)

        def relay(done: Future[Reply]) -> None:
            awaitable.set_result(done.result())
            executor.wake()  # or it would sleep on until the next message

        promised.add_done_callback(relay)
        return awaitable
