"""The report on /diagnostics, for people: each part of the node with a level, a cause and a cure."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..core import Result, State
from ..stream import Health
from .inputs import Inputs
from .publisher import Publisher
from .session import Session

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
FRAME_COUNTS = "received", "processed", "skipped", "late", "broken"
TRANSPORT_CURE = "give the camera's process config/fastdds.xml, or over a radio config/fastdds_radio.xml"


@dataclass(frozen=True)
class Finding:
    level: bytes
    message: str
    values: dict[str, Any] = field(default_factory=dict)


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = Publisher(node, DiagnosticArray, "/diagnostics")
        self._totals: Counter[str] = Counter()

    def report(self, session: Session | None, failure: str) -> None:
        """`failure` is why the last transition failed, if it did."""
        if session and session.inputs:
            health = session.stream.health()
            result = session.latest.result if session.latest else Result()
            findings = {
                "input": self._input(session, session.inputs, health),
                "tracker": _tracker(session, result, health.error),
                "reliability": _reliability(result),
                "memory": _memory(result),
                "geometry": _geometry(session, session.inputs),
            }
        else:
            self._totals = Counter()
            state = "inactive" if session else "not configured"
            findings = {"tracker": Finding(ERROR, f"{state}: {failure}") if failure else Finding(WARN, state)}
        self._publisher.offer(lambda: self._message(findings))

    def _input(self, session: Session, inputs: Inputs, health: Health) -> Finding:
        totals = Counter({name: getattr(health, name) for name in FRAME_COUNTS} | {"lost": inputs.image.lost})
        recent, self._totals = totals - self._totals, totals
        topic, (width, height) = inputs.image.topic, health.size
        values = {
            "topic": topic,
            "size": f"{width}x{height}",
            "received_last_second": recent["received"],
            **totals,
        }
        if session.silent:
            cause = inputs.image.obstacle() or (
                f"no frame arrives from the publisher of {topic}: if the camera does send, {TRANSPORT_CURE}"
            )
            return Finding(ERROR, cause, values)
        if health.problem:
            return Finding(ERROR, f"frames on {topic} cannot be used: {health.problem}", values)
        if recent["lost"] > recent["received"]:
            return Finding(WARN, f"most frames on {topic} are lost in transport: {TRANSPORT_CURE}", values)
        if health.frozen_picture:
            return Finding(WARN, f"the picture on {topic} is frozen: check the camera's driver", values)
        if recent["skipped"] > recent["processed"]:
            return Finding(
                WARN, f"{topic} outruns the tracker: lower its rate, or take a faster preset", values
            )
        return Finding(OK, f"receiving {topic}", values)

    def _message(self, findings: dict[str, Finding]) -> DiagnosticArray:
        name = self._node.get_fully_qualified_name()
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=finding.level,
                name=f"{name.lstrip('/')}: {part}",
                message=finding.message,
                hardware_id=name,
                values=[KeyValue(key=key, value=_text(value)) for key, value in finding.values.items()],
            )
            for part, finding in findings.items()
        ]
        return message


def _tracker(session: Session, result: Result, error: str) -> Finding:
    tracker = session.tracker
    values = {
        "id": session.latest.id if session.latest else "",
        "confidence": result.confidence,
        "preset": tracker.preset,
        "device": tracker.device,
        "backend": tracker.backend,
    }
    if error:
        return Finding(ERROR, f"failed with {error}: set a target again, or clean up and configure", values)
    initial = session.stream.initial_reply
    if initial and not initial.success and result == Result():
        return Finding(ERROR, f"initial_box was refused: {initial.message}", values)
    message = result.state.name
    if result.reason:
        message += ": " + result.reason.name.lower().replace("_", " ")
    if result.state is State.TRACKING and session.latest and not session.latest.actionable:
        return Finding(WARN, "TRACKING, but later than max_frame_age, so no detection is published", values)
    return Finding(OK if result.state in (State.IDLE, State.TRACKING) else WARN, message, values)


def _reliability(result: Result) -> Finding:
    reliability, values = result.reliability, vars(result.reliability)
    if result.state is State.IDLE:
        return Finding(OK, "no target", values)
    if reliability.stored:
        return Finding(OK, "the latest sample was stored", values)
    if result.state is not State.TRACKING:
        return Finding(WARN, "the target is not seen, so nothing is learned", values)
    # The gate turns away many samples of a healthy track: that is its job.
    cause = "its peak is low" if reliability.distance_weight else "it is far from the memory"
    return Finding(OK, f"the latest sample was kept out: {cause}", values)


def _memory(result: Result) -> Finding:
    memory = result.memory
    values = {name: value for name, value in vars(memory).items() if name != "active_weights"}
    active = f"{memory.active_count} of {memory.active_capacity} active"
    frozen = f"{memory.frozen_count} of {memory.frozen_capacity} frozen"
    return Finding(OK, "no target" if result.state is State.IDLE else f"{active}, {frozen}", values)


def _geometry(session: Session, inputs: Inputs) -> Finding:
    """Calibration and range are optional, so their lack is a warning only if someone waits for them."""
    outputs, values = session.outputs, {"camera_info": inputs.camera_info.topic}
    if problem := outputs.locator.problem:
        return Finding(WARN if outputs.geometry_wanted else OK, problem, values)
    if outputs.locator.target_height or inputs.depth.published:
        return Finding(OK, "bearing and range", values)
    message = f"bearing only: for a pose, publish {inputs.depth.topic} or set target_height"
    return Finding(WARN if outputs.pose_wanted else OK, message, values)


def _text(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
