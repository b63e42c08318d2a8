#!/usr/bin/env python3
"""Track through the real node over DDS, print what it says, and write an annotated video.

With no video, a simulated robot follows a walker past a cart, a look-alike and an exit from view.
"""

import argparse
import sys
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from simulator.client import NAMESPACE, connect, start_track
from simulator.loop import simulation
from simulator.world import DISTANCE, RATE

from rm_tracker_ros.core import PRESETS, Box, Image, Reason, Result, State
from rm_tracker_ros.offline.options import box_argument, whole_number
from rm_tracker_ros.offline.recordings import Video
from rm_tracker_ros.offline.replay.video import CODECS, VideoWriter
from rm_tracker_ros.ros.harness import NodeProcess, Probe, isolate
from rm_tracker_ros.stream import SECOND
from rm_tracker_ros.stream.messages import result_from_status

PATIENCE = 600.0  # frames go in lockstep, so a slow machine is neither a stall nor a late frame


@dataclass(frozen=True)
class Shot:
    image: Image
    result: Result
    remark: str = ""


def from_simulation(seed: int, preset: str) -> Generator[Shot, None, None]:
    print(f"The robot is to stay {DISTANCE:g} m behind the walker with the backpack.")
    with simulation(preset=preset) as nodes:
        for moment in nodes.run(seed):
            remark = f"{moment.scene}: {moment.distance:.1f} m, {moment.robot.speed:.1f} m/s"
            yield Shot(moment.view.image, result_from_status(moment.status), remark)


def from_video(video: Video, box: Box, preset: str) -> Generator[Shot, None, None]:
    with (
        NodeProcess(
            namespace=NAMESPACE, preset=preset, stall_timeout=PATIENCE, max_frame_age=PATIENCE
        ) as node,
        Probe(NAMESPACE) as probe,
    ):
        connect(probe, node)
        for index, frame in enumerate(video.frames()):
            image, stamp = frame.decode(), SECOND + frame.stamp  # a stamp of zero would mean none
            status = probe.show(image, stamp)
            yield Shot(image, result_from_status(status if index else start_track(probe, box, stamp)))
            probe.statuses.clear()
            probe.detections.clear()


def describe(seconds: float, shot: Shot) -> str:
    result, memory = shot.result, shot.result.memory
    if result.state is State.TRACKING:
        detection = (
            "box " + ",".join(f"{value:.0f}" for value in result.box) + f" score {result.confidence:.2f}"
        )
    else:
        detection = "" if result.reason is Reason.NONE else result.reason.name.lower().replace("_", " ")
    return (
        f"{seconds:5.1f} s {result.state.name:8} {detection:30} V {result.reliability.weight:.0f} "
        f"active {memory.active_count:2}/{memory.active_capacity} "
        f"frozen {memory.frozen_count:2}/{memory.frozen_capacity}  {shot.remark}"
    ).rstrip()


def record(shots: Generator[Shot, None, None], fps: float, out: Path) -> None:
    """Print a line each second and at each change of state."""
    count = tracked = 0
    writer, state = None, None
    with closing(shots), ExitStack() as stack:
        for shot in shots:
            if writer is None:
                out.parent.mkdir(parents=True, exist_ok=True)
                writer = stack.enter_context(closing(VideoWriter(out, fps, shot.image)))
            writer.draw(shot.image, shot.result, count)
            if shot.result.state is not state or count % max(round(fps), 1) == 0:
                print(describe(count / fps, shot), flush=True)
            state = shot.result.state
            count, tracked = count + 1, tracked + (state is State.TRACKING)
    if not count:
        raise ValueError("the video has no frames")
    print(f"Tracking in {tracked} of {count} frames. The annotated video is {out}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, help="your own video, in place of the simulation")
    parser.add_argument("--box", type=box_argument, metavar="X,Y,W,H", help="the target in its first frame")
    parser.add_argument("--out", type=Path, default=Path("build/demo.mp4"), help="default: %(default)s")
    parser.add_argument("--preset", choices=list(PRESETS), default="follow")
    parser.add_argument("--seed", type=whole_number, default=0, help="of the simulation")
    options = parser.parse_args()
    if (options.video is None) != (options.box is None):
        parser.error("a video and a box go together: make demo VIDEO=walk.mp4 BOX=x,y,w,h")
    if options.video and not options.video.is_file():
        parser.error(f"there is no file {options.video}")
    if options.video and options.out.exists() and options.out.samefile(options.video):
        parser.error(f"{options.out} is the input, and inputs are never overwritten: give another --out")
    if options.out.suffix.lower() not in CODECS:
        parser.error(f"{options.out} must end in one of {', '.join(CODECS)}")
    return options


def main() -> int:
    options = parse_arguments()
    isolate()
    print("Starting the tracker node. The first start downloads its weights.", flush=True)
    try:
        if options.video:
            video = Video.open(options.video)
            record(from_video(video, options.box, options.preset), video.fps, options.out)
        else:
            record(from_simulation(options.seed, options.preset), RATE, options.out)
    except (ValueError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
