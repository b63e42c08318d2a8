"""Play a bag into the tracker, on the bag's clock.

The arguments of tracker.launch.py, such as image and initial_box, apply too.
"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution


def generate_launch_description() -> LaunchDescription:
    tracker = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py"))),
        launch_arguments=[("use_sim_time", "true")],
    )
    # The delay is for discovery, so that initial_box lands on the bag's first frame.
    play = ExecuteProcess(
        cmd=["ros2", "bag", "play", LaunchConfiguration("bag"), "--clock", "100", "--delay", "3"],
        name="player",
        output="screen",
    )
    # The node answers only once it has loaded the tracker and is active.
    get_state = PathJoinSubstitution(
        ["/", LaunchConfiguration("namespace", default=""), "rm_tracker", "get_state"]
    )
    play_when_ready = ExecuteProcess(
        cmd=["ros2", "service", "call", get_state, "lifecycle_msgs/srv/GetState"],
        on_exit=lambda _, context: None if context.is_shutdown else [play],
    )
    return LaunchDescription(
        [DeclareLaunchArgument("bag", description="The bag to play."), tracker, play_when_ready]
    )
