from importlib.util import find_spec

# Where ROS 2 is absent, the tests of the layers that do without it can still run.
if find_spec("rclpy"):
    from rm_tracker_ros.ros.harness import isolate

    isolate()
