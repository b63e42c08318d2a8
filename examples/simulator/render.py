"""The robot's camera: colour, aligned depth, and the truth about who is where in the picture."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rm_tracker_ros.core import Box, Image

from . import textures
from .world import Actor, Robot, World

FIELD_OF_VIEW = math.radians(60)
CAMERA_HEIGHT = 0.9
_CENTRE, _RADIUS = 9 + 0j, 24.0  # of the round square


@dataclass(frozen=True)
class Sighting:
    box: Box  # of the whole figure, hidden or not
    visible: float  # the share of the figure that the camera sees


@dataclass(frozen=True)
class View:
    image: Image
    depth: NDArray[np.uint16]  # millimetres, and zero in the holes
    walker: Sighting
    look_alike: Sighting


class Renderer:
    """A level pinhole camera. The ground and the houses are ray-cast, and the actors are upright cut-outs."""

    def __init__(self, seed: int, width: int = 640) -> None:
        self._random = random = np.random.default_rng(seed)
        self.width, self.height = width, width * 3 // 4
        self.focal = width / 2 / math.tan(FIELD_OF_VIEW / 2)
        self._paving = textures.paving(random)
        self._facades = textures.facades(random, 2 * math.pi * _RADIUS)
        self._left = (width / 2 - 0.5 - np.arange(width)) / self.focal
        rows = np.arange(self.height, dtype=np.float32)[:, None]
        self._down = (rows + 0.5 - self.height / 2) / self.focal
        self._noise = random.normal(0, 2, (2 * self.height, width, 3)).round().astype(np.int16)
        self._depth_error = random.normal(1000, 5, (2 * self.height, width)).astype(np.float32)
        self._depth_error[textures.grain(random, 2 * self.height, width, (3,))[:, :, 0] > 1.1] = 0

    def view(self, world: World) -> View:
        image, depth = self._square(world.robot)
        owner = np.full(depth.shape, -1, np.int8)
        far_to_near = sorted(enumerate(world.actors), key=lambda pair: -world.robot.sees(pair[1].place).real)
        drawn = {
            index: self._draw(actor, world.robot, index, image, depth, owner) for index, actor in far_to_near
        }
        walker, look_alike = (
            Sighting(drawn[index][0], np.count_nonzero(owner == index) / drawn[index][1]) for index in (0, 1)
        )
        first = self._random.integers(self.height)
        rows = slice(first, first + self.height)
        noisy = cv2.add(cv2.GaussianBlur(image, (3, 3), 0.6), self._noise[rows], dtype=cv2.CV_8U)
        return View(
            np.asarray(noisy, np.uint8),
            (depth * self._depth_error[rows]).astype(np.uint16),
            walker,
            look_alike,
        )

    def _square(self, robot: Robot) -> tuple[NDArray[Any], NDArray[np.float32]]:
        rays, origin = robot.forward * (1 + 1j * self._left), robot.place - _CENTRE
        along, length = (rays.conj() * origin).real, abs(rays) ** 2
        to_wall = (np.sqrt(along**2 + length * (_RADIUS**2 - abs(origin) ** 2)) - along) / length
        around = (math.pi - np.angle(origin + rays * to_wall)) * _RADIUS
        depth = np.tile(to_wall.astype(np.float32), (self.height, 1))
        below_top = textures.WALL_HEIGHT - CAMERA_HEIGHT + self._down * depth
        image = _sample(
            self._facades, around, below_top, textures.WALL_PIXELS_PER_METRE, cv2.BORDER_REPLICATE
        )

        horizon = self.height // 2
        to_ground = CAMERA_HEIGHT / self._down[horizon:]
        spots = np.complex64(robot.place) + rays.astype(np.complex64) * to_ground
        ground = _sample(
            self._paving, spots.imag, spots.real, textures.GROUND_PIXELS_PER_METRE, cv2.BORDER_WRAP
        )
        # A lens averages the far flagstones, which sampling would turn into flicker.
        far = ground[: round(self.focal * CAMERA_HEIGHT / 7)]
        far[:] = cv2.blur(far, (5, 3))
        nearer = (to_ground < depth[horizon:]).astype(np.uint8)
        cv2.copyTo(ground, nearer, image[horizon:])
        np.minimum(depth[horizon:], to_ground, out=depth[horizon:])
        return image, depth

    def _draw(
        self, actor: Actor, robot: Robot, index: int, image: Image, depth: NDArray[Any], owner: NDArray[Any]
    ) -> tuple[Box, float]:
        """Return the actor's box, and how many pixels the whole actor covers."""
        seen = robot.sees(actor.place)
        if seen.real < 0.5 or abs(seen.imag) > seen.real + 1:
            return Box(0, 0, 0, 0), math.inf
        sprite = actor.draw(actor.phase, min(abs((actor.velocity / robot.forward).imag), 1.0))
        metre = self.focal / seen.real
        scale = metre * actor.height / len(sprite)
        middle, foot = self.width / 2 - seen.imag * metre, self.height / 2 + CAMERA_HEIGHT * metre
        left, top = middle - scale * sprite.shape[1] / 2, foot - scale * len(sprite)
        x, y, w, h = cv2.boundingRect(sprite[:, :, 3])
        box = Box(left + x * scale, top + y * scale, w * scale, h * scale)

        margin = 0.1 * metre  # for the shadow
        area = Box(box.x - margin, box.y, box.w + 2 * margin, box.h + margin)
        x, y, w, h = map(round, area.intersection(Box(0, 0, self.width, self.height)))
        region = slice(y, y + h), slice(x, x + w)
        if image[region].size:
            size = image[region].shape[1::-1]
            shadow = np.ones(size[::-1], np.float32)
            cv2.ellipse(shadow, ((middle - x, foot - y), (box.w * 1.1, 0.12 * metre), 0), (0.6,), -1)
            placing = np.array(
                [[scale, 0, left - x + (scale - 1) / 2], [0, scale, top - y + (scale - 1) / 2]]
            )
            smooth = cv2.GaussianBlur(sprite, (0, 0), 0.4 / scale)
            placed = cv2.warpAffine(smooth, placing, size)
            clear = (1 - placed[:, :, 3] / np.float32(255)) * cv2.blur(shadow, (5, 5))
            image[region] = np.minimum(image[region] * clear[:, :, None] + placed[:, :, :3], 255)
            solid = placed[:, :, 3] > 127
            depth[region][solid], owner[region][solid] = seen.real, index
        return box, np.count_nonzero(sprite[:, :, 3]) * scale**2


def _sample(
    texture: Image, x: NDArray[Any], y: NDArray[Any], pixels_per_metre: int, border: int
) -> NDArray[Any]:
    columns, rows = (
        np.broadcast_to(metres, y.shape).astype(np.float32) * pixels_per_metre for metres in (x, y)
    )
    return cv2.remap(texture, columns, rows, cv2.INTER_LINEAR, borderMode=border)
