"""Generated scenes with exact truth, and the real sequences where they are at hand."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from rm_tracker_ros.core import Box

DATA = Path(__file__).parents[3] / "shared" / "tracking-data"
WIDTH, HEIGHT = 400, 300
HOME = Box(120.0, 110.0, 36.0, 56.0)

needs_real_video = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/tracking-data is absent")


@cache
def clutter(seed, width, height, count, low=0, high=256):
    rng = np.random.default_rng(seed)
    picture = np.full((height, width, 3), rng.integers(low, high, 3), np.uint8)
    for _ in range(count):
        centre, axes = rng.integers(0, (width, height)), rng.integers(5, 30, 2)
        colour = rng.integers(low, high, 3).tolist()
        cv2.ellipse(picture, centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360, colour, -1)
    return cv2.GaussianBlur(picture, (0, 0), 1.0)


def scene(target=None, others=()):
    """The target at a box, behind `others`, which are pairs of a seed and a box."""
    picture = clutter(0, WIDTH, HEIGHT, 250, 70, 170).copy()
    for seed, box in ([(1, target)] if target else []) + list(others):
        sprite = clutter(seed, 72, 112, 14)
        sx, sy = box.w / 72, box.h / 112
        matrix = np.array([[sx, 0, box.x + sx / 2 - 0.5], [0, sy, box.y + sy / 2 - 0.5]])
        cover = cv2.warpAffine(np.ones(sprite.shape, np.float32), matrix, (WIDTH, HEIGHT))
        drawn = cv2.warpAffine(sprite, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        picture = (picture * (1 - cover) + drawn * cover).round().astype(np.uint8)
    return picture


def moved(box, dx, dy=0.0, scale=1.0):
    x, y = box.centre
    return Box.from_centre(x + dx, y + dy, box.w * scale, box.h * scale)


def real_video(name):
    """Frames with their stamps and 0-based true boxes."""
    capture = cv2.VideoCapture(str(DATA / name / "video.mp4"))
    period = 1 / capture.get(cv2.CAP_PROP_FPS)
    for index, (x, y, w, h) in enumerate(np.loadtxt(DATA / name / "groundtruth_rect.txt", delimiter=",")):
        yield capture.read()[1], index * period, Box(x - 1, y - 1, w, h)
