"""The launch files, under launch_testing. One launch runs them all, each node in its own namespace."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("launch_testing", reason="launch_testing comes only with an installed ROS 2")

import launch_testing
from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rm_tracker_ros.core import State
from rm_tracker_ros.ros.harness import Probe

PICTURE = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
PARAMETERS = """
/managed/rm_tracker:
  ros__parameters: {preset: handcrafted, threads: 1, lost_timeout: 7, autostart: true}
"""


def include(name, **arguments):
    path = get_package_share_path("rm_tracker_ros") / "launch" / f"{name}.launch.py"
    source = PythonLaunchDescriptionSource(str(path))
    return GroupAction([IncludeLaunchDescription(source, launch_arguments=arguments.items())])


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    params_file = Path(folder.name, "my parameters.yaml")
    params_file.write_text(PARAMETERS)
    actions = [
        SetLaunchConfiguration("sigterm_timeout", "60"),  # five nodes may be slow to exit on two cores
        include("tracker", image="/camera/image_raw", preset="handcrafted"),
        include(
            "tracker",
            namespace="managed",
            params_file=str(params_file),
            autostart="false",
            image="/drone/video",
            image_transport="compressed",
            camera_info="/drone/calibration",
        ),
        include("two_cameras", preset="handcrafted", rear_image="/back/image", initial_box="40,30,30,40"),
        include("bag", namespace="replay", preset="handcrafted", bag=folder.name),
        ReadyToTest(),
    ]
    return LaunchDescription(actions), {"folder": folder}


def parameter(probe, name):
    return probe.call(GetParameters, "get_parameters", names=[name]).values[0]


class TestRunning(unittest.TestCase):
    def test_the_node_comes_up_active_and_tracks(self):
        with Probe() as probe:
            probe.connect(Image, "/camera/image_raw")
            probe.talk(CameraInfo, "/camera/camera_info")
            probe.show(PICTURE, 1)
            assert probe.set_target((40, 30, 30, 40)).success
            probe.wait_until(lambda: State.TRACKING in [status.state for status in probe.statuses])

    def test_arguments_that_are_given_override_the_file_and_the_others_do_not(self):
        with Probe("managed") as probe:
            assert probe.state() == "unconfigured"
            assert parameter(probe, "preset").string_value == "handcrafted"
            assert parameter(probe, "lost_timeout").integer_value == 7
            assert probe.transition("configure")
            assert probe.transition("activate")
            probe.talk(CompressedImage, "/drone/video/compressed")
            probe.talk(CameraInfo, "/drone/calibration")

    def test_each_of_two_cameras_has_its_own_tracker(self):
        for namespace, topic in (("front", "/front/image_raw"), ("rear", "/back/image")):
            with Probe(namespace) as probe:
                probe.connect(Image, topic)
                assert probe.show(PICTURE, 1).state == State.TRACKING

    def test_a_bag_is_played_on_sim_time_once_the_node_is_up(self, proc_info):
        with Probe("replay") as probe:
            assert probe.state() == "active"
            assert parameter(probe, "use_sim_time").bool_value
        proc_info.assertWaitForStartup(process="player", timeout=60)


@launch_testing.post_shutdown_test()
class TestShutDown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        assertExitCodes(proc_info, process="tracker_node", strict_proc_matching=False)
