"""A target's distance along the optical axis, from a depth image or from its known height."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Box
from .camera import Camera, GeometryError, same_aspect
from .images import FrameError, thumbnail, view_pixels

_UNITS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_SAMPLES_A_SIDE = 16
THICKNESS = 1.1  # depths within this ratio belong to one thing
MIN_SHARE_OF_VALID = 0.3
MIN_SHARE_OF_ALL = 0.1
EDGE_MARGIN = 1.0  # pixels


def range_from_depth(message: Any, box: Box, size: tuple[int, int]) -> float:
    """Metres to the nearest thing that fills a good part of the middle of the box.

    A median would give the background for a slim target, and a minimum would give any speck in front of it.
    """
    if message.encoding not in _UNITS:
        raise GeometryError(f"the depth encoding {message.encoding[:40]!r} is not 16UC1 (mm) or 32FC1 (m)")
    dtype, unit = _UNITS[message.encoding]
    try:
        depth = view_pixels(message, dtype, 1)
    except FrameError as error:
        raise GeometryError(f"the depth image is broken: {error}") from None
    if not same_aspect(size, (message.width, message.height)):
        raise GeometryError(
            f"depth at {message.width}x{message.height} is not aligned to the {size[0]}x{size[1]} image"
        )
    box = box.scaled(message.width / size[0], message.height / size[1])
    depths, valid_share = _sample(depth, Box.from_centre(*box.centre, box.w / 2, box.h / 2))
    counts = np.searchsorted(depths, depths * THICKNESS, side="right") - np.arange(len(depths))
    enough = (counts >= MIN_SHARE_OF_VALID * len(depths)) & (
        counts * valid_share >= MIN_SHARE_OF_ALL * len(depths)
    )
    if not enough.any():
        raise GeometryError("the depth image has too few valid pixels on the target")
    first = int(enough.argmax())
    rough = depths[first + counts[first] // 2]
    if valid_share < 0.5 and _is_background(depth, box, rough, valid_share):
        raise GeometryError("the depth image has a hole where the target is")
    thing = depths[(depths >= rough / THICKNESS) & (depths <= rough * THICKNESS)]
    return float(thing[len(thing) // 2]) * unit


def range_from_height(camera: Camera, box: Box, size: tuple[int, int], height: float) -> float:
    """Metres to a target of this height that stands upright before a level camera."""
    if min(box.x, box.y, size[0] - box.x - box.w, size[1] - box.y - box.h) < EDGE_MARGIN:
        raise GeometryError("the box is cut by the image's edge, so its height gives no range")
    _, top_y, top_z = camera.ray(box.centre[0], box.y, size)
    _, foot_y, foot_z = camera.ray(box.centre[0], box.y + box.h, size)
    span = foot_y / foot_z - top_y / top_z if min(top_z, foot_z) > 0 else 0.0
    if span <= 0:
        raise GeometryError("the target is too far to the side for its height to give a range")
    return height / span


def _sample(depth: NDArray[Any], box: Box) -> tuple[NDArray[np.float64], float]:
    """The valid depths on a grid in the box, sorted, and their share of the grid."""
    top, left = max(int(box.y), 0), max(int(box.x), 0)
    patch = depth[top : max(int(box.y + box.h) + 1, 0), left : max(int(box.x + box.w) + 1, 0)]
    grid = thumbnail(patch, _SAMPLES_A_SIDE)
    valid = grid[np.isfinite(grid)].astype(np.float64)
    valid = np.sort(valid[valid > 0])
    return valid, len(valid) / max(grid.size, 1)


def _is_background(depth: NDArray[Any], box: Box, found: float, valid_share: float) -> bool:
    """Dark or very near targets return no depth, which leaves only what is seen past them."""
    around, share = _sample(depth, Box.from_centre(*box.centre, 3 * box.w, box.h / 2))
    return share > 1.5 * valid_share and bool(found * THICKNESS >= around[len(around) // 2])
