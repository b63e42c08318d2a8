"""Who moves where. Places are complex numbers in metres: x + iy on the ground, with y to the left of x."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rm_tracker_ros.core import Image

from .people import Figure, like_outfits
from .textures import loaded_cart

RATE = 20  # steps and frames a second
DISTANCE = 3.5  # that the robot is asked to hold
MAX_SPEED = 1.2
MAX_TURN_RATE = 0.3  # of the robot, in rad/s: slow enough for the walker to run out of view
_ACCELERATION = 5.0  # m/s^2, braking included
_STRIDE = 1.3  # metres
_OFF_STAGE = -100 + 0j


@dataclass
class Robot:
    place: complex = 0j
    heading: float = 0.0
    speed: float = 0.0
    turn_rate: float = 0.0

    def drive(self, speed: float, turn_rate: float) -> None:
        self.speed += min(max(speed - self.speed, -_ACCELERATION / RATE), _ACCELERATION / RATE)
        self.turn_rate = turn_rate
        self.heading += turn_rate / RATE
        self.place += cmath.rect(self.speed / RATE, self.heading)

    @property
    def forward(self) -> complex:
        return cmath.rect(1, self.heading)

    def sees(self, place: complex) -> complex:
        """The place as metres ahead of the robot and to its left."""
        return (place - self.place) / self.forward


@dataclass
class Actor:
    draw: Callable[[float, float], Image]  # as Figure.draw
    height: float
    place: complex = _OFF_STAGE
    velocity: complex = 0j
    phase: float = 0.0

    def move(self) -> None:
        self.place += self.velocity / RATE
        self.phase += 2 * math.pi * min(abs(self.velocity), 2.0) / _STRIDE / RATE


class World:
    """The story: a walk, a cart that hides the walker, a look-alike who crosses, and a dash out of view."""

    def __init__(self, seed: int) -> None:
        self._random = random = np.random.default_rng(seed)
        self.robot = Robot()
        self.walker, self.look_alike = (
            Actor(Figure(random, outfit).draw, random.uniform(1.65, 1.85)) for outfit in like_outfits(random)
        )
        cart = loaded_cart(random)
        self.cart = Actor(lambda *_: cart, 1.9)
        self.actors = self.walker, self.look_alike, self.cart
        self.walker.place = complex(DISTANCE)
        self.scene = "start"
        self._story = self._tell()

    def step(self, speed: float, turn_rate: float) -> bool:
        """Move everyone by one frame. False at the end of the story."""
        self.robot.drive(speed, turn_rate)
        for actor in self.actors:
            actor.move()
        return next(self._story, False)

    def _tell(self) -> Iterator[bool]:
        random, robot, walker = self._random, self.robot, self.walker
        side = float(random.choice((-1, 1)))
        yield from self._walk("walk", 4, cmath.rect(random.uniform(0.6, 0.8), random.uniform(-0.2, 0.2)))

        pace = 0.5 * robot.forward
        self._send_across(self.cart, pace, nearer=1.3, sideways=side * random.uniform(0.9, 1.1))
        yield from self._walk("occlusion", 6.5, pace)

        pace = 0.6 * robot.forward
        self._send_across(self.look_alike, pace, nearer=0.6, sideways=-side * random.uniform(1.0, 1.3))
        yield from self._walk("look-alike", 5.5, pace)

        yield from self._walk("exit", 2.2, cmath.rect(2.6, robot.heading + side * math.radians(112)))
        yield from self._walk("exit", random.uniform(0.5, 1.5), 0j)
        in_view = robot.place + cmath.rect(DISTANCE + 0.5, robot.heading + side * 0.2)
        yield from self._walk(
            "return",
            abs(in_view - walker.place) / 1.2,
            (in_view - walker.place) / abs(in_view - walker.place) * 1.2,
        )
        yield from self._walk("walk on", 5, 0.6 * robot.forward)

    def _walk(self, scene: str, seconds: float, velocity: complex) -> Iterator[bool]:
        self.scene = scene
        for _ in range(round(seconds * RATE)):
            self.walker.velocity += 0.25 * (velocity - self.walker.velocity)
            yield True

    def _send_across(self, actor: Actor, pace: complex, nearer: float, sideways: float) -> None:
        """From outside the view, between the robot and the walker."""
        ahead = self.robot.forward
        actor.place = self.walker.place - ahead * complex(nearer, math.copysign(2.6, sideways))
        actor.velocity = pace + ahead * sideways * 1j
