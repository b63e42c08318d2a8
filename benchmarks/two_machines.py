#!/usr/bin/env python3
"""A drone sends compressed video over a bad link, and the ground station tracks.

Each is a network namespace, and their clocks differ. The link drops packets at random, then all of them for
a while. Needs root, iproute2 and nftables. The exit code says whether the node kept its promises.
"""

from __future__ import annotations

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
from ament_index_python import get_package_share_path
from footage import LOOP, RATE, swaying_target, wait_for_frame
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage

from rm_tracker_ros.core import PRESETS, State
from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros.harness import NodeProcess, Probe
from rm_tracker_ros.stream import SECOND, nanoseconds
from rm_tracker_ros.stream.messages import box_from_message

SIZE = 640, 480
CLOCK_OFFSET = 1000  # seconds by which the drone's clock is ahead
OUTAGE = 5.0
MAX_LAG = 1.0
MAX_STALL = 1.5  # the default stall_timeout, and time to notice
SIDES = {"drone": "10.77.0.1", "ground": "10.77.0.2"}


@dataclass(frozen=True)
class Heard:
    time: float
    status: TrackerStatus

    @property
    def taken(self) -> float:
        """When the frame was taken, on the monotonic clock, which the namespaces share."""
        return nanoseconds(self.status.header.stamp) / SECOND - CLOCK_OFFSET

    @property
    def frame(self) -> int:
        return round(self.taken * RATE) % LOOP


def ip(command: str, stdin: str = "") -> None:
    subprocess.run(["ip", *command.split()], input=stdin, text=True, check=True)


@contextmanager
def network(name: str) -> Iterator[None]:
    with ExitStack() as stack:
        for side in SIDES:
            ip(f"netns add {name}-{side}")
            stack.callback(ip, f"netns delete {name}-{side}")
        ip(f"-n {name}-drone link add radio type veth peer radio netns {name}-ground")
        for side, address in SIDES.items():
            ip(f"-n {name}-{side} address add {address}/24 dev radio")
            for device in ("lo", "radio"):
                ip(f"-n {name}-{side} link set {device} up")
        for side in SIDES:  # A link can come up late, and DDS uses only those that are up when it starts.
            while b"state UP" not in subprocess.check_output(["ip", "-n", f"{name}-{side}", "link"]):
                time.sleep(0.1)
        yield


def set_loss(name: str, percent: int) -> None:
    """Both ways, and before fragments are reassembled, so that it is a share of packets and not of frames."""
    rule = f"iifname radio numgen random mod 100 <= {percent - 1} drop" if percent else ""
    chain = f"chain lossy {{ type filter hook prerouting priority -450; {rule}\n}}"
    for side in SIDES:
        ip(f"netns exec {name}-{side} nft -f -", stdin=f"flush ruleset\ntable ip link {{\n{chain}\n}}")


