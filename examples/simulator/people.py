"""People, drawn limb by limb so that they change shape as they walk."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rm_tracker_ros.core import Image

from .textures import SPRITE_PIXELS_PER_METRE, grain

Colour = tuple[float, float, float]  # BGR

_HEIGHT, _WIDTH = 1.75, 0.9  # metres of the drawing, which is scaled to each person's height
_JACKETS = ((50, 55, 170), (150, 95, 45), (45, 135, 200), (70, 115, 60))
_HAIR = ((28, 34, 48), (45, 80, 120), (25, 25, 28), (95, 150, 185))


@dataclass(frozen=True)
class Outfit:
    jacket: Colour
    trousers: Colour
    shoes: Colour
    hair: Colour
    bag: Colour
    backpack: bool  # or else a shoulder bag


def like_outfits(random: Generator) -> tuple[Outfit, Outfit]:
    """Two people in jackets and jeans of nearly the same colours, with their own hair, shoes and bags."""
    jacket, jeans = _JACKETS[random.integers(len(_JACKETS))], (105, 72, 52)
    hair = random.permutation(len(_HAIR))

    def near(colour: Colour) -> Colour:
        blue, green, red = np.multiply(colour, random.uniform(0.9, 1.1)) + random.normal(0, 5, 3)
        return blue, green, red

    return (
        Outfit(near(jacket), near(jeans), (205, 205, 205), _HAIR[hair[0]], (58, 56, 52), backpack=True),
        Outfit(near(jacket), near(jeans), (40, 45, 60), _HAIR[hair[1]], (45, 65, 95), backpack=False),
    )


class Figure:
    """One person seen from behind, with creases of their own."""

    def __init__(self, random: Generator, outfit: Outfit) -> None:
        self._outfit = outfit
        height, width = (round(side * SPRITE_PIXELS_PER_METRE) for side in (_HEIGHT, _WIDTH))
        self._shape = height, width
        sunlight = np.linspace(1.35, 0.65, width, dtype=np.float32)[:, None]
        self._light = sunlight * (1 + 0.08 * grain(random, height, width, (2, 5, 12)))

    def draw(self, phase: float, sideways: float) -> Image:
        """As BGRA. `phase` is that of the stride, in radians; `sideways`, 0 to 1, is how much of it shows."""
        canvas, outfit = np.zeros((*self._shape, 4), np.uint8), self._outfit
        skin = (125, 155, 205)

        def stroke(
            colour: Colour, thickness: float, *points: tuple[float, float], shade: float = 1.0
        ) -> None:
            pixels = np.array([(_WIDTH / 2 + x, _HEIGHT - y) for x, y in points]) * SPRITE_PIXELS_PER_METRE
            paint = (*(shade * value for value in colour), 255)
            width = round(thickness * SPRITE_PIXELS_PER_METRE)
            cv2.polylines(canvas, [pixels.round().astype(np.int32)], False, paint, width)

        for side in (-1, 1):
            swing = side * math.sin(phase)
            lift, reach, hip = 0.11 * max(swing, 0), 0.22 * swing * sideways, 0.085 * side
            foot = hip * (1.1 - sideways) + reach, 0.05 + lift
            knee = (hip + foot[0]) / 2, 0.5 + lift / 2
            stroke(outfit.trousers, 0.16, (hip, 0.92), knee, shade=1 - 0.12 * swing)
            stroke(outfit.trousers, 0.12, knee, (foot[0], foot[1] + 0.08), shade=1 + 0.15 * swing)
            stroke(outfit.shoes, 0.09, foot, (foot[0] + 0.03 * side, foot[1]))
            hand = 0.245 * side - 0.4 * reach, 0.85 + 0.05 * abs(swing)
            stroke(skin, 0.07, hand, (hand[0], hand[1] - 0.04))
            stroke(
                outfit.jacket,
                0.1,
                (0.18 * side, 1.41),
                (0.24 * side, 1.15),
                (hand[0], hand[1] + 0.06),
                shade=0.85,
            )
        stroke(skin, 0.09, (0, 1.45), (0, 1.58))
        stroke(
            outfit.jacket, 0.17, (-0.1, 0.97), (-0.11, 1.39), (0.11, 1.39), (0.1, 0.97), (0, 0.97), (0, 1.4)
        )
        stroke(outfit.jacket, 0.04, (-0.16, 0.9), (0.16, 0.9), shade=0.6)
        stroke(outfit.jacket, 0.05, (-0.07, 1.49), (0.07, 1.49), shade=0.65)
        stroke(skin, 0.16, (0, 1.6), (0, 1.63))
        stroke(outfit.hair, 0.17, (0, 1.64), (0, 1.66))
        if outfit.backpack:
            stroke(outfit.bag, 0.04, (-0.12, 1.46), (-0.06, 1.3), (0.06, 1.3), (0.12, 1.46), shade=0.7)
            stroke(outfit.bag, 0.14, (-0.05, 1.1), (-0.04, 1.31), (0.04, 1.31), (0.05, 1.1), (-0.05, 1.1))
            stroke(outfit.bag, 0.09, (-0.05, 1.12), (0.05, 1.12), shade=1.6)
            stroke((190, 190, 190), 0.012, (-0.08, 1.22), (0.08, 1.22))
        else:
            stroke(outfit.bag, 0.035, (-0.13, 1.46), (0.16, 1.0))
            stroke(outfit.bag, 0.13, (0.12, 0.95), (0.19, 0.95))
        canvas[:, :, :3] = np.clip(canvas[:, :, :3] * self._light, 0, 255)
        return canvas
