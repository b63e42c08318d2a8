"""Bring up one tracker, active."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

TOPICS = {
    "image": "The camera's image topic, without /compressed.",
    "camera_info": "Its calibration. Left as it is, the camera_info beside the image is taken.",
    "depth": "A depth image aligned to it, for the target's pose.",
    "candidates": "A detector's Detection2DArray.",
}
PARAMETERS = {
    "image_transport": "raw or compressed.",
    "preset": "follow, paper, precise or handcrafted.",
    "device": "auto, cpu, cuda or cuda:N.",
    "initial_box": "x,y,w,h of a target on the first frame.",
    "autostart": "false leaves the node to a lifecycle manager.",
    "use_sim_time": "true takes the time from /clock.",
}


def tracker(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name) for name in PARAMETERS if context.launch_configurations[name]}
    node = Node(
        package="rm_tracker_ros",
        executable="tracker_node",
        name="rm_tracker",
        namespace=LaunchConfiguration("namespace"),
        # As an argument, a file that is missing stops the node. Under `parameters` it would be skipped.
        ros_arguments=["--params-file", LaunchConfiguration("params_file")],
        parameters=[given],
        remappings=[(name, LaunchConfiguration(name)) for name in TOPICS],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("rm_tracker_ros"), "config", "tracker.yaml"])
    arguments = [
        *((name, name, text) for name, text in TOPICS.items()),
        *((name, "", f"{text} Overrides params_file.") for name, text in PARAMETERS.items()),
        ("namespace", "", "The node's namespace."),
        ("params_file", defaults, "A YAML file of parameters."),
    ]
    declarations = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments
    ]
    # The group keeps these defaults out of a launch file that includes this one.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=tracker)])])
