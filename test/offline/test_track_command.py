import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from offline_parts import (
    BOX,
    EPOCH,
    PERIOD,
    QUICK,
    REPOSITORY,
    boxes_of,
    command,
    cut,
    pictures,
    read_csv,
    truth,
    write_bag,
    write_video,
)
from rosbags.highlevel import AnyReader

from rm_tracker_ros.offline.sources import open_recording


def track(source, out, *options, box=BOX):
    return command("track", source, "--box", box, "--out", out, *QUICK, *options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A bag, tracked once with every output."""
    folder = tmp_path_factory.mktemp("run")
    outputs = "--video", folder / "out.mp4", "--plot", folder / "out.png", "--out-bag", folder / "out"
    assert track(write_bag(folder / "bag", 30), folder / "out.csv", *outputs) == 0
    return folder


def test_the_csv_has_a_row_on_the_target_for_every_frame(run):
    assert (run / "out.csv").read_text().startswith("frame,stamp,state,x,y,w,h,confidence,reliability,")
    rows = read_csv(run / "out.csv")
    assert [row["frame"] for row in rows] == [str(index) for index in range(30)]
    assert rows[1]["stamp"] == "1700000000.173456789"
    assert {row["state"] for row in rows} == {"TRACKING"}
    np.testing.assert_allclose(boxes_of(rows), truth(30), atol=4)


def test_one_bag_gives_the_same_csv_twice(run, tmp_path):
    assert track(run / "bag", tmp_path / "again.csv") == 0
    assert (tmp_path / "again.csv").read_bytes() == (run / "out.csv").read_bytes()


def test_the_video_and_the_plot_are_drawn(run):
    video = open_recording(run / "out.mp4")
    assert (video.count, video.fps) == (30, 20)
    drawn, plain = list(video.frames())[-1].decode(), list(pictures(30))[-1]
    x, y, _, h = truth(30)[-1].astype(int)
    assert cv2.absdiff(drawn, plain)[y : y + h, x - 4 : x + 4].max(axis=(1, 2)).min() > 30
    assert cv2.imread(str(run / "out.png")).std() > 20


def test_the_output_bag_describes_itself_and_agrees_with_the_csv(run):
    with AnyReader([run / "out"]) as bag:
        messages = {topic: [] for topic in bag.topics}
        for connection, _, data in bag.messages():
            messages[connection.topic].append(bag.deserialize(data, connection.msgtype))
        digest = bag.topics["/rm_tracker/detection"].connections[0].digest
    assert digest == "RIHS01_0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea"  # upstream's
    assert [len(each) for each in messages.values()] == [30, 30, 30]
    last, (x, _, w, _) = messages["/rm_tracker/detection"][-1], boxes_of(read_csv(run / "out.csv"))[-1]
    assert last.bbox.center.position.x == pytest.approx(x + w / 2, abs=0.002)
    assert last.header.frame_id == "optical"
    assert last.header.stamp.nanosec == (EPOCH + 29 * PERIOD) % 10**9


@pytest.mark.parametrize("start", ["4", "0.2s"])
def test_frames_before_the_start_are_idle(tmp_path, start):
    video = write_video(tmp_path / "in.avi", 8)
    assert track(video, tmp_path / "out.csv", "--start", start, box="68 40 32 40") == 0
    assert [row["state"] for row in read_csv(tmp_path / "out.csv")] == ["IDLE"] * 4 + ["TRACKING"] * 4


def test_a_folder_is_read_in_numeric_order_and_a_broken_image_is_no_sighting(tmp_path, caplog):
    for index, image in enumerate(pictures(12)):
        cv2.imwrite(str(tmp_path / f"frame{index}.{'bmp' if index == 2 else 'png'}"), image)
    (tmp_path / "frame7.png").write_bytes(b"not a picture")
    assert track(tmp_path, tmp_path / "out.csv", "--fps", "10") == 1
    rows = read_csv(tmp_path / "out.csv")
    assert [row["state"] for row in rows] == ["TRACKING"] * 7 + ["COASTING"] + ["TRACKING"] * 4
    assert rows[11]["stamp"] == "1.100000000"
    np.testing.assert_allclose(boxes_of(rows), truth(12), atol=4)
    assert "frame7.png" in caplog.text


def test_a_corrupt_message_costs_only_its_own_frame(tmp_path):
    bag = write_bag(tmp_path / "bag", 5, spoil=lambda index, data: data[:50] if index == 2 else data)
    assert track(bag, tmp_path / "out.csv") == 1
    assert [row["state"] == "TRACKING" for row in read_csv(tmp_path / "out.csv")] == [1, 1, 0, 1, 1]


@pytest.mark.parametrize("name", ["in.avi", "in.mkv", "bag/bag.mcap"])
def test_a_truncated_recording_yields_its_frames_with_a_warning(tmp_path, caplog, name):
    source = tmp_path / name
    write_bag(source.parent, 30) if source.suffix == ".mcap" else write_video(source, 30)
    cut(source, 0.5)
    assert track(source, tmp_path / "out.csv") == 1
    assert 12 <= len(read_csv(tmp_path / "out.csv")) <= 15
    assert "truncated" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box", "500,500,20,20"], "outside the 160x120 image"),
        (["--box=-40,10,20,20"], "outside the 160x120 image"),
        (["--start", "3"], "has 3 frames"),
        (["--topic", "/image"], "not a bag"),
        (["--out", "in.avi"], "never overwritten"),
        (["--video", "link.avi"], "never overwritten"),
        (["--video", "both.mp4", "--out", "both.mp4"], "two outputs"),
        (["--video", "out.gif"], "must end in"),
        (["--out-bag", "."], "never overwritten"),
        (["--device", "abacus"], "abacus"),
    ],
)
def test_a_refusal_names_the_cause_and_touches_no_file(tmp_path, monkeypatch, caplog, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.avi").hardlink_to(write_video(tmp_path / "in.avi", 3))
    (tmp_path / "out.csv").write_text("an earlier run")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert track("in.avi", "out.csv", *options) == 2
    assert cause in caplog.text
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_run_leaves_every_file_readable(tmp_path):
    rows, video = tmp_path / "out.csv", write_video(tmp_path / "in.avi", 1500)
    outputs = "--out", rows, "--video", tmp_path / "out.mp4", "--out-bag", tmp_path / "out"
    program = [sys.executable, "-m", "rm_tracker_ros.offline", "track", video, "--box", BOX, *outputs, *QUICK]
    with subprocess.Popen(program, cwd=REPOSITORY) as process:
        while process.poll() is None and not (rows.exists() and rows.read_text().count("\n") > 10):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    count = len(boxes_of(read_csv(rows)))
    assert 10 <= count < 1500
    assert open_recording(tmp_path / "out.mp4").count >= count - 1
    with AnyReader([tmp_path / "out"]) as bag:
        assert bag.topics["/rm_tracker/status"].msgcount >= count - 1
