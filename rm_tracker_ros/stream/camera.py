"""From pixels to rays, with a calibration as sensor_msgs/CameraInfo gives it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

Vector = tuple[float, float, float]

ASPECT_TOLERANCE = 0.01
_FISHEYE_MODELS = ("equidistant", "fisheye")
_PINHOLE_MODELS = ("plumb_bob", "rational_polynomial")
_MAX_ITERATIONS = 30
_TOLERANCE = 1e-7  # in focal lengths
_STEP = 1e-6


class GeometryError(ValueError):
    """Why there is no bearing or range."""


def same_aspect(size: tuple[float, float], other: tuple[float, float]) -> bool:
    return math.isclose(size[0] * other[1], size[1] * other[0], rel_tol=ASPECT_TOLERANCE)


@dataclass(frozen=True)
class Lens:
    """OpenCV's models. A fisheye's polynomial acts on the angle off the axis, a pinhole's on its tangent."""

    fisheye: bool = False
    numerator: tuple[float, ...] = ()  # of r^2, r^4, ...
    denominator: tuple[float, ...] = ()
    tangential: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def from_model(cls, model: str, coefficients: list[float]) -> Lens:
        if model in _FISHEYE_MODELS and not any(coefficients[4:]):
            return cls(True, tuple(coefficients[:4]))
        if not any(coefficients):
            return cls()
        if model in _PINHOLE_MODELS and not any(coefficients[8:]):
            k1, k2, p1, p2, k3, k4, k5, k6 = (coefficients + [0.0] * 8)[:8]
            return cls(False, (k1, k2, k3), (k4, k5, k6), (p1, p2))
        raise GeometryError(
            f"the lens model {model[:40]!r} with {len(coefficients)} coefficients is not supported; "
            "calibrate as plumb_bob, rational_polynomial or equidistant"
        )

    def ray(self, x: float, y: float) -> Vector:
        """The unit ray that the lens bends onto this point, in focal lengths from the principal point."""
        x, y = self._undistort(x, y)
        if not self.fisheye:
            length = math.hypot(x, y, 1.0)
            return x / length, y / length, 1 / length
        angle = math.hypot(x, y)
        scale = math.sin(angle) / angle if angle else 1.0
        return x * scale, y * scale, math.cos(angle)

    def _distort(self, x: float, y: float) -> tuple[float, float]:
        r2, (p1, p2) = x * x + y * y, self.tangential
        radial = _series(self.numerator, r2) / (_series(self.denominator, r2) or math.nan)
        return (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )

    def _undistort(self, seen_x: float, seen_y: float) -> tuple[float, float]:
        """Newton's method. cv2.undistortPoints stops short in a wide lens's corners, and does not say so."""
        x, y = seen_x, seen_y
        for _ in range(_MAX_ITERATIONS):
            u, v = self._distort(x, y)
            (ux, vx), (uy, vy) = self._distort(x + _STEP, y), self._distort(x, y + _STEP)
            a, b, c, d = (ux - u) / _STEP, (uy - u) / _STEP, (vx - v) / _STEP, (vy - v) / _STEP
            determinant = a * d - b * c
            if not (determinant > 0 and a + d > 0):
                break  # the polynomial has folded over
            if math.hypot(seen_x - u, seen_y - v) < _TOLERANCE:
                return x, y
            x += (d * (seen_x - u) - b * (seen_y - v)) / determinant
            y += (a * (seen_y - v) - c * (seen_x - u)) / determinant
        raise GeometryError("the calibration does not hold at the target's place in the image; recalibrate")


def _series(coefficients: tuple[float, ...], r2: float) -> float:
    """1 + k1 r^2 + k2 r^4 + ..."""
    total = 0.0
    for coefficient in reversed(coefficients):
        total = (total + coefficient) * r2
    return 1 + total


@dataclass(frozen=True)
class Camera:
    """Intrinsics in the sensor's own pixels, and the window of the sensor that the image shows."""

    fx: float
    fy: float
    cx: float
    cy: float
    lens: Lens
    window: tuple[int, int, int, int]  # x, y, w, h
    binning: tuple[int, int]

    @classmethod
    def from_info(cls, info: Any, *, rectified: bool = False) -> Camera:
        matrix, places = (info.p, (0, 5, 2, 6)) if rectified else (info.k, (0, 4, 2, 5))
        fx, fy, cx, cy = (float(matrix[place]) for place in places)
        distortion = [] if rectified else [float(value) for value in info.d]
        if not (fx > 0 and fy > 0 and all(map(math.isfinite, (fx, fy, cx, cy, *distortion)))):
            raise GeometryError("the camera is not calibrated: camera_info has no valid focal length")
        roi = info.roi
        window = roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height
        binning = info.binning_x or 1, info.binning_y or 1
        lens = Lens() if rectified else Lens.from_model(info.distortion_model, distortion)
        return cls(fx, fy, cx, cy, lens, window, binning)

    def ray(self, x: float, y: float, size: tuple[int, int]) -> Vector:
        """The unit ray, in the optical frame, through a point measured from the corner of such an image."""
        left, top, width, height = self.window
        step_x, step_y = self.binning
        expected = width // step_x, height // step_y
        if not (all(expected) and same_aspect(size, expected)):
            raise GeometryError(
                f"camera_info is for {expected[0]}x{expected[1]} images, but these are {size[0]}x{size[1]}"
            )
        # A calibration counts from the centre of the first pixel, and a box from its corner.
        u = left + x * step_x * expected[0] / size[0] - 0.5
        v = top + y * step_y * expected[1] / size[1] - 0.5
        return self.lens.ray((u - self.cx) / self.fx, (v - self.cy) / self.fy)
