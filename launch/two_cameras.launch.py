"""One tracker for each of two cameras, as /front/rm_tracker and /rear/rm_tracker.

The arguments of tracker.launch.py, such as preset and params_file, apply to both.
"""

from pathlib import Path

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration


def camera(name: str) -> list[Action]:
    return [
        DeclareLaunchArgument(
            f"{name}_image", default_value=f"/{name}/image_raw", description=f"The {name} camera's topic."
        ),
        IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py"))),
            launch_arguments=[("namespace", name), ("image", LaunchConfiguration(f"{name}_image"))],
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*camera("front"), *camera("rear")])
