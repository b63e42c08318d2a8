#!/usr/bin/env python3
"""Time the real node over DDS: what it adds to the tracker's own time, its start-up, idle load and memory.

The camera is this process, at 30 Hz. The tracker is timed inside the node, on the very frames whose
latency is measured. "added" is the latency less that time, and "transport" is the part of it that passes
before the node's callback has the image. Linux only: it reads /proc.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from footage import LOOP, RATE, swaying_target, wait_for_frame
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from numpy.typing import NDArray
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection2D

from rm_tracker_ros.core import PRESETS
from rm_tracker_ros.ros.harness import NodeProcess, Probe, image_message, isolate
from rm_tracker_ros.ros.main import keep_frame_memory
from rm_tracker_ros.stream import Frame, Stream, nanoseconds

SIZES = {"VGA": (640, 480), "1080p": (1920, 1080)}
WARM_UP = 2 * LOOP  # frames, in which the history fills
IDLE_SECONDS = 10
TIMED_NODE = "--timed-node"
OUTPUTS = {
    "bearing": Vector3Stamped,
    "target_pose": PoseStamped,
    "overlay": Image,
    "overlay/compressed": CompressedImage,
}


@dataclass(frozen=True)
class Case:
    name: str
    calibrated: bool = False
    depth: bool = False
    subscribed: bool = False


CASES = [
    Case("detection only"),
    Case("calibrated, no subscriber", calibrated=True),
    Case("and depth, no subscriber", calibrated=True, depth=True),
    Case("all outputs subscribed", calibrated=True, depth=True, subscribed=True),
]


def run_timed_node(record: str, *command: str) -> None:
    """Be the node, and note when each frame reached it, and when each of the tracker's updates ran."""
    from rm_tracker_ros.core import Tracker

    arrivals, spans, push, update = [], [], Stream.push, Tracker.update

    def timed_push(stream: Stream, frame: Frame) -> None:
        arrivals.append(frame.arrival)
        push(stream, frame)

    def timed_update(*arguments: Any, **keywords: Any) -> Any:
        began = time.monotonic()
        result = update(*arguments, **keywords)
        spans.append((began, time.monotonic()))
        return result

    Stream.push, Tracker.update = timed_push, timed_update  # type: ignore[method-assign, assignment]
    sys.argv = list(command)
    try:
        runpy.run_path(command[0])
    finally:
        Path(record).write_text(json.dumps([arrivals, spans]))


