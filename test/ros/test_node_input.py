"""Cameras as they come: any QoS, transport and layout, broken frames, stalls and jumps in time."""

import time

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.time import Time
from rig import BOX, PERIOD, QUICK, SECOND, START, Rig, compressed_message, marked, overlap, scene, values
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from with_faults import SLOW, SLOW_STEP

from rm_tracker_ros.core import Reason, State
from rm_tracker_ros.ros.harness import NodeProcess, Probe, image_message
from rm_tracker_ros.stream import nanoseconds


def subscribed_reliability(rig):
    subscribers = rig.probe.node.get_subscriptions_info_by_topic("/rig/camera/image")
    return [each.qos_profile.reliability for each in subscribers]


def test_the_subscription_follows_the_publishers_qos(rig):
    rig.activate()
    probe = rig.probe
    for qos in (qos_profile_sensor_data, QoSProfile(depth=1)):
        camera = probe.node.create_publisher(Image, "camera/image", qos)
        probe.wait_until(lambda qos=qos: subscribed_reliability(rig) == [qos.reliability])
        probe.statuses.clear()
        probe.wait_until(
            lambda camera=camera: camera.publish(image_message(scene(), rig.tick())) or probe.statuses
        )
        probe.node.destroy_publisher(camera)


def test_a_camera_that_started_first_is_followed_too(rig):
    rig.unconfigure()
    rig.probe.node.create_publisher(Image, "camera/image", qos_profile_sensor_data)
    assert rig.probe.transition("configure")
    assert rig.probe.transition("activate")
    rig.probe.wait_until(lambda: subscribed_reliability(rig) == [ReliabilityPolicy.BEST_EFFORT])


def test_diagnostics_name_the_topic_the_cause_and_the_cure_of_silence(rig):
    rig.activate(image_qos="reliable")
    probe = rig.probe
    report = probe.diagnostic("input", "nobody publishes /rig/camera/image: start the camera")
    assert report.level == DiagnosticStatus.ERROR
    camera = probe.node.create_publisher(Image, "camera/image", qos_profile_sensor_data)
    probe.diagnostic("input", "published best effort, but image_qos is reliable: set it to auto")
    probe.node.destroy_publisher(camera)
    probe.node.create_publisher(Image, "camera/image", 1)
    probe.diagnostic("input", "no frame arrives from the publisher of /rig/camera/image")


def test_compressed_images_come_from_the_remapped_name_whatever_their_label(rig):
    rig.activate(image_transport="compressed", initial_box=list(BOX))
    rig.probe.connect(CompressedImage, "camera/image/compressed")
    assert "/rig/camera/image/compressed" in rig.log
    for extension, label in [(".jpg", "jpeg"), (".png", "jpeg"), (".jpg", "rgb8; png compressed bgr8")]:
        status = rig.probe.show(compressed_message(scene(), rig.tick(), extension, label))
        assert status.state == State.TRACKING
        assert overlap(status.box, BOX) > 0.8


def test_the_track_holds_across_encodings_and_row_layouts(rig):
    rig.track()
    picture = scene()
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    padded = image_message(np.pad(picture.reshape(240, -1), ((0, 0), (0, 7))), rig.tick())
    padded.width = 320
    wide = image_message((picture.astype(np.uint16) * 257).astype(">u2"), rig.tick(), "bgr16")
    wide.is_bigendian = 1
    rgba = image_message(cv2.cvtColor(picture, cv2.COLOR_BGR2RGBA), rig.tick(), "rgba8")
    for message in (padded, wide, rgba, image_message(grey, rig.tick(), "mono8")):
        status = rig.probe.show(message)
        assert status.state == State.TRACKING
        assert overlap(status.box, BOX) > 0.8


def test_broken_frames_are_dropped_counted_and_named_with_one_warning(rig):
    rig.track()
    faults = [{"step": 5}, {"data": b"short"}, {"width": 0, "height": 0}, {"width": 2**31, "height": 2**31}]
    for fault in [*faults, {"encoding": "hologram"}]:
        message = image_message(scene(), rig.tick())
        for name, value in fault.items():
            setattr(message, name, value)
        rig.send(rig.probe.camera, message)
    assert rig.probe.diagnostic("input", "'hologram'").level == DiagnosticStatus.ERROR
    status = rig.show()
    assert (status.state, status.dropped_frames_total) == (State.TRACKING, 5)
    assert 1 <= rig.log.count("Dropped a frame") < 5


def test_a_new_resolution_rescales_the_track_or_ends_it(rig):
    rig.track()
    status = rig.probe.show(cv2.resize(scene(), (640, 480)), rig.tick())
    assert (status.state, status.image_width) == (State.TRACKING, 640)
    assert overlap(status.box, BOX.scaled(2, 2)) > 0.8
    status = rig.probe.show(cv2.resize(scene(), (640, 360)), rig.tick())
    assert (status.state, status.reason) == (State.IDLE, Reason.IMAGE_CHANGED)


