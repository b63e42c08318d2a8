"""A generated camera for the node's benchmarks."""

import math
import time

import cv2
import numpy as np

from rm_tracker_ros.core import Box, Image
from rm_tracker_ros.offline.clutter import clutter
from rm_tracker_ros.ros.harness import Probe

RATE = 30
LOOP = 45  # frames


def swaying_target(width: int, height: int) -> tuple[list[Image], list[Box]]:
    """Frames that can be played in a loop, and the target's box in each."""
    random = np.random.default_rng(0)
    w, h = height // 8, height // 5
    background = clutter(random, width, height, random.integers(70, 170, (16, 3), np.uint8), height / 30)
    target = clutter(random, w, h, random.integers(0, 256, (16, 3), np.uint8), height / 60)
    frames, boxes = [], []
    for number in range(LOOP):
        x, y = round(width / 2 + w * math.sin(2 * math.pi * number / LOOP)), height // 3
        frame = cv2.add(background, random.integers(0, 4, background.shape, np.uint8))
        frame[y : y + h, x : x + w] = target
        frames.append(np.asarray(frame, np.uint8))
        boxes.append(Box(x, y, w, h))
    return frames, boxes


def wait_for_frame(probe: Probe, start: float, number: int) -> None:
    """Take messages until this frame is due."""
    probe.spin_for(start + number / RATE - time.monotonic())