def play(probe: Probe, size: tuple[int, int], case: Case, count: int) -> list[tuple[float, float]]:
    """Return when each frame that gave a detection was published, and when the detection came."""
    frames, boxes = swaying_target(*size)
    messages = [image_message(frame, 0) for frame in frames]
    focal, (width, height) = float(size[0]), size
    info = CameraInfo(width=width, height=height, k=[focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1.0])
    info.distortion_model, info.d = "plumb_bob", [-0.2, 0.05, 0.0, 0.0, 0.0]
    depth = image_message(np.full((480, 480 * width // height), 3000, np.uint16), 0, "16UC1")
    received: dict[int, float] = {}

    def note(detection: Detection2D) -> None:
        received[nanoseconds(detection.header.stamp)] = time.monotonic()

    for subscription in list(probe.node.subscriptions):  # only what a controller would take
        probe.node.destroy_subscription(subscription)
    probe.node.create_subscription(Detection2D, "rm_tracker/detection", note, 10)
    for topic, kind in OUTPUTS.items() if case.subscribed else ():
        probe.node.create_subscription(kind, f"rm_tracker/{topic}", lambda _: None, 1, raw=True)
    companions = [(probe.talk(CameraInfo, "camera_info"), info)] if case.calibrated else []
    companions += [(probe.talk(Image, "depth"), depth)] if case.depth else []
    probe.connect()
    started = False
    while not started:  # A new camera's first frame can be lost.
        probe.camera.publish(image_message(frames[0], time.time_ns()))
        probe.spin_for(0.1)
        started = probe.set_target(boxes[0]).success

    sent, start = {}, time.monotonic()
    for number in range(1, WARM_UP + count + 1):
        wait_for_frame(probe, start, number)
        stamp = time.time_ns()
        for publisher, message in [*companions, (probe.camera, messages[number % LOOP])]:
            message.header.stamp = Time(nanoseconds=stamp).to_msg()
            sent[stamp] = time.monotonic()
            publisher.publish(message)
    probe.spin_for(0.5)
    return [(sent[stamp], received[stamp]) for stamp in list(sent)[WARM_UP:] if stamp in received]


def latencies(parameters: dict[str, Any], size_name: str, count: int) -> None:
    runs: dict[Case, NDArray[np.float64]] = {}
    with tempfile.NamedTemporaryFile() as record:
        prefix = [sys.executable, __file__, TIMED_NODE, record.name]
        with NodeProcess(prefix=prefix, **parameters):
            for case in CASES:
                with Probe() as probe:
                    if runs:  # a fresh session knows nothing of the last case's calibration
                        for transition in ("deactivate", "cleanup", "configure", "activate"):
                            probe.transition(transition)
                    runs[case] = np.array(play(probe, SIZES[size_name], case, count)).reshape(-1, 2)
        arrivals, spans = map(np.array, json.loads(Path(record.name).read_text()))
    for case, times in runs.items():
        row = f"{size_name:6}{case.name:27}{count - len(times):>4} of {count:<5}"
        if len(times):
            total = 1000 * (times[:, 1] - times[:, 0])
            own = spans[np.searchsorted(spans[:, 0], times[:, 0])]
            tracker = 1000 * (own[:, 1] - own[:, 0])
            added = total - tracker
            transport = 1000 * (arrivals[np.searchsorted(arrivals, times[:, 0])] - times[:, 0])
            figures = (
                total.mean(),
                tracker.mean(),
                added.mean(),
                np.median(added),
                np.percentile(added, 99),
                transport.mean(),
            )
            row += "".join(f"{figure:10.2f}" for figure in figures)
        print(row, flush=True)


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def set_target_times(probe: Probe) -> Iterator[float]:
    frames, boxes = swaying_target(*SIZES["VGA"])
    probe.connect()
    probe.set_target(boxes[0])  # refused, with no frame yet, but it connects the client
    for _ in range(3):
        probe.show(frames[0], time.time_ns())
        began = time.monotonic()
        probe.set_target(boxes[0])
        yield 1000 * (time.monotonic() - began)


def footprint(parameters: dict[str, Any]) -> None:
    with Probe() as probe:
        began = time.monotonic()
        with NodeProcess(**parameters) as node:
            if probe.state() != "active":
                sys.exit(node.log)
            print(f"Active {time.monotonic() - began:.1f} s after the process started")
            pid = node.process.pid
            before = cpu_seconds(pid)
            probe.spin_for(IDLE_SECONDS)
            print(f"With no frames: {100 * (cpu_seconds(pid) - before) / IDLE_SECONDS:.2f}% of a core")
            print(
                "The first three set_target calls:",
                ", ".join(f"{ms:.0f} ms" for ms in set_target_times(probe)),
            )
            for name, size in SIZES.items():
                with Probe() as camera:
                    play(camera, size, CASES[0], RATE)
                print(f"Peak resident memory after tracking at {name}: {peak_megabytes(pid):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="follow", choices=PRESETS)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--frames", type=int, default=300, help="timed in each row")
    parser.add_argument("--only", choices=[*SIZES, "footprint"], help="one part alone")
    options = parser.parse_args()
    parameters = {"preset": options.preset, "device": options.device, "threads": options.threads}
    isolate()
    keep_frame_memory()
    print(
        f"{options.preset} on {len(os.sched_getaffinity(0))} cores. Milliseconds from publish to Detection2D:"
    )
    headings = "".join(
        f"{heading:>10}" for heading in ("latency", "tracker", "added", "added p50", "added p99", "transport")
    )
    print(f"{'':33}{'no detection':13}{headings}")
    for name in SIZES:
        if options.only in (None, name):
            latencies(parameters, name, options.frames)
    if options.only in (None, "footprint"):
        footprint(parameters)  # last, so that the weights and exported steps are cached


if __name__ == "__main__":
    if sys.argv[1:2] == [TIMED_NODE]:
        run_timed_node(*sys.argv[2:])
    else:
        main()
