"""Targets in, detections out."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from rig import BOX, PERIOD, SECOND, SIZE, moved, overlap, scene, values
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from rm_tracker_ros.core import Box, Reason, State
from rm_tracker_ros.msg import TrackerStatus
from rm_tracker_ros.ros.harness import image_message
from rm_tracker_ros.ros.messages import MESSAGES
from rm_tracker_ros.srv import SetTarget
from rm_tracker_ros.stream import Code, nanoseconds
from rm_tracker_ros.stream.messages import box_from_message

Reply = SetTarget.Response
DATA = Path(__file__).resolve().parents[3] / "shared" / "tracking-data"


def detected(stamp, *found):
    message = Detection2DArray(header=image_message(scene(), stamp).header)
    for box, class_id, score in found:
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = class_id, score
        message.detections.append(Detection2D(bbox=MESSAGES.box(box), results=[result]))
    return message


def test_the_codes_in_the_messages_are_those_of_the_library():
    assert all(getattr(TrackerStatus, state.name) == state for state in State)
    assert all(getattr(TrackerStatus, f"REASON_{reason.name}") == reason for reason in Reason)
    assert all(getattr(Reply, code.name) == code for code in Code)


def test_a_moving_target_gives_detections_status_and_diagnostics(rig):
    rig.start()
    arrays = rig.listen(Detection2DArray, "rm_tracker/detections")
    assert rig.probe.set_target(BOX).code == Reply.NO_IMAGE
    assert rig.show().state == State.IDLE
    reply = rig.set_target(BOX, id="walker")
    assert (reply.success, reply.id, box_from_message(reply.box)) == (True, "walker", BOX)

    for step in range(1, 21):
        status = rig.show(moved(3 * step, step))
        assert status.state == State.TRACKING
        assert overlap(status.box, moved(3 * step, step)) > 0.7
    rig.probe.wait_until(lambda: len(arrays) == 22 and len(rig.probe.detections) == 21)

    detection = rig.probe.detections[-1]
    assert (detection.header, detection.id, detection.bbox) == (status.header, "walker", status.box)
    assert detection.results[0].hypothesis.class_id == "target"
    assert detection.results[0].hypothesis.score == pytest.approx(status.confidence)
    assert [list(arrays[0].detections), list(arrays[-1].detections)] == [[], [detection]]
    assert (status.image_width, status.image_height, status.dropped_frames_total) == (*SIZE, 0)
    assert status.reliability.peak > 0
    assert len(status.memory.active_weights) == status.memory.active_count > 1

    assert values(rig.probe.diagnostic("tracker", "TRACKING"))["preset"] == "handcrafted"
    assert "The handcrafted tracker runs on" in rig.log
    assert values(rig.probe.diagnostic("memory"))["active_count"] == str(status.memory.active_count)
    assert float(values(rig.probe.diagnostic("reliability"))["peak"]) == pytest.approx(
        status.reliability.peak, 0.01
    )


def test_clearing_ends_the_detections(rig):
    rig.track()
    assert rig.probe.clear_target().success
    status = rig.show()
    assert (status.state, status.reason) == (State.IDLE, Reason.CLEARED)
    assert all(each.header != status.header for each in rig.probe.detections)


def test_a_hidden_target_gives_no_detection_and_returns_under_its_id(rig):
    rig.track(lost_timeout=0.3)
    first = [rig.show() for _ in range(10)][-1]
    hidden = [rig.show(None) for _ in range(20)]
    assert State.TRACKING not in [status.state for status in hidden[2:]]
    assert hidden[-1].state == State.LOST
    assert not [each for each in rig.probe.detections if each.header in [s.header for s in hidden[2:]]]

    back = [rig.show(moved(120, 40)) for _ in range(30)][-1]
    assert (back.state, back.id) == (State.TRACKING, first.id)
    assert overlap(back.box, moved(120, 40)) > 0.5


def test_a_bad_box_is_refused_with_the_cause_and_the_track_goes_on(rig):
    rig.track()
    before = rig.show()
    for box, cause in [
        ((10, 10, 0, 20), "positive"),
        ((10, 10, -20, 20), "positive"),
        ((10, 10, math.nan, 20), "finite"),
        ((10, 10, 20, math.inf), "finite"),
        ((400, 10, 20, 20), "outside"),
        ((319, 10, 50, 50), "sliver"),
        ((0.25, 0.25, 0.1, 0.2), "normalized"),
    ]:
        reply = rig.probe.set_target(box)
        assert (reply.success, reply.code) == (False, Reply.INVALID_BOX)
        assert cause in reply.message
    rotated = MESSAGES.box(BOX)
    rotated.center.theta = 0.5
    assert "rotated" in rig.probe.call(SetTarget, "set_target", box=rotated).message
    after = rig.show()
    assert (after.state, after.id) == (State.TRACKING, before.id)


def test_a_box_half_outside_is_clipped_and_a_normalised_one_is_scaled(rig):
    rig.track()
    reply = rig.set_target((-20, 50, 60, 40))
    assert box_from_message(reply.box) == (0, 50, 40, 40)
    assert "clipped" in reply.message
    reply = rig.set_target(BOX.scaled(1 / SIZE[0], 1 / SIZE[1]), normalized=True)
    assert box_from_message(reply.box) == pytest.approx(BOX)


@pytest.mark.parametrize("box", [[100, 80, 40, 56], [100.0, 80.0, 40.0, 56.0], "100, 80.0, 40, 56"])
def test_initial_box_lands_on_the_first_frame(rig, box):
    rig.start(initial_box=box)
    status = rig.show()
    assert (status.state, box_from_message(status.box)) == (State.TRACKING, BOX)


def test_a_refused_initial_box_is_named_in_diagnostics(rig):
    rig.start(initial_box=[900, 80, 40, 56])
    assert rig.show().state == State.IDLE
    assert "outside" in rig.probe.diagnostic("tracker", "initial_box was refused").message


def start_half_a_second_ago(rig, frames, boxes):
    """Show 16 frames, then ask for the box on the first. Only the present frame may give a detection."""
    stamps = [nanoseconds(rig.probe.show(frame, rig.tick()).header.stamp) for frame in frames]
    assert stamps[-1] - stamps[0] == 15 * PERIOD
    assert boxes[0].iou(boxes[-1]) < 0.1
    assert rig.probe.set_target(boxes[0], stamps[0]).success
    (detection,) = rig.probe.wait_until(lambda: rig.probe.detections)
    assert nanoseconds(detection.header.stamp) == stamps[-1]
    assert overlap(detection.bbox, boxes[-1]) > 0.5
    assert Reason.CATCHING_UP in [status.reason for status in rig.probe.statuses]


def test_a_stamped_request_catches_up_to_the_present(rig):
    rig.start()
    boxes = [moved(8 * step) for step in range(16)]
    start_half_a_second_ago(rig, map(scene, boxes), boxes)


@pytest.mark.skipif(not DATA.is_dir(), reason=f"the real sequences are not at {DATA}")
def test_a_stamped_request_catches_up_with_a_fast_real_target(rig):
    folder = DATA / "otb" / "Deer"
    video = cv2.VideoCapture(str(folder / "video.mp4"))
    truth = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",") - (1, 1, 0, 0)
    rig.start(preset="follow")
    start_half_a_second_ago(rig, [video.read()[1] for _ in range(16)], [Box(*row) for row in truth[:16]])


def test_a_stamp_older_than_the_history_is_refused_with_the_oldest_held(rig):
    rig.start(history_seconds=0.11)
    stamps = [nanoseconds(rig.show().header.stamp) for _ in range(8)]
    reply = rig.probe.set_target(BOX, stamps[0])
    assert reply.code == Reply.STAMP_UNAVAILABLE
    assert f"{stamps[4] // SECOND}.{stamps[4] % SECOND:09d}" in reply.message


def test_a_burst_of_requests_is_answered_in_full_and_mostly_refused(rig):
    rig.track()
    futures = [rig.probe.call_async(SetTarget, "set_target", box=MESSAGES.box(BOX)) for _ in range(9)]
    rig.probe.wait_until(lambda: all(future.done() for future in futures))
    assert {future.result().code for future in futures} == {Reply.OK, Reply.BUSY}
    assert rig.show().state == State.TRACKING


def test_clicks_are_heard_only_while_enabled(rig):
    rig.start()
    probe = rig.probe
    clicks = probe.node.create_publisher(PointStamped, "rm_tracker/click", 10)
    rig.show()
    assert clicks.get_subscription_count() == 0
    assert probe.set_parameters(enable_clicks=True).successful
    probe.wait_until(clicks.get_subscription_count)
    assert probe.set_parameters(enable_clicks=False).successful
    probe.wait_until(lambda: not clicks.get_subscription_count())


@pytest.mark.parametrize("shown", ["camera/image", "rm_tracker/overlay/compressed"])
def test_two_clicks_in_rqt_give_the_corners(rig, shown):
    rig.start(enable_clicks=True)
    mouse = rig.talk(Point, f"{shown}_mouse_left")
    rig.show()
    mouse.publish(Point(x=BOX.x + BOX.w, y=BOX.y))
    mouse.publish(Point(x=BOX.x, y=BOX.y + BOX.h))
    (detection,) = rig.probe.wait_until(lambda: rig.probe.detections)
    assert box_from_message(detection.bbox) == BOX


def test_one_click_in_foxglove_takes_the_detectors_box_under_it(rig):
    rig.start(enable_clicks=True)
    clicks = rig.talk(PointStamped, "rm_tracker/click")
    detector = rig.talk(Detection2DArray, "candidates")
    header = rig.show().header
    rig.send(detector, detected(rig.stamp, (moved(100), "dog", 0.9), (BOX, "person", 0.6)))
    clicks.publish(PointStamped(header=header, point=Point(x=BOX.x + 5, y=BOX.y + 5)))
    (detection,) = rig.probe.wait_until(lambda: rig.probe.detections)
    assert (box_from_message(detection.bbox), detection.results[0].hypothesis.class_id) == (BOX, "person")


def test_the_best_candidate_of_a_class_starts_a_track(rig):
    rig.start(start_class=0)  # as YAML gives a YOLO class
    detector = rig.talk(Detection2DArray, "candidates")
    rig.show()
    detector.publish(detected(rig.stamp, (moved(100), "16", 0.9), (moved(-60), "0", 0.6), (BOX, "0", 0.8)))
    (detection,) = rig.probe.wait_until(lambda: rig.probe.detections)
    assert (box_from_message(detection.bbox), detection.results[0].hypothesis.class_id) == (BOX, "0")


def test_while_lost_a_candidate_is_taken_only_if_it_is_the_target(rig):
    rig.track(lost_timeout=0.1)
    detector = rig.talk(Detection2DArray, "candidates")
    far = moved(170, 95)

    def show_with_candidate(box):
        rig.send(detector, detected(rig.stamp, (far, "person", 0.9)))
        return rig.show(box)

    assert [rig.show() for _ in range(5)][-1].state == State.TRACKING
    assert [show_with_candidate(None) for _ in range(10)][-1].state == State.LOST
    back = [show_with_candidate(far) for _ in range(8)][-1]
    assert back.state == State.TRACKING
    assert overlap(back.box, far) > 0.5