def fly() -> None:
    frames, _ = swaying_target(*SIZE)
    quality = [cv2.IMWRITE_JPEG_QUALITY, 60]
    messages = [CompressedImage(data=cv2.imencode(".jpg", frame, quality)[1].tobytes()) for frame in frames]
    print(f"The drone sends {SIZE[0]}x{SIZE[1]} JPEGs of {len(messages[0].data) / 1000:.0f} kB at {RATE} Hz")
    with Probe("drone") as probe:
        camera = probe.node.create_publisher(CompressedImage, "/image/compressed", 5)
        while True:
            number = int(time.monotonic() * RATE) + 1
            wait_for_frame(probe, 0.0, number)
            message = messages[number % LOOP]
            message.header.stamp = Time(nanoseconds=(number + CLOCK_OFFSET * RATE) * SECOND // RATE).to_msg()
            camera.publish(message)


def watch(options: argparse.Namespace) -> bool:
    _, boxes = swaying_target(*SIZE)
    heard: list[Heard] = []
    parameters = {"preset": options.preset, "image_transport": "compressed"}
    parameters["image_qos"] = "reliable" if options.tuned else "auto"
    with NodeProcess(**parameters), Probe() as probe:
        probe.node.create_subscription(
            TrackerStatus,
            "rm_tracker/status",
            lambda status: heard.append(Heard(time.monotonic(), status)),
            100,
        )
        probe.wait_until(lambda: len(heard) > RATE)
        target = probe.set_target(boxes[heard[-1].frame], nanoseconds(heard[-1].status.header.stamp))
        probe.wait_until(lambda: probe.detections)

        def phase(loss: int, seconds: float) -> tuple[float, list[Heard]]:
            set_loss(options.network, loss)
            began = time.monotonic()
            probe.spin_for(seconds)
            return began, [each for each in heard if each.time > began]

        _, lossy = phase(options.loss, options.seconds)
        cut, _ = phase(100, OUTAGE)
        back, after = phase(options.loss, options.seconds)

    def on_target(each: Heard) -> bool:
        status = each.status
        right = status.id == target.id and box_from_message(status.box).iou(boxes[each.frame]) > 0.5
        return status.state == State.TRACKING and right

    tracked = [each for each in lossy + after if each.status.state == State.TRACKING]
    lags = [each.time - each.taken for each in tracked] or [np.inf]
    last_sure = max(each.time for each in heard if each.time < back and each.status.state == State.TRACKING)
    stall = next((each.time - cut for each in heard if last_sure < each.time < back), np.inf)
    found = next((each.time - back for each in after if on_target(each)), np.inf)
    good = sum(map(on_target, lossy))
    gap = max((b.time - a.time for a, b in itertools.pairwise(filter(on_target, lossy))), default=np.inf)
    print(
        f"At {options.loss}% loss: {good / options.seconds:.1f} detections a second, up to {gap:.2f} s apart"
    )
    print(f"Lag from the camera: median {np.median(lags):.3f} s, worst {max(lags):.3f} s")
    print(f"The {OUTAGE:g} s outage ended TRACKING after {stall:.2f} s")
    print(f"The target was found again, under its id, {found:.2f} s after the link came back")
    return bool(
        max(lags) < MAX_LAG and gap < MAX_LAG and -MAX_LAG < stall < MAX_STALL and found < options.seconds
    )


def run_both_sides(options: argparse.Namespace) -> int:
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        sys.exit("This needs root, and: sudo apt install iproute2 nftables")
    name = f"rm-tracker-{os.getpid()}"
    # The namespaces reach nothing but each other, so DDS may discover freely.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("ROS_", "FAST"))}
    environment["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"  # the namespaces share /dev/shm
    if options.tuned:
        profile = str(get_package_share_path("rm_tracker_ros") / "config" / "fastdds_radio.xml")
        environment |= {"FASTRTPS_DEFAULT_PROFILES_FILE": profile, "FASTDDS_DEFAULT_PROFILES_FILE": profile}

    def start(side: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-u", *sys.argv, "--side", side, "--network", name]
        return subprocess.Popen(["ip", "netns", "exec", f"{name}-{side}", *command], env=environment)

    with network(name), start("drone") as drone, start("ground") as ground:
        try:
            if not options.tuned:
                ip(f"netns exec {name}-ground sysctl -q net.ipv4.ipfrag_time={options.ipfrag_time}")
            return ground.wait()
        finally:
            drone.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="follow", choices=PRESETS)
    parser.add_argument("--loss", type=int, default=5, help="percent of packets")
    parser.add_argument("--seconds", type=float, default=15, help="before the outage, and after it")
    parser.add_argument("--tuned", action="store_true", help="with config/fastdds_radio.xml, and reliable")
    parser.add_argument("--ipfrag-time", type=int, default=3, help="as the manual advises. Linux's own is 30")
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    parser.add_argument("--network", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side == "drone":
        fly()
    return int(not watch(options)) if options.side else run_both_sides(options)


if __name__ == "__main__":
    sys.exit(main())
