"""Every parameter of the node, written once. Declaration and checks derive from this."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from ..core import PRESETS, Box, defaults
from ..stream import MAX_HISTORY_MEGABYTES, MAX_HISTORY_SECONDS, Settings

_STREAM = Settings()
_HOUR = 3600.0
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Rule:
    default: Any
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False  # takes effect at once; the others can change only while the node is unconfigured

    def descriptor(self) -> ParameterDescriptor:
        # Typing is dynamic because YAML makes `lost_timeout: 2` an integer, which rclpy would refuse.
        descriptor = ParameterDescriptor(description=self.description, dynamic_typing=True)
        if self.choices:
            descriptor.additional_constraints = "one of " + ", ".join(self.choices)
        elif self.limits and isinstance(self.default, float):
            low, high = self.limits
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        elif self.limits:
            low, high = self.limits
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        return descriptor

    def accept(self, value: Any) -> Any:
        """Return the value in the default's type, or raise a ValueError that says what it must be."""
        kind = type(self.default)
        if type(value) is int and kind in (float, str):  # a detector's class is often a number
            value = kind(value)
        if type(value) is not kind:
            raise ValueError(_KINDS[kind])
        if self.choices and value not in self.choices:
            raise ValueError("one of " + ", ".join(self.choices))
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise ValueError(f"from {self.limits[0]:g} to {self.limits[1]:g}")
        return value


class BoxRule(Rule):
    def accept(self, value: Any) -> Box | None:
        """Text is taken too, because a ROS list cannot mix integers and floats. `[]` arrives as None."""
        try:
            numbers = value.strip("()[] ").replace(",", " ").split() if isinstance(value, str) else value
            return Box(*map(float, numbers)) if numbers else None
        except (TypeError, ValueError):
            raise ValueError("four numbers: x, y, w and h") from None


def _parameter(default: Any, description: str, rule: type[Rule] = Rule, **constraints: Any) -> Any:
    declared = rule(default, description, **constraints)
    return field(default=declared.accept(default), metadata={"rule": declared})


def _live(default: Any, description: str, **constraints: Any) -> Any:
    return _parameter(default, description, live=True, **constraints)


@dataclass(frozen=True)
class Parameters:
    autostart: bool = _parameter(True, "Configure and activate at start-up, with no lifecycle manager.")

    preset: str = _parameter(defaults.PRESET, "Which tracker to run.", choices=tuple(PRESETS))
    device: str = _parameter(defaults.DEVICE, "Where to run it: auto, cpu, cuda or cuda:N.")
    threads: int = _parameter(0, "The most CPU threads to use. Zero: two.", limits=(0, defaults.MAX_THREADS))
    weights: str = _parameter("", "A safetensors file or a Hugging Face name. Empty: the preset's own.")
    gate: bool = _parameter(True, "Keep unreliable samples out of memory.")
    frozen_memory: bool = _parameter(True, "Keep old samples in a second memory.")

    image_transport: str = _parameter("raw", "Image or CompressedImage.", choices=("raw", "compressed"))
    image_qos: str = _parameter(
        "auto",
        "Reliability of the image and depth subscriptions; auto follows the publishers.",
        choices=("auto", "reliable", "best_effort"),
    )
    history_seconds: float = _live(
        _STREAM.history_seconds,
        "How far back a stamped request can start.",
        limits=(0.0, MAX_HISTORY_SECONDS),
    )
    history_megabytes: int = _live(
        _STREAM.history_megabytes, "The most memory for those frames.", limits=(0, MAX_HISTORY_MEGABYTES)
    )

    initial_box: Box | None = _parameter("", "A target on the first frame: x, y, w, h in pixels.", BoxRule)  # noqa: RUF009
    enable_clicks: bool = _live(False, "Take a target from clicks in Foxglove or rqt_image_view.")
    start_class: str = _live(
        _STREAM.start_class, "Start once on the best candidate of this class. Empty: never."
    )
    start_score: float = _live(_STREAM.start_score, "The least score of that candidate.", limits=(0.0, 1.0))

    lost_timeout: float = _live(
        defaults.LOST_TIMEOUT, "Seconds of COASTING before LOST.", limits=(0.0, _HOUR)
    )
    give_up_timeout: float = _live(
        defaults.GIVE_UP_TIMEOUT, "Seconds of LOST before IDLE. Zero: never.", limits=(0.0, 24 * _HOUR)
    )
    stall_timeout: float = _live(
        _STREAM.stall_timeout, "Seconds without a frame that end TRACKING.", limits=(0.01, _HOUR)
    )
    max_frame_age: float = _live(
        _STREAM.max_frame_age,
        "Seconds from a frame's arrival after which it gives no detection or pose.",
        limits=(0.001, _HOUR),
    )

    rectified: bool = _live(False, "The image is rectified: use CameraInfo's P, and no distortion.")
    target_height: float = _live(0.0, "Metres, for range without depth. Zero: unknown.", limits=(0.0, 1000.0))
    tf_frame: str = _parameter("", "Broadcast the target's position as this TF frame. Empty: do not.")
    overlay_rate: float = _live(10.0, "The most overlay images a second.", limits=(0.1, 1000.0))

    def stream_settings(self, sim_time: bool) -> Settings:
        shared = {each.name: getattr(self, each.name) for each in fields(Settings) if each.name in RULES}
        return Settings(sim_time=sim_time, **shared)


RULES: dict[str, Rule] = {each.name: each.metadata["rule"] for each in fields(Parameters)}


def accept(name: str, value: Any) -> Any:
    """Return the value as `Parameters` holds it, or raise a ValueError that names it and the cure."""
    try:
        return RULES[name].accept(value)
    except ValueError as error:
        raise ValueError(f"{name} must be {error}, not {value!r}") from None
