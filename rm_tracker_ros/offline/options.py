"""Command-line options that the sub-commands share."""

from __future__ import annotations

import argparse
import math
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from .. import core
from ..core import defaults
from .boxes import parse_box

if TYPE_CHECKING:
    from ..core import Tracker


@dataclass(frozen=True)
class TrackerSettings:
    """The tracker's arguments, as a value that can be hashed and sent to another process."""

    preset: str = defaults.PRESET
    device: str = defaults.DEVICE
    threads: int = 0
    weights: str | None = None
    lost_timeout: float = defaults.LOST_TIMEOUT
    give_up_timeout: float = defaults.GIVE_UP_TIMEOUT
    gate: bool = True
    frozen_memory: bool = True

    @classmethod
    def from_arguments(cls, args: argparse.Namespace, **overrides: Any) -> TrackerSettings:
        given = {field.name: getattr(args, field.name) for field in fields(cls) if field.name in args}
        return cls(**(given | overrides))

    def build(self) -> Tracker:
        return core.Tracker(**asdict(self))


def add_tracker_arguments(parser: argparse.ArgumentParser, *, threads: int, **preset: Any) -> None:
    """Add the node's tracker parameters. `preset` holds the keywords in which --preset differs by command."""
    group = parser.add_argument_group("tracker")
    default = TrackerSettings()
    group.add_argument("--preset", choices=list(core.PRESETS), **preset)
    group.add_argument("--device", default=default.device, help="auto, cpu or cuda[:N] (default: auto)")
    group.add_argument(
        "--threads",
        type=whole_number,
        default=threads,
        metavar="N",
        help="CPU threads of one tracker; 0 lets it choose (default: %(default)s)",
    )
    group.add_argument("--weights", metavar="FILE", help="a safetensors file, in place of the download")
    group.add_argument(
        "--lost-timeout",
        type=float,
        default=default.lost_timeout,
        metavar="SECONDS",
        help="COASTING becomes LOST after this long (default: %(default)s)",
    )
    group.add_argument(
        "--give-up-timeout",
        type=float,
        default=default.give_up_timeout,
        metavar="SECONDS",
        help="LOST becomes IDLE after this long; 0 is never (default: %(default)s)",
    )


def box_argument(text: str) -> core.Box:
    try:
        return parse_box(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def positive_count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return float(text)
