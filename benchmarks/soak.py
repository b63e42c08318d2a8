#!/usr/bin/env python3
"""Run the real node for long, and check that it neither grows nor slows, and that its memory stays exact.

There are three phases, so that no clean-up hides a leak of the phase before: one long track, re-targets
within one configuration, and configure/cleanup cycles. Frames go in lockstep. Linux only: it reads /proc.
"""

from __future__ import annotations

import argparse
import math
import os
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from rm_tracker_ros.core import PRESETS, Box, Image, Tracker
from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros.harness import NodeProcess, Probe, image_message, isolate
from rm_tracker_ros.stream import SECOND, Frame, Request, Stream
from rm_tracker_ros.stream.messages import box_from_message

NAMESPACE = f"soak_{os.getpid()}"
SAMPLES = 10  # in each phase
MAX_GROWTH = 10.0  # MB of private memory over a phase's second half
MAX_SLOWDOWN = 1.5  # of the median latency, from a phase's first half to its second
MAX_MEMORY_ERROR = 1e-4
PERIOD = SECOND // 30


class Scene:
    """A patch that wanders, changes its looks and is covered at times, so all of the memory gets used."""

    SIDE = 32

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._background = self._texture(160, 120) // 2 + 64
        self._looks = [self._texture(self.SIDE, self.SIDE) for _ in range(4)]

    def box(self, number: int) -> Box:
        x, y = 64 + 45 * math.sin(number / 47), 44 + 28 * math.sin(number / 71)
        return Box(round(x), round(y), self.SIDE, self.SIDE)

    def image(self, number: int, may_cover: bool) -> Image:
        image = self._background.copy()
        if not (may_cover and number % 500 >= 490):
            turn = number / 90
            own, other = self._looks[0], self._looks[1 + int(turn / math.pi) % 3]
            share = 0.45 * math.sin(turn) ** 2
            x, y, w, h = map(int, self.box(number))
            image[y : y + h, x : x + w] = cv2.addWeighted(own, 1 - share, other, share, 0)
        return image // 8 * 7 + self._random.integers(0, 12, image.shape, np.uint8)

    def _texture(self, width: int, height: int) -> Image:
        coarse = self._random.integers(0, 256, (height // 5, width // 5, 3), np.uint8)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.uint8)


@dataclass(frozen=True)
class Sample:
    frames: int
    megabytes: float
    threads: int
    descriptors: int
    latency: float  # the median since the last sample, in seconds
    tracking: float  # the share of those frames

    def __str__(self) -> str:
        return (
            f"{self.frames:8d} frames {self.megabytes:7.1f} MB {self.threads:3d} threads "
            f"{self.descriptors:3d} descriptors {1000 * self.latency:6.1f} ms {self.tracking:5.0%} tracking"
        )


@dataclass
class Report:
    phases: dict[str, list[Sample]] = field(default_factory=dict)
    memory_error: float = 0.0  # of the twin's weights and Gram matrix
    twin_gap: float = 0.0  # the most that the twin's box differed from the node's, in pixels
    exit_code: int = 0

    def faults(self) -> list[str]:
        """All but slowness, which says nothing on a busy machine."""
        faults = [f"the node's exit code is {self.exit_code}"] if self.exit_code else []
        if not self.memory_error <= MAX_MEMORY_ERROR:
            faults.append(f"the memory's weights or Gram matrix are off by {self.memory_error:.1e}")
        if not self.twin_gap <= 1e-3:
            faults.append(f"the twin tracker strayed {self.twin_gap:.3f} px from the node")
        for name, samples in self.phases.items():
            early, late = _halves(samples)
            if (growth := late[-1].megabytes - max(each.megabytes for each in early)) > MAX_GROWTH:
                faults.append(f"{name}: memory grew by {growth:.1f} MB in the second half")
            for count in ("threads", "descriptors"):
                if getattr(late[-1], count) > max(getattr(each, count) for each in early):
                    faults.append(f"{name}: the number of {count} grew")
            if statistics.mean(each.tracking for each in samples) < 0.8:
                faults.append(f"{name}: the node was not tracking, so this run proves little")
        return faults

    def slowdowns(self) -> list[str]:
        faults = []
        for name, samples in self.phases.items():
            early, late = (statistics.median(each.latency for each in half) for half in _halves(samples))
            if late > MAX_SLOWDOWN * early:
                faults.append(f"{name}: latency rose from {1000 * early:.1f} to {1000 * late:.1f} ms")
        return faults


def _halves(samples: list[Sample]) -> tuple[list[Sample], list[Sample]]:
    return samples[: len(samples) // 2], samples[len(samples) // 2 :]


class Soak:
    def __init__(self, node: NodeProcess, probe: Probe) -> None:
        self.report = Report()
        self._probe, self._proc = probe, Path("/proc", str(node.process.pid))
        self._scene = Scene()
        self._number = 0
        self._latencies: list[float] = []
        self._tracked = 0

    def long_track(self, frames: int, twin: Tracker) -> None:
        """The node's Gram matrix is out of reach, so a twin here tracks the same frames to the same boxes."""
        stream = Stream(twin)
        stream.process(self._retarget())
        stream.set_target(Request(self._scene.box(self._number)))
        stream.step()

        def follow() -> None:
            frame, status = self._show(may_cover=True)
            update = stream.process(frame)
            gap = math.dist(update.result.box, box_from_message(status.box)) if update else math.inf
            self.report.twin_gap = max(self.report.twin_gap, gap)
            if self._number % 100 == 0:
                self.report.memory_error = float(np.maximum(self.report.memory_error, twin.memory_error()))

        self._phase("one track", frames, follow)
        memory = self._probe.statuses[-1].memory
        print(
            f"  {memory.stored_total} samples stored, {memory.rejected_total} rejected, "
            f"{memory.merged_total} merged, {memory.frozen_total} frozen, "
            f"{memory.exchanged_total} exchanged; memory error {self.report.memory_error:.1e}"
        )

    def retargets(self, count: int, frames: int) -> None:
        self._phase("re-targets", count, lambda: self._short_track(frames // count))

    def cycles(self, count: int, frames: int) -> None:
        def cycle() -> None:
            for transition in ("deactivate", "cleanup", "configure", "activate"):
                if not self._probe.transition(transition):
                    raise RuntimeError(f"the node failed to {transition}")
            self._reconnect()
            self._short_track(frames // count)

        self._phase("configure/cleanup cycles", count, cycle)

    def _reconnect(self) -> None:
        """Send frames until one is answered: the old subscription may still be in the graph."""
        self._probe.statuses.clear()
        message = image_message(self._scene.image(self._number, may_cover=False), self._number * PERIOD)
        self._probe.wait_until(lambda: self._probe.statuses or self._probe.camera.publish(message))

    def _short_track(self, frames: int) -> None:
        self._retarget()
        for _ in range(frames - 1):
            self._show(may_cover=False)

    def _retarget(self) -> Frame:
        frame, _ = self._show(may_cover=False)
        reply = self._probe.set_target(self._scene.box(self._number))
        if not reply.success:
            raise RuntimeError(f"the node refused a target: {reply.message}")
        return frame

    def _show(self, may_cover: bool) -> tuple[Frame, TrackerStatus]:
        self._number += 1
        image, stamp = self._scene.image(self._number, may_cover), self._number * PERIOD
        self._probe.statuses.clear()
        self._probe.detections.clear()
        status = self._probe.show(image, stamp)
        self._latencies.append(status.latency)
        self._tracked += status.state == TrackerStatus.TRACKING
        return Frame.from_image(image, stamp), status

    def _phase(self, name: str, count: int, action: Callable[[], None]) -> None:
        print(f"{name}: {count}", flush=True)
        samples = self.report.phases[name] = []
        for done in range(1, count + 1):
            action()
            if done * SAMPLES // count > (done - 1) * SAMPLES // count:
                samples.append(self._sample())
                print(samples[-1], flush=True)

    def _sample(self) -> Sample:
        # Without the pages of files: the kernel drops those when it likes, which would hide a leak.
        resident, of_files = map(int, (self._proc / "statm").read_text().split()[1:3])
        threads, descriptors = (len(list((self._proc / name).iterdir())) for name in ("task", "fd"))
        latency, tracking = statistics.median(self._latencies), self._tracked / len(self._latencies)
        self._latencies, self._tracked = [], 0
        megabytes = (resident - of_files) * os.sysconf("SC_PAGE_SIZE") / 1e6
        return Sample(self._number, megabytes, threads, descriptors, latency, tracking)


def run(frames: int, retargets: int, cycles: int, preset: str = "handcrafted") -> Report:
    """Half of the frames go to the long track, four tenths to the re-targets, and the rest to the cycles."""
    # A busy machine must not look like a stalled camera.
    with (
        NodeProcess(namespace=NAMESPACE, preset=preset, threads=1, stall_timeout=600.0) as node,
        Probe(NAMESPACE) as probe,
    ):
        twin = Tracker(preset, threads=1)
        probe.connect()
        soak = Soak(node, probe)
        soak.long_track(frames // 2, twin)
        soak.retargets(retargets, frames * 4 // 10)
        soak.cycles(cycles, frames // 10)
        soak.report.exit_code = node.stop()
    return soak.report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--retargets", type=int, default=500)
    parser.add_argument("--cycles", type=int, default=50)
    parser.add_argument("--preset", choices=PRESETS, default="handcrafted")
    options = parser.parse_args()
    if min(options.retargets, options.cycles) < 2 or options.frames < max(
        200, 25 * options.retargets, 100 * options.cycles
    ):
        parser.error("give at least 2 re-targets and 2 cycles, and 25 frames a re-target and 100 a cycle")
    isolate()
    report = run(options.frames, options.retargets, options.cycles, options.preset)
    faults = report.faults() + report.slowdowns()
    print("\n".join(faults) or "Nothing grew or slowed, and the memory stayed exact.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
