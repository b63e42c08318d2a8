"""The surfaces of the square, generated from a seed. Colours are BGR."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rm_tracker_ros.core import Image

GROUND_PIXELS_PER_METRE = 80
WALL_PIXELS_PER_METRE = 24
WALL_HEIGHT = 16.0
SPRITE_PIXELS_PER_METRE = 150

_PLASTER = (
    (150, 185, 210),
    (105, 125, 175),
    (185, 195, 200),
    (120, 170, 195),
    (165, 160, 140),
    (90, 105, 150),
)


def grain(
    random: Generator, height: int, width: int, cells: Sequence[int] = (2, 6, 18)
) -> NDArray[np.float32]:
    """Noise at several scales with about unit spread, as height x width x 1."""
    total = np.zeros((height, width), np.float32)
    for cell in cells:
        coarse = random.standard_normal((height // cell + 2, width // cell + 2), np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return total[:, :, None] / np.float32(len(cells) ** 0.5)


def weathered(random: Generator, image: NDArray[np.generic], amount: float) -> Image:
    shade = 1 + amount * grain(random, image.shape[0], image.shape[1])
    return np.clip(image.astype(np.float32) * shade, 0, 255).astype(np.uint8)


def paving(random: Generator) -> Image:
    """A tile of flagstones that repeats in both directions."""
    side, count = GROUND_PIXELS_PER_METRE // 2, 16
    stones = random.normal(1, 0.07, (count, count, 1)) * random.normal(
        (138, 146, 152), 2.5, (count, count, 3)
    )
    tile = stones.repeat(side, axis=0).repeat(side, axis=1)
    tile[::side] *= 0.65
    tile[:, ::side] *= 0.65
    for row in range(side, count * side, 2 * side):
        tile[row : row + side] = np.roll(tile[row : row + side], side // 2, axis=1)
    return weathered(random, cv2.GaussianBlur(tile, (0, 0), 0.9), 0.05)


def facades(random: Generator, length: float) -> Image:
    """Houses and trees under the sky, all the way round the square."""
    metre = WALL_PIXELS_PER_METRE
    height, width = round(WALL_HEIGHT * metre), round(length * metre)
    sky = np.linspace((225, 175, 125), (240, 225, 205), height)[:, None] + 7 * grain(
        random, height, width, (60,)
    )
    wall = np.clip(sky, 0, 255).astype(np.uint8)
    left = 0
    while left < width:
        house = _house(random, bays=int(random.integers(3, 6)), floors=int(random.integers(2, 4)))
        wall[-len(house) :, left : left + house.shape[1]] = house[:, : width - left]
        left += house.shape[1]
    for x in random.integers(0, width, round(length / 9)):
        cv2.line(wall, (x, height), (x, height - 3 * metre), (40, 55, 70), 6)
        for dx, dy in random.normal(0, 0.7 * metre, (400, 2)):
            green = np.array((45, 105, 65)) * random.uniform(0.5, 1.4)
            cv2.circle(wall, (int(x + dx), int(height - 4 * metre + dy)), 3, green.tolist(), -1)
    return np.asarray(cv2.GaussianBlur(wall, (0, 0), 0.7), np.uint8)


def _house(random: Generator, bays: int, floors: int) -> Image:
    bay, floor = 2 * WALL_PIXELS_PER_METRE, 3 * WALL_PIXELS_PER_METRE
    house = np.full((floors * floor + 12, bays * bay, 3), _PLASTER[random.integers(len(_PLASTER))], np.uint8)
    house[:10], house[-8:], house[:, :2] = (60, 65, 90), (105, 110, 115), (80, 85, 90)
    awning = random.integers(40, 170, 3)
    for top in range(28, len(house), floor):
        shop = top + floor > len(house)
        for left in range(11, house.shape[1], bay):
            window = house[top : top + (50 if shop else 36), left : left + 26]
            window[:] = 215
            window[2:-2, 2:-2] = np.array((95, 75, 60)) * random.uniform(0.4, 1.5)
            window[:, 12:14] = window[12:13] = 200
            if shop:
                house[top - 6 : top + 4, left - 5 : left + 31] = awning
    return weathered(random, house, 0.04)


def loaded_cart(random: Generator) -> Image:
    """A roll cage stacked with parcels, as BGRA."""
    metre = SPRITE_PIXELS_PER_METRE
    height, width = round(1.9 * metre), round(1.3 * metre)
    cart = np.zeros((height, width, 4), np.uint8)
    for top in range(6, height - 70, 63):
        edges = (4, int(random.integers(50, 80)), int(random.integers(115, 150)), width - 4)
        for left, right in pairwise(edges):
            parcel = cart[top : top + 63, left:right]
            parcel[:] = (35, 50, 65, 255)
            parcel[1:-1, 1:-1, :3] = np.array((95, 140, 180)) * random.uniform(0.75, 1.15)
            parcel[1:22, 20:28, :3] = (120, 170, 200)
            parcel[36:52, 8:32, :3] = 225
            parcel[40:49:3, 11:28, :3] = 70
    steel = (150, 145, 140, 255)
    cv2.rectangle(cart, (2, 2), (width - 3, height - 25), steel, 4)
    for x in (25, width - 25):
        cv2.circle(cart, (x, height - 12), 12, (35, 35, 35, 255), -1)
        cv2.circle(cart, (x, height - 12), 4, steel, -1)
    cart[:, :, :3] = weathered(random, cart[:, :, :3], 0.05)
    return cart
