"""Proposes where a missing target may be, by matching a colour thumbnail of it against the frame."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from .box import Box
from .image import Image
from .window import crop

Pixels = NDArray[np.float32]

TARGET_CELLS = 7.0  # the target's size in the pictures that are matched
CONTEXT = 1.3
MAX_CELLS = 50_000  # matched in a frame. A larger picture takes several frames, nearest part first
SCALES = (1.0, 1.0, 0.7, 1.0, 1.4, 1.0, 1.0, 0.5, 1.0, 2.0)
LAB_GAIN = np.array([1.0, 3.5, 3.5], np.float32)  # Hue outlasts a change of light.
MEAN_WEIGHTS = np.array([[0.75, 3.0, 3.0]], np.float32)
FAINTEST = 0.02  # the least score that is worth a look
FLAT = 20.0  # the variance under which a match means little
PACE = 0.15  # at which the thumbnail follows the target
SPEED = 12.0  # target sizes a second, at which the preferred region widens
REMEMBERED = 12  # places that are not proposed again yet


class Search:
    def __init__(self, image: Image, box: Box, size: tuple[float, float]) -> None:
        """`size` gives the thumbnail its shape."""
        stretch = math.sqrt(size[0] / size[1])
        self._shape = tuple(round(TARGET_CELLS * CONTEXT * s) // 2 * 2 + 1 for s in (stretch, 1 / stretch))
        self._kernels = [cv2.getGaussianKernel(n, 0.23 * n, cv2.CV_32F) for n in self._shape]
        self._thumbnail = self._thumbnail_of(image, box)
        self._tried: deque[Box] = deque(maxlen=REMEMBERED)
        self._sweeps = Counter[float]()  # made at each scale

    def learn(self, image: Image, box: Box) -> None:
        self._thumbnail += PACE * (self._thumbnail_of(image, box) - self._thumbnail)

    def restart(self) -> None:
        self._tried.clear()
        self._sweeps.clear()

    def note(self, box: Box) -> None:
        """This place has been looked at."""
        self._tried.append(box)

    def is_new(self, box: Box) -> bool:
        return not any(box.iou(tried) > 0.3 for tried in self._tried)

    def proposals(self, image: Image, last_seen: Box, missing_for: float) -> Iterator[Box]:
        """Boxes, best first, from this frame's scale and part of the picture."""
        scale = SCALES[self._sweeps.total() % len(SCALES)]
        w, h = last_seen.w * scale, last_seen.h * scale
        cell = (CONTEXT * w / self._shape[0], CONTEXT * h / self._shape[1])
        region, columns, rows = self._region(image, last_seen, scale, cell)
        scores = self._match(_lab(image, region, columns, rows))

        xs, ys = region.x + (np.arange(columns) + 0.5) * cell[0], region.y + (np.arange(rows) + 0.5) * cell[1]
        (x, y), reach = last_seen.centre, math.sqrt(last_seen.area) * (2 + SPEED * missing_for)
        near_x = (0.6 + 0.4 * np.exp(-(((xs - x) / reach) ** 2))) * ((xs > 0) & (xs < image.shape[1]))
        near_y = (0.6 + 0.4 * np.exp(-(((ys - y) / reach) ** 2))) * ((ys > 0) & (ys < image.shape[0]))
        scores *= np.outer(near_y.astype(np.float32), near_x.astype(np.float32))
        while True:
            for tried in self._tried:
                x, y = tried.centre
                scores[np.ix_(np.abs(ys - y) < 0.7 * h, np.abs(xs - x) < 0.7 * w)] = 0
            _, best, _, (column, row) = cv2.minMaxLoc(scores)
            if best < FAINTEST:
                return
            scores[row, column] = 0
            box = Box.from_centre(float(xs[column]), float(ys[row]), w, h)
            self.note(box)
            yield box

    def _region(
        self, image: Image, last_seen: Box, scale: float, cell: tuple[float, float]
    ) -> tuple[Box, int, int]:
        """This turn's tile, and its size in cells. Tiles overlap by a thumbnail."""
        size = np.array(image.shape[1::-1])
        cells, counts = size / cell, np.ones(2, int)
        while (cells / counts).prod() > MAX_CELLS:
            counts[(cells / counts).argmax()] += 1
        columns, rows = (np.ceil(cells / counts).astype(int) + self._shape).tolist()
        centres = (np.indices(counts.tolist()).reshape(2, -1).T + 0.5) * size / counts
        nearest_first = np.hypot(*(centres - last_seen.centre).T).argsort()
        x, y = centres[nearest_first[self._sweeps[scale] % len(centres)]].tolist()
        self._sweeps[scale] += 1
        return Box.from_centre(x, y, columns * cell[0], rows * cell[1]), columns, rows

    def _match(self, picture: Pixels) -> Pixels:
        """2 covariance / (both variances + the means' squared distance), under a Gaussian window."""
        across, down = self._kernels
        window, total = (down * across.T)[..., None], np.ones((1, 3), np.float32)
        mean = (self._thumbnail * window).sum(axis=(0, 1))
        pattern = self._thumbnail - mean
        means = cv2.sepFilter2D(picture, -1, across, down)
        power = cv2.sepFilter2D(cv2.transform(picture * picture, total), -1, across, down)
        variance = cv2.subtract(power, cv2.transform(means * means, total))
        offset = cv2.transform(means, np.column_stack([np.eye(3), -mean]))
        spread = cv2.add(variance, cv2.transform(offset * offset, MEAN_WEIGHTS))
        planes = zip(cv2.split(picture), cv2.split(2 * pattern * window), strict=True)
        covariance = np.sum([cv2.filter2D(plane, -1, kernel) for plane, kernel in planes], axis=0)
        return np.asarray(covariance / (spread + float((pattern * pattern * window).sum() + FLAT)))

    def _thumbnail_of(self, image: Image, box: Box) -> Pixels:
        return _lab(image, box.resized(CONTEXT), *self._shape)


def _lab(image: Image, window: Box, columns: int, rows: int) -> Pixels:
    """Sampled twice as finely and averaged, against aliasing."""
    fine = crop(image, window, np.empty((2 * rows, 2 * columns, 3), np.uint8))
    lab = cv2.cvtColor(cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2Lab)
    centre_and_scale = np.column_stack([np.diag(LAB_GAIN), -128 * LAB_GAIN])
    return np.asarray(cv2.transform(lab.astype(np.float32), centre_and_scale), np.float32)
