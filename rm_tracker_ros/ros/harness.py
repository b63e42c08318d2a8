"""Run the real node in a process of its own and talk to it over DDS: for the demo, tests and benchmarks."""

from __future__ import annotations

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from ament_index_python import get_package_prefix, get_package_share_path
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from numpy.typing import NDArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D

from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.srv import SetTarget

from ..core import Box
from .messages import MESSAGES

T = TypeVar("T")
TIMEOUT = 120.0  # generous: a first start may download weights and export the steps


def isolate() -> None:
    """Keep this process and its children on this machine, in a DDS domain of their own, with large frames."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    profile = str(get_package_share_path("rm_tracker_ros") / "config" / "fastdds.xml")
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_DOMAIN_ID=str(_claim_domain()[0]),
        FASTRTPS_DEFAULT_PROFILES_FILE=profile,
        FASTDDS_DEFAULT_PROFILES_FILE=profile,
    )


@cache
def _claim_domain() -> tuple[int, socket.socket]:
    """A domain that no other run here has. The claim is a socket's name, so it ends with the process."""
    claim = socket.socket(socket.AF_UNIX)
    for domain in range(50, 100):
        with suppress(OSError):
            claim.bind(f"\0rm_tracker_ros.domain.{domain}")
            return domain, claim
    raise OSError("DDS domains 50 to 99 are all taken by other runs")


def image_message(pixels: NDArray[Any], stamp: int, encoding: str = "bgr8") -> Image:
    """`stamp` is in nanoseconds."""
    message = Image(height=pixels.shape[0], width=pixels.shape[1], encoding=encoding, step=pixels[0].nbytes)
    message.header.stamp = Time(nanoseconds=stamp).to_msg()
    message.header.frame_id = "camera_optical"
    message.data = array("B", pixels.tobytes())
    return message


class NodeProcess:
    """One of the package's executables, running until the `with` block ends. Keywords are ROS parameters."""

    def __init__(
        self,
        executable: str = "tracker_node",
        namespace: str = "",
        remap: Mapping[str, str] | None = None,
        prefix: Sequence[str] = (),
        **parameters: Any,
    ) -> None:
        program = Path(get_package_prefix("rm_tracker_ros"), "lib", "rm_tracker_ros", executable)
        command = [*prefix, str(program), "--ros-args", "-r", f"__ns:=/{namespace}"]
        for name, new_name in (remap or {}).items():
            command += ["-r", f"{name}:={new_name}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            environment = os.environ | {"ROS_LOG_DIR": self._folder.name}
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def stop(self) -> int:
        """Press Ctrl-C, and return the exit code."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def __enter__(self) -> NodeProcess:
        return self

    def __exit__(self, *_: object) -> None:
        with self._folder:
            self.stop()


class Probe:
    """The other side of a tracker node. Callbacks run on the caller's thread, while it waits."""

    def __init__(self, namespace: str = "") -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = Node(
            "probe",
            namespace=namespace,
            context=self._context,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self._clients: dict[str, Any] = {}
        self.statuses = self.listen(TrackerStatus, "rm_tracker/status")
        self.detections = self.listen(Detection2D, "rm_tracker/detection")
        self.reports = self.listen(DiagnosticArray, "/diagnostics")
        self.camera: Any = None

    def __enter__(self) -> Probe:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def wait_until(self, condition: Callable[[], T | None], timeout: float = TIMEOUT) -> T:
        """Return the condition's first true value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"nothing came from the node in {timeout:g} s")
            self.executor.spin_once(0.05)
        return value

    def spin_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def listen(self, kind: Any, topic: str) -> list[Any]:
        """Return a list that fills with the topic's messages. Call this before `connect` or `sync`."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), 100)
        return messages

    def talk(self, kind: Any, topic: str, qos: QoSProfile | int = 10) -> Any:
        """Return a publisher, once someone subscribes to it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_until(publisher.get_subscription_count)
        return publisher

    def connect(self, kind: Any = Image, topic: str = "image", qos: QoSProfile | int = 10) -> None:
        """Wait until the node is active, and become its camera."""
        self.wait_until(lambda: self.state() == "active")
        self.camera = self.talk(kind, topic, qos)
        self.sync()

    def sync(self) -> None:
        """Wait until the node knows of our topics. Discovery is in order, so a new client is last."""
        if client := self._clients.pop("get_state", None):
            self.node.destroy_client(client)
        self.state()

    def show(self, frame: NDArray[Any] | Any, stamp: int = 0) -> TrackerStatus:
        """Publish a message, or BGR pixels with a stamp in nanoseconds, and return that frame's status."""
        message = frame if hasattr(frame, "header") else image_message(frame, stamp)
        seen = len(self.statuses)
        self.camera.publish(message)
        return self.wait_until(
            lambda: next((each for each in self.statuses[seen:] if each.header == message.header), None)
        )

    def call_async(self, kind: Any, service: str, **fields: Any) -> Any:
        """Call one of the tracker's services, and return the future."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, f"rm_tracker/{service}")
            self.wait_until(self._clients[service].service_is_ready)
        return self._clients[service].call_async(kind.Request(**fields))

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        return self.wait_until(self.call_async(kind, service, **fields).result)

    def set_target(self, box: Sequence[float], stamp: int = 0, **fields: Any) -> SetTarget.Response:
        """`box` is x, y, w, h from the corner. Other fields of the request go by name."""
        when = Time(nanoseconds=stamp).to_msg()
        return self.call(SetTarget, "set_target", box=MESSAGES.box(Box(*box)), stamp=when, **fields)

    def clear_target(self) -> Trigger.Response:
        return self.call(Trigger, "clear_target")

    def state(self) -> str:
        return self.call(GetState, "get_state").current_state.label

    def transition(self, name: str) -> bool:
        """Ask by number, as lifecycle managers do, for "configure", "activate", "deactivate" or "cleanup"."""
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return self.call(ChangeState, "change_state", transition=transition).success

    def set_parameters(self, **values: Any) -> Any:
        """Return the SetParametersResult."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, "set_parameters_atomically", parameters=parameters).result

    def diagnostic(self, part: str, saying: str = "") -> DiagnosticStatus:
        """Wait for a new report on "input", "tracker" or another part, whose message holds these words."""
        name = f"{self.node.get_namespace()}/rm_tracker: {part}".lstrip("/")
        self.reports.clear()

        def report() -> DiagnosticStatus | None:
            reports = (each for message in self.reports for each in message.status)
            return next((each for each in reports if each.name == name and saying in each.message), None)

        return self.wait_until(report)