def test_a_stall_ends_tracking_until_frames_return(rig):
    rig.track()
    before = rig.show()
    assert rig.probe.set_parameters(stall_timeout=0.2).successful
    rig.probe.wait_until(lambda: rig.probe.statuses[-1].reason == Reason.NO_IMAGES)
    assert rig.probe.statuses[-1].state != State.TRACKING
    assert rig.probe.diagnostic("input", "no frame arrives").level == DiagnosticStatus.ERROR
    assert rig.probe.set_parameters(stall_timeout=600).successful
    after = [rig.show() for _ in range(8)][-1]
    assert (after.state, after.id) == (State.TRACKING, before.id)
    assert "best effort" not in rig.log


def test_a_frozen_picture_is_a_warning_and_the_track_goes_on(rig):
    rig.track()
    assert [rig.show() for _ in range(65)][-1].state == State.TRACKING
    assert rig.probe.diagnostic("input", "frozen").level == DiagnosticStatus.WARN


def test_when_the_camera_outruns_the_tracker_the_newest_frame_wins(rig):
    rig.track()
    seen, count = len(rig.probe.statuses), 30
    for _ in range(count):
        rig.send(rig.probe.camera, image_message(marked(SLOW), rig.tick()))
        time.sleep(SLOW_STEP / 10)
    last = rig.show()
    tracked = len(rig.probe.statuses) - seen
    assert tracked < count
    assert last.dropped_frames_total == count + 1 - tracked


def test_a_frame_older_than_max_frame_age_is_tracked_but_gives_no_detection(rig):
    rig.track()
    assert rig.probe.set_parameters(max_frame_age=SLOW_STEP / 2).successful
    status = rig.probe.show(marked(SLOW), rig.tick())
    assert overlap(status.box, BOX) > 0.8
    assert status.latency >= SLOW_STEP
    assert rig.probe.diagnostic("tracker", "max_frame_age").level == DiagnosticStatus.WARN
    assert status.header not in [each.header for each in rig.probe.detections]


def test_a_late_frame_is_dropped_and_a_rewind_ends_the_track_for_good(rig):
    rig.start(initial_box=list(BOX))
    assert [rig.show() for _ in range(3)][-1].state == State.TRACKING
    rig.send(rig.probe.camera, image_message(scene(), rig.stamp - PERIOD))
    status = rig.show()
    assert (status.state, status.dropped_frames_total) == (State.TRACKING, 1)
    assert values(rig.probe.diagnostic("input"))["late"] == "1"
    rig.stamp -= 10 * SECOND
    status = [rig.show() for _ in range(3)][-1]
    assert (status.state, status.reason) == (State.IDLE, Reason.TIME_JUMP)


def test_frames_with_zero_stamps_are_tracked(rig):
    rig.start(initial_box=list(BOX))
    assert [rig.probe.show(scene(), 0).state for _ in range(4)] == [State.TRACKING] * 4


def test_under_sim_time_a_pause_is_no_loss_and_a_loop_starts_again():
    parameters = QUICK | {"use_sim_time": True, "stall_timeout": 0.2, "initial_box": list(BOX)}
    with NodeProcess(namespace="sim", **parameters) as node, Probe("sim") as probe:
        rig = Rig(node, probe)
        probe.connect()
        clock = probe.talk(Clock, "/clock")

        def set_clock(stamp):
            def has_taken_it():
                clock.publish(Clock(clock=Time(nanoseconds=stamp).to_msg()))
                return reports and nanoseconds(reports[-1].header.stamp) == stamp

            probe.wait_until(has_taken_it)

        reports = probe.reports
        set_clock(START)
        first = rig.show()
        probe.spin_for(0.6)
        assert [status.state for status in probe.statuses] == [State.TRACKING]

        set_clock(START + SECOND)
        probe.wait_until(lambda: probe.statuses[-1].reason == Reason.NO_IMAGES)

        rig.stamp = START - 10 * SECOND
        set_clock(rig.stamp)
        again = [rig.show() for _ in range(2)][-1]
        assert again.state == State.TRACKING
        assert again.id != first.id


def test_frames_lost_in_transport_are_reported(rig):
    """A frame larger than the sender's shared memory is lost when it is sent best effort."""
    rig.activate(image_qos="best_effort")
    camera = rig.talk(Image, "camera/image", qos_profile_sensor_data)
    huge = image_message(np.zeros((2160, 3840, 3), np.uint8), 0)

    def send_until_reported():
        for message in (huge, huge, huge, image_message(scene(), 0)):
            camera.publish(message)
        rig.probe.spin_for(0.2)
        reports = [each.message for message in rig.probe.reports for each in message.status]
        return [each for each in reports if "lost in transport" in each]

    assert "fastdds.xml" in rig.probe.wait_until(send_until_reported, 30)[0]
