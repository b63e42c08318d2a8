"""The rm-tracker command: replay, scoring and timing, with no ROS."""
