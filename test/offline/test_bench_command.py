"""The command's arithmetic and output. No test depends on how long anything takes."""

import json
from dataclasses import replace

import cv2
import pytest
from offline_parts import BOX, QUICK, command, write_video

from rm_tracker_ros.offline.timing.bars import Timing, bars

TIMING = Timing("vga medium", "follow", 300, 5.0, 4.0, 11.0, 400.0, 100.0, 650.0, None)


def verdicts(preset, main, csrt):
    scenes = {"vga medium": main, "vga small": main, "4k small": replace(main, mean=main.mean * 1.3)}
    return {bar.measure: (bar.value, bar.row(preset)["verdict"]) for bar in bars(preset, scenes, 4.0, csrt)}


def test_each_bar_is_worked_out_and_judged():
    assert verdicts("follow", TIMING, replace(TIMING, mean=20.0)) == {
        "p99 over mean": (2.2, "missed"),
        "speed over CSRT's": (4, "met"),
        "first frame, in CSRT frames": (20, "met"),
        "4K over VGA, small target": (pytest.approx(1.3), "missed"),
        "start-up, s": (4, "met"),
        "peak resident memory, MB": (650, "met"),
    }
    on_gpu = verdicts("paper", replace(TIMING, mean=1.5, gpu_memory=600.0), TIMING)
    assert (on_gpu["mean on an H100, ms"], on_gpu["peak GPU memory, MB"]) == ((1.5, "met"), (600, "missed"))


def test_a_users_video_and_the_generated_scenes_are_timed(tmp_path):
    video = "--video", write_video(tmp_path / "mine.avi", 10), "--box", BOX
    scenes = "--frames", 15, "--sizes", "vga", "--targets", "medium", "absent"
    assert command("bench", *video, *scenes, "--peers", "CSRT", "--out", tmp_path / "out.json", *QUICK) == 0
    tables = json.loads((tmp_path / "out.json").read_text())
    ours = [row for row in tables["Milliseconds a frame, and megabytes"] if row["tracker"] == "handcrafted"]
    assert [(row["scene"], row["frames"]) for row in ours] == [
        ("mine.avi", 9),
        ("vga medium", 15),
        ("vga absent", 5),
    ]
    assert ours[1]["tracking"] == 100
    fair = hasattr(cv2, "TrackerCSRT_create") and cv2.__version__ >= "5"
    assert any("CSRT" in row["measure"] for row in tables["Bars"]) == fair
    assert {"part": "opencv", "value": cv2.__version__} in tables["Machine"]
