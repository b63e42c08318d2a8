import subprocess
import sys
from pathlib import Path

import cv2
import pytest

pytest.importorskip("rclpy")

from simulator.render import Renderer
from simulator.world import RATE, World

DEMO = Path(__file__).parents[2] / "examples" / "demo.py"
FRAMES = 25


def demo(*arguments):
    command = [sys.executable, DEMO, "--preset=handcrafted", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A video of the walker, and the box in its first frame."""
    path, world, renderer = tmp_path_factory.mktemp("demo") / "my walk.avi", World(0), Renderer(0, 320)
    box = renderer.view(world).walker.box
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), RATE, (320, 240))
    for _ in range(FRAMES):
        writer.write(renderer.view(world).image)
        world.step(0.5, 0.1)
    writer.release()
    return path, ",".join(map(str, box))


def test_a_users_video_is_tracked_through_the_node(clip, tmp_path):
    run = demo("--video", clip[0], "--box", clip[1], "--out", tmp_path / "new" / "out.mp4")
    assert run.returncode == 0, run.stderr
    assert f"Tracking in {FRAMES} of {FRAMES} frames" in run.stdout
    assert "TRACKING box" in run.stdout
    assert cv2.VideoCapture(str(tmp_path / "new" / "out.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES


def test_a_refused_box_is_named_and_leaves_an_earlier_video_whole(clip, tmp_path):
    out = tmp_path / "out.mp4"
    out.write_text("earlier")
    run = demo("--video", clip[0], "--box=900,900,50,50", "--out", out)
    assert run.returncode == 1
    assert "demo: the box 900,900,50,50 lies outside the 320x240 image" in run.stderr
    assert out.read_text() == "earlier"


def test_the_input_is_never_overwritten(clip):
    assert "never overwritten" in demo("--video", clip[0], "--box", clip[1], "--out", clip[0]).stderr
