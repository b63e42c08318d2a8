"""Bearing, pose, TF and the overlay."""

import math

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rig import BOX, SIZE, camera_info, scene
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from rm_tracker_ros.core import Box
from rm_tracker_ros.ros.harness import image_message
from rm_tracker_ros.stream import decode_compressed, decode_image

RANGE = 3.2
LENSES = {
    "plumb_bob": (-0.28, 0.09, 0.001, -0.002, -0.01),
    "rational_polynomial": (0.5, -0.2, 0.001, -0.001, 0.02, 0.8, -0.1, 0.03),
    "equidistant": (-0.03, 0.02, -0.01, 0.002),
}


def calibrate(rig, info):
    rig.send(rig.talk(CameraInfo, "camera/camera_info"), info)


def xyz(point):
    return np.array([point.x, point.y, point.z])


def depth_message(stamp, encoding, scale=1.0):
    """A slim target before a far wall, with a third of all pixels missing."""
    depth = np.full(SIZE[::-1], 9.0, np.float32)
    depth[int(BOX.y) : int(BOX.y + BOX.h), int(BOX.x) + 12 : int(BOX.x + BOX.w) - 12] = RANGE
    depth = cv2.resize(depth, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    random = np.random.default_rng(0)
    holes = random.random(depth.shape) < 1 / 3
    if encoding == "16UC1":
        return image_message(np.where(holes, 0, depth * 1000).astype(np.uint16), stamp, encoding)
    depth[holes] = random.choice([0, np.nan, np.inf], holes.sum())
    return image_message(depth, stamp, encoding)


def test_bearing_is_within_a_tenth_of_a_degree_across_the_image_for_each_lens(rig):
    """A new target's first bearing is that of the box asked for, so the truth is exact."""
    rig.start()
    bearings = rig.listen(Vector3Stamped, "rm_tracker/bearing")
    publisher = rig.talk(CameraInfo, "camera/camera_info")
    rig.show()
    for model, distortion in LENSES.items():
        info = camera_info(220.0, model, distortion)  # half a pixel is 0.13 degrees
        rig.send(publisher, info)
        project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
        for x, y in [(0.0, 0.0), (-0.66, -0.46), (0.64, -0.44), (-0.64, 0.46), (0.62, 0.48)]:
            ray = np.array([x, y, 1.0]) / math.hypot(x, y, 1.0)
            pixel = project(
                ray.reshape(1, 1, 3), np.zeros(3), np.zeros(3), info.k.reshape(3, 3), np.array(info.d)
            )
            bearings.clear()
            reply = rig.set_target(Box.from_centre(*pixel[0].ravel() + 0.5, 12, 12))
            assert "clipped" not in reply.message
            (bearing,) = rig.probe.wait_until(lambda: bearings)
            assert math.degrees(np.linalg.norm(xyz(bearing.vector) - ray)) < 0.1
            assert bearing.header.frame_id == "camera_optical"


def test_an_uncalibrated_camera_gives_no_bearing_and_diagnostics_say_why(rig):
    rig.track()
    bearings = rig.listen(Vector3Stamped, "rm_tracker/bearing")
    rig.probe.diagnostic("geometry", "no camera_info")
    calibrate(rig, camera_info(focal=0.0))
    rig.show()
    assert rig.probe.diagnostic("geometry", "not calibrated").level == DiagnosticStatus.WARN
    assert not bearings


def test_a_calibration_that_was_published_once_and_earlier_is_taken(rig):
    rig.unconfigure()
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.probe.node.create_publisher(CameraInfo, "camera/camera_info", latched).publish(camera_info())
    assert rig.probe.transition("configure")
    assert rig.probe.transition("activate")
    rig.probe.diagnostic("geometry", "bearing only")


@pytest.mark.parametrize(("encoding", "scale"), [("16UC1", 1.0), ("32FC1", 0.5)])
def test_range_from_depth_is_within_three_percent_whichever_image_comes_first(rig, encoding, scale):
    rig.track(tf_frame="walker")
    poses = rig.listen(PoseStamped, "rm_tracker/target_pose")
    transforms = rig.listen(TFMessage, "/tf")
    calibrate(rig, camera_info())
    depths = rig.talk(Image, "depth")

    rig.send(depths, depth_message(rig.tick(), encoding, scale))
    first = rig.probe.show(scene(), rig.stamp)
    rig.probe.wait_until(lambda: poses and rig.probe.detections[-1].header == first.header)
    assert rig.probe.detections[-1].results[0].pose.pose == poses[0].pose
    second = rig.show()
    depths.publish(depth_message(rig.stamp, encoding, scale))
    rig.probe.wait_until(lambda: len(poses) == len(transforms) == 2)

    assert [pose.header for pose in poses] == [first.header, second.header]
    truth = RANGE * np.array([(BOX.centre[0] - 161.5) / 300, (BOX.centre[1] - 118) / 300, 1])
    for pose, message in zip(poses, transforms, strict=True):
        (transform,) = message.transforms
        assert np.linalg.norm(xyz(pose.pose.position) - truth) < 0.03 * RANGE
        assert (transform.header, transform.child_frame_id) == (pose.header, "walker")
        assert (xyz(transform.transform.translation) == xyz(pose.pose.position)).all()
        assert pose.pose.orientation.w == transform.transform.rotation.w == 1


def test_no_pose_without_valid_depth_until_a_height_is_known(rig):
    rig.track()
    poses = rig.listen(PoseStamped, "rm_tracker/target_pose")
    calibrate(rig, camera_info())
    depths = rig.talk(Image, "depth")

    def show_with_empty_depth():
        rig.send(depths, image_message(np.zeros(SIZE[::-1], np.uint16), rig.tick(), "16UC1"))
        rig.probe.show(scene(), rig.stamp)

    show_with_empty_depth()
    assert rig.probe.diagnostic("geometry", "too few valid pixels").level == DiagnosticStatus.WARN
    assert not poses
    assert rig.probe.set_parameters(target_height=1.75).successful
    show_with_empty_depth()
    (pose,) = rig.probe.wait_until(lambda: poses)
    assert pose.pose.position.z == pytest.approx(1.75 * 300 / BOX.h, rel=0.05)


def test_the_overlay_is_drawn_raw_and_compressed_at_its_rate(rig):
    rig.track(overlay_rate=0.1)
    raw = rig.listen(Image, "rm_tracker/overlay")
    compressed = rig.listen(CompressedImage, "rm_tracker/overlay/compressed")
    statuses = [rig.show() for _ in range(5)]
    rig.probe.wait_until(lambda: raw and compressed)
    rig.probe.spin_for(0.2)
    assert [each.header for each in raw + compressed] == [statuses[0].header] * 2

    picture = decode_image(raw[0])
    left_edge = np.s_[int(BOX.y) + 5 : int(BOX.y + BOX.h) - 5, int(BOX.x) - 2 : int(BOX.x) + 2]
    assert (picture[left_edge] != scene()[left_edge]).any(axis=(1, 2)).all()
    assert np.abs(decode_compressed(compressed[0].data).astype(int) - picture).mean() < 5

    assert rig.probe.clear_target().success
    rig.probe.wait_until(lambda: len(raw) == 2)
