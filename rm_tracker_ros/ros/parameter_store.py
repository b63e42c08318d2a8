"""The parameters of a running node: declared, checked, and changed only when a change can take effect."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches

from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from .parameters import RULES, Parameters, accept


class ParameterStore:
    """A bad value at start-up fails configure, not the process, so that it can be corrected."""

    def __init__(self, node: Node) -> None:
        self.values = Parameters()
        self._node = node
        self._apply: Callable[[Parameters], None] | None = None
        self._faults: dict[str, str] = {}
        for name, rule in RULES.items():
            try:
                value = node.declare_parameter(name, rule.default, rule.descriptor()).value
                self.values = replace(self.values, **{name: accept(name, value)})
            except ParameterException as error:  # out of range
                node.declare_parameter(name, rule.default, rule.descriptor(), ignore_override=True)
                self._faults[name] = str(error)
            except ValueError as error:
                self._faults[name] = str(error)
        node.add_on_set_parameters_callback(self._on_set)
        # ROS ignores a name that nobody declares. Others are in order, since a file may serve several nodes.
        for name in node._parameter_overrides.keys() - RULES.keys():
            for meant in get_close_matches(name, RULES, 1, 0.8):
                node.get_logger().warning(
                    f"There is no parameter {name}, so it is ignored. Is {meant} meant?"
                )

    @property
    def sim_time(self) -> bool:
        return self._node.get_parameter("use_sim_time").value

    def check(self) -> None:
        """Raise a ValueError that names each bad value not yet corrected."""
        if self._faults:
            raise ValueError("; ".join(self._faults.values()))

    def lock(self, apply: Callable[[Parameters], None]) -> None:
        """Until `unlock`, only the live parameters may change, and `apply` is told when they do."""
        self._apply = apply

    def unlock(self) -> None:
        self._apply = None

    def spend_initial_box(self) -> None:
        self.values = replace(self.values, initial_box=None)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {each.name: accept(each.name, each.value) for each in parameters if each.name in RULES}
            if any(each.value is None for each in parameters):
                raise ValueError("a parameter cannot be unset: give it a value")
            for name, value in changes.items():
                if not RULES[name].live and value != getattr(self.values, name):
                    self._check_may_change(name)
            if any(each.name == "use_sim_time" and each.value != self.sim_time for each in parameters):
                self._check_may_change("use_sim_time")
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values = replace(self.values, **changes)
        self._faults = {name: fault for name, fault in self._faults.items() if name not in changes}
        if self._apply:
            self._apply(self.values)
        return SetParametersResult(successful=True)

    def _check_may_change(self, name: str) -> None:
        if name == "autostart":
            raise ValueError("autostart is read at start-up, and cannot change afterwards")
        if self._apply:
            raise ValueError(f"{name} is read at configure: deactivate and clean up the node to change it")
