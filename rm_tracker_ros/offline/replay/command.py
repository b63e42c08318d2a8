"""Track a target through every frame of a video, an image folder or a bag."""

from __future__ import annotations

import argparse
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ...core import Image, State, accept_box
from ...stream import Frame, FrameError, Settings
from ..bags import Bag, camera_info_topic
from ..options import TrackerSettings, add_tracker_arguments, box_argument, positive_number
from ..recordings import DamagedError, Recording
from ..sources import open_recording
from .outputs import Outputs
from .player import Follower, LocalStream, Player, Start

log = logging.getLogger(__name__)

MAX_BROKEN_AT_FIRST = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="a video, a folder of images, or a bag: MCAP, SQLite or ROS 1")
    add("--box", required=True, type=box_argument, metavar="X,Y,W,H", help="the target: its corner and size")
    add(
        "--start", type=_start, default=Start(), metavar="N|Ts", help="the box's frame, from 0, or time: 2.5s"
    )
    add("--topic", help="a bag's image topic, if it has several")
    add("--fps", type=positive_number, help="an image folder's frame rate (default: 30)")
    add(
        "--stall-timeout",
        type=positive_number,
        default=Settings.stall_timeout,
        metavar="SECONDS",
        help="a longer gap between frames ends TRACKING (default: %(default)s)",
    )
    add = parser.add_argument_group("outputs").add_argument
    add("--out", required=True, type=Path, metavar="FILE.csv", help="one row a frame")
    add("--video", type=Path, metavar="FILE.mp4", help="the frames, with box, state and memory drawn on")
    add("--plot", type=Path, metavar="FILE.png", help="a timeline of state, confidence, gate and memory")
    add("--out-bag", type=Path, metavar="DIR", help="an MCAP bag of the node's status and detections")
    add_tracker_arguments(parser, threads=0, default=TrackerSettings.preset, help="(default: %(default)s)")
    add = parser.add_argument_group("a running node, in place of the tracker above").add_argument
    add("--live", nargs="?", const="/", metavar="NAMESPACE", help="publish the frames to the node")
    add("--publish-as", metavar="TOPIC", help="their topic (default: the bag's own, or else image)")


def _start(text: str) -> Start:
    if text.isdecimal():
        return Start(frame=int(text))
    if re.fullmatch(r"(\d+\.?\d*|\.\d+) ?s", text):
        return Start(seconds=float(text[:-1]))
    raise argparse.ArgumentTypeError(f"{text!r} is neither a frame, such as 75, nor a time, such as 2.5s")


def run(args: argparse.Namespace) -> bool:
    recording = open_recording(args.input, args.topic, args.fps)
    outputs = Outputs(args.out, args.video, args.plot, args.out_bag)
    outputs.check([*recording.files, *([Path(args.weights)] if args.weights else [])])
    if recording.count and args.start.frame >= recording.count:
        raise ValueError(f"{args.input} has {recording.count} frames, so none is frame {args.start.frame}")
    first, frames = _peek(recording.frames(), args.input)
    accept_box(args.box, first.shape[1], first.shape[0])  # before an earlier run's files are replaced

    states: Counter[State] = Counter()
    whole = True
    with ExitStack() as stack:
        player = Player(_follower(args, recording, stack), args.box, args.start)
        stack.enter_context(logging_redirect_tqdm())
        steps = stack.enter_context(closing(player.play(frames)))
        first_step = next(steps)  # a node that does not answer fails here, before any file is replaced
        write = stack.enter_context(outputs.open(recording, first))
        try:
            for step in tqdm(
                chain([first_step], steps), total=recording.count, unit=" frames", disable=None, leave=False
            ):
                write(step)
                states[step.result.state] += 1
        except DamagedError as damage:
            log.warning("warning: %s. The frames that could be read are written", damage)
            whole = False
    if not player.started:
        raise ValueError(f"{args.input} ends after {states.total()} frames, before {args.start}")
    if player.broken:
        log.warning("warning: %d frames could not be decoded", player.broken)
    if args.plot:
        from .timeline import plot_timeline  # matplotlib is slow to import

        plot_timeline(args.out, args.plot, args.input.resolve().name)
    shares = ", ".join(f"{count} {state.name}" for state, count in states.most_common())
    log.info("wrote %d frames to %s: %s", states.total(), args.out, shares)
    return whole and not player.broken


def _peek(frames: Iterator[Frame], path: Path) -> tuple[Image, Iterator[Frame]]:
    """The first picture that can be decoded, and all the frames still to be read."""
    seen: list[Frame] = []
    problem = "it has no frames"
    for frame in islice(frames, MAX_BROKEN_AT_FIRST):
        seen.append(frame)
        try:
            return frame.decode(), chain(seen, frames)
        except FrameError as error:
            problem = str(error)
    raise ValueError(f"{path} cannot be read: {problem}")


def _follower(args: argparse.Namespace, recording: Recording, stack: ExitStack) -> Follower:
    settings = TrackerSettings.from_arguments(args)
    if args.live is None:
        if args.publish_as:
            raise ValueError("--publish-as is for --live")
        return LocalStream(settings.build(), args.stall_timeout)
    if settings != TrackerSettings() or args.stall_timeout != Settings.stall_timeout:
        raise ValueError("with --live the node's own parameters hold: set the tracker's options there")
    try:
        from ...ros.replay import LiveNode
    except ImportError as error:
        raise ImportError(
            f"--live needs ROS 2 and the built package: source the workspace ({error})"
        ) from None
    bag = recording if isinstance(recording, Bag) else None
    topic = args.publish_as or (bag.topic if bag else "image")
    node = stack.enter_context(closing(LiveNode(args.live, topic)))
    if bag and (camera_info := bag.camera_info()):
        node.calibrate(camera_info_topic(topic), camera_info)
    return node
