"""The lifecycle node. Configure builds a session, activate starts it, and their opposites undo that."""

import gc
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from ..stream import Stream
from .diagnostics import Diagnostics
from .logs import forward_logs
from .parameters import RULES, Parameters, accept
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
        self._values = Parameters()
        self._bad_values: dict[str, str] = {}  # given at start-up, and not yet corrected
        self._declare()
        TargetServices(self, self._active_stream)
        self._diagnostics = Diagnostics(self)
        self._polls = 0
        # On the steady clock, so that a simulation which is paused, or has not begun, is still reported on.
        self.create_timer(POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))
        # Activation by launch events races with configure, so the node does it itself.
        if self._values.autostart and self.trigger_configure() == SUCCESS:
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("configure", self._open_session)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("activate", lambda: self._session and self._session.activate())

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt("deactivate", lambda: self._session and self._session.deactivate())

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

    def _attempt(self, transition: str, action: Callable[[], Any]) -> TransitionCallbackReturn:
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
        if self._bad_values:
            raise ValueError("; ".join(self._bad_values.values()))
        self._session = Session(self, self._values)
        gc.freeze()  # or a full collection would walk all of torch's objects in the middle of a frame

    def _close_session(self) -> None:
        session, self._session = self._session, None
        if session is None:
            return
        session.close()
        # By the next configure, anything may be where the first target was.
        if session.stream.initial_reply and not session.stream.settings.sim_time:
            self._values = replace(self._values, initial_box=None)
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

    def _declare(self) -> None:
        """A bad value fails configure, not the process, so that it can be corrected."""
        for name, rule in RULES.items():
            try:
                value = self.declare_parameter(name, rule.default, rule.descriptor()).value
                self._values = replace(self._values, **{name: accept(name, value)})
            except ParameterException as error:  # out of range
                self.declare_parameter(name, rule.default, rule.descriptor(), ignore_override=True)
                self._bad_values[name] = str(error)
            except ValueError as error:
                self._bad_values[name] = str(error)
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {each.name: accept(each.name, each.value) for each in parameters if each.name in RULES}
            for each in parameters:
                self._check_may_change(each)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values = replace(self._values, **changes)
        self._bad_values = {name: cause for name, cause in self._bad_values.items() if name not in changes}
        if self._session:
            self._session.apply(self._values)
        return SetParametersResult(successful=True)

    def _check_may_change(self, parameter: Parameter) -> None:
        name = parameter.name
        if parameter.value == self.get_parameter(name).value or (name in RULES and RULES[name].live):
            return
        if name == "autostart" and name not in self._bad_values:
            raise ValueError("autostart is read only at start-up")
        if self._session:
            raise ValueError(f"{name} is read at configure: deactivate and clean up the node to change it")


def _cause(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return (
            f"{error} in {sys.executable}: install the package's rosdep keys and its requirements.txt, "
            "or activate the virtual environment that has them before starting the node"
        )
    return str(error) if isinstance(error, ValueError | OSError | ImportError) else repr(error)
