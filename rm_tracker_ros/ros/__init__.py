"""The lifecycle node. This is the only layer that imports ROS."""
