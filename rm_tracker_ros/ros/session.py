"""A loaded tracker between its topics: all that exists from configure to cleanup."""

import logging
import threading
import time

from rclpy.node import Node

from .. import core
from ..stream import Stream, Update
from .inputs import Inputs
from .outputs import Outputs
from .parameters import Parameters

STALL_CHECK_PERIOD = 0.05  # seconds

log = logging.getLogger(__name__)


class Session:
    """The executor's thread calls every method. The tracker runs on one worker, while active."""

    def __init__(self, node: Node, parameters: Parameters, sim_time: bool) -> None:
        self._node, self._parameters, self._sim_time = node, parameters, sim_time
        self.tracker = core.Tracker(
            parameters.preset,
            parameters.device,
            threads=parameters.threads,
            weights=parameters.weights or None,
            gate=parameters.gate,
            frozen_memory=parameters.frozen_memory,
        )
        self.stream = Stream(self.tracker, clock=self.now)
        self.outputs = Outputs(node, parameters.tf_frame, self.now)
        self.inputs: Inputs | None = None  # None while inactive
        self.latest: Update | None = None
        self._worker: threading.Thread | None = None
        self._stop = threading.Event()
        self._received_at_stall = 0
        self.apply(parameters)

    def now(self) -> float:
        """A paused simulation is no stall, and a step of the wall clock is none either."""
        return self._node.get_clock().now().nanoseconds / 1e9 if self._sim_time else time.monotonic()

    def apply(self, parameters: Parameters) -> None:
        """Put the live parameters into effect."""
        self._parameters = parameters
        self.stream.settings = parameters.stream_settings(self._sim_time)
        self.tracker.lost_timeout = parameters.lost_timeout
        self.tracker.give_up_timeout = parameters.give_up_timeout
        self.outputs.locator.target_height = parameters.target_height
        self.outputs.locator.rectified = parameters.rectified
        self.outputs.overlay.rate = parameters.overlay_rate
        if self.inputs:
            self.inputs.enable_clicks(parameters.enable_clicks)

    @property
    def silent(self) -> bool:
        """No frame, good or bad, has come within stall_timeout."""
        arrival = self.stream.health().last_arrival
        return arrival is None or self.now() - arrival > self._parameters.stall_timeout

    def tend_inputs(self) -> None:
        """Call this now and then."""
        if not self.inputs:
            return
        self.inputs.follow_publishers()
        received = self.stream.health().received
        if self.silent and received != self._received_at_stall:
            self._received_at_stall = received
            self.inputs.image.discard_backlog()

    def activate(self) -> None:
        self.inputs = Inputs(self._node, self._parameters, self.stream, self.outputs, self.now)
        self._received_at_stall = self.stream.health().received
        self._stop.clear()
        self._worker = threading.Thread(target=self._work, name="tracker", daemon=True)
        self._worker.start()

    def deactivate(self) -> None:
        """Nothing is published once this returns."""
        if self.inputs:
            self.inputs.close()
        if self._worker:
            self._stop.set()
            self.stream.wake()
            self._worker.join()
        self.outputs.rest()
        self.stream.reset()
        self.inputs = self._worker = self.latest = None

    def close(self) -> None:
        self.deactivate()
        self.outputs.close()

    def _work(self) -> None:
        while not self._stop.is_set():
            try:
                self._step()
            except Exception:
                # Without its worker the node would look active and answer no request.
                log.exception("Could not finish a frame")
                self._stop.wait(1.0)

    def _step(self) -> None:
        if update := self.stream.step():
            self.latest = update
            self.outputs.publish(update, self.stream.health().dropped)
        else:
            self.stream.wait(STALL_CHECK_PERIOD)
