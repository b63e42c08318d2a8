"""Reading bags with no ROS."""

from .bag import Bag, camera_info_topic, is_bag

__all__ = ["Bag", "camera_info_topic", "is_bag"]
