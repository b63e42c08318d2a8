"""The lifecycle node. Configure builds a session, activate starts it, and their opposites undo that."""

import gc
import sys
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from ..stream import Stream
from .diagnostics import Diagnostics
from .logs import forward_logs
from .parameter_store import ParameterStore
from .services import TargetServices
from .session import Session

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
POLL_PERIOD = 0.5  # seconds; diagnostics go out at every second poll


class TrackerNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("rm_tracker")
        forward_logs(self)
        self._session: Session | None = None
        self._failure = ""
        self._store = ParameterStore(self)
        TargetServices(self, self._active_stream)
        self._diagnostics = Diagnostics(self)
        self._polls = 0
        # On the steady clock, so that a simulation which is paused, or has not begun, is still reported on.
        self.create_timer(POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))
        # Activation by launch events races with configure, so the node does it itself.
        if self._store.values.autostart and self.trigger_configure() == SUCCESS:
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("configure", self._open_session)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("activate", self._configured.activate)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("deactivate", self._configured.deactivate)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("clean up", self._close_session)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("shut down", self._close_session)

    def destroy_node(self) -> None:
        self._close_session()
        super().destroy_node()

    def _LifecycleNodeMixin__change_state(self, transition_id: int) -> TransitionCallbackReturn:
        """rclpy lets a transition that is invalid in the current state raise out of spin, with no reply."""
        try:
            return super()._LifecycleNodeMixin__change_state(transition_id)
        except RuntimeError as error:
            self.get_logger().warning(f"Refused lifecycle transition {transition_id}: {error}")
            return FAILURE

    @property
    def _configured(self) -> Session:
        assert self._session, "the state machine allows this only after configure"
        return self._session

    def _attempt(self, transition: str, action: Callable[[], None]) -> TransitionCallbackReturn:
        """rclpy would swallow the exception, and with it the cause."""
        self._failure = ""
        try:
            action()
        except Exception as error:
            self._failure = _cause(error)
            self.get_logger().error(f"Could not {transition}: {self._failure}")
            return FAILURE
        return SUCCESS

    def _open_session(self) -> None:
        self._store.check()
        self._session = Session(self, self._store.values, self._store.sim_time)
        self._store.lock(self._session.apply)
        gc.freeze()  # or a full collection would walk all of torch's objects in the middle of a frame

    def _close_session(self) -> None:
        session, self._session = self._session, None
        if session is None:
            return
        self._store.unlock()
        session.close()
        # By the next configure, anything may be where the first target was.
        if session.stream.initial_reply and not self._store.sim_time:
            self._store.spend_initial_box()
        del session
        gc.unfreeze()
        gc.collect()  # the session is in reference cycles, and holds the model

    def _active_stream(self) -> Stream | None:
        return self._session.stream if self._session and self._session.inputs else None

    def _poll(self) -> None:
        if self._session:
            self._session.tend_inputs()
        self._polls += 1
        if self._polls % 2:
            self._diagnostics.report(self._session, self._failure)


def _cause(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return (
            f"{error} in {sys.executable}: install the package's rosdep keys and its requirements.txt, "
            "or activate the virtual environment that has them before starting the node"
        )
    return str(error) if isinstance(error, ValueError | OSError | ImportError) else repr(error)
