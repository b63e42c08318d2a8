"""Time each preset beside OpenCV's trackers, in turns, and compare with the project's bars."""

from __future__ import annotations

import argparse
import json
import logging
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ...core import accept_box
from ..options import TrackerSettings, add_tracker_arguments, box_argument, positive_count
from ..tables import Cell, format_table
from .bars import Timing, bars
from .contestant import NANO_MODELS, OPENCV_TRACKERS, Contestant, OpenCv, Ours, Tick
from .machine import describe_machine
from .scenes import LEAVES_AFTER, SIZES, TARGETS, Generated, Recorded, Scene

log = logging.getLogger(__name__)

TURN = 30  # frames: short enough that all meet the same load, long enough that caches are warm
DEFAULT_PRESETS = ["follow", "paper", "handcrafted"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--frames", type=positive_count, default=300, metavar="N", help="of each scene (default: 300)")
    add(
        "--sizes",
        nargs="+",
        type=str.lower,
        choices=SIZES,
        default=["vga", "1080p", "4k"],
        help="(default: not 720p)",
    )
    add(
        "--targets",
        nargs="+",
        choices=TARGETS,
        default=TARGETS,
        help="absent times the search (default: all)",
    )
    add("--video", type=Path, metavar="INPUT", help="take the main figures from this recording; needs --box")
    add("--box", type=box_argument, metavar="X,Y,W,H", help="the target on its first frame")
    add("--topic", help="its image topic, if it is a bag with several")
    add("--peers", nargs="*", choices=OPENCV_TRACKERS, default=["CSRT", "KCF"], help="(default: CSRT KCF)")
    add("--nano", type=Path, metavar="DIR", help=f"adds Nano: the folder of {' and '.join(NANO_MODELS)}")
    add("--out", type=Path, metavar="FILE.json", help="also write every table here")
    add_tracker_arguments(
        parser, threads=0, nargs="+", default=DEFAULT_PRESETS, help="(default: not precise)"
    )


def run(args: argparse.Namespace) -> bool:
    if args.out and args.out.suffix != ".json":
        raise ValueError(f"{args.out} must end in .json")
    scenes, peers = _scenes(args), _peers(args)
    with ExitStack() as stack:
        ours = []
        for preset in dict.fromkeys(args.preset):
            build = partial(Ours, TrackerSettings.from_arguments(args, preset=preset))
            # This fills the caches, as every start but a robot's first finds them.
            Contestant(preset, build).close()
            ours.append(stack.enter_context(closing(Contestant(preset, build))))
        others = [
            stack.enter_context(closing(Contestant(name, partial(OpenCv, name, args.threads, args.nano))))
            for name in peers
        ]
        timings = []
        for scene in tqdm(scenes, unit=" scenes", disable=None, leave=False):
            # The peers give the ratios on the main scene, and show what frame size costs them.
            with_peers = scene is scenes[0] or scene.name.endswith("medium")
            timings += _time(scene, ours + others if with_peers else ours, args.frames)
    tables = _tables(ours, others, timings)
    for title, rows in tables.items():
        if rows:
            print(format_table(title, rows))
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_text(json.dumps(tables, indent=1) + "\n")
    return True


def _scenes(args: argparse.Namespace) -> list[Scene]:
    """The main scene comes first, so that its peak memory holds no larger frames."""
    scenes: list[Scene] = [
        Generated(size, target)
        for size in SIZES
        for target in ("medium", "small", "large", "absent")
        if size in args.sizes and target in args.targets and (target != "absent" or size == "vga")
    ]
    if (args.video is None) != (args.box is None):
        raise ValueError("--video and --box go together")
    if args.video:
        first = next(Recorded(args.video, args.topic, args.box).images(), None)
        if first is None:
            raise ValueError(f"{args.video} has no frames")
        scenes.insert(0, Recorded(args.video, args.topic, accept_box(args.box, *first.shape[1::-1])))
    if not scenes or scenes[0].name == "vga absent":
        raise ValueError("the absent target is timed against a present one: add another to --targets")
    return scenes


def _peers(args: argparse.Namespace) -> list[str]:
    peers = []
    for name in dict.fromkeys([*args.peers, "Nano"] if args.nano else args.peers):
        if name == "Nano" and not (args.nano and all((args.nano / model).is_file() for model in NANO_MODELS)):
            raise ValueError(f"Nano needs --nano DIR, with {' and '.join(NANO_MODELS)} in it")
        if hasattr(cv2, f"Tracker{name}_create"):
            peers.append(name)
        else:
            log.warning("this OpenCV has no %s: install opencv-contrib-python-headless 5", name)
    return peers


def _time(scene: Scene, contestants: list[Contestant], frames: int) -> list[Timing]:
    first_frames = [contestant.begin(scene) for contestant in contestants]
    ticks: list[list[Tick]] = [[] for _ in contestants]
    for done in range(0, frames, TURN):
        for contestant, own in zip(contestants, ticks, strict=True):
            own += contestant.advance(min(TURN, frames - done))
    timings = []
    for contestant, first_frame, own in zip(contestants, first_frames, ticks, strict=True):
        counted = own[LEAVES_AFTER:] if scene.name == "vga absent" else own
        if not counted:
            raise ValueError(f"{scene.name} has too few frames to time")
        times = 1000 * np.array([tick.seconds for tick in counted])
        footprint = contestant.footprint()
        timings.append(
            Timing(
                scene=scene.name,
                tracker=contestant.name,
                frames=len(counted),
                mean=float(times.mean()),
                p50=float(np.median(times)),
                p99=float(np.percentile(times, 99)),
                first_frame=1000 * first_frame,
                tracking=100 * float(np.mean([tick.tracking for tick in counted])),
                peak_memory=footprint.resident,
                gpu_memory=footprint.gpu,
            )
        )
    return timings


def _tables(
    ours: list[Contestant], others: list[Contestant], timings: list[Timing]
) -> dict[str, list[dict[str, Cell]]]:
    csrt = next((timing for timing in timings if timing.tracker == "CSRT"), None)
    if csrt and int(cv2.__version__.split(".")[0]) < 5:
        log.warning(
            "no ratio to CSRT is given: before OpenCV 5 it is many times slower, which would flatter us"
        )
        csrt = None
    machine = describe_machine(gpu=any(timing.gpu_memory is not None for timing in timings))
    return {
        "Machine": [{"part": part, "value": value} for part, value in machine.items()],
        "Trackers": [
            {"tracker": each.name, "runs on": each.backend, "start-up, s": each.start_up}
            for each in ours + others
        ],
        "Milliseconds a frame, and megabytes": [asdict(timing) for timing in timings],
        "Bars": [
            bar.row(each.name)
            for each in ours
            for bar in bars(
                each.name, {t.scene: t for t in timings if t.tracker == each.name}, each.start_up, csrt
            )
        ],
    }
