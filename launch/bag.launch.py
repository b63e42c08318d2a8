"""Play a bag into the tracker, on the bag's clock.

The arguments of tracker.launch.py, such as image and initial_box, apply too.
"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution


def play_when_ready(context: LaunchContext) -> list[ExecuteProcess]:
    # Read now: by the time the player starts, the arguments may have gone out of scope.
    bag = LaunchConfiguration("bag").perform(context)
    # The delay is for discovery, so that initial_box lands on the bag's first frame.
    play = ExecuteProcess(
        cmd=["ros2", "bag", "play", bag, "--clock", "100", "--delay", "3"], name="player", output="screen"
    )
    # The node answers only once it has loaded the tracker and is active.
    get_state = PathJoinSubstitution(
        ["/", LaunchConfiguration("namespace", default=""), "rm_tracker", "get_state"]
    )
    wait = ExecuteProcess(
        cmd=["ros2", "service", "call", get_state, "lifecycle_msgs/srv/GetState"],
        on_exit=lambda _, context: None if context.is_shutdown else [play],
    )
    return [wait]


def generate_launch_description() -> LaunchDescription:
    tracker = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py"))),
        launch_arguments=[("use_sim_time", "true")],
    )
    bag = DeclareLaunchArgument("bag", description="The bag to play.")
    return LaunchDescription([bag, tracker, OpaqueFunction(function=play_when_ready)])
